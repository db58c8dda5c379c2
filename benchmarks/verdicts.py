"""How often the verdicts of `compare` are right."""

import numpy as np
import pandas as pd
from common import publish, run_parts
from scipy.signal import lfilter

from tsselect.backtest.verdict import Verdict, paired_change


def verdicts(_):
    """Each arm's log error is its own autoregression over the steps. A fold's deviation is about 5%."""
    random, horizon, rows = np.random.default_rng(1), 12, {}
    cases = {
        "adjacent": (5, 12, 0),
        "adjacent, lasting shocks": (5, 12, 0.4),
        "overlapping by 2/3": (9, 4, 0),
        "overlapping, lasting shocks": (9, 4, 0.4),
        "twelve, lasting shocks": (12, 12, 0.4),
    }
    for name, (n_folds, stride, memory) in cases.items():
        origins, called = stride * np.arange(n_folds), []
        for _ in range(1_000):
            steps = lfilter([1], [1, -(memory ** (1 / horizon))], random.normal(size=(6, 300)))[:, 100:]
            logs = np.stack([steps[:, at : at + horizon].mean(axis=1) for at in range(0, 180, 4)], axis=1)
            baseline, *arms = np.exp(0.05 * logs / logs.std())[:, origins // 4]
            is_better = [
                paired_change(arm, baseline, origins, horizon, 5).verdict is Verdict.BETTER
                for arm in (*arms, 0.9 * arms[0], 0.8 * arms[0], 0.7 * arms[0])
            ]
            called.append([any(is_better[:5]), *is_better[5:]])
        rows[f"{n_folds}: {name.removeprefix('twelve, ')}"] = np.mean(called, axis=0)
    columns = ["any of five called better (7%)", "found if 10% better", "20%", "30%"]
    publish("verdicts", pd.DataFrame(rows, columns).T.map("{:.1%}".format).rename_axis("folds"))


if __name__ == "__main__":
    run_parts(__doc__, [verdicts], data=True)
