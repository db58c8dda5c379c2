"""ETNA's feature-selection example: its 126 hand-made features against one search, and what pruning saves on it."""

import tracemalloc
from copy import deepcopy
from time import perf_counter

import pandas as pd
from common import publish, run_parts, seconds
from etna.models import CatBoostMultiSegmentModel, CatBoostPerSegmentModel
from etna.pipeline import Pipeline
from shapes import HORIZON, tutorial_task

import tsselect
from tsselect.report.text import summary_table


def table(folder):
    ts, features = tutorial_task(folder)
    arms = {
        "MRMR, 20 of them": tsselect.MRMRSelector(),
        "search": tsselect.FeatureSearch(HORIZON, holidays=["SE", "NO", "FI"]),
    }
    arms["search, no holidays"] = tsselect.FeatureSearch(HORIZON)
    for step in (
        tsselect.FeatureSearchTransform(HORIZON),
        tsselect.MRMRFeatureSelectionTransform(),
    ):  # load the compiled code
        deepcopy(ts).fit_transform([features[1], step])
    pipeline = Pipeline(CatBoostPerSegmentModel(iterations=200, allow_writing_files=False), features, HORIZON)
    summary = tsselect.compare(pipeline, ts, arms, n_folds=3).summary
    shown = summary_table(summary, ["SMAPE"])[["SMAPE", "features", "seconds"]].drop("naive")
    shown.insert(1, "ratio", (summary["SMAPE"] / summary["SMAPE"].iloc[0]).map("{:.2f}".format))
    publish("tutorial", shown)


def pruning(folder):
    ts, features = tutorial_task(folder)
    model = CatBoostMultiSegmentModel(iterations=250, allow_writing_files=False)
    full = Pipeline(model, [*features, tsselect.MRMRFeatureSelectionTransform()], HORIZON).fit(ts)
    before, after = _costs(full, ts), _costs(tsselect.prune(full), ts)
    assert before.pop("values").equals(after.pop("values"))
    row = {
        cost: f"{show(before[cost])} to {show(after[cost])} ({after[cost] / before[cost] - 1:+.0%})"
        for cost, show in (("fit", seconds), ("forecast", seconds), ("peak memory", "{:.0f} MB".format))
    }
    publish("prune", pd.DataFrame([row], ["126 features, MRMR"]))


def _costs(pipeline, ts):
    pipeline, start = deepcopy(pipeline), perf_counter()
    pipeline.fit(ts)
    fitted = perf_counter()
    values = pipeline.forecast().to_pandas(features=["target"])
    costs = {"fit": fitted - start, "forecast": perf_counter() - fitted, "values": values}
    tracemalloc.start()
    pipeline.fit(ts).forecast()
    costs["peak memory"] = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return costs


if __name__ == "__main__":
    run_parts(__doc__, [table, pruning], data=True)
