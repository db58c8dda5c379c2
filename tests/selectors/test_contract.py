import pickle

import numpy as np
import pandas as pd
import pytest
from contract import CHANGES, FIXED_K, SELECTORS, assert_found_signal, changed
from panels import KEYS, SIGNAL, base, correlated_panel, fit, picks
from sklearn.exceptions import NotFittedError

import tsselect as ts
from tsselect.panel import panel

every_selector = pytest.mark.parametrize("name", SELECTORS)
fixed_k = pytest.mark.parametrize("name", FIXED_K)
MRMRS = [name for name in SELECTORS if name.startswith("mrmr")]


@every_selector
@pytest.mark.parametrize("change", CHANGES)
def test_the_signal_is_found(name, change):
    assert_found_signal(name, picks(SELECTORS[name](2), changed(change)))


@every_selector
def test_what_cannot_be_judged_is_dropped_with_its_reason(name):
    frame = base()
    frame = frame.assign(a1=1.0, a2=np.nan, a3=frame.timestamp, a4=frame.target.where(frame.index > 595))
    table = fit(SELECTORS[name](10), frame).selection_.to_frame()
    assert table.loc[~table.selected, "reason"].to_dict() == {
        "a1": "constant",
        "a2": "all missing",
        "a3": "dates or durations",
        "a4": "too few values",
    }


@every_selector
@pytest.mark.parametrize("column", ["s1", "target"])
def test_infinities_are_missing_values_with_one_warning(name, column):
    frame = base()
    frame.loc[[0, 5, 250], column] = [np.inf, -np.inf, np.inf]
    with pytest.warns(UserWarning, match=repr(column)) as caught:
        found = picks(SELECTORS[name](2), frame)
    assert len(caught) == 1
    assert found == picks(SELECTORS[name](2), frame.replace([np.inf, -np.inf], np.nan))


@every_selector
def test_a_segment_code_passes_through_and_takes_no_slot(name):
    frame = base()
    frame = frame.assign(code=frame.segment.astype("category"), size=frame.segment.str[-1].astype(float))
    selector = fit(SELECTORS[name](2), frame)
    assert_found_signal(name, selector.selection_.features)
    assert selector.selection_.passed_through == ["code", "size"]
    assert {"code", "size"} <= set(selector.transform(frame))


@every_selector
def test_order_threads_and_blocks_change_nothing(name, monkeypatch):
    frame = correlated_panel(0, segments=5).assign(kind=lambda f: f.f00.round().astype(str))
    expected = picks(SELECTORS[name](5), frame)
    shuffled = frame.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    assert picks(SELECTORS[name](5).set_params(n_jobs=1), shuffled) == expected
    monkeypatch.setattr(panel, "RESIDENT_CELLS", 0)
    monkeypatch.setattr(panel, "BLOCK_CELLS", 1000)
    assert picks(SELECTORS[name](5), shuffled) == expected


@every_selector
def test_a_second_fit_starts_empty_and_survives_pickling(name):
    selector = fit(SELECTORS[name](2), base().rename(columns={"s1": "z1", "s2": "z2"}))
    copy = pickle.loads(pickle.dumps(fit(selector, base())))
    assert_found_signal(name, copy.selection_.features)
    assert set(copy.transform(base())) == set(copy.selection_.features)


@every_selector
def test_no_features_is_a_warning(name):
    with pytest.warns(UserWarning, match="no features"):
        assert picks(SELECTORS[name](2), base()[["segment", "timestamp", "target"]]) == []


@every_selector
def test_transform_says_what_is_wrong(name):
    with pytest.raises(NotFittedError):
        SELECTORS[name](2).transform(base())
    with pytest.raises(ValueError, match=r"absent.*'s1'"):
        fit(SELECTORS[name](5), base()).transform(base().drop(columns="s1"))


@pytest.mark.parametrize("name", [name for name in SELECTORS if name not in ("quality", "random")])
def test_a_target_without_evidence_is_an_error(name):
    with pytest.raises(ValueError, match="target is constant"):
        fit(SELECTORS[name](2), base().assign(target=1.0))


@pytest.mark.parametrize("name", [*FIXED_K, "random"])
@pytest.mark.parametrize(("top_k", "count"), [(0, 0), (99, 5), (np.int64(2), 2)])
def test_top_k_is_the_count(name, top_k, count):
    assert len(picks(SELECTORS[name](top_k), base())) == count


@pytest.mark.parametrize("name", [name for name in SELECTORS if name not in ("quality", "collinearity", "shadow")])
@pytest.mark.parametrize("top_k", [-1, 1.5, True])
def test_a_bad_top_k_is_named(name, top_k):
    with pytest.raises(ValueError, match="top_k"):
        fit(SELECTORS[name](top_k), base())


@fixed_k
def test_the_stronger_of_two_overwhelming_features_wins(name):
    frame = base(segments=1, days=3000)
    frame = frame.assign(s1=frame.target + 3 * frame.a1, s2=frame.target + 0.5 * frame.a2)
    assert picks(FIXED_K[name](1), frame) == ["s2"]


@pytest.mark.parametrize("name", ["tree", *MRMRS])
def test_one_large_clean_segment_does_not_outvote_nine(name):
    frame = base(segments=10).rename(columns={"s1": "u", "s2": "v"})
    noise = np.random.default_rng(1).normal(size=len(frame))
    frame["target"] = np.where(frame.segment == "seg0", 1000 * (frame.u + 0.001 * noise), frame.v + noise)
    assert picks(SELECTORS[name](1), frame) == ["v"]


@pytest.mark.parametrize("name", MRMRS)
@pytest.mark.parametrize("seed", range(4))
def test_mrmr_takes_one_copy_only(name, seed):
    frame = base(seed=seed)
    assert sorted(picks(SELECTORS[name](2), frame.assign(s1_copy=frame.s1))) == ["s1", "s2"]


@pytest.mark.parametrize(
    "name", ["gale-shapley", "mrmr", "relevance", "forward", "backward", "quality", "collinearity"]
)
def test_ties_go_by_name(name):
    frame = base()[["segment", "timestamp", "target"]].assign(**dict.fromkeys(["c", "a", "b"], base().s1))
    assert picks(SELECTORS[name](1), frame) == ["a"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: pd.concat([f, f.iloc[[7]]]), "2021-01-08.* duplicate.*'seg0'"),
        (lambda f: f.assign(segment=f.segment.mask(f.index == 3)), "segment is missing in row 3"),
        (lambda f: f.assign(timestamp=f.timestamp.dt.strftime("%d/%m/%Y")), "order is unclear"),
        (lambda f: f.assign(target="many"), "target must be numeric"),
        (lambda f: f.rename(columns={"segment": "segmnt"}), "Did you mean 'segmnt'"),
        (lambda f: f.rename(columns={"a1": "a2"}), "appear twice: 'a2'"),
        (
            lambda f: f.assign(a1=f.a1.astype(object).mask(f.index == 3, "oops")),
            "'a1' holds values of type float and str",
        ),
        (lambda f: f.iloc[:0], "no rows"),
    ],
)
def test_bad_input_is_named_and_leaves_the_last_fit(change, message):
    selector = fit(ts.MRMRSelector(2, **KEYS), base())
    with pytest.raises((ValueError, TypeError), match=message):
        fit(selector, change(base()))
    assert set(selector.get_feature_names_out()) == SIGNAL
