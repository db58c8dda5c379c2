"""What a user's model asks of its data, read from its settings, and a copy of it that is fit to run."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from tsselect.models.design import Design

_BOOSTING_LIBRARIES = ("catboost", "lightgbm", "xgboost")
_POSITIVE_LOSS = re.compile("poisson|tweedie|gamma|mape|msle|squaredlog|loglin", re.IGNORECASE)
_LOSS_SETTING = re.compile(r"(.*__)?(objective(_type)?|loss(_function)?|criterion|app(lication)?)")
_COLUMN_SETTING = re.compile(
    r"(.*__)?(.*_constraints?|mc|.*_cst|categorical_features|(ignored_)?feature(s|_weights|_contrib?)|transformers)"
)
_MONOTONE = ("monotone_constraints", "monotone_constraint", "monotonic_cst", "mc")


def library_of(model: Any) -> str:
    roots = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    return next((library for library in _BOOSTING_LIBRARIES if library in roots), "")


def layers_of(model: Any) -> Iterator[Any]:
    """The model, then whatever it wraps, down to the regressor itself."""
    yield model
    inner = _wrapped_by(model)
    if inner is not None:
        yield from layers_of(inner)


def _wrapped_by(model: Any) -> Any:
    if isinstance(model, Pipeline):
        return model.steps[-1][1]
    names = ["regressor_", "best_estimator_", "regressor"]
    if hasattr(model, "refit"):  # a search over settings; an ensemble's `estimator` is only one of its members
        names.append("estimator")
    for name in names:
        if getattr(model, name, None) is not None:
            return getattr(model, name)
    return None


def settings_of(model: Any) -> dict[str, Any]:
    if isinstance(model, dict):
        return model
    return model.get_params() if hasattr(model, "get_params") else {}


def _losses(model: Any) -> str:
    """The names of the model's losses. A linear model's is in the name of its class."""
    settings = settings_of(model)
    named = [value for name, value in settings.items() if _LOSS_SETTING.fullmatch(name) and isinstance(value, str)]
    classes = [type(layer).__name__ for layer in layers_of(model) if not _is_least_squares(layer)]
    return " ".join([*named, *classes])


def _is_least_squares(model: Any) -> bool:
    """Whether it is a Tweedie regressor of the normal distribution, without a log link."""
    return getattr(model, "power", None) == 0 and getattr(model, "link", None) in ("auto", "identity")


def needs_positive_target(model: Any) -> bool:
    if _POSITIVE_LOSS.search(_losses(model)):
        return True
    return not all(_transforms_any_target(layer) for layer in layers_of(model) if hasattr(layer, "inverse_func"))


def _transforms_any_target(model: Any) -> bool:
    """Whether a TransformedTargetRegressor's transformation keeps negative numbers, found by trying it."""
    probe = np.linspace(-100, 100, 9)[:, None]
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            if getattr(model, "transformer", None) is not None:
                probe = clone(model.transformer).fit_transform(probe)
            elif model.func is not None:
                probe = model.func(probe)
        except ValueError:  # as Box-Cox does
            return False
    transformed = np.ravel(probe)
    return bool(np.isfinite(transformed).all()) and len(np.unique(transformed)) == len(transformed)


def quantile_of(model: Any) -> float | None:
    """The quantile that the model aims at, if it has a quantile loss."""
    if "quantile" not in _losses(model).lower():
        return None
    settings = {name.rpartition("__")[2]: value for name, value in settings_of(model).items()}
    in_name = re.search(r"alpha=([\d.]+)", _losses(model))
    if in_name:
        return float(in_name[1])
    for name in ("quantile", "quantile_alpha", "alpha"):
        if settings.get(name) is not None:
            return float(settings[name])
    return 0.5 if library_of(model) == "catboost" else 0.9  # each library's own default


def refers_to_columns(model: Any) -> bool:
    """Whether a setting names columns or counts on their order."""
    return any(
        _COLUMN_SETTING.fullmatch(name)
        and np.size(np.array(value, dtype=object))
        and value is not None
        and not isinstance(value, bool)
        and str(value) != "from_dtype"
        for name, value in settings_of(model).items()
    )


def spread_out(design: Design) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`x` and `is_code` with every column where the caller had it, and our columns' places. The others are 0."""
    if design.position is None or len(set(design.position.tolist())) < len(design.position):
        raise ValueError(
            "This method adds columns of its own, so its model cannot have settings that refer to columns."
        )
    x, is_code = np.zeros((len(design.names), len(design.x)), design.x.dtype), np.zeros(len(design.names), dtype=bool)
    x[design.position], is_code[design.position] = design.x.T, design.is_code
    return x.T, is_code, design.position


def lightgbm_codes(settings: dict[str, Any], codes: list[int], width: int) -> list[int]:
    """The columns to declare as categories. LightGBM ends the process over constraints that do not fit them."""
    signs = next((settings[name] for name in _MONOTONE if settings.get(name) is not None), None)
    if signs is None:
        return codes
    signs = re.findall(r"-?\d+", signs) if isinstance(signs, str) else list(signs)
    if len(signs) != width:
        raise ValueError(f"The model has {len(signs)} monotone_constraints, but there are {width} feature columns.")
    return [code for code in codes if not int(signs[code])]


def prepared_copy(model: Any, threads: int, seed: int | None) -> Any:
    """Seeded, quiet and within our threads, unless the user set those."""
    if isinstance(model, Pipeline):
        *steps, (name, last) = model.steps
        return Pipeline(
            [*((label, clone(step, safe=False)) for label, step in steps), (name, prepared_copy(last, threads, seed))]
        )
    params = model.get_params()
    library = library_of(model)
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
        if not params.keys() & {"verbose", "verbosity"}:
            settings["verbosity"] = -1
        if "min_data_per_group" not in params:  # at its default of 100, a category cannot be split on in a short series
            settings["min_data_per_group"] = params.get("min_data_in_leaf", params["min_child_samples"])
        if threads == 1:  # more would hang in a forked worker
            settings["n_jobs"] = 1
    if params.get("regressor") is not None:
        return clone(model).set_params(regressor=prepared_copy(params["regressor"], threads, seed))
    return clone(model).set_params(**settings)
