"""The weights of a blend, on forecasts whose errors are known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from members import Weekly, grid_of
from scipy.special import ndtri

import tsselect as ts
from tsselect.features.future import horizon_rows
from tsselect.forecast.blend import FittedBlend, fit_blend
from tsselect.forecast.blend_weights import likely_weights


def weights_for(errors):
    return likely_weights(lambda weights: abs(weights @ errors).mean(), len(errors), errors.shape[1])


def errors_of(sizes, count, seed):
    return np.array(sizes)[:, None] * np.random.default_rng(seed).normal(size=(len(sizes), count))


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.floats(0.1, 10), min_size=2, max_size=4), st.integers(1, 50))
def test_weights_are_shares_whatever_the_units_and_the_order(sizes, count):
    errors = errors_of(sizes, count, 0)
    weights = weights_for(errors)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    np.testing.assert_allclose(weights_for(1e6 * errors[::-1])[::-1], weights, atol=0.011)


def test_with_much_evidence_they_are_the_inverse_variances():
    np.testing.assert_allclose(weights_for(errors_of([1, 2], 5000, 0)), [0.8, 0.2], atol=0.04)


def test_with_little_evidence_they_stay_nearer_even_than_the_best_in_hindsight():
    shares, found, best = np.linspace(0, 1, 21), [], []
    for seed in range(40):
        errors = errors_of([1, 1], 12, seed) + errors_of([2], 12, 100 + seed)
        found.append(weights_for(errors)[0])
        best.append(min(shares, key=lambda share: abs([share, 1 - share] @ errors).mean()))
    assert np.mean(found) == pytest.approx(0.5, abs=0.05)
    assert np.std(found) < 0.5 * np.std(best)


def test_a_member_that_is_clearly_bad_gets_nothing():
    for seed in range(10):
        assert weights_for(errors_of([1, 1, 100], 12, seed))[2] == 0


def test_many_members_are_still_quick_and_even():
    np.testing.assert_allclose(weights_for(np.ones((12, 5))), 1 / 12)


@pytest.fixture(scope="module")
def noise():
    """Four segments of 100 plus noise of size 1, and their plan."""
    frame = pd.MultiIndex.from_product([list("abcd"), range(120)], names=["segment", "timestamp"]).to_frame(index=False)
    frame["target"] = 100 + np.random.default_rng(0).normal(size=len(frame))
    return ts.FeatureSearch(7, metric="MAE").fit(frame).plan_, grid_of(frame, 7)


def constant(point, width):
    def forecast(index, quantiles):
        points = np.full(len(index), float(point))
        return points, points + width * ndtri(np.array(quantiles))[:, None]

    return forecast


def test_the_point_and_the_spread_are_weighted_apart(noise):
    right_point = fit_blend([Weekly(shift=2)], *noise, constant(100, 20))
    assert right_point.weights[1] < 0.2
    assert right_point.spread_weights[1] > 0.9
    assert right_point.errors[1] > 2
    right_spread = fit_blend([Weekly(width=20)], *noise, constant(105, 1))
    assert right_spread.weights[1] > 0.9
    assert right_spread.spread_weights[1] < 0.1


def test_validation_uses_a_few_of_the_latest_origins(noise):
    member = Weekly()
    fit_blend([member], *noise, constant(100, 1))
    lengths = [len(history.target) for history in member.histories]
    assert len(lengths) == 36
    assert 80 <= min(lengths) < max(lengths) < 120


def test_the_mix_by_hand(noise):
    plan, grid = noise
    index, own = horizon_rows(np.arange(4), np.full(4, 119), 7), constant(10, 1)
    blend = FittedBlend((Weekly(times=0, shift=20, width=3),), (0.75, 0.25), (0.5, 0.5), (1, 1))
    forecast, (upper, lower) = blend.mix(plan, grid, index, [0.9, 0.2], own)
    np.testing.assert_allclose(forecast, 12.5)
    np.testing.assert_allclose(upper, 12.5 + 2 * ndtri(0.9))
    np.testing.assert_allclose(lower, 12.5 + 2 * ndtri(0.2))
    alone, nothing = blend.mix(plan, grid, index, [], own)
    np.testing.assert_array_equal(alone, forecast)
    assert nothing.shape == (0, 28)


def test_a_member_without_quantiles_takes_our_spread_and_one_without_weight_is_not_run(noise):
    plan, grid = noise
    index, idle = horizon_rows(np.arange(4), np.full(4, 119), 7), Weekly()
    blend = FittedBlend((Weekly(times=0, shift=20, width=np.nan), idle), (0.5, 0.5, 0), (0.5, 0.5, 0), (1, 1, 9))
    np.testing.assert_allclose(blend.mix(plan, grid, index, [0.9], constant(10, 1))[1], 15 + ndtri(0.9))
    assert not idle.histories


@pytest.mark.parametrize("weights", [[0.5], [0.5, 0.6], [1.5, -0.5], [np.nan, 1]])
def test_damaged_weights_are_refused(weights):
    document = {"members": [{"host": "chronos"}], "weights": weights, "spread_weights": [0, 1], "errors": [1, 1]}
    with pytest.raises(ValueError, match="weight"):
        FittedBlend.from_dict(document)
