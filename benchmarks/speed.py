"""Our three transforms beside ETNA 3.0's, and MRMR beside mrmrs."""

import pickle
import subprocess
import sys
from copy import deepcopy
from functools import partial
from tempfile import NamedTemporaryFile
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import best_seconds, publish, run_parts, seconds, times
from etna import analysis as etna_tables
from etna import transforms as etna
from shapes import as_dataset, long_frame, tutorial_training_set, with_mess
from sklearn.tree import DecisionTreeRegressor

import tsselect
from tsselect._utils.threads import even_slices, thread_count, thread_map
from tsselect.selectors import redundancy

TREE = DecisionTreeRegressor(random_state=42)


class ReadyMade(etna_tables.RelevanceTable):
    def __init__(self, table):
        super().__init__(greater_is_better=True)
        self.table = table

    def __call__(self, df, df_exog, return_ranks=False, **params):
        return self.table


def against_etna(folder):
    shapes = {
        "tutorial, 18 x 1,401 x 126": tutorial_training_set(folder),
        "larger, 20 x 1,800 x 140": as_dataset(*long_frame(20, 1800, 100), lags=40),
        "messy, 12 x 1,000 x 80": as_dataset(*with_mess(*long_frame(12, 1000, 80))),
    }
    publish("speed", pd.DataFrame({name: _ratios(ts) for name, ts in shapes.items()}).rename_axis("fit(ts)"))


def _ratios(ts):
    ready = ReadyMade(tsselect.MRMRFeatureSelectionTransform().fit(ts).selection_.relevance)
    ours, theirs = tsselect.MRMRFeatureSelectionTransform, etna.MRMRFeatureSelectionTransform
    by_tree, statistics = etna_tables.ModelRelevanceTable(), etna_tables.StatisticsRelevanceTable()
    etna_mrmr, etna_tree = theirs(by_tree, 20, model=TREE), etna.TreeFeatureSelectionTransform(TREE, 20)
    pairs = {
        "MRMR, defaults (1,000x)": (ours(), etna_mrmr),
        "MRMR, ready-made table (300x)": (ours(ready), theirs(ready, 20)),
        "the same, full redundancy (300x)": (ours(ready, fast_redundancy=False), theirs(ready, 20, "all", False)),
        "MRMR, decision-tree table (20x)": (ours(by_tree, model=TREE), etna_mrmr),
        "Gale-Shapley (25x)": [
            module.GaleShapleyFeatureSelectionTransform(statistics, 20) for module in (tsselect, etna)
        ],
        "Tree, default model (10x)": (tsselect.TreeFeatureSelectionTransform(), etna_tree),
    }
    timed, cells = {}, {}
    for name, pair in pairs.items():
        pair[0].fit(ts)
        for transform in pair:
            timed[transform] = timed.get(transform) or best_seconds(partial(transform.fit, ts))
        cells[name] = _cell(*(timed[transform] for transform in pair))

    flat = ts.to_pandas(flatten=True).dropna(subset="target")
    x = flat[sorted(ts.regressors)].astype("float32").to_numpy()
    floor, ours_by_tree = _bare_trees(flat, x), timed[pairs["MRMR, decision-tree table (20x)"][0]]
    cells["the share of that table's time that is the user's trees, and the ratio if it were all"] = (
        f"{floor / ours_by_tree:.0%}, {times(timed[etna_mrmr] / floor)}"
    )
    own = best_seconds(partial(tsselect.TreeFeatureSelectionTransform(TREE).fit, ts), budget=4)
    bare = best_seconds(partial(deepcopy(TREE).fit, x, flat["target"]), budget=4)
    cells["Tree, user's model, over its bare fit (1.2)"] = f"{seconds(own)} / {seconds(bare)} = {own / bare:.2f}"
    fitted = pairs["MRMR, defaults (1,000x)"]
    cells["transform (3x)"] = _cell(*(best_seconds(step.transform, partial(deepcopy, ts)) for step in fitted))
    cells["rows used, ETNA / ours"] = f"{len(flat.dropna()):,} / {len(flat):,}"
    return cells


def _bare_trees(flat, x):
    """The time to fit the user's tree to each segment on all threads, which no library can save."""
    y = flat["target"].to_numpy()
    segments = [
        (np.asfortranarray(np.nan_to_num(x[rows])), y[rows]) for rows in flat.groupby("segment").indices.values()
    ]
    return best_seconds(lambda: thread_map(lambda own: deepcopy(TREE).fit(*own), segments, thread_count()))


def _cell(ours, theirs):
    return f"{seconds(theirs)} / {seconds(ours)} = **{times(theirs / ours)}**"


_FIRST_CALL = """
import pickle, sys, time
import etna.transforms
ts = pickle.load(open(sys.argv[1], "rb"))
for _ in range(2):
    start = time.perf_counter()
    import tsselect
    getattr(tsselect, sys.argv[2] + "FeatureSelectionTransform")().fit(ts)
    print(time.perf_counter() - start)
"""


def first_call(folder):
    rows = {}
    with NamedTemporaryFile() as file:
        pickle.dump(tutorial_training_set(folder), file)
        file.flush()
        for name in ("MRMR", "GaleShapley", "Tree"):
            command = [sys.executable, "-W", "ignore", "-c", _FIRST_CALL, file.name, name]
            first, second = min(tuple(map(float, subprocess.check_output(command).split())) for _ in range(2))
            rows[f"{name}, imports included"] = {"first": seconds(first), "second": seconds(second)}
    for name, arguments in (
        ("import tsselect", ["-c", "import tsselect"]),
        ("tsselect --help", ["-m", "tsselect", "-h"]),
    ):
        elapsed = best_seconds(partial(subprocess.check_output, [sys.executable, *arguments]))
        rows[f"`{name}`, whole process"] = {"first": seconds(elapsed), "second": ""}
    publish("first-call", pd.DataFrame(rows).T.rename_axis("call in a new process"))


def against_mrmrs(folder):
    import mrmrs
    import polars as pl

    flat = tutorial_training_set(folder).to_pandas(flatten=True).dropna()
    matrices = {"tutorial": (flat.drop(columns=["timestamp", "segment", "target"]).astype(float), flat["target"])}
    for rows, features in ((1_000, 5_000), (1_000_000, 100)):
        x, y = long_frame(1, 1_000, features) if rows == 1_000 else long_frame(1_000, 1_000, features)
        matrices[f"made up {rows}"] = (x.iloc[:, :features], y)
    table = {}
    for x, y in matrices.values():
        values, y = np.asfortranarray(x), np.asarray(y)
        frame, target = pl.DataFrame(values, schema=[f"x{at}" for at in range(x.shape[1])]).rechunk(), pl.Series("y", y)
        peer, selector = partial(mrmrs.mrmr, frame, target, 20, "regression"), tsselect.MRMRSelector(atol=0.001)
        is_same = selector.fit(values, y).selection_.features == [feature.name for feature in peer()]
        theirs, ours = best_seconds(peer), best_seconds(partial(selector.fit, values, y))
        by_rows = np.ascontiguousarray(values)
        row_major = best_seconds(partial(selector.fit, by_rows, y))
        passes = _passes_needed(selector, values, y)
        reading = passes * _on_all_threads(np.max, values.T)
        copying = _on_all_threads(np.copy, by_rows)
        table[f"{len(x):,} x {x.shape[1]:,}"] = {
            "mrmrs / ours, column-major": _cell(ours, theirs),
            "row-major": times(theirs / row_major),
            "polars": times(theirs / best_seconds(partial(selector.fit, frame, target))),
            "same picks": "yes" if is_same else "no",
            "passes over the matrix": f"{passes:.1f}",
            "ratio if those reads were all": times(theirs / reading),
            "with one copy": times(theirs / (reading + copying)),
        }
    publish("mrmrs", pd.DataFrame(table).T.rename_axis("rows x features"))


def _passes_needed(selector, values, y):
    """The scan, and then each column once for every batch of correlations that it is in."""
    with patch.object(redundancy, "within_segments", wraps=redundancy.within_segments) as measure:
        selector.fit(values, y)
    return 1 + sum(len(np.unique(call.args[1])) for call in measure.call_args_list) / values.shape[1]


def _on_all_threads(function, matrix):
    parts = [matrix[part] for part in even_slices(len(matrix), thread_count())]
    return best_seconds(partial(thread_map, function, parts, len(parts)))


if __name__ == "__main__":
    run_parts(__doc__, [against_etna, first_call, against_mrmrs], data=True)
