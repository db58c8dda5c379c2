import numpy as np
import pandas as pd
import polars as pl
import pytest
from arrays import fit, known_at, long_frame, weekly
from scipy.stats import norm

from tsselect.forecast.totals import shocks

REGION = np.array(["north", "south", None] * 2, dtype=object)[:, None]
DATA = long_frame(weekly(6, 150), region=REGION, rain=np.random.default_rng(1).random((6, 150)))
WIDTH = 2 * norm.ppf(0.9)  # of an 80% interval, in deviations


@pytest.fixture(scope="module")
def means():
    return fit(DATA, 14, metric="RMSE")


@pytest.mark.parametrize("by", [[], ["region"], ["segment"], ["region", "segment"]])
@pytest.mark.parametrize("per", ["step", "horizon", "W", "MS"])
def test_totals_of_means_are_the_sums_of_their_parts(means, by, per):
    parts = means.predict(DATA).merge(DATA[["segment", "region"]].drop_duplicates().fillna("~blank"))
    if per == "horizon":
        parts["timestamp"] = parts.timestamp.min()
    time = "timestamp" if per in ("step", "horizon") else pd.Grouper(key="timestamp", freq=per)
    expected = parts.groupby([*by, time]).forecast.sum().reset_index()
    found = means.predict_total(DATA, by, per).fillna("~blank")
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


@pytest.mark.parametrize("metric", ["MAE", "RMSE"])
def test_a_total_of_one_row_is_that_row(metric):
    forecaster, asked = fit(DATA, 7, metric=metric), {"level": 80, "quantiles": [0.05, 0.5]}
    found = forecaster.predict_total(DATA, "segment", **asked)
    pd.testing.assert_frame_equal(found, forecaster.predict(DATA, **asked))


@pytest.mark.parametrize("shared", [0, 5])
@pytest.mark.parametrize("replayed_rows", [60_000, 2_000])
def test_the_width_of_a_total_follows_the_shared_shocks(shared, replayed_rows, monkeypatch):
    monkeypatch.setattr(shocks, "_ROWS", replayed_rows)
    random = np.random.default_rng(0)
    data = long_frame(100 + 5 * random.normal(size=(40, 250)) + shared * random.normal(size=250))
    found = fit(data, 7).predict_total(data, level=80)
    deviation = np.sqrt(40 * 25 + (40 * shared) ** 2)
    assert 0.8 < (found.upper - found.lower).mean() / (WIDTH * deviation) < 1.5


def test_a_total_over_time_allows_for_errors_that_persist():
    data = long_frame(1000 + np.random.default_rng(0).normal(0, 5, (8, 400)).cumsum(axis=1))
    found = fit(data, 10).predict_total(data, "segment", "horizon", 80)
    deviation = 5 * np.sqrt((np.arange(1, 11) ** 2).sum())
    assert (found.upper - found.lower).mean() == pytest.approx(WIDTH * deviation, rel=0.2)


def test_the_median_of_a_total_is_not_the_total_of_medians():
    data = long_frame(np.random.default_rng(0).lognormal(2, 0.8, (30, 200)))
    forecaster = fit(data, 14, metric="MAE")
    (total,) = forecaster.predict_total(data, per="horizon", level=80, quantiles=[0.5]).to_dict("records")
    assert total["forecast"] == total["q0.5"] == pytest.approx(30 * 14 * np.exp(2.32), rel=0.06)
    assert forecaster.predict(data).forecast.sum() < total["lower"]


def test_polars_and_other_key_names(means):
    data = DATA.rename(columns={"segment": "unique_id", "timestamp": "ds", "target": "y"})
    found = means.predict_total(pl.from_pandas(data), "region", "W", 80)
    assert found.columns == ["region", "ds", "forecast", "lower", "upper"]
    assert found.schema["region"] == pl.String
    np.testing.assert_allclose(found["upper"], means.predict_total(DATA, "region", "W", 80).upper)


def test_one_series_in_whole_numbers_with_a_short_history():
    data = long_frame(weekly(1, 12), freq=None).drop(columns="segment")
    forecaster = fit(data, 8)
    (total,) = forecaster.predict_total(data, per="horizon", level=80).itertuples()
    assert total.lower < forecaster.predict(data).forecast.sum() < total.upper
    with pytest.raises(ValueError, match="whole numbers"):
        forecaster.predict_total(data, per="W")


def test_the_parts_of_a_total_add_up_to_it(means):
    long, grid = means.plan_.read(known_at(DATA, 140))
    found = means.total_grid(long, grid, "region", "W", explain=True)
    np.testing.assert_allclose(found.loc[:, "base":].sum(axis=1), found.forecast)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "regoin"}, "by names 'regoin'.*Did you mean 'region'"),
        ({"by": ["rain"]}, "constant within each segment, but 'rain' changes"),
        ({"per": "fortnight"}, "per must be"),
        ({"per": 7}, "per must be"),
        ({"per": "ns"}, "shorter than a step"),
        ({"level": 100}, "level must be"),
    ],
)
def test_bad_arguments_are_named(means, options, message):
    with pytest.raises(ValueError, match=message):
        means.predict_total(DATA, **options)
