"""Fit a copy of any model on a design, in the form that the model accepts."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import OneToOneFeatureMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from tsselect.models.booster import Booster, as_shares
from tsselect.models.design import Design
from tsselect.models.user_models import (
    layers_of,
    library_of,
    lightgbm_codes,
    needs_positive_target,
    prepared_copy,
    quantile_of,
    refers_to_columns,
    spread_out,
)
from tsselect.models.validation import Predictor, permutation_losses

NAMED_MODELS = ("catboost", "random_forest")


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


def design_options(model: Any) -> dict[str, Any]:
    """How to build the model's design. Category codes mean nothing to any model but a tree."""
    *_, inner = layers_of(model)
    is_tree = any(kind.__module__.startswith(("sklearn.tree", "sklearn.ensemble")) for kind in type(inner).__mro__)
    is_tree = is_tree or model is None or isinstance(model, str | dict) or bool(library_of(inner))
    return {
        "linear": not (is_tree or hasattr(type(inner), "feature_importances_")),
        "positive": needs_positive_target(model),
    }


def fit_model(model: Any, design: Design, threads: int, seed: int | None) -> Predictor:
    check_model(model)
    if design.output_size:
        return PerOutput(model, design, threads, seed)
    if model is None or isinstance(model, dict):
        return Booster(design, threads, seed, model)
    return Estimator(named_model(model) if isinstance(model, str) else model, design, threads, seed)


class PerOutput:
    """A model for each column of y, as a direct multi-step forecaster has."""

    def __init__(self, model: Any, design: Design, threads: int, seed: int | None):
        self.quantile = quantile_of(model)
        self.design = design
        self.models = {}
        for number, rows in design.outputs().items():
            if np.ptp(design.y[rows]):
                self.models[number] = fit_model(model, replace(design.rows(rows), output_size=None), threads, seed)

    def predict(self, design: Design) -> np.ndarray:
        predictions = np.full(len(design.segment), self.design.y.mean())
        for number, rows in design.outputs().items():
            if number in self.models:
                predictions[rows] = self.models[number].predict(design.rows(rows))
        return predictions

    def importances(self) -> np.ndarray:
        """Each column of y counts by as much as its model explains."""
        predictions = self.predict(self.design)
        rows = self.design.outputs()
        weights = as_shares(np.array([predictions[rows[number]].var() for number in self.models]))
        each = np.reshape([model.importances() for model in self.models.values()], (-1, self.design.x.shape[1]))
        return weights @ each


class Estimator:
    """A user's model, fitted."""

    def __init__(self, model: Any, design: Design, threads: int, seed: int | None):
        self.library = library_of(model)
        self.quantile = quantile_of(model)
        self.is_spread = refers_to_columns(model)
        self.model = prepared_copy(model, threads, seed)
        self.design = design
        self.takes_gaps = bool(self.library) or (
            hasattr(model, "__sklearn_tags__")
            and not isinstance(model, Pipeline)
            and get_tags(model).input_tags.allow_nan
        )
        self.places: Any = slice(None)
        is_code = design.is_code
        if self.is_spread:
            _, is_code, self.places = spread_out(design)
        codes = np.flatnonzero(is_code).tolist()
        *_, inner = layers_of(model)
        if library_of(inner) == "lightgbm":
            codes = lightgbm_codes(inner.get_params(), codes, len(is_code))
        options = weight_arguments(self.model, design.weights)
        if self.library == "catboost":
            options["cat_features"] = codes
        elif self.library == "lightgbm":
            options["categorical_feature"] = codes
        self.model.fit(self._inputs(design), design.y, **options)

    def predict(self, design: Design) -> np.ndarray:
        return predict(self.model, self._inputs(design))

    def importances(self) -> np.ndarray:
        """Shares of a tree model's gain, or a linear model's absolute weights."""
        *outer, inner = layers_of(self.model)
        if any(isinstance(layer, Pipeline) and not _keeps_columns(layer) for layer in outer):
            each = list(np.arange(self.design.x.shape[1])[:, None])
            return as_shares(np.maximum(permutation_losses(self, self.design, each, np.random.default_rng(0))[1], 0))
        if library_of(inner) == "lightgbm":  # its default, the count of splits, rewards noise
            return as_shares(inner.booster_.feature_importance("gain")[self.places])
        importances = getattr(inner, "feature_importances_", None)
        if importances is not None:
            return as_shares(importances[self.places])
        if hasattr(inner, "coef_"):
            return abs(np.ravel(inner.coef_))[self.places]
        raise TypeError(
            f"{type(inner).__name__} has neither feature_importances_ nor coef_. "
            "PermutationRelevanceTable works with any model."
        )

    def _inputs(self, design: Design) -> Any:
        design = design if self.takes_gaps else replace(design, x=design.filled())
        x, is_code = design.x, design.is_code
        if self.is_spread:
            x, is_code, _ = spread_out(design)
        has_codes = self.library == "catboost" and is_code.any()
        if not has_codes and (self.library == "lightgbm" or not self.is_spread):
            return x
        frame = pd.DataFrame(x, columns=design.names if self.is_spread else None)
        if has_codes:
            for column in np.flatnonzero(is_code):
                frame.isetitem(column, np.nan_to_num(x[:, column], nan=-1).astype(np.int64))
        return frame


def predict(model: Any, x: Any) -> np.ndarray:
    if library_of(model) == "lightgbm":  # the wrapper makes up column names, then complains that an array lacks them
        return np.ravel(model.booster_.predict(x, num_threads=model.n_jobs))
    return np.ravel(model.predict(x))


def weight_arguments(model: Any, weights: np.ndarray | None) -> dict[str, Any]:
    if weights is None:
        return {}
    if isinstance(model, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, last = model.steps[-1]
        return {f"{name}__{key}": value for key, value in weight_arguments(last, weights).items()}
    *_, inner = layers_of(model)
    if not has_fit_parameter(inner, "sample_weight"):
        raise TypeError(f"{type(inner).__name__} takes no sample_weight.")
    return {"sample_weight": weights}


def _keeps_columns(pipeline: Pipeline) -> bool:
    """Whether the steps before the last hand on each column, changed or not, in its place."""
    steps = [step for _, step in pipeline.steps[:-1] if step not in (None, "passthrough")]
    return all(isinstance(step, OneToOneFeatureMixin) for step in steps)
