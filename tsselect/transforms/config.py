"""Arguments as the plain data that ETNA's `to_dict`, `set_params` and YAML files work with."""

import inspect
import os
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd
from etna.core import BaseMixin

import tsselect
from tsselect.features.plan import FeaturePlan


class PlainConfig(BaseMixin):
    """ETNA's own `to_dict` cannot write ranges, enums, numpy scalars, CatBoost or nested estimators."""

    def to_dict(self) -> dict[str, Any]:
        return {**_plain(_arguments(self)), "_target_": _import_path(type(self))}


def _arguments(step: BaseMixin) -> dict[str, Any]:
    """Without those that are None by default and still are."""
    parameters = inspect.signature(type(step)).parameters
    values = {name: getattr(step, name) for name in parameters if hasattr(step, name)}
    return {name: value for name, value in values.items() if value is not None or parameters[name].default is not None}


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return _plain(value.value)
    if isinstance(value, FeaturePlan):
        return {"_target_": "tsselect.FeaturePlan.from_json", "_mode_": "call", "text": value.to_json()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | np.ndarray | pd.Index):
        return [_plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value))
    if isinstance(value, BaseMixin) and type(value).__module__.startswith("etna."):
        return value.to_dict()
    if isinstance(value, BaseMixin):
        return _constructor(value, _arguments(value))
    if hasattr(value, "get_params") and not isinstance(value, type):
        return _constructor(value, value.get_params(deep=False))
    return value


def _constructor(value: Any, arguments: dict[str, Any]) -> Any:
    if "<locals>" in type(value).__qualname__:  # it cannot be imported, so only the object itself round-trips
        return value
    return {"_target_": _import_path(type(value)), **_plain(arguments)}


def _import_path(kind: type) -> str:
    is_public = kind.__module__.startswith("tsselect.") and kind.__name__ in tsselect.__all__
    return f"{'tsselect' if is_public else kind.__module__}.{kind.__qualname__}"
