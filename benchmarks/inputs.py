"""How often `input_value` is right."""

from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from common import best_seconds, publish, run_parts, seconds
from joblib import Parallel, delayed
from shapes import HORIZON

import tsselect


def _panel(seed):
    """`useful` is 19% of the variance that nothing else explains, and so 10% of the error."""
    random, day = np.random.default_rng(seed), np.arange(730)
    frame = pd.MultiIndex.from_product(
        [range(5), pd.date_range("2021-01-01", periods=730)], names=["segment", "timestamp"]
    ).to_frame(index=False)
    noise, year = random.normal(size=(5, 5, 730)), np.sin(day * 2 * np.pi / 365)
    columns = {
        "useful": noise[0],
        "noise": noise[1],
        "trending": 0.02 * day + noise[2].cumsum(axis=1) / 5,
        "seasonal": 3 * year + noise[3],
    }
    columns["target"] = 50 + 0.02 * day + 4 * year + 3 * (day % 7 > 4) + 0.436 * noise[0] + 0.9 * noise[4]
    return frame.assign(**{name: values.ravel() for name, values in columns.items()})


def _worth(frame):
    known = list(frame.columns.drop(["segment", "timestamp", "target"]))
    return tsselect.input_value(frame, tsselect.FeatureSearch(14, known_future=known), progress=False)


def _cpu_seconds(count):
    frame = _panel(0)
    frame = frame.join(pd.DataFrame(np.random.default_rng(1).normal(size=(len(frame), count - 4))).add_prefix("input"))
    start = process_time()
    _worth(frame)
    return process_time() - start


def inputs(folder):
    found = Parallel(-1)(delayed(_worth)(_panel(seed)) for seed in range(40))
    helps = (pd.DataFrame([worth["verdict"] for worth in found]) == "helps").mean()
    frame = pd.read_csv(Path(folder) / "nordic_merch_sales.csv.gz", parse_dates=["timestamp"])
    frame = frame.join(pd.DataFrame(np.random.default_rng(0).normal(size=(len(frame), 14))).add_prefix("input"))
    search = tsselect.FeatureSearch(HORIZON, known_future=[f"input{number}" for number in range(7)])
    row = {f"{name} (5%)": f"{helps[name]:.0%}" for name in ("noise", "trending", "seasonal")} | {
        "worth 10% (80%)": f"{helps['useful']:.0%}"
    }
    row["14 inputs, tutorial's size (60 s)"] = seconds(best_seconds(lambda: tsselect.input_value(frame, search)))
    row |= {f"{count} inputs": seconds(_cpu_seconds(count)) for count in (4, 40)}
    publish("inputs", pd.DataFrame([row], ["said to help"]))


if __name__ == "__main__":
    run_parts(__doc__, [inputs], data=True)
