"""Trends, breaks and short histories, where the right forecast is plain."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import tsselect as ts
from tsselect.features.blends import Combination
from tsselect.features.lags import Lag
from tsselect.features.windows import Window
from tsselect.forecast.linear import Linear
from tsselect.kernels.weights import least_error_weights
from tsselect.panel.timeline import Frequency


def history(truth, noise, freq, horizon, seed=0):
    """From segments x times, of which the last `horizon` are left out."""
    values = np.random.default_rng(seed).normal(truth, noise)[:, :-horizon]
    times = pd.date_range("1990-01-01", periods=values.shape[1], freq=freq)
    keys = pd.MultiIndex.from_product([[f"s{at:02}" for at in range(len(values))], times])
    return pd.DataFrame({"target": values.ravel()}, keys.set_names(["segment", "timestamp"])).reset_index()


def forecast(data, horizon, fitted_on=None, **options):
    forecaster = ts.DirectForecaster(ts.FeatureSearch(horizon, metric="MAE"), **options)
    forecaster.fit(data if fitted_on is None else fitted_on)
    return forecaster.predict(data).forecast.to_numpy().reshape(-1, horizon)


@pytest.mark.parametrize("horizon", [3, 8])
def test_growth_goes_on_to_the_last_step(horizon):
    truth = 100 * np.exp(np.linspace(0.01, 0.03, 12)[:, None] * np.arange(50))
    found = forecast(history(truth, truth / 1000, "YS", horizon), horizon)
    np.testing.assert_allclose(np.diff(found).mean(axis=0), np.diff(truth[:, -horizon:]).mean(axis=0), rtol=0.2)


@pytest.mark.parametrize("freq", ["QS", "D"])
def test_each_series_keeps_its_own_direction(freq):
    truth = 500 + np.array([-4, 0, *[4] * 14])[:, None] * np.arange(60)
    found = forecast(history(truth, 3, freq, 8), 8)
    np.testing.assert_allclose(found[:, -1], truth[:, -1], atol=12)  # the slope adds 32


def test_a_decline_crosses_zero_only_without_bounds():
    truth = np.tile(185.0 - 4 * np.arange(52), (6, 1))
    data = history(truth, 1, "MS", 12)
    np.testing.assert_allclose(forecast(data, 12, bounds=(None, None))[:, -1], truth[:, -1], atol=8)
    assert forecast(data, 12).min() >= 0


def test_a_smooth_series_does_not_get_the_noise_of_the_others():
    truth = np.tile(1000 + 0.5 * np.arange(130), (10, 1))
    noise = np.array([0.1, *[100] * 9])[:, None]
    found = forecast(history(truth, noise, "W", 8), 8)
    assert abs(found[0] - truth[0, -8:]).max() < 1.5


@pytest.mark.parametrize(("freq", "before", "after"), [("D", 200, 20), ("W", 90, 10), ("MS", 72, 8)])
@pytest.mark.parametrize("level", [40, 160])
def test_a_new_level_is_followed_without_a_new_fit(freq, before, after, level):
    truth = np.tile(np.where(np.arange(before + after + 6) < before, 100, level), (3, 1))
    data = history(truth, 3, freq, 6)
    found = forecast(data, 6, fitted_on=data.groupby("segment").head(before))
    assert abs(found - level).mean() < 7


def test_an_item_that_has_stopped_is_not_forecast_to_sell():
    truth = np.full((8, 300), 60.0)
    truth[0, -19:] = 0
    assert forecast(history(truth, truth / 10, "D", 7), 7)[0].mean() < 6


@pytest.mark.parametrize(("freq", "year", "length"), [("MS", 12, 14), ("MS", 12, 18), ("W", 52, 62)])
def test_little_more_than_a_year_gives_last_years_pattern(freq, year, length):
    pattern = np.random.default_rng(1).lognormal(4, 0.4, (8, year))
    truth = np.tile(pattern, 2)[:, : length + 4]
    found = forecast(history(truth, truth / 30, freq, 4), 4)
    assert abs(found / truth[:, -4:] - 1).mean() < 0.06  # last year's values are off by 0.027, and the mean by 0.35


def test_last_year_is_left_alone_where_it_says_nothing():
    truth = 100 + np.cumsum(np.random.default_rng(2).normal(0, 3, (20, 18)), axis=1)
    found = forecast(history(truth, 0, "MS", 2), 2)
    assert abs(found - truth[:, -2:]).mean() < 1.3 * abs(truth[:, [-3]] - truth[:, -2:]).mean()


def test_a_small_sample_of_much_history_is_dealt_out_among_the_boosters():
    truth = np.tile(100 + 20 * (np.arange(607) % 7 > 4), (12, 1))
    data = history(truth, 2, "D", 7)
    forecaster = ts.DirectForecaster(ts.FeatureSearch(7), max_rows=300).fit(data)
    assert {member.rows for member in forecaster.model_.members} == {300}
    assert abs(forecaster.predict(data).forecast - truth[:, -7:].ravel()).mean() < 1


def boosters_weight(truth, **options):
    data = history(truth, 1, "D", 3)
    members = ts.DirectForecaster(ts.FeatureSearch(3, metric="MAE"), **options).fit(data).model_.members
    weights = [member.weight for member in members if hasattr(member.fitted, "num_trees")]
    return sum(weights) / sum(member.weight for member in members)


def test_the_boosters_are_trusted_where_they_have_something_to_learn():
    walk = 100 + np.cumsum(np.random.default_rng(3).normal(0, 3, (2, 200)), axis=1)
    sawtooth = 100 + np.cumsum(np.random.default_rng(3).uniform(1, 9, (4, 400)), axis=1) % 40
    assert boosters_weight(walk) < 0.6 < 0.8 < boosters_weight(sawtooth)
    assert boosters_weight(walk, model={"objective": "quantile", "alpha": 0.9}) == 1


def test_the_linear_model_is_a_ridge_regression_that_does_not_extrapolate():
    from sklearn.linear_model import Ridge

    random = np.random.default_rng(0)
    x = random.normal(5, [1, 10, 0.1], (200, 3))
    y = x @ [1, 0.1, -5] + random.normal(size=200)
    scaled = (x - x.mean(axis=0)) / x.std(axis=0)
    model = Linear.fit(x, y, "RMSE")
    np.testing.assert_allclose(model.predict(x), Ridge(alpha=20).fit(scaled, y).predict(scaled))
    assert model.predict(np.full((1, 3), 1e6)) == model.predict(x.max(axis=0, keepdims=True))


@pytest.mark.parametrize("seed", range(5))
def test_weights_are_shares_with_nearly_the_least_error(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(3, 2000))
    y = random.uniform(-0.3, 1, 3) @ x + random.normal(size=2000)
    weights = least_error_weights(x, y)
    at_most_all = {"type": "ineq", "fun": lambda shares: 1 - shares.sum()}
    best = minimize(
        lambda shares: abs(y - shares @ x).mean(), np.zeros(3), bounds=[(0, 1)] * 3, constraints=at_most_all
    )
    assert weights.min() >= 0
    assert weights.sum() <= 1 + 1e-12
    assert abs(y - weights @ x).mean() < 1.005 * best.fun


def test_a_combination_is_called_a_mean_only_if_it_is_one():
    mean, days = Combination(Window(9), (Lag(0), Window(3)), (0.3, 0.5)), Frequency.named("D")
    assert mean.sentence(days) == "A weighted mean of simple forecasts: 50% mean_3, 30% last_1, the rest mean_9."
    beyond = replace(mean, weights=(0.9, 0.5)).sentence(days)
    assert beyond == "The simple forecast mean_9, plus 90% of the way to last_1, 50% of the way to mean_3."
