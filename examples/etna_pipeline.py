"""Does keeping 20 of about 100 features help an ETNA pipeline?"""

from etna.models import CatBoostMultiSegmentModel
from etna.pipeline import Pipeline

import tsselect

ts = tsselect.load_flights()
weather = ["temperature", "wind", "rain", "visibility"]
features = tsselect.candidate_transforms("D", horizon=14, history=320, past_only=weather)
model, mrmr = CatBoostMultiSegmentModel(iterations=50), tsselect.MRMRFeatureSelectionTransform(top_k=20)
print(tsselect.compare(Pipeline(model, features, horizon=14), ts, {"mrmr": mrmr}, n_folds=3))

pipeline = Pipeline(model, [*features, mrmr], horizon=14).fit(ts)
print(mrmr.selection_.to_frame())
