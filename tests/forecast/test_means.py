"""Means add up, and their quantiles are still those of the values."""

import numpy as np
import pytest
from arrays import fit, long_frame, weekly
from scipy.stats import poisson


def test_counts_keep_their_mass_at_zero_and_means_add_up():
    rates = np.repeat([0.05, 0.3, 1.2], 6)[:, None]
    data = long_frame(np.random.default_rng(0).poisson(rates, (18, 400)), rate=rates)
    forecaster = fit(data.drop(columns="rate"), 14)
    assert forecaster.plan_.metric == "RMSE"
    assert "means" in forecaster.plan_.note
    found = forecaster.predict(data, quantiles=[0.2, 0.5, 0.85]).merge(data[["segment", "rate"]].drop_duplicates())
    assert found.forecast.sum() == pytest.approx(found.rate.sum(), rel=0.1)
    for share in (0.2, 0.5, 0.85):
        right = poisson.ppf(share, found.rate)
        assert (found[f"q{share}"][right == 0] == 0).mean() > 0.9
        assert abs(found[f"q{share}"] - right).mean() < 0.25


def test_under_rmse_the_forecast_is_the_mean_and_the_median_lies_below_it():
    data = long_frame(np.random.default_rng(0).lognormal(2, 0.8, (30, 200)))
    found = fit(data, 7, metric="RMSE").predict(data, quantiles=[0.5])
    assert found.forecast.mean() == pytest.approx(np.exp(2.32), rel=0.06)
    assert found["q0.5"].mean() == pytest.approx(np.exp(2), rel=0.08)


@pytest.mark.parametrize("metric", ["auto", "RMSE"])
@pytest.mark.parametrize("back", [1, 60])
def test_a_huge_value_moves_neither_means_nor_intervals(metric, back):
    target = weekly(3, 200)
    clean = fit(long_frame(target), 7, metric=metric).predict(long_frame(target), 80)
    target[0, -back] *= 1e4
    forecaster = fit(long_frame(target), 7, metric=metric)
    found = forecaster.predict(long_frame(target), 80)
    assert forecaster.plan_.metric == metric.replace("auto", "MAE")
    np.testing.assert_allclose(found.forecast, clean.forecast, rtol=0.2)
    np.testing.assert_allclose(found.upper, clean.upper, rtol=0.3)


@pytest.mark.parametrize("seed", [0, 5])
def test_lumpy_demand_adds_up(seed):
    random = np.random.default_rng(seed)
    data = long_frame((random.random((18, 400)) < 0.05) * random.geometric(0.1, (18, 400)))
    assert fit(data, 14, None).predict(data).forecast.mean() == pytest.approx(0.5, rel=0.2)
