"""A forecaster's parts as JSON, and back. Reading builds only the classes named here; anything else is a pickle."""

import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from importlib import import_module
from typing import Any

import numpy as np

from tsselect.features.base import Feature, feature_from
from tsselect.features.plan import FeaturePlan
from tsselect.features.reference import Reference
from tsselect.forecast.blend import FittedBlend
from tsselect.forecast.saving.archive import PICKLE
from tsselect.forecast.saving.booster_text import read_booster

# Dataclasses that are kept field by field, each with its module under `tsselect`.
_RECORDS = {
    "FeatureSearch": "search.search",
    "PlanModel": "forecast.plan_model",
    "Member": "forecast.plan_model",
    "Linear": "forecast.linear",
    "BoosterEnsemble": "forecast.models",
    "Regressor": "forecast.models",
    "FitRecord": "forecast.fit_record",
    "InputRecord": "forecast.fit_record",
    "ErrorModel": "forecast.errors.model",
    "Validation": "forecast.errors.validation",
    "BlockModel": "forecast.errors.validation",
    "ClueReader": "forecast.errors.clues",
    "LinearScore": "forecast.errors.regression",
    "YearProfile": "forecast.errors.time_of_year",
    "Shapes": "forecast.errors.shapes",
    "Intervals": "migrations.release_0_2",
}
_ARRAY_TYPES = ("float64", "float32", "int64", "int32", "bool")


@dataclass
class PartsWriter:
    parts: dict[str, bytes] = field(default_factory=dict)  # the files that the JSON refers to

    def plain(self, value: Any) -> Any:
        """A JSON object always has one key, which says what its value stands for."""
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, list | range):
            return [self.plain(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": [self.plain(item) for item in value]}
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            return {"dict": {key: self.plain(item) for key, item in value.items()}}
        if isinstance(value, np.ndarray) and value.dtype.name in _ARRAY_TYPES:
            return {"array": {"type": value.dtype.name, "values": value.tolist()}}
        return self._object(value)

    def _object(self, value: Any) -> dict[str, Any]:
        kind = type(value)
        if kind.__module__ == f"tsselect.{_RECORDS.get(kind.__name__)}":
            return {kind.__name__: {it.name: self.plain(getattr(value, it.name)) for it in fields(value)}}
        if isinstance(value, FeaturePlan):  # a copy, since one from an old pickle lacks the later fields
            return {"plan": self._part("plan", ".json", value.to_json().encode())}
        if isinstance(value, Reference):
            return {"reference": value.to_dict()}
        if isinstance(value, Feature):
            return {"feature": value.to_dict()}
        if isinstance(value, FittedBlend) and value.to_dict() is not None:
            return {"blend": value.to_dict()}
        if "lightgbm" in sys.modules and kind is sys.modules["lightgbm"].Booster:
            return {"booster": self._part("booster", ".txt", value.model_to_string().encode())}
        try:
            return {"pickle": self._part(kind.__name__, PICKLE, pickle.dumps(value))}
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise ValueError(
                f"The forecaster cannot be saved, as its {kind.__name__} cannot be pickled: {error}"
            ) from error

    def _part(self, stem: str, suffix: str, content: bytes) -> str:
        name = f"{stem}-{len(self.parts)}{suffix}"
        self.parts[name] = content
        return name


@dataclass
class PartsReader:
    parts: dict[str, bytes]
    allows_pickle: bool

    def restored(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.restored(item) for item in value]
        if not isinstance(value, dict):
            return value
        ((kind, content),) = value.items()
        if kind in _RECORDS:
            return getattr(import_module(f"tsselect.{_RECORDS[kind]}"), kind)(**self._dict(content))
        readers: dict[str, Callable[[Any], Any]] = {
            "tuple": lambda items: tuple(self.restored(items)),
            "dict": self._dict,
            "array": _array,
            "plan": lambda name: FeaturePlan.from_json(self.parts[name], name),
            "reference": Reference.from_dict,
            "feature": feature_from,
            "blend": FittedBlend.from_dict,
            "booster": lambda name: read_booster(self.parts[name].decode()),
            "pickle": self._unpickled,
        }
        if kind not in readers:
            raise ValueError(f"it holds something of the unknown kind {kind!r}")
        return readers[kind](content)

    def _dict(self, content: dict[str, Any]) -> dict[str, Any]:
        return {key: self.restored(item) for key, item in content.items()}

    def _unpickled(self, name: str) -> Any:
        if not self.allows_pickle:
            raise ValueError(f"{name} would be read as a pickle")
        return pickle.loads(self.parts[name])


def _array(content: dict[str, Any]) -> np.ndarray:
    if content["type"] not in _ARRAY_TYPES:
        raise ValueError(f"it holds an array of {content['type']!r}")
    return np.array(content["values"], dtype=content["type"])
