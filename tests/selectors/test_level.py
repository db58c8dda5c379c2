"""A model of all segments must be left something that tells it how large each one is."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from contract import FILTERS, SELECTORS
from panels import KEYS, base, fit, picks

import tsselect as ts
from tsselect.panel.inputs import read_long
from tsselect.relevance.candidates import screen
from tsselect.selectors.level import TELLS_LEVEL, level_shares


def stores(segments=6, seed=0):
    """Stores of very different sizes, in each of which a lag is worth nothing."""
    frame = base(segments, 120, seed)
    sizes = np.random.default_rng(seed).permutation(np.geomspace(1, 30, segments))
    frame["target"] *= sizes.repeat(120)
    return frame.assign(lag=frame.groupby("segment").target.shift(3))


def with_mean(frame):
    return frame.assign(mean=frame.groupby("segment").lag.transform(lambda lag: lag.rolling(20, 1).mean()))


def read(frame):
    return read_long(frame.drop(columns="target"), frame.target, *KEYS.values(), threads=1)[0]


@pytest.mark.parametrize("name", sorted(SELECTORS.keys() - FILTERS.keys()))
def test_every_selector_keeps_the_level(name):
    selection = fit(SELECTORS[name](2), stores(3)).selection_
    assert {"s1", "lag"} <= set(selection.features)
    assert len(selection.features) == 2 or name == "shadow"
    assert selection.reasons["lag"] == TELLS_LEVEL


def test_the_selection_says_what_happened():
    selection = fit(ts.MRMRSelector(2), stores(2)).selection_
    assert selection.reasons["s2"] == "made room for lag, which tells the level"
    assert "differ in level, so lag is kept" in selection.note


@pytest.mark.parametrize("change", [lambda lag: 7 * lag, lambda lag: (lag - 500) / 1e6, lambda lag: lag + 1e9, np.log])
def test_the_level_may_be_in_other_units(change):
    frame = stores(15)
    assert picks(ts.MRMRSelector(2), frame.assign(lag=change(frame.lag))) == ["s1", "lag"]


def test_a_steadier_level_comes_in_only_where_there_are_slots_to_spare():
    frame = base(6, 300)
    frame["target"] = (
        3 * np.arange(6).repeat(300) + 5 * np.sin(frame.index % 300 * 2 * np.pi / 3) + 2 * frame.s1 + frame.s2
    )
    frame["target"] += frame.a1
    frame = with_mean(frame.assign(lag=frame.groupby("segment").target.shift(3)))
    assert "mean" not in picks(ts.RelevanceSelector(top_k=3), frame)
    assert picks(ts.RelevanceSelector(top_k=4), frame)[::3] == ["lag", "mean"]


def test_a_level_that_stays_anyway_takes_no_slot():
    frame = stores()
    assert picks(ts.MRMRSelector(2, features_to_use=["a1", "s1", "s2", "mean"]), with_mean(frame)) == ["s1", "s2"]
    assert picks(ts.MRMRSelector(2), frame.assign(size=frame.groupby("segment").target.transform("mean"))) == [
        "s1",
        "s2",
    ]


def test_a_selector_without_a_limit_gives_up_nothing():
    assert picks(ts.RelevanceSelector(threshold=10), stores()) == ["s1", "s2", "lag"]


def test_groups_stay_whole():
    assert picks(ts.MRMRSelector(3, groups=[["lag", "a1"]]), stores()) == ["s1", "a1", "lag"]
    assert picks(ts.MRMRSelector(3, groups=[["s2", "a1"]]), stores()) == ["s1", "lag"]
    assert picks(ts.MRMRSelector(2, groups=[["lag", "a1", "a2"]]), stores()) == ["s1", "s2"]
    assert picks(ts.MRMRSelector(0), stores()) == []


def test_nothing_changes_where_there_is_no_level_to_tell():
    alike = base(6)
    assert picks(ts.MRMRSelector(2), alike.assign(lag=alike.groupby("segment").target.shift(3))) == ["s1", "s2"]
    assert ts.MRMRSelector(2).select(replace(read(stores()), has_levels=False)).features == ["s1", "s2"]


@pytest.mark.parametrize("segments", [2, 3, 5, 30])
def test_unrelated_offsets_are_no_level(segments):
    kept = []
    for seed in range(15):
        frame, random = stores(segments, seed).drop(columns="lag"), np.random.default_rng(seed + 100)
        for name in ("a1", "a2", "a3"):
            frame[name] += random.lognormal(2, 1, segments).repeat(120)
        kept.append(picks(ts.MRMRSelector(2), frame) == ["s1", "s2"])
    assert sum(kept) >= 14


def test_the_share_is_r_squared_with_the_level_over_all_rows():
    frame = with_mean(stores()).dropna()
    frame["label"] = pd.Categorical(frame.lag.rank() // 100)
    candidates = screen(read(frame))
    level = frame.groupby("segment").target.transform("mean")
    expected = dict.fromkeys(candidates.names, 0) | {name: frame[name].corr(level) ** 2 for name in ("lag", "mean")}
    assert dict(zip(candidates.names, level_shares(candidates), strict=True)) == pytest.approx(expected)


def test_a_dask_frame_keeps_the_level():
    frame = pytest.importorskip("dask.dataframe").from_pandas(stores(), npartitions=2)
    assert picks(ts.MRMRSelector(2), frame) == ["s1", "lag"]
