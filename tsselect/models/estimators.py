"""Fit a copy of any model on a design, in the form that the model accepts."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import get_tags

from tsselect.models.booster import Booster, as_shares
from tsselect.models.design import Design

NAMED_MODELS = ("catboost", "random_forest")
_BOOSTING_LIBRARIES = ("catboost", "lightgbm", "xgboost")


def check_model(model: Any) -> None:
    is_estimator = hasattr(model, "fit") and hasattr(model, "get_params") and not isinstance(model, type)
    if not (model is None or isinstance(model, dict) or is_estimator or model in NAMED_MODELS):
        raise ValueError(
            f"model must be None, 'catboost', 'random_forest', LightGBM settings or a regressor; got {model!r}."
        )


def named_model(name: str) -> Any:
    if name == "catboost":
        from catboost import CatBoostRegressor

        return CatBoostRegressor(iterations=100, learning_rate=0.1, depth=5, border_count=63, one_hot_max_size=32)
    from sklearn.ensemble import RandomForestRegressor

    return RandomForestRegressor(50, max_depth=10, min_samples_leaf=5, max_features=0.4, max_samples=0.5)


def is_linear(model: Any) -> bool:
    """Whether category codes would mean nothing to the model, as they do to all but trees."""
    if model is None or isinstance(model, str | dict) or _library(model):
        return False
    families = ("sklearn.tree", "sklearn.ensemble")
    is_tree = any(kind.__module__.startswith(families) for kind in type(model).__mro__)
    return not (is_tree or hasattr(type(model), "feature_importances_"))


def fit_model(model: Any, design: Design, threads: int, seed: int | None) -> "Booster | Estimator":
    check_model(model)
    if model is None or isinstance(model, dict):
        return Booster(design, threads, seed, model)
    return Estimator(named_model(model) if isinstance(model, str) else model, design, threads, seed)


class Estimator:
    """A user's model. The copy is seeded, quiet and within our threads, unless the user set those."""

    def __init__(self, model: Any, design: Design, threads: int, seed: int | None):
        self.library = _library(model)
        self.model = model = _prepared_copy(model, self.library, threads, seed)
        self.takes_gaps = bool(self.library) or (
            hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.allow_nan
        )
        codes = np.flatnonzero(design.is_code).tolist()
        options = {"catboost": {"cat_features": codes}, "lightgbm": {"categorical_feature": codes}}
        model.fit(self._inputs(design), design.y, **options.get(self.library, {}))

    def predict(self, design: Design) -> np.ndarray:
        predictor = self.model.booster_ if self.library == "lightgbm" else self.model
        options = {"num_threads": self.model.n_jobs} if self.library == "lightgbm" else {}
        return np.ravel(predictor.predict(self._inputs(design), **options))

    def importances(self) -> np.ndarray:
        """Shares of a tree model's gain, or a linear model's absolute weights."""
        if self.library == "lightgbm":  # its default, the count of splits, rewards noise
            return as_shares(self.model.booster_.feature_importance("gain"))
        importances = getattr(self.model, "feature_importances_", None)
        if importances is not None:
            return as_shares(importances)
        if hasattr(self.model, "coef_"):
            return abs(np.ravel(self.model.coef_))
        raise TypeError(
            f"{type(self.model).__name__} has neither feature_importances_ nor coef_. "
            "PermutationRelevanceTable works with any model."
        )

    def _inputs(self, design: Design) -> Any:
        if self.library == "catboost" and design.is_code.any():
            frame = pd.DataFrame(design.x)
            for column in np.flatnonzero(design.is_code):
                frame.isetitem(column, np.nan_to_num(design.x[:, column], nan=-1).astype(np.int64))
            return frame
        return design.x if self.takes_gaps else design.filled()


def _library(model: Any) -> str:
    roots = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    return next((library for library in _BOOSTING_LIBRARIES if library in roots), "")


def _prepared_copy(model: Any, library: str, threads: int, seed: int | None) -> Any:
    params = model.get_params()
    if library == "catboost":
        # CatBoost lists only what was set, and refuses two names for one setting.
        params.pop("cat_features", None)
        defaults = {
            ("random_seed", "random_state"): seed or 0,
            ("silent", "verbose", "logging_level", "verbose_eval"): True,
            ("thread_count",): threads,
            ("allow_writing_files",): False,
        }
        unset = {names[0]: value for names, value in defaults.items() if not params.keys() & set(names)}
        return type(model)(**params, **unset)
    defaults_by_name = {"random_state": seed, "n_jobs": threads}
    settings: dict[str, Any] = {
        name: defaults_by_name[name.rpartition("__")[2]]
        for name, value in params.items()
        if value is None and name.rpartition("__")[2] in defaults_by_name
    }
    if library == "lightgbm":
        settings |= {} if params.keys() & {"verbose", "verbosity"} else {"verbosity": -1}
        # At its default of 100, a category cannot be split on in a short series.
        settings |= {} if "min_data_per_group" in params else {"min_data_per_group": params["min_child_samples"]}
        settings |= {"n_jobs": 1} if threads == 1 else {}  # more would hang in a forked worker
    return clone(model).set_params(**settings)
