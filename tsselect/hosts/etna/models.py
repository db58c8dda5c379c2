"""ETNA's CatBoost models in a backtest: within their share of the cores, and safe from constant data and refits."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from etna.models import CatBoostMultiSegmentModel, CatBoostPerSegmentModel

from tsselect._utils.names import listed
from tsselect._utils.threads import is_limited, thread_count


@dataclass
class GuardedCatBoost:
    """ETNA's adapter of CatBoost, which refuses a target or features that never change.

    Each fit also starts from the unfitted adapter: ETNA's intervals refit copies of a fitted one, which then hang.
    """

    unfitted: Any
    fitted: Any = None
    mean: float | None = None

    def fit(self, df: pd.DataFrame, regressors: list[str]) -> "GuardedCatBoost":
        varies = df[["target", *regressors]].nunique() > 1
        if len(df) and regressors and not (varies["target"] and varies[regressors].any()):
            self.fitted, self.mean = None, df["target"].mean()
        else:
            self.fitted, self.mean = deepcopy(self.unfitted).fit(df, regressors), None
        return self

    def predict(self, df: pd.DataFrame) -> np.ndarray:
        return self.fitted.predict(df) if self.mean is None else np.full(len(df), self.mean)


def model_for_backtest(model: Any) -> Any:
    """A copy."""
    if type(model) not in (CatBoostPerSegmentModel, CatBoostMultiSegmentModel):
        return deepcopy(model)
    if model.thread_count is None and is_limited():  # CatBoost ignores the usual thread limits
        model = model.set_params(thread_count=thread_count())
    model = deepcopy(model)
    model._base_model = GuardedCatBoost(model._base_model)
    return model


def constant_segment_notes(fitted: Sequence[Any]) -> list[str]:
    constant = set()
    for model in fitted:
        if type(model) is CatBoostPerSegmentModel:
            constant |= {segment for segment, own in model._models.items() if own.mean is not None}
        elif type(model) is CatBoostMultiSegmentModel and model._base_model.mean is not None:
            return ["The target or all the features never change, which CatBoost refuses, so the mean was forecast."]
    if not constant:
        return []
    return [
        f"In {listed(sorted(constant))} the target or all the features never change, so the mean was forecast there. "
        "CatBoost refuses such a segment: leave it out when you fit the pipeline, or use CatBoostMultiSegmentModel."
    ]
