"""One transform is a whole pipeline."""

from etna.models import CatBoostMultiSegmentModel
from etna.pipeline import Pipeline

import tsselect

ts = tsselect.load_flights()
train, test = ts.train_test_split(test_size=14)
search = tsselect.FeatureSearchTransform(horizon=14, holidays=["US"])
forecast = Pipeline(CatBoostMultiSegmentModel(iterations=200), [search], horizon=14).fit(train).forecast()
print(search.plan_.describe())
