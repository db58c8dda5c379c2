"""Each method against a slow statement of it, or its scikit-learn counterpart."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from panels import SIGNAL, autoregressive, base, correlated, correlated_panel, fit, picks, wide
from sklearn import feature_selection as sk
from sklearn.linear_model import ElasticNet, LinearRegression
from sklearn.preprocessing import scale
from statsmodels.stats.outliers_influence import variance_inflation_factor

import tsselect as ts
from tsselect.kernels.aggregation import MODES
from tsselect.models.validation import time_blocks


def slow_mrmr(frame, relevance, count, mode, scheme, fast, floor):
    exog = wide(frame)[1]
    r, kept = exog.corr().abs(), []

    def redundancy(a, b):
        pairs = r.xs(a, level="feature").xs(b, level="feature", axis=1)
        return max(floor, pd.Series(np.diag(pairs)).agg(mode) if fast else pairs.agg(mode, axis=1).agg(mode))

    columns = {}
    while len(kept) < count:
        if kept:
            columns[kept[-1]] = pd.Series({name: redundancy(name, kept[-1]) for name in relevance.index})
        table = pd.DataFrame(columns)
        score = (
            relevance
            if not kept
            else relevance / table.mean(axis=1)
            if scheme == "quotient"
            else relevance * (1 - table.max(axis=1))
        )
        kept.append(score.drop(kept).idxmax())
    return kept


@given(st.integers(0, 999), st.sampled_from(MODES), st.sampled_from(["quotient", "product"]), st.booleans())
def test_mrmr_equals_the_exhaustive_search(seed, mode, scheme, fast):
    frame = correlated_panel(seed)
    share = (ts.CorrelationRelevanceTable()(*wide(frame)) ** 2).agg(mode)
    floor = 2 / np.sqrt(60) if scheme == "quotient" else 0
    options = {"relevance_aggregation_mode": mode, "redundancy_aggregation_mode": mode}
    found = picks(ts.MRMRSelector(6, scheme=scheme, fast_redundancy=fast, **options), frame)
    assert found == slow_mrmr(frame, share / (1 - share), 6, mode, scheme, fast, floor)


def splits(rows):
    return [(np.arange(start), np.arange(start, stop)) for start, stop in time_blocks(np.arange(rows), 1, 4)]


def names_of(selector, x, y):
    return set(selector.fit(x, y).get_feature_names_out())


@given(st.integers(1, 400), st.integers(1, 30), st.integers(1, 8))
def test_validation_blocks_are_the_latest_whole_horizons(length, horizon, n_folds):
    blocks = time_blocks(np.arange(length), horizon, n_folds)
    assert len(blocks) <= n_folds
    assert all((stop - start) % horizon == 0 and start >= 0.4 * length for start, stop in blocks)
    assert [stop for _, stop in blocks] == [*(start for start, _ in blocks[1:]), length][: len(blocks)]
    assert blocks or length < 2 * horizon + 10


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("model", [None, LinearRegression()])
def test_sequential_search_equals_scikit_learn(seed, direction, model):
    x, y = correlated(seed, features=8)
    options = {"direction": direction, "scoring": "neg_mean_squared_error", "cv": splits(len(y))}
    expected = names_of(sk.SequentialFeatureSelector(LinearRegression(), n_features_to_select=5, **options), x, y)
    assert names_of(ts.SequentialSelector(direction, top_k=5, model=model), x, y) == expected


@pytest.mark.parametrize("selector", [ts.SequentialSelector(), ts.SequentialSelector("backward"), ts.ShadowSelector()])
def test_a_method_that_chooses_its_own_k_stops_at_the_signal(selector):
    assert set(picks(selector, base(days=600))) == SIGNAL


def test_backward_search_survives_exact_collinearity():
    frame = base()
    found = picks(ts.SequentialSelector("backward", top_k=2), frame.assign(b=frame.a1, c=frame.a1 + frame.a2))
    assert set(found) == SIGNAL


@pytest.mark.parametrize("seed", range(3))
def test_recursive_elimination_equals_scikit_learn(seed):
    x, y = correlated(seed)
    x[:], model = scale(x), LinearRegression()
    assert names_of(ts.RecursiveSelector(3, model=model, step=1), x, y) == names_of(
        sk.RFE(model, n_features_to_select=3), x, y
    )
    validated = sk.RFECV(model, cv=splits(len(y)), scoring="neg_mean_absolute_error")
    assert names_of(ts.RecursiveSelector(model=model, step=1), x, y) == names_of(validated, x, y)


@pytest.mark.parametrize("l1_ratio", [0.5, 1])
def test_elastic_net_equals_scikit_learn(l1_ratio):
    x, y = correlated(0)
    y = y + 4 * np.random.default_rng(5).normal(size=len(y))
    selection = ts.ElasticNetSelector(l1_ratio=l1_ratio).fit(x, y).selection_
    path, penalty = selection.path, float(selection.note.split()[-1][:-1])
    expected = ElasticNet(penalty, l1_ratio=l1_ratio).fit(scale(x), scale(y)).coef_
    assert 2 <= len(path) < 12
    assert_allclose(path.set_index("feature").weight.reindex(x.columns, fill_value=0), expected, atol=2e-3)


def test_relevance_limits_equal_scikit_learn():
    x, y = correlated(0)
    assert names_of(ts.RelevanceSelector(top_k=4), x, y) == names_of(sk.SelectKBest(sk.f_regression, k=4), x, y)
    assert names_of(ts.RelevanceSelector(threshold=30), x, y) == set(x.columns[sk.f_regression(x, y)[0] >= 30])
    assert set(picks(ts.RelevanceSelector(ts.StatisticsRelevanceTable(), threshold=1e-4), base())) == SIGNAL


def test_collinearity_equals_statsmodels():
    x, y = correlated(0)
    left = list(x)
    while True:
        factors = pd.Series([variance_inflation_factor(scale(x[left]), at) for at in range(len(left))], left)
        if factors.max() <= 2.5:
            break
        left.remove(factors.idxmax())
    found = ts.CollinearitySelector(None, 2.5).fit(x, y).selection_.path.set_index("feature").vif
    assert len(left) < 11
    assert found.to_dict() == pytest.approx(factors.to_dict())


def test_collinearity_keeps_the_more_relevant_and_handles_exact_sums():
    frame = base()
    frame = frame.assign(b=frame.s1 + 0.3 * frame.a3, total=frame.s1 + frame.s2)
    reasons = fit(ts.CollinearitySelector(), frame).selection_.to_frame().query("~selected").reason
    assert reasons.to_dict() == {"b": "correlates at 0.96 with s1", "s2": "a combination of other features"}
    assert len(picks(ts.CollinearitySelector(None, None), frame)) == 7


def test_quality_drops_faults_but_not_a_rare_holiday():
    frame = base(days=400)
    frame = frame.assign(
        a1=frame.a1.where(frame.index % 3 == 0),
        a2=np.where(frame.index == 9, 5.1, 5.0),
        a3=1 + 1e-15 * frame.a3,
        holiday=(frame.index == 300).astype(int),
        scaled_holiday=np.where(frame.index % 400 == 7, 19.9, -0.05),
        twin=frame.s1,
    )
    assert fit(ts.QualitySelector(), frame).selection_.to_frame().query("~selected").reason.to_dict() == {
        "a1": "mostly missing",
        "a2": "nearly constant",
        "a3": "nearly constant",
        "twin": "duplicate of s1",
    }
    x = correlated(0)[0].assign(flat=3)
    assert names_of(ts.QualitySelector(min_variance=3), x, None) == names_of(sk.VarianceThreshold(3), x, None)


@pytest.mark.slow
def test_shadows_stop_unrelated_slow_features_but_not_a_season():
    kept = []
    for seed in range(8):
        random = np.random.default_rng(seed)
        x = pd.DataFrame(autoregressive(random, 0.9, (30, 365)).T).add_prefix("slow")
        kept += ts.ShadowSelector().fit(x, autoregressive(random, 0.9, 365)).selection_.features
    assert len(kept) / 8 <= 1
    x["weekly"] = np.sin(np.arange(365) * 2 * np.pi / 7)
    assert "weekly" in ts.ShadowSelector().fit(x, x.weekly + random.normal(size=365)).selection_.features


def test_random_selection_follows_its_seed():
    found = [tuple(picks(ts.RandomSelector(4, random_state=seed), correlated_panel(0))) for seed in (0, 0, 1)]
    assert found[0] == found[1] != found[2]


def test_a_sample_of_a_large_panel_finds_the_signal():
    assert set(picks(ts.TreeSelector(2, max_rows=1000), base(segments=300, days=20))) == SIGNAL


def test_fits_from_several_threads_do_not_disturb_each_other():
    jobs = [
        (make, correlated_panel(seed, days=900)) for seed in range(3) for make in (ts.MRMRSelector, ts.TreeSelector)
    ]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda job: picks(job[0](4), job[1]), jobs)) == [
            picks(make(4), frame) for make, frame in jobs
        ]


@pytest.mark.parametrize("selector", [ts.MRMRSelector(5), ts.GaleShapleySelector(5)])
def test_a_large_row_major_table_is_not_copied(selector):
    x = np.random.default_rng(0).normal(size=(200_000, 100))
    x[:, 0], y = np.arange(len(x)) // 500, x[:, 7] + x[:, 8]
    selector.set_params(segment_col=0, n_jobs=2).fit(x[:1000], y[:1000])
    tracemalloc.start()
    selector.fit(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert set(selector.selection_.features[:2]) == {"x7", "x8"}
    assert peak < x.nbytes / 3


@pytest.mark.parametrize(("drop_zero", "second"), [(False, "noise"), (True, "copy")])
def test_drop_zero_takes_even_a_copy_before_a_feature_of_no_relevance(drop_zero, second):
    class Fixed(ts.RelevanceTable):
        def measure(self, candidates):
            values = np.array([[{"signal": 2.0, "copy": 1.0, "noise": 0.0}[name] for name in candidates.names]])
            return ts.Relevance(values, values, "points")

    signal, noise = np.random.default_rng(0).normal(size=(2, 100))
    x = pd.DataFrame({"signal": signal, "copy": 2 * signal, "noise": noise})
    selector = ts.MRMRSelector(2, relevance_table=Fixed(), drop_zero=drop_zero)
    assert selector.fit(x, signal + noise).selection_.features == ["signal", second]
