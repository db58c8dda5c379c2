import numpy as np
import pytest
from arrays import fit, long_frame, weekly

import tsselect as ts
from tsselect.features.bounds import Bounds, found_bounds

RANDOM = np.random.default_rng(0)
FALLING = long_frame(200 - 5 * np.arange(36) + RANDOM.normal(size=(6, 36)), "MS")
COUNTS, NOISE = RANDOM.poisson(np.linspace(0.05, 30, 60)[:, None], (60, 200)), RANDOM.normal(size=(3, 200))


def bounds_of(target):
    return found_bounds(ts.FeatureSearch(3).read(long_frame(target))[1])


def test_a_decline_crosses_zero_only_if_it_may():
    held, free = (fit(FALLING, 12, bounds=it).predict(FALLING, 80) for it in ("auto", (None, None)))
    assert held.lower.min() == 0
    np.testing.assert_allclose(free.groupby("segment").forecast.last(), -35, atol=12)


def test_only_a_segment_that_has_been_negative_loses_its_floor():
    data = FALLING.assign(target=FALLING.target - 30 * (FALLING.segment == "s00"))
    lowest = fit(FALLING, 12).predict(data, 80).groupby("segment").lower.min()
    assert lowest.iloc[0] < 0
    assert (lowest.iloc[1:] == 0).all()


def test_given_bounds_hold_for_forecasts_quantiles_and_totals_and_stay_with_the_plan():
    data = long_frame(weekly(4, 100))
    forecaster = fit(data, 7, bounds=(100, 300))
    for same in (forecaster, ts.DirectForecaster(ts.FeaturePlan.from_json(forecaster.plan_.to_json())).fit(data)):
        values = same.predict(data, 99).iloc[:, 2:].to_numpy()
        assert (values.min(), values.max()) == (100, 300)
    assert forecaster.predict_total(data, level=99.9).upper.max() <= 4 * 300


def test_each_segment_stays_below_its_own_capacity_until_it_exceeds_it():
    capacity = np.array([[80], [100], [120]])
    data = long_frame(np.minimum(capacity, capacity * 0.98 + 5 * NOISE))
    forecaster = fit(data, 7)
    assert forecaster.predict(data, 99).groupby("segment").upper.max().tolist() == [80, 100, 120]
    enlarged = data.assign(target=data.target.mask(data.index.isin(range(170, 200)), data.target + 60))
    assert forecaster.predict(enlarged).forecast[0] > 120


@pytest.mark.parametrize(
    "target",
    [COUNTS, 100 + NOISE, (100 + 3 * NOISE).round(), np.repeat(np.arange(1.0, 11), 20)[None], np.full((2, 50), 3.0)],
    ids=["counts", "noise", "rounded", "staircase", "constant"],
)
def test_no_ceiling_is_found_where_there_is_none(target):
    assert bounds_of(target) == Bounds()


def test_a_ceiling_that_each_segment_has_only_just_reached():
    assert bounds_of(np.minimum(100, np.tile(np.arange(60.0, 102), (3, 1)) + NOISE[:, :42] / 4 + 0.5)).most == 100


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ((5, 1), "crossed"),
        ((1, 1), "crossed"),
        (0, "a pair"),
        ("none", "a pair"),
        (("0", 1), "number"),
        ((np.nan, 1), "number"),
    ],
)
def test_bad_bounds_are_named(bounds, message):
    with pytest.raises(ValueError, match=message):
        fit(FALLING, 3, bounds=bounds)
