import numpy as np
import pandas as pd
import pytest
from panels import SIGNAL, base, fit, picks

import tsselect as ts
from tsselect.selectors.subsets import SubsetTrial

MUCH_NOISE = [f"a{number:02}" for number in range(30)]


def test_noise_is_dropped_and_the_curve_is_kept():
    selection = fit(ts.AutoSelector(7), base(noise=MUCH_NOISE)).selection_
    assert set(selection.features[:2]) == SIGNAL
    assert len(selection.features) <= 8
    assert {32, len(selection.features)} <= set(selection.path.k)
    assert selection.plot().axes[0].get_xlabel() == "features"


def test_everything_is_kept_when_everything_matters():
    frame = base(days=400)
    selection = fit(ts.AutoSelector(7), frame.assign(target=frame.iloc[:, 2:7].sum(axis=1))).selection_
    assert len(selection.features) == 5
    assert "does not support dropping" in selection.note


def test_a_short_history_keeps_everything_up_to_the_cap():
    selection = fit(ts.AutoSelector(30), base(days=60)).selection_
    assert len(selection.features) == 5
    assert "too short" in selection.note
    assert set(picks(ts.AutoSelector(30, top_k=2), base(days=60))) == SIGNAL


def test_a_feature_that_only_memorises_time_is_dropped():
    frame, random = base(noise=MUCH_NOISE[:5]), np.random.default_rng(3)
    drift = np.tile(np.repeat(random.normal(size=20), 10), 3)
    frame = frame.assign(target=frame.target + 4 * drift, clock=frame.timestamp.dt.dayofyear)
    assert "clock" in picks(ts.TreeSelector(2), frame)
    assert set(picks(ts.AutoSelector(10, top_k=2), frame)) == SIGNAL


@pytest.mark.parametrize("drop_first", [False, True])
def test_one_hot_columns_and_named_groups_move_together(drop_first):
    frame = base(noise=MUCH_NOISE[:18])
    days = pd.get_dummies(frame.timestamp.dt.day_name(), prefix="day", drop_first=drop_first)
    frame = pd.concat([frame, days], axis=1).assign(target=frame.target + 12 * days.day_Monday)
    assert {*days, "s1", "s2", "a00"} <= set(picks(ts.AutoSelector(7, groups=[["s2", "a00"]]), frame))
    assert not set(days) & set(picks(ts.AutoSelector(7, top_k=3), frame))
    with pytest.raises(ValueError, match="groups names 's3'"):
        fit(ts.AutoSelector(7, groups={"pair": ["s1", "s3"]}), frame)


def test_stand_ins_are_named():
    frame = base()
    selection = fit(ts.AutoSelector(7, top_k=2), frame.assign(near=frame.s2 + 0.4 * frame.a1)).selection_
    assert selection.stand_ins == {"s1": [], "s2": ["near"]}
    assert selection.to_frame().loc["s2", "stand_ins"] == "near"


def test_a_block_is_scored_on_what_the_other_blocks_chose(monkeypatch):
    fitted = []
    monkeypatch.setattr(SubsetTrial, "_fit", lambda self, chosen, number: fitted.append(chosen.tolist()) or (0, 0, 0))
    monkeypatch.setattr("tsselect.selectors.subsets._error_of", lambda model, fold: 1.0)
    worth = np.array([[9.0, 0.0], [0.0, 1.0], [0.0, 1.0]])
    for number in range(3):
        SubsetTrial(*[None] * 7)._error(worth, np.ones(2, dtype=bool), 1, number)
    assert fitted == [[1], [0], [0]]


def test_waves_that_stand_in_for_each_other_are_kept():
    frame = base(segments=2, days=1100, noise=MUCH_NOISE)
    angle = frame.timestamp.dt.dayofyear * 2 * np.pi / 365
    waves = {f"wave{phase}": np.sin(angle + phase * np.pi / 12) for phase in range(12)}
    frame = frame.assign(**waves, target=frame.target + 2 * np.sin(angle))
    assert set(waves) & set(picks(ts.AutoSelector(28), frame))
