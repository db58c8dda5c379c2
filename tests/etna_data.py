import pandas as pd
from etna.datasets import TSDataset
from etna.models import CatBoostMultiSegmentModel, LinearMultiSegmentModel
from etna.pipeline import Pipeline

HORIZON = 7


def dataset(frame, known=None):
    """The last horizon of `frame` is the future: its features are known, its target is not."""
    is_dated = frame.timestamp.dtype.kind == "M"
    past = frame[frame.timestamp <= sorted(set(frame.timestamp))[-HORIZON - 1]]
    exog = frame.drop(columns="target")
    ts = TSDataset(
        past[["timestamp", "segment", "target"]].copy(), "D" if is_dated else None, exog if exog.shape[1] > 2 else None
    )
    # ETNA's constructor rejects a regressor that starts late, though its transforms make such regressors.
    ts.regressors.extend(sorted(set(exog) - {"timestamp", "segment"}) if known is None else known)
    return ts


def linear(*transforms):
    return Pipeline(LinearMultiSegmentModel(), list(transforms), HORIZON)


def boosted(*transforms):
    return Pipeline(
        CatBoostMultiSegmentModel(40, depth=3, learning_rate=0.3, allow_writing_files=False), list(transforms), HORIZON
    )


def forecast_error(forecast, frame):
    predicted = forecast.to_pandas(flatten=True, features=["target"])
    both = pd.merge(predicted, frame, on=["timestamp", "segment"])
    assert len(both)
    return (both.target_x - both.target_y).abs().mean(skipna=False)
