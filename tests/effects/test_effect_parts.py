"""The fast parts of the estimate against slow statements of them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

from tsselect.effects.baseline import Smoother, _sums_around
from tsselect.effects.effects import Adjustment
from tsselect.effects.evidence import _benjamini_hochberg
from tsselect.effects.history import cleaned, without_outages

SEEDS = st.integers(0, 10**6)


@given(SEEDS, st.integers(1, 40), st.integers(0, 9), st.none() | st.integers(0, 4), st.integers(1, 8))
def test_sums_around_each_step(seed, length, reach, hole, stride):
    values = np.random.default_rng(seed).normal(size=(length, 2))
    distance = abs(np.subtract.outer(np.arange(length), np.arange(length)))
    counts = (distance % stride == 0) & (distance <= reach * stride) & (hole is None or distance > hole * stride)
    np.testing.assert_allclose(_sums_around(values, reach, hole, stride), counts @ values, atol=1e-9)


@given(SEEDS, st.booleans())
def test_a_baseline_does_not_see_its_own_step_and_follows_a_season(seed, multiplicative):
    random, smoother = np.random.default_rng(seed), Smoother.of(7, 7, multiplicative)
    values = np.resize(random.uniform(50, 150, 7), 140)[:, None]
    changed, step = values.copy(), random.integers(30, 110)
    changed[step] *= 2
    assert smoother.baseline(changed)[step] == pytest.approx(values[step], rel=0.03)


@given(SEEDS)
def test_discoveries_are_those_of_statsmodels(seed):
    p = np.random.default_rng(seed).random(30) ** 3
    assert ((p <= _benjamini_hochberg(p, 0.1)) == multipletests(p, 0.1, "fdr_bh")[0]).all()


@given(SEEDS, st.booleans())
def test_putting_back_undoes_taking_out(seed, is_share):
    random, adjustment = np.random.default_rng(seed), Adjustment.none(50)
    for _ in range(2):
        adjustment.add(random.uniform(-1.2, 2, 50), None if is_share else random.random(50), True)
    target = random.normal(size=50)
    found = adjustment.put_back(adjustment.take_out(target))
    assert np.isnan(found[adjustment.factor == 0]).all()
    np.testing.assert_allclose(found[~adjustment.is_masked], target[~adjustment.is_masked], atol=1e-12)


def test_what_is_left_out_of_the_history():
    target = np.tile([3.0, 0, 4, 5], 30)[:, None].repeat(3, axis=1)
    target[:2, 0], target[50, 0], target[70, 1:] = 0, 500, 90
    assert np.argwhere(np.isnan(cleaned(target, np.zeros(target.shape, dtype=bool)))).tolist() == [
        [0, 0],
        [1, 0],
        [50, 0],
    ]
    target[20:40, 1] = 0
    assert np.argwhere(np.isnan(without_outages(target))).tolist() == [[step, 1] for step in range(20, 40)]
