"""ETNA's feature-selection example, with its selectors and ours, and what pruning saves on it."""

import tracemalloc
from copy import deepcopy
from time import perf_counter

import pandas as pd
from common import publish, run_parts, seconds
from etna import analysis as etna_tables
from etna import transforms as etna
from etna.models import CatBoostMultiSegmentModel, CatBoostPerSegmentModel
from etna.pipeline import Pipeline
from shapes import HORIZON, tutorial_task, tutorial_training_set
from sklearn.tree import DecisionTreeRegressor

import tsselect
from tsselect.report.text import summary_table


def table(folder):
    tree, arms = DecisionTreeRegressor(random_state=42), {}
    for name, transforms, tables in (("ETNA", etna, etna_tables), ("tsselect", tsselect, tsselect)):
        arms[f"{name} tree"] = transforms.TreeFeatureSelectionTransform(tree, 20)
        arms[f"{name} Gale-Shapley"] = transforms.GaleShapleyFeatureSelectionTransform(
            tables.StatisticsRelevanceTable(), 20
        )
        arms[f"{name} MRMR"] = transforms.MRMRFeatureSelectionTransform(tables.ModelRelevanceTable(), 20, model=tree)
    arms["tsselect tree, defaults"] = tsselect.TreeFeatureSelectionTransform()
    arms["tsselect MRMR, defaults"] = tsselect.MRMRFeatureSelectionTransform()
    arms["tsselect auto"] = tsselect.AutoFeatureSelectionTransform(HORIZON, progress=False)
    train = tutorial_training_set(folder)
    for name in ("tsselect Gale-Shapley", "tsselect MRMR, defaults", "tsselect auto"):  # load the compiled code
        arms[name].fit(train)
    ts, features = tutorial_task(folder)
    pipeline = Pipeline(CatBoostPerSegmentModel(allow_writing_files=False), features, HORIZON)
    found = tsselect.compare(pipeline, ts, arms, n_folds=1, progress=False)
    publish("tutorial", summary_table(found.summary, ["SMAPE"])[["SMAPE", "features", "seconds", "selecting"]])


def pruning(folder):
    ts, features = tutorial_task(folder)
    generic = tsselect.candidate_transforms("D", HORIZON, len(ts.timestamps))
    rows = {}
    for name, transforms in (("tutorial features", features), ("generic features", generic)):
        model = CatBoostMultiSegmentModel(iterations=250, allow_writing_files=False)
        full = Pipeline(model, [*transforms, tsselect.MRMRFeatureSelectionTransform()], HORIZON).fit(ts)
        before, after = _costs(full, ts), _costs(tsselect.prune(full), ts)
        assert before.pop("values").equals(after.pop("values"))
        rows[name] = {
            cost: f"{show(before[cost])} to {show(after[cost])} ({after[cost] / before[cost] - 1:+.0%})"
            for cost, show in (("fit", seconds), ("forecast", seconds), ("peak memory", "{:.0f} MB".format))
        }
    publish("prune", pd.DataFrame(rows).T)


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
