"""Each fast function against an obvious slow one, or scipy's."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.regression import linear_model
from threadpoolctl import threadpool_info

from tsselect._utils.threads import model_map, thread_budget, thread_count, thread_map
from tsselect.kernels import dependence, summary
from tsselect.kernels.aggregation import MODES, aggregate
from tsselect.kernels.autoregression import burg
from tsselect.kernels.correlation import CentredRows, pearson
from tsselect.kernels.least_squares import Adding, Removing, fold_grams
from tsselect.kernels.matching import matching_rounds
from tsselect.kernels.pairs import PIECE, long_pair_correlations, pair_correlations
from tsselect.kernels.rank_tests import log_chi2_tail, log_p_values
from tsselect.kernels.scaling import past_effects
from tsselect.panel.stores import read_only

randoms = st.integers(0, 10_000).map(np.random.default_rng)


def gappy(random, shape, share=0.2):
    return np.where(random.random(shape) < share, np.nan, random.normal(size=shape))


def p_value(x, y, labels=0):
    rows, offsets = np.array([0]), np.array([0, len(y)])
    return log_p_values(read_only(x[None] * 1.0), rows, np.array([labels]), read_only(y * 1.0), offsets).item()


@given(randoms, st.sampled_from([0, 1e9]), st.sampled_from([1, 1e-9]))
def test_correlations_equal_pandas(random, offset, scale):
    values = gappy(random, (4, 50))
    values[3] = np.where(np.isnan(values[3]), np.nan, 0.1)
    expected = pd.DataFrame(values.T).corr().to_numpy()
    values = read_only((values + offset) * scale)
    assert_allclose([[pearson(x, y)[0] for x in values] for y in values], expected, atol=1e-6)
    assert_allclose(CentredRows(values[:2]).correlations(CentredRows(values), 3), expected[:2], atol=1e-6)


@given(randoms, st.sampled_from([0, 1e9]))
def test_tiled_pair_correlations_equal_pandas(random, offset):
    values, offsets = random.normal(size=(5, 2600)) + random.normal(size=2600), np.array([0, 5, 2300, 2600])
    values[0, random.integers(2600, size=2)], values[1, offsets[1]], values[2, 2300:] = np.nan, np.inf, 0.1
    left, right = random.integers(5, size=(2, 12))
    frame = pd.DataFrame(values.T).replace(np.inf, np.nan)
    expected = [frame[start:stop].corr(min_periods=8).to_numpy()[left, right] for start, stop in pairwise(offsets)]
    assert_allclose(pair_correlations(read_only(values + offset), left, right, offsets, 8), expected, atol=1e-6)


@given(randoms, st.sampled_from(MODES))
def test_aggregation_equals_pandas(random, mode):
    values = gappy(random, (4, 30), 0.6)
    assert_allclose(aggregate(values, mode), pd.DataFrame(values).agg(mode))


@given(randoms, st.integers(12, 700), st.sampled_from([0, 1, 9]), st.sampled_from([0, 1, 9]))
def test_kendall_equals_scipy_with_ties(random, n, x_digits, y_digits):
    x = (3 * random.normal(size=n)).round(x_digits)
    y = (0.1 * x + 3 * random.normal(size=n)).round(y_digits)
    assert_allclose(np.exp(p_value(x, y)), stats.kendalltau(x, y, method="asymptotic").pvalue, rtol=1e-9)


@given(randoms, st.integers(1, 200), st.integers(2, 200), st.sampled_from([0, 9]), st.sampled_from([0, 1, 5]))
def test_smirnov_equals_scipy(random, m, n, digits, effect):
    flag = random.permutation(np.arange(m + n + (m == n)) < m)
    y = (effect * flag + 3 * random.normal(size=len(flag))).round(digits)
    assert_allclose(np.exp(p_value(flag, y)), stats.ks_2samp(y[flag], y[~flag]).pvalue, rtol=1e-9)


@pytest.mark.parametrize("n", [200, 24_000])
def test_smirnov_equals_scipy_on_equal_and_large_samples(n):
    flag = np.arange(n) % 2 == 0
    y = 0.05 * flag + np.random.default_rng(0).normal(size=n)
    assert_allclose(np.exp(p_value(flag, y)), stats.ks_2samp(y[flag], y[~flag]).pvalue, rtol=1e-9)


@given(randoms)
def test_kruskal_equals_scipy(random):
    codes = random.integers(5, size=120)
    y = (random.normal(size=120) + (codes == 2)).round(1)
    expected = stats.kruskal(*(y[codes == code] for code in range(5))).pvalue
    assert_allclose(np.exp(p_value(codes, y, labels=6)), expected, rtol=1e-9)


@pytest.mark.parametrize("labels", [2, 5])
def test_p_values_keep_their_order_past_underflow(labels):
    codes, noise = np.arange(6000) % labels, np.random.default_rng(0).normal(size=6000)
    logs = [p_value(codes, effect * codes + noise, labels * (labels > 2)) for effect in (2, 3, 5)]
    assert -700 > logs[0] > logs[1] > logs[2] > -np.inf


def test_far_chi_squared_tail_equals_the_closed_form():
    assert_allclose(log_chi2_tail(np.array([5000.0]), np.array([4.0])), -2500 + np.log(2501), rtol=1e-9)


def proposals(table, pool):
    """Gale and Shapley's algorithm as they state it."""
    lists = {s: sorted((f for f in pool if not np.isnan(row[f])), key=lambda f: -row[f]) for s, row in enumerate(table)}
    held, free = {}, list(lists)
    while free:
        segment = free.pop()
        if lists[segment]:
            feature = lists[segment].pop(0)
            rival = held.get(feature)
            wins = rival is None or table[segment, feature] > table[rival, feature]
            held[feature] = segment if wins else rival
            free += [] if rival is None else [rival if wins else segment]
    return held


@given(randoms, st.integers(1, 8), st.integers(1, 15))
def test_every_round_is_the_stable_matching(random, n_segments, n_features):
    table = gappy(random, (n_segments, n_features))
    matches, pool = matching_rounds(table, n_features), set(range(n_features))
    for number in np.unique(matches[:, 2]):
        segment_of = dict(matches[matches[:, 2] == number, :2].tolist())
        assert segment_of == proposals(table, pool)
        has = {segment: table[segment, feature] for feature, segment in segment_of.items()}
        for segment, feature in ((s, f) for s in range(n_segments) for f in pool):
            feature_has = has[segment_of[feature]] if feature in segment_of else -np.inf
            assert not table[segment, feature] > max(has.get(segment, -np.inf), feature_has)
        pool -= segment_of.keys()
    assert np.isnan(table[:, list(pool)]).all()


@given(randoms, st.sampled_from([Adding, Removing]))
def test_gram_updates_equal_refitting(random, search_class):
    x, time = random.normal(size=(90, 5)) + random.normal(size=(90, 1)) + 1, np.arange(90)
    y = x @ random.normal(size=5) + random.normal(size=90)

    def refitted(columns):
        design = np.column_stack([np.ones(90), x[:, sorted(columns)]])
        return np.mean((design[70:] @ np.linalg.lstsq(design[:70], y[:70], rcond=None)[0] - y[70:]) ** 2)

    search = search_class(
        fold_grams(x, y, None, [(time < start, (time >= start) & (time < start + 20)) for start in (50, 70)])[1]
    )
    inside, left = set() if search_class is Adding else set(range(5)), random.permutation(5)
    while len(left):
        assert_allclose(search.errors_after(left), [refitted(inside ^ {column}) for column in left], rtol=1e-4)
        search.apply(left[0])
        inside, left = inside ^ {left[0]}, left[1:]


@given(randoms)
def test_burg_equals_statsmodels(random):
    series = np.convolve(random.normal(size=300), [1, 0.8, 0.5])
    found = burg(series - series.mean(), 10)
    assert_allclose(found, linear_model.burg(series, len(found))[0], atol=1e-9)


@given(randoms, st.integers(20, 41))
def test_the_variance_of_a_sum_of_products_is_bartletts(random, length):
    u, v = random.normal(size=(2, length)).cumsum(axis=1)
    memory = sum(2 * (u[lag:] @ u[:-lag]) * (v[lag:] @ v[:-lag]) / (length - lag) for lag in range(1, 3 * length // 4))
    assert dependence.product_variance(u, v[None])[0] == pytest.approx(max(memory, 0) + (u @ u) * (v @ v) / length)


@given(randoms)
def test_a_labels_effect_comes_from_earlier_rows_only(random):
    codes, y = random.integers(3, size=30).astype(float), random.normal(size=30)
    earlier = [(y[:row], codes[:row] == codes[row]) for row in range(1, 30)]
    expected = [0, *((past[same] - past.mean()).sum() / (same.sum() + 1) for past, same in earlier)]
    assert_allclose(past_effects(read_only(codes), read_only(y), 3), expected, atol=1e-12)


@given(randoms)
def test_column_summary_equals_numpy(random):
    x = np.where(random.random(101) < 0.8, 2, gappy(random, 101).round())
    layers = summary.summarise(read_only(np.stack([x, x, x[::-1]])), np.arange(3), np.array([0, 101]))[:, 0]
    seen = x[~np.isnan(x)]
    counts = [len(seen), (seen == 0).sum(), (seen != 2).sum(), ((seen > seen.min()) & (seen < seen.max())).sum()]
    assert_allclose(layers[:-1, 0], [*counts, seen.min(), seen.max(), seen.mean(), seen.var() * len(seen)])
    assert layers[summary.DIGEST, 0] == layers[summary.DIGEST, 1] != layers[summary.DIGEST, 2]


def test_nested_work_gets_one_thread_and_errors_come_through():
    with thread_budget(2):
        assert thread_map(lambda _: thread_count(8), range(4), 2) == [1] * 4
        assert thread_count(8) == 2
        with pytest.raises(ZeroDivisionError):
            thread_map(lambda number: 1 / number, [3, 2, 1, 0], 2)


def test_models_fitted_side_by_side_get_one_blas_thread_each():
    def blas_threads(_):
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    before = blas_threads(None)
    assert model_map(blas_threads, range(2), 2) == [{1}, {1}]
    assert blas_threads(None) == before


def test_a_long_segment_gives_the_same_correlations_on_any_number_of_threads():
    random = np.random.default_rng(0)
    values = random.normal(size=(4, 2 * PIECE + 9)) + random.normal(size=2 * PIECE + 9) + [[0], [1e6], [0], [0]]
    values[3, PIECE + 5] = np.nan
    left, right = np.triu_indices(4, 1)
    one, two = (long_pair_correlations(values, left, right, 3, threads) for threads in (1, 2))
    assert_allclose(one, pd.DataFrame(values.T).corr().to_numpy()[left, right], atol=1e-9)
    assert one.tolist() == two.tolist()
