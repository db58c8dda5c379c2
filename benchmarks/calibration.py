"""False positives and power of `significance`, and what `ShadowSelector` keeps of nothing."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import best_seconds, publish, run_parts, seconds
from scipy.signal import lfilter
from shapes import tutorial_training_set

import tsselect

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from unrelated import CALENDAR_SHAPES, SHAPES

DRAWS, DAYS = 500, 365
random = np.random.default_rng(2)


def ar(memory, series=()):
    return lfilter([1], [1, -memory], random.normal(size=(*series, DAYS + 200)))[..., 200:]


def shared(memory):
    index = pd.MultiIndex.from_product([range(10), range(DAYS)])
    return pd.DataFrame({"x": np.tile(ar(memory), 10)}, index), (ar(memory) + ar(0, [10])).ravel()


def effect(x, weight, memory):
    return x[:, None], weight * x + ar(memory)


def from_past(make, memory=0.9):
    y = pd.Series(ar(memory))
    return make(y).to_frame("x"), y


CASES = {
    "unrelated: ten segments, shared white shock and feature": lambda: shared(0),
    "unrelated: the same, AR(0.9)": lambda: shared(0.9),
    "unrelated: the same, random walks": lambda: shared(1),
    "0.7 x + e, both AR(0.9)": lambda: effect(ar(0.9), 0.7, 0.9),
    "unit weekly sine in AR(0.5) noise": lambda: effect(np.sin(np.arange(DAYS) * 2 * np.pi / 7), 1, 0.5),
    "0.15 x + e, both AR(0.9)": lambda: effect(ar(0.9), 0.15, 0.9),
    "3 x of a flag on 2% of days": lambda: effect(1.0 * (random.random(DAYS) < 0.02), 3, 0.5),
    "0.5 x of white noise on a random walk": lambda: effect(ar(0), 0.5, 1),
    **{f"lag {lag} of AR(0.9)": lambda lag=lag: from_past(lambda y: y.shift(lag)) for lag in (1, 2, 7, 14)},
    "7-day mean of lag 1": lambda: from_past(lambda y: y.shift(1).rolling(7).mean()),
    "7-day mean of lag 7": lambda: from_past(lambda y: y.shift(7).rolling(7).mean()),
    "28-day mean of lag 7": lambda: from_past(lambda y: y.shift(7).rolling(28).mean()),
    "lag 7 of a random walk": lambda: from_past(lambda y: y.shift(7), 1),
    "useless: lag 1 of white noise": lambda: from_past(lambda y: y.shift(1), 0),
    "useless: lag 7 of white noise": lambda: from_past(lambda y: y.shift(7), 0),
    "useless: 28-day mean of lag 7 of white noise": lambda: from_past(lambda y: y.shift(7).rolling(28).mean(), 0),
    "useless: lag 14 of AR(0.5)": lambda: from_past(lambda y: y.shift(14), 0.5),
    "useless: lag 60 of AR(0.9)": lambda: from_past(lambda y: y.shift(60)),
}


def unrelated(_):
    rows = {}
    dates = pd.date_range("2021", periods=DAYS)
    shapes = {name: lambda random, n, draw=draw: draw(random, dates[:n]) for name, (draw, _) in CALENDAR_SHAPES.items()}
    for name, shape in (SHAPES | shapes).items():
        for segments, days in ((1, 100), (1, DAYS), (10, DAYS)):
            index, p = pd.MultiIndex.from_product([range(segments), dates[:days]]), []
            for _ in range(100):
                y, *x = np.array([[shape(random, days) for _ in range(segments)] for _ in range(11)]).reshape(11, -1)
                if np.ptp(y):  # sparse counts may be all zeros
                    p += tsselect.significance(pd.DataFrame(np.transpose(x), index), y).p_value.tolist()
            rows.setdefault(name, {})[f"{segments} x {days}"] = f"{np.mean(np.array(p) < 0.05):.1%}"
    publish("unrelated", pd.DataFrame(rows).T.rename_axis("both series are"))


def timing(folder):
    ts = tutorial_training_set(folder)
    publish(
        "significance time",
        pd.DataFrame({"time (2 s)": [seconds(best_seconds(lambda: tsselect.significance(ts)))]}, ["tutorial task"]),
    )


def verdicts(_):
    shares = {
        name: pd.Series([tsselect.significance(*draw()).verdict.iloc[0] for _ in range(DRAWS)]).value_counts(
            normalize=True
        )
        for name, draw in CASES.items()
    }
    table = pd.DataFrame(shares).T.reindex(columns=["significant", "not significant", "not tested"]).fillna(0)
    publish("calibration", table.map("{:.1%}".format))


def shadows(_):
    kept = [len(tsselect.ShadowSelector().fit(ar(0.9, [30]).T, ar(0.9)).selection_.features) for _ in range(50)]
    row = {"mean kept of 30": f"{np.mean(kept):.2f}", "most": max(kept)}
    publish("shadows", pd.DataFrame(row, index=["unrelated AR(0.9) features, 50 draws"]))


if __name__ == "__main__":
    run_parts(__doc__, [unrelated, timing, verdicts, shadows], data=True)
