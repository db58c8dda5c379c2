"""The public datasets of the accuracy benchmark, cut to size and given the generic features."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from etna.datasets import TSDataset

from tsselect import candidate_transforms

N_WINDOWS = 6
MAX_SEGMENTS = 8
MAX_HISTORY = 1500


def catalog(folder):
    return json.loads((Path(folder) / "catalog.json").read_text(encoding="utf-8"))


def featured_dataset(folder, name):
    """Evenly spaced segments, their latest history, and features that look at least a horizon back.

    No feature is fitted, so building them once for all windows leaks nothing.
    """
    entry = catalog(folder)[name]
    frame = pd.read_csv(Path(folder) / entry["file"], parse_dates=["timestamp"], dtype={"segment": str})
    segments = np.sort(frame["segment"].unique())
    chosen = segments[np.unique(np.linspace(0, len(segments) - 1, MAX_SEGMENTS).round().astype(int))]
    stamps = np.sort(frame["timestamp"].unique())[-MAX_HISTORY:]
    frame = frame[frame["segment"].isin(chosen) & (frame["timestamp"] >= stamps[0])]

    known, past = entry["known_future"], entry["past_only"]
    exog = None
    if known or past:
        exog = frame.drop(columns="target").fillna(dict.fromkeys(known, 0))
        # ETNA wants regressors to outlast the target; this row is never used.
        beyond = pd.date_range(stamps[-1], periods=2, freq=entry["freq"])[-1]
        exog = pd.concat([exog, exog[exog["timestamp"] == stamps[-1]].assign(timestamp=beyond)])
    ts = TSDataset(frame[["timestamp", "segment", "target"]].copy(), entry["freq"], df_exog=exog, known_future=known)
    history = len(stamps) - N_WINDOWS * entry["horizon"]
    ts.fit_transform(candidate_transforms(entry["freq"], entry["horizon"], history, past_only=past))
    return ts


def window(ts, horizon, number):
    """Training and test sets of one rolling window; the last number ends with the data."""
    end = len(ts.timestamps) - (N_WINDOWS - number) * horizon
    return ts.tsdataset_idx_slice(0, end), ts.tsdataset_idx_slice(end, end + horizon)
