"""Quantiles are what they say, on the rows where that is hard too."""

from contextlib import nullcontext

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from arrays import fit, inside, known_at, long_frame, steps_of, weekly
from scipy.stats import norm
from sklearn.linear_model import GammaRegressor, Ridge

import tsselect as ts
from tsselect.forecast.errors.regression import fit_sizes
from tsselect.forecast.errors.time_of_year import YearProfile
from tsselect.forecast.errors.validation import validate
from tsselect.forecast.models import as_model

FRAME = long_frame(weekly(12, 260))
DATA = known_at(FRAME, 200)
SHARES = [0.001, 0.05, 0.1, 0.1 + 0.2, 0.5, 0.7, 0.9, 0.999]


@pytest.fixture(scope="module")
def fitted():
    return fit(DATA, 14)


def rolled(forecaster, frame, origins, **asked):
    horizon = forecaster.horizon
    return pd.concat([forecaster.predict(known_at(frame, at, horizon), **asked) for at in origins]).merge(frame)


def test_columns_and_their_order(fitted):
    found = fitted.predict(DATA, level=[80, 99.5], quantiles=SHARES)
    names = ["q0.001", "q0.05", "q0.1", "q0.3", "q0.5", "q0.7", "q0.9", "q0.999"]
    assert list(found)[2:] == ["forecast", "lower_80", "upper_80", "lower_99.5", "upper_99.5", *names]
    assert (np.diff(found[names]) > 0).all()
    assert found["q0.5"].equals(found.forecast)
    np.testing.assert_allclose(found[["lower_80", "upper_80"]], found[["q0.1", "q0.9"]])
    assert found["q0.9"].equals(fitted.predict(DATA, quantiles=0.9)["q0.9"])
    assert found.forecast.equals(fitted.predict(DATA).forecast)


@pytest.mark.parametrize("level", [0, 100, 0.8, -5, "80", True, np.nan, [80, 101]])
def test_a_bad_level_is_named(fitted, level):
    with pytest.raises(ValueError, match="level must be a percentage"):
        fitted.predict(DATA, level=level)


@pytest.mark.parametrize("quantiles", [[0], [1], [10, 90], "0.1", [None]])
def test_a_bad_quantile_is_named(fitted, quantiles):
    with pytest.raises(ValueError, match="between 0 and 1"):
        fitted.predict(DATA, quantiles=quantiles)


def test_each_quantile_has_its_share_below_it(fitted):
    shares = [0.05, 0.25, 0.75, 0.95]
    found = rolled(fitted, FRAME, range(200, 246, 14), quantiles=shares)
    assert [(found.target < found[f"q{share}"]).mean() for share in shares] == pytest.approx(shares, abs=0.06)


def test_quantiles_follow_the_units(fitted):
    found = fit(DATA.assign(target=DATA.target * 2.0**-20), 14).predict(DATA.assign(target=DATA.target * 2.0**-20), 80)
    np.testing.assert_allclose(found.upper * 2**20, fitted.predict(DATA, 80).upper, rtol=0.01)


@pytest.mark.parametrize("age", [0, 1, 3])
def test_new_segments(fitted, age):
    found = []
    for number, name in enumerate(FRAME.segment.unique()):
        origin = 200 + number
        data = known_at(FRAME, origin, 14)
        data = data[(data.segment != name) | (steps_of(data) >= origin - age)]
        with pytest.warns(ts.TSSelectWarning, match="no history") if age == 0 else nullcontext():
            found.append(fitted.predict(data, 80).query("segment == @name"))
    assert 0.62 < inside(pd.concat(found).merge(FRAME)) < 0.95


def test_promotion_days_and_closed_days():
    random = np.random.default_rng(0)
    promotion, is_open = random.random((10, 400)) < 0.12, random.random((10, 400)) > 0.06
    target = 100 * (1 + 3 * promotion) * is_open * random.normal(1, 0.1, (10, 400))
    frame = long_frame(target, promotion=promotion * 1, open=is_open * 1)
    forecaster = fit(known_at(frame, 250), 28, known_future=["promotion", "open"], metric="MAE")
    found = rolled(forecaster, frame, range(250, 372, 28), level=80)
    assert 0.7 < inside(found.query("promotion == 1 and open == 1")) < 0.9
    assert (found.query("open == 0").upper == 0).all()


def test_the_far_steps_of_random_walks():
    frame = long_frame(1000 + np.random.default_rng(0).normal(0, 5, (220, 46)).cumsum(axis=1), "MS")
    found = rolled(fit(known_at(frame, 40), 6), frame, [40], level=80)
    widths = (found.upper - found.lower).groupby(found.timestamp).mean()
    np.testing.assert_allclose(widths, 2 * norm.ppf(0.9) * 5 * np.sqrt(np.arange(1, 7)), rtol=0.17)


def test_a_series_that_has_become_volatile_gets_wider_intervals():
    random = np.random.default_rng(0)
    noise = np.repeat(random.choice([2, 10], (16, 8)), 50, axis=1)
    frame = long_frame(200 + noise * random.normal(size=noise.shape), noise=noise)
    found = rolled(fit(known_at(frame, 300).drop(columns="noise"), 7), frame, [330, 340, 380, 390], level=80)
    widths = (found.upper - found.lower).groupby(found.noise).mean()
    assert widths[10] > 2.5 * widths[2]


def test_a_volatile_season_is_foreseen():
    days = pd.date_range("2020-01-06", "2022-12-14")
    frame = long_frame(200 + np.where(days.month == 12, 20, 5) * np.random.default_rng(0).normal(size=(8, len(days))))
    forecaster = fit(known_at(frame, len(days) - 60), 14)
    calm, wild = (rolled(forecaster, frame, [len(days) - back], level=80) for back in (60, 14))
    assert (wild.upper - wild.lower).mean() > 2.3 * (calm.upper - calm.lower).mean()


def test_few_errors_widen_the_tails():
    def tail_ratio(steps):
        data = long_frame(100 + np.random.default_rng(0).normal(0, 5, (1, steps)), None)
        found = fit(data, 6).predict(data, [80, 99])
        return ((found.upper_99 - found.lower_99) / (found.upper_80 - found.lower_80)).mean()

    assert tail_ratio(24) > 3
    assert 1.9 < tail_ratio(20_000) < 2.4  # for a normal distribution that is known exactly, 2.0


@pytest.mark.slow
@pytest.mark.parametrize(("steps", "horizon", "freq"), [(8, 4, "QS"), (12, 4, "QS"), (36, 12, "MS")])
def test_short_single_series(steps, horizon, freq):
    found = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        walk, noise = random.normal(0.01, 0.02, (1, steps + horizon)), random.normal(0, 0.03, (1, steps + horizon))
        frame = long_frame(100 * np.exp(walk.cumsum(axis=1) + noise), freq)
        found.append(rolled(fit(known_at(frame, steps), horizon), frame, [steps], level=80))
    assert 0.68 < inside(pd.concat(found)) < 0.95


@pytest.mark.parametrize(
    "target", [np.zeros((2, 30)), np.full((2, 30), 7.0), np.eye(2, 30, 28), np.ones((1, 5)).cumsum(1)]
)
def test_series_with_nothing_to_learn(target):
    data = long_frame(target)
    forecaster = fit(data, 3)
    for found in (forecaster.predict(data, 80), forecaster.predict_total(data, level=80)):
        assert ((found.lower <= found.forecast) & (found.forecast <= found.upper) & (found.upper < 100)).all()
        assert np.ptp(target) > 0 or found.lower.equals(found.upper)


class CountedRidge(Ridge):
    fits = 0

    def fit(self, x, y):
        CountedRidge.fits += 1
        return super().fit(x, y)


def test_a_regressor_is_refitted_only_when_asked_and_only_once(fitted):
    CountedRidge.fits = 0
    forecaster = ts.DirectForecaster(fitted.plan_, CountedRidge()).fit(DATA)
    forecaster.predict(DATA)
    assert CountedRidge.fits == 1
    late = forecaster.predict(DATA, 80)
    forecaster.predict(DATA, quantiles=[0.2, 0.3])
    forecaster.predict_total(DATA, level=80)
    assert CountedRidge.fits == 3
    assert late.equals(ts.DirectForecaster(fitted.plan_, Ridge(), level=80).fit(DATA).predict(DATA))


@pytest.mark.parametrize("model", [{"n_estimators": 10}, Ridge()], ids=["default", "ridge"])
def test_dask_gives_the_same_intervals(fitted, model):
    forecaster = ts.DirectForecaster(fitted.plan_, model).fit(DATA)
    found = forecaster.predict(dd.from_pandas(DATA, npartitions=3), 80).compute().sort_values(["segment", "timestamp"])
    np.testing.assert_allclose(found[["lower", "upper"]], forecaster.predict(DATA, 80)[["lower", "upper"]], rtol=1e-6)


def test_a_blocks_model_has_not_seen_its_block(fitted):
    """Features never read the last target, so only a model that learnt from it can tell that it has changed."""
    plan = fitted.plan_
    grids = [plan.read(DATA.assign(target=DATA.target.mask(steps_of(DATA) == 199, it)))[1] for it in (100.0, 900.0)]
    found = [validate(plan, as_model(None), grid) for grid in grids]
    (_, first), (_, second) = (validation.departures(grids[0], held.sample) for validation, held in found)
    is_last_block = found[0][1].sample.index.tick > 150
    assert (first == second)[is_last_block].all()
    assert (first != second)[~is_last_block].any()


def test_the_regression_of_sizes_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    x = random.normal(size=(2000, 3))
    sizes = abs(random.normal(size=2000)) * np.exp(1 + x @ [0.5, -0.3, 0])
    found = fit_sizes(x, sizes, np.ones(2000), np.zeros(3))
    expected = GammaRegressor(alpha=30 / 2000, tol=1e-8).fit(x, sizes)
    np.testing.assert_allclose(np.exp(found.scores(x)), expected.predict(x), rtol=1e-3)


def test_the_time_of_year_is_judged_by_the_other_years():
    day = np.arange(18263, 18263 + 3 * 365)
    sizes = np.where((day >= 18400) & (day < 18440), 5.0, 1.0)
    profile = YearProfile.fit(np.tile(day, 20), np.repeat(np.arange(20), len(day)), np.tile(sizes, 20))
    that_year, a_year_on, other_season = np.exp(profile.at(np.array([18420, 18420 + 365, 18600]), 7))
    assert that_year == pytest.approx(other_season)
    assert a_year_on == pytest.approx(3 * other_season, rel=0.05)
