"""The demo's pipeline: the usual recipe on the flights data, in one CatBoost model."""

from etna.datasets import TSDataset
from etna.models import CatBoostMultiSegmentModel
from etna.pipeline import Pipeline
from etna.transforms import SegmentEncoderTransform, StandardScalerTransform

from tsselect.hosts.etna.recipe import candidate_transforms

_ITERATIONS = 150


def recipe_pipeline(ts: TSDataset, horizon: int, n_folds: int) -> Pipeline:
    history, weather = len(ts.timestamps) - n_folds * horizon, sorted(set(ts.features) - {"target", *ts.regressors})
    recipe = candidate_transforms(ts.freq, horizon, history, past_only=weather, holidays=["US"])
    model = CatBoostMultiSegmentModel(iterations=_ITERATIONS, allow_writing_files=False, max_ctr_complexity=1)
    return Pipeline(model, [SegmentEncoderTransform(), StandardScalerTransform("target"), *recipe], horizon)
