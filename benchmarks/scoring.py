"""Forecast error of one set of features in one window, cached on disk because many arms repeat a set."""

import warnings
from copy import deepcopy

import numpy as np
from datasets import catalog, featured_dataset, window
from etna.metrics import smape
from etna.models import CatBoostMultiSegmentModel, CatBoostPerSegmentModel
from joblib import Memory

MODELS = {"per-segment": CatBoostPerSegmentModel, "multi-segment": CatBoostMultiSegmentModel}
ITERATIONS = 250

memory = Memory(".benchmark-cache", verbose=0)
_featured_dataset = memory.cache(featured_dataset)


def split(folder, name, number):
    warnings.simplefilter("ignore")
    return window(_featured_dataset(folder, name), catalog(folder)[name]["horizon"], number)


@memory.cache
def errors(folder, name, number, features):
    """MAE and SMAPE of each model over all segments, when it gets only `features`: names, or a transform's output."""
    train, test = split(folder, name, number)
    if isinstance(features, list):
        for ts in (train, test):
            ts.drop_features([feature for feature in ts.features if feature not in {*features, "target"}])
            ts.regressors.sort()
    else:
        fitted = deepcopy(features).fit(train)
        train, test = fitted.transform(train), fitted.transform(test)
    actual = test.to_pandas(features=["target"]).to_numpy()
    rows = []
    for kind, model_class in MODELS.items():
        if kind == "per-segment" or len(train.segments) > 1:
            model = model_class(iterations=ITERATIONS, thread_count=1, allow_writing_files=False).fit(train)
            predicted = model.forecast(deepcopy(test)).to_pandas(features=["target"]).to_numpy()
        rows.append({"model": kind, "MAE": np.nanmean(abs(actual - predicted)), "SMAPE": smape(actual, predicted)})
    return rows


@memory.cache
def etna_picks(folder, name, number, transform):
    """ETNA's selectors are slow and do not change, so their picks are cached too."""
    return deepcopy(transform).fit(split(folder, name, number)[0]).selected_features
