"""The kernels under the features, against pandas and numpy."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tsselect.features.base import Unit
from tsselect.features.reference import Reference
from tsselect.features.windows import Window
from tsselect.kernels import rolling
from tsselect.kernels.periods import remove_phase_means
from tsselect.kernels.ranks import ranks

randoms = st.integers(0, 10_000).map(np.random.default_rng)
OFFSETS = np.array([0, 1, 40, 100])
SEGMENT = np.repeat(np.arange(3), np.diff(OFFSETS))
PLACE = np.arange(100) - OFFSETS[SEGMENT]


def gappy(random):
    return np.where(random.random(100) < 0.3, np.nan, random.normal(size=100).round(1))


def by_window(values, size, stride, function):
    groups = pd.Series(values).groupby([SEGMENT, PLACE % stride])
    return groups.transform(lambda own: own.rolling(size, min_periods=1).apply(function, raw=True))


@given(randoms)
def test_ranks_equal_pandas(random):
    values = gappy(random)
    assert_allclose(ranks(values), pd.Series(values).rank(pct=True))


@given(randoms, st.integers(2, 12))
def test_spikes_are_cut_to_the_largest_value_before_them(random, size):
    values = gappy(random) ** 5
    earlier = pd.Series(abs(values)).replace(0, np.nan).groupby(SEGMENT).shift()
    largest = earlier.groupby(SEGMENT).transform(lambda own: own.rolling(size, min_periods=2).max())
    expected = np.where(abs(values) / 3 > largest, np.sign(values) * largest, values)
    assert_allclose(rolling.without_spikes(values, OFFSETS, size, 3.0, 2), expected)


@given(randoms, st.integers(1, 12), st.integers(1, 4), st.sampled_from([1.0, 0.7]))
def test_rolling_mean(random, size, stride, decay):
    def weighted(window):
        return np.average(np.nan_to_num(window), weights=decay ** np.arange(len(window))[::-1] * ~np.isnan(window))

    values = gappy(random)
    assert_allclose(
        rolling.rolling_mean(values, OFFSETS, size, stride, decay), by_window(values, size, stride, weighted), atol=1e-9
    )


def test_a_window_of_zeros_is_exactly_zero():
    values = np.where(PLACE < 5, 0.1 * PLACE + 1e9, 0)
    assert not rolling.rolling_mean(values, OFFSETS, 3, 1, 1.0)[PLACE > 7].any()


@given(randoms, st.integers(1, 12), st.integers(1, 4), st.sampled_from([0.0, 0.5, 1.0]))
def test_rolling_quantile(random, size, stride, share):
    values = gappy(random)
    expected = by_window(values, size, stride, lambda window: np.quantile(window[~np.isnan(window)], share))
    assert_allclose(rolling.rolling_quantile(values, OFFSETS, size, stride, share), expected, atol=1e-12)


@given(randoms, st.integers(1, 50))
def test_shifts_fills_and_phases(random, lag):
    values = gappy(random)
    groups = pd.Series(values).groupby(SEGMENT)
    assert_allclose(rolling.shifted(values, OFFSETS, lag), groups.shift(lag))
    assert_allclose(rolling.carried_forward(values, OFFSETS), groups.ffill())
    since = PLACE - pd.Series(PLACE).where(values > 0).groupby(SEGMENT).ffill()
    assert_allclose(rolling.steps_since(values > 0, OFFSETS, lag), since.fillna(lag).clip(upper=lag))
    means = pd.Series(values).groupby([SEGMENT, PLACE % lag]).transform("mean")
    assert_allclose(remove_phase_means(values, OFFSETS, lag), values - means, atol=1e-12)


@given(randoms)
def test_rolling_ridge(random):
    x, y = random.normal(size=(100, 3)), gappy(random)
    found = rolling.rolling_ridge(x, y, OFFSETS, 25, 10.0)
    for cell in (39, 55, 99):
        rows = [at for at in range(max(cell - 24, OFFSETS[SEGMENT[cell]]), cell + 1) if not np.isnan(y[at])]
        gram = x[rows].T @ x[rows]
        assert_allclose(
            found[cell], np.linalg.solve(gram + np.diag(gram.diagonal()) * 10 / len(rows), x[rows].T @ y[rows])
        )


@given(randoms, st.sampled_from(["difference", "ratio", "log"]), st.booleans(), st.sampled_from([1e-9, 1, 1e9]))
def test_features_go_the_targets_way_and_the_target_comes_back(random, kind, is_damped, unit):
    level, values = unit * random.normal(1, 2, (2, 100)) ** 3
    scale, out = (
        Reference(Window(3), kind, 0.2, is_damped).at(level, np.full(100, 1.0 * unit)),
        np.empty(100, np.float32),
    )
    assert_allclose(scale.to_target(scale.to_model(values)), values, rtol=1e-7, atol=1e-9 * unit)
    values[0] = np.nan
    scale.write(out, values, Unit.LEVEL, 0)
    assert_allclose(out, np.nan_to_num(scale.to_model(values)), rtol=2e-2, atol=1e-5)
    assert np.median(abs(out - scale.to_model(values))[1:]) < 1e-5
