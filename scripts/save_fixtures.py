"""Save what users of this release can save, for later releases' tests to open. Run once per release."""

import pickle
import sys
from pathlib import Path

from etna.transforms import LagTransform

import tsselect

TESTS = Path(__file__).parent.parent / "tests"
sys.path.append(str(TESTS))

from etna_data import dataset, linear  # noqa: E402
from panels import base, fit  # noqa: E402
from series import blanked, rich  # noqa: E402

folder = TESTS / "fixtures" / tsselect.__version__
folder.mkdir(parents=True)
frame = base(segments=2, days=80)
transforms = {
    "tree": tsselect.TreeFeatureSelectionTransform(top_k=2),
    "gale-shapley": tsselect.GaleShapleyFeatureSelectionTransform(tsselect.StatisticsRelevanceTable(), 2),
    "mrmr": tsselect.MRMRFeatureSelectionTransform(top_k=2, return_features=True),
    "auto": tsselect.AutoFeatureSelectionTransform(7, 2),
    "wrapped": tsselect.FeatureSelectionTransform(tsselect.RelevanceSelector(tsselect.ModelRelevanceTable(), 2)),
    "pca": tsselect.PCATransform(2, ["s1", "s2"]),
}
for name, transform in transforms.items():
    transform.fit(dataset(frame)).save(folder / f"{name}.zip")
steps = [LagTransform("target", [7], "lag"), tsselect.MRMRFeatureSelectionTransform(top_k=2)]
linear(*steps, tsselect.SortRegressorsTransform()).fit(dataset(frame)).save(folder / "pipeline.zip")
selector = fit(tsselect.MRMRSelector(2), frame)
selector.selection_.to_json(folder / "selection.json")
(folder / "selection.pickle").write_bytes(pickle.dumps(selector.selection_))

data, plan = rich()
plan.to_json(folder / "plan.json")
data = data.groupby("segment").tail(400).round(3)
data.to_parquet(folder / "plan-data.parquet", index=False)
plan.future_table(blanked(data)).to_csv(folder / "plan-future.csv", index=False, float_format="%.6g")
linear(tsselect.FeatureSearchTransform(7, 5)).fit(dataset(frame)).save(folder / "search.zip")
