"""A rare event that moves the target survives every sample."""

import numpy as np
import pandas as pd
import pytest
from panels import KEYS, base, picks

import tsselect as ts
from tsselect.kernels.events import deviations
from tsselect.models.booster import boost
from tsselect.panel.inputs import read_long
from tsselect.relevance.candidates import screen

FORMS = {
    "flag": lambda is_on: is_on,
    "flag that is seldom off": lambda is_on: ~is_on,
    "blank when off": lambda is_on: np.where(is_on, 1, np.nan),
    "label": lambda is_on: pd.Categorical.from_codes(is_on * (1 + np.arange(len(is_on)) % 2), ["none", "fair", "gig"]),
}


def with_event(segments, rows=24_000, events=12, form="flag", effect=8, seed=0):
    frame, random = base(segments, rows // segments, seed, noise=["a1"]), np.random.default_rng(seed)
    is_on = np.isin(np.arange(rows), random.choice(rows, events, replace=False))
    return frame.assign(event=FORMS[form](is_on), target=0.5 * frame.s1 + effect * is_on + random.normal(size=rows))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("max_rows", [2_000, None])
def test_a_tree_keeps_it(form, max_rows):
    assert set(picks(ts.TreeSelector(2, max_rows=max_rows), with_event(2, form=form))) == {"s1", "event"}


@pytest.mark.parametrize(
    ("selector", "segments"),
    [
        (ts.TreeSelector(2, max_rows=2_000), 600),
        (ts.AutoSelector(7, n_folds=3, max_rows=4_000), 3),
        (ts.ShadowSelector(n_rounds=1, max_rows=4_000), 3),
        (ts.RelevanceSelector(ts.PermutationRelevanceTable(), 2), 1),
    ],
    ids=repr,
)
def test_other_samples_keep_it(selector, segments):
    assert set(picks(selector, with_event(segments, events=24, seed=1))) == {"s1", "event"}


def test_mutual_information_sees_it_between_its_evenly_spaced_rows():
    frame = base(1, 20_000).assign(event=lambda it: it.index % 400 == 1)
    frame["target"] = 8 * frame.event + frame.pop("a1")
    selector = ts.RelevanceSelector(ts.MutualInfoRelevanceTable(), 1)
    assert picks(selector, frame) == ["event"]


@pytest.mark.parametrize("effect", [0, 8])
def test_only_an_event_that_moves_the_target_changes_the_sample(effect):
    frame = with_event(3, effect=effect)
    candidates = screen(read_long(frame.drop(columns="target"), frame.target, *KEYS.values(), threads=1)[0])
    others = candidates.features[np.array(candidates.names) != "event"]
    usual = set(candidates.design(others, max_rows=1_000).row)
    expected = usual | set(np.flatnonzero(frame.event)) if effect else usual
    assert set(candidates.design(max_rows=1_000).row) == expected


@pytest.mark.parametrize("seed", range(4))
def test_lightgbm_does_not_take_a_rare_flag_for_a_constant(seed):
    frame = with_event(1, rows=60_000, events=24, seed=seed)
    model = boost(
        frame[["s1", "event"]].to_numpy(float), frame.target.to_numpy(), 1, {"n_estimators": 25, "num_leaves": 3}
    )
    assert model.feature_importance()[1] > 0


def test_deviations_are_those_of_pandas():
    values = pd.Series(np.random.default_rng(0).normal(size=60)).mask(lambda it: it > 1)
    values[50:] = 0.1
    by_segment = values.groupby(np.repeat([0, 1, 2], [20, 30, 10]))
    expected = (values - by_segment.transform("mean")).abs() / by_segment.transform("std", ddof=0)
    expected[50:] = 0
    np.testing.assert_allclose(deviations(values.to_numpy(), np.array([0, 20, 50, 60])), expected.fillna(0))
