"""False positives and power of `significance`, and what `ShadowSelector` keeps of nothing."""

import numpy as np
import pandas as pd
from common import publish, run_parts
from scipy.signal import lfilter

import tsselect

DRAWS, DAYS = 2_000, 365
random = np.random.default_rng(2)


def ar(memory, series=()):
    return lfilter([1], [1, -memory], random.normal(size=(*series, DAYS + 200)))[..., 200:]


def shared(memory):
    index = pd.MultiIndex.from_product([range(10), range(DAYS)])
    return pd.DataFrame({"x": np.tile(ar(memory), 10)}, index), (ar(memory) + ar(0, [10])).ravel()


def effect(x, weight, memory):
    return x[:, None], weight * x + ar(memory)


def from_past(make):
    y = pd.Series(ar(0.9))
    return make(y).to_frame("x"), y


CASES = {
    "unrelated: white noise": lambda: effect(ar(0), 0, 0),
    "unrelated: AR(0.9)": lambda: effect(ar(0.9), 0, 0.9),
    "unrelated: random walks": lambda: effect(ar(1), 0, 1),
    "unrelated: ten segments, shared white shock and feature": lambda: shared(0),
    "unrelated: the same, AR(0.9)": lambda: shared(0.9),
    "unrelated: the same, random walks": lambda: shared(1),
    "0.7 x + e, both AR(0.9)": lambda: effect(ar(0.9), 0.7, 0.9),
    "unit weekly sine in AR(0.5) noise": lambda: effect(np.sin(np.arange(DAYS) * 2 * np.pi / 7), 1, 0.5),
    "0.5 x of white noise on a random walk": lambda: effect(ar(0), 0.5, 1),
    **{f"lag {lag} of AR(0.9)": lambda lag=lag: from_past(lambda y: y.shift(lag)) for lag in (1, 2, 7, 14)},
    "7-day mean of lag 1": lambda: from_past(lambda y: y.shift(1).rolling(7).mean()),
    "7-day mean of lag 7": lambda: from_past(lambda y: y.shift(7).rolling(7).mean()),
    "28-day mean of lag 7": lambda: from_past(lambda y: y.shift(7).rolling(28).mean()),
}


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
    run_parts(__doc__, [verdicts, shadows])
