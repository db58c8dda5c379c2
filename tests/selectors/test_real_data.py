"""Events, codes, copies, static columns, weights, groups and folds: what every method gets from the shared layer."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from contract import FILTERS, SELECTORS, assert_found_signal
from panels import KEYS, SIGNAL, autoregressive, base, fit, picks
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline

import tsselect as ts

METHODS = [name for name in SELECTORS if name not in FILTERS]
every_method = pytest.mark.parametrize("name", METHODS)
MAIN = [ts.MRMRSelector, ts.GaleShapleySelector, ts.TreeSelector]


def indexed(frame):
    frame = frame.set_index(["segment", "timestamp"])
    return frame.drop(columns="target"), frame.target


def features(selector, x, y, **options):
    return set(selector.fit(x, y, **options).selection_.features)


@every_method
@pytest.mark.parametrize("old_weight", [0, 0.001])
def test_light_rows_do_not_choose(name, old_weight):
    x, y = indexed(base(days=300))
    is_old = np.arange(len(x)) % 300 // 10 % 2 == 0
    found = features(SELECTORS[name](2), x, y + 20 * x.a1 * is_old, sample_weight=np.where(is_old, old_weight, 1))
    assert found >= SIGNAL if name == "shadow" else found == SIGNAL


def test_weights_equal_repeated_rows_and_are_routed():
    x, y = indexed(base(1))
    x, y, weights = x.reset_index(drop=True), y.to_numpy(), np.arange(200) % 3 + 1
    table, repeats = ts.CorrelationRelevanceTable(), np.repeat(np.arange(200), weights)
    expected = ts.RelevanceSelector(table).fit(x.iloc[repeats], y[repeats]).selection_.scores
    with sklearn.config_context(enable_metadata_routing=True):
        steps = [
            ts.RelevanceSelector(table).set_fit_request(sample_weight=True),
            Ridge().set_fit_request(sample_weight=False),
        ]
        np.testing.assert_allclose(
            make_pipeline(*steps).fit(x, y, sample_weight=weights)[0].selection_.scores, expected
        )
    with pytest.raises(ValueError, match="sample_weight"):
        ts.MRMRSelector().fit(x, y, sample_weight=-weights)


@every_method
def test_a_column_per_step_outside_columns_and_groups(name):
    x, y = indexed(base())
    steps = x[["s1", "s2"]] + 0.3 * np.random.default_rng(1).normal(size=(len(x), 2))
    assert features(SELECTORS[name](2), x, steps) >= SIGNAL
    selector = SELECTORS[name](3).set_params(features_to_use=["a2", "a3", "s1", "s2"], groups=[["s2", "a3"]])
    assert set(selector.fit_transform(x, y)) == {"a1", "a3", "s1", "s2"}


@every_method
def test_effects_of_opposite_sign_on_two_steps_do_not_cancel(name):
    x, y = indexed(base())
    assert_found_signal(name, features(SELECTORS[name](2), x, np.column_stack([y, -y])))


@pytest.mark.parametrize("name", ["auto", "recursive", "elastic net", "forward", "backward", "tree", "mrmr"])
def test_the_copy_of_a_forced_column_takes_no_slot(name):
    x, y = indexed(base())
    selector = SELECTORS[name](1).set_params(features_to_use=["a1", "a2", "copy", "s2"])
    assert features(selector, x.assign(copy=2 * x.s1), y) == {"s2"}


@pytest.mark.parametrize("name", SELECTORS)
def test_rows_are_paired_by_their_labels(name):
    x, y = indexed(base())
    assert features(SELECTORS[name](2), x, y.swaplevel().sort_index()) == features(SELECTORS[name](2), x, y)


def test_what_cannot_be_paired_or_grouped_is_refused():
    frame = base()
    x, y = frame[["s1", "a1"]], frame.target
    with pytest.raises(ValueError, match="unclear which rows"):
        ts.MRMRSelector().fit(x.sort_values("s1"), y)
    by_time = frame.sort_values("timestamp").set_index("timestamp")
    with pytest.raises(ValueError, match="segment_col"):
        ts.MRMRSelector().fit(by_time[["s1", "a1"]], by_time.target)
    x, y = indexed(frame)
    assert ts.MRMRSelector().fit(pd.concat({"north": x}), y.to_numpy()).selection_.relevance.shape == (3, 5)
    assert features(ts.MRMRSelector(2), x.to_numpy().astype(">f8"), y) == {"x3", "x4"}


@pytest.mark.parametrize("method", MAIN)
def test_near_copies_leave_room_for_a_weak_driver(method):
    frame = base()
    copies = {f"copy{seed}": frame.s1 + 0.25 * np.random.default_rng(seed + 1).normal(size=600) for seed in range(4)}
    assert set(picks(method(3), frame.assign(target=frame.target + 0.8 * frame.a2, **copies))) == {*SIGNAL, "a2"}


@pytest.mark.parametrize("method", [ts.MRMRSelector, ts.GaleShapleySelector])
def test_a_date_does_not_win_because_odd_days_cluster(method):
    random, hours = np.random.default_rng(0), pd.date_range("2021-01-01", periods=24 * 90, freq="h")
    x = pd.DataFrame(
        {"date": pd.Categorical(hours.day), "number": hours.day, "s": random.normal(size=len(hours))}, hours
    )
    assert features(method(1), x, np.repeat(random.normal(size=90), 24) + 0.3 * x.s) == {"s"}


@pytest.mark.parametrize("name", ["mrmr", "tree", "auto"])
def test_static_columns_are_judged_across_segments(name):
    frame, random = base(40, 30), np.random.default_rng(1)
    static = pd.DataFrame(random.normal(size=(40, 22)).repeat(30, axis=0)).add_prefix("junk")
    static = static.rename(columns={"junk0": "area", "junk1": "reach"}).assign(
        twin=lambda f: f.area, id=frame.index // 30
    )
    frame = frame.join(static).assign(target=frame.target + 9 * static.area + 2 * static.reach * frame.s2)
    kept = set(fit(SELECTORS[name](2), frame).selection_.passed_through)
    assert {"area", "reach", "id"} <= kept
    assert len(kept) <= 6
    assert "twin" not in kept


@pytest.mark.parametrize("selector", [ts.AutoSelector(7, n_folds=4), ts.ElasticNetSelector()], ids=type)
def test_the_number_kept_follows_the_data(selector):
    frame = base(days=300, noise=[f"a{number}" for number in range(80)])
    assert set(found := picks(selector, frame)) >= SIGNAL
    assert len(found) <= 4
    assert len(picks(selector, frame.assign(target=np.random.default_rng(5).normal(size=900)))) <= 3


def test_auto_drops_walks_and_keeps_rare_and_unrelated_flags():
    kept = []
    for seed in range(3):
        random, day = np.random.default_rng(seed), np.arange(730)
        x = pd.DataFrame(autoregressive(random, 1, (4, 730)).T).add_prefix("walk")
        x = x.assign(holiday=day % 61 == 9, is_a=day % 10 == 0, is_b=day % 10 == 4)
        y = 30 * x.holiday + 5 * x.is_a + 0.1 * autoregressive(random, 1, 730) + random.normal(size=730)
        kept += features(ts.AutoSelector(7), x, y)
    assert (kept.count("holiday"), kept.count("is_a")) == (3, 3)
    assert len(kept) <= 9


@pytest.mark.parametrize(
    "make",
    [
        ts.AutoSelector,
        ts.SequentialSelector,
        ts.ElasticNetSelector,
        ts.RecursiveSelector,
        lambda cv: ts.RelevanceSelector(ts.PermutationRelevanceTable(cv=cv), 2),
    ],
)
def test_folds_of_ones_own(make):
    frame = base().sample(frac=1, random_state=0)
    rows = (frame.timestamp < "2021-05-01").to_numpy()
    for cv in (TimeSeriesSplit(3, gap=2), KFold(2), [(np.flatnonzero(rows), np.flatnonzero(~rows))]):
        assert set(picks(make(cv=cv), frame)[:2]) == SIGNAL
    with pytest.raises(ValueError, match="cv"):
        picks(make(cv=[([0], [1])]), frame)


def test_conventions():
    x, y = indexed(base())
    x.iloc[0, 3] = np.nan
    selector = ts.TreeSelector(2, random_state=np.random.RandomState(0)).fit(x, y)
    back = selector.inverse_transform(selector.transform(x))
    np.testing.assert_array_equal(back, x * [0, 0, 0, 1, 1])
    assert ts.QualitySelector().fit_transform(x, np.ones(len(x))).shape == x.shape
    text = base().assign(timestamp=np.tile(pd.date_range("2021-03-25", periods=200, freq="h", tz="CET").astype(str), 3))
    assert set(ts.MRMRSelector(2, **KEYS).fit(text.drop(columns="target"), text.target).selection_.features) == SIGNAL


@pytest.mark.parametrize(("bend", "labels"), [(0.05, 2), (5, 7)])
def test_whole_numbers_are_labels_only_if_a_line_clearly_misses_much(bend, labels):
    class Labels(ts.RelevanceTable):
        def measure(self, candidates):
            return ts.Relevance(1.0 * candidates.labels, 1.0 * candidates.labels, "labels")

    random = np.random.default_rng(0)
    code = random.integers(7, size=3000)
    y = code + bend * (code - 3) ** 2 + random.normal(0, 0.2, 3000)
    assert ts.RelevanceSelector(Labels()).fit(pd.DataFrame({"code": code}), y).selection_.relevance.iloc[0, 0] == labels
