"""Selection on Dask workers whose memory is several times smaller than the data."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import dask.dataframe as dd
import pandas as pd
from common import publish, run_parts, seconds
from distributed import Client, LocalCluster
from shapes import KEYS, long_frame

import tsselect

PARTS, SEGMENTS_PER_PART, DAYS, FEATURES = 200, 100, 365, 100
WORKERS, WORKER_MEMORY = 2, 900e6


def larger_than_memory(_):
    selectors = {"MRMR": tsselect.MRMRSelector(**KEYS), "Gale-Shapley": tsselect.GaleShapleySelector(**KEYS)}
    rows = {name: {} for name in selectors}
    options = {
        "threads_per_worker": 1,
        "memory_limit": WORKER_MEMORY,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with TemporaryDirectory() as folder:
        for part in range(PARTS):
            x, y = long_frame(SEGMENTS_PER_PART, DAYS, FEATURES, seed=part, first_segment=part * SEGMENTS_PER_PART)
            x.assign(target=y).to_parquet(Path(folder) / f"{part:03}.parquet", compression=None, use_dictionary=False)
        picks = {}
        with LocalCluster(n_workers=WORKERS, **options) as cluster, Client(cluster):
            for name, selector in selectors.items():
                frame, start = dd.read_parquet(folder), perf_counter()
                picks[name] = selector.fit(frame.drop(columns="target"), frame["target"]).selection_.features
                rows[name]["on the cluster"] = seconds(perf_counter() - start)
        frame = pd.read_parquet(folder)
        y = frame.pop("target")
        for name, selector in selectors.items():
            is_same = selector.fit(frame, y).selection_.features == picks[name]
            rows[name]["same picks as in memory"] = "yes" if is_same else "no"
    size = PARTS * SEGMENTS_PER_PART * DAYS * FEATURES * 8
    title = f"{size / 1e9:.1f} GB, {WORKERS} workers of {WORKER_MEMORY / 1e9:.1f} GB"
    publish("cluster", pd.DataFrame(rows).T.rename_axis(title))


if __name__ == "__main__":
    run_parts(__doc__, [larger_than_memory])
