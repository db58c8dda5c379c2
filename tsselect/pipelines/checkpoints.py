"""Finished arms on disk, under a key that changes with anything that could change their result."""

import hashlib
import inspect
import pickle
import sys
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle
import pandas as pd
from etna.transforms import FilterFeaturesTransform
from joblib.hashing import NumpyHasher

from tsselect._utils.writing import replacing
from tsselect.pipelines.arms import ArmResult


def fingerprint(*parts: Any) -> str:
    return str(_Hasher(hash_name="sha256").hash((parts, _installed_versions())))


def load_result(folder: Path, key: str) -> ArmResult | None:
    try:
        return pickle.loads((folder / f"{key}.pickle").read_bytes())
    except (FileNotFoundError, EOFError, pickle.UnpicklingError):  # not there or cut short: run it again
        return None


def save_result(folder: Path, key: str, result: ArmResult) -> None:
    with replacing(folder / f"{key}.pickle") as path:
        path.write_bytes(pickle.dumps(result))


@cache
def _installed_versions() -> list[str]:
    return sorted({f"{package.name} {package.version}" for package in distributions()})


class _Hasher(NumpyHasher):
    def save(self, obj: Any) -> None:
        if isinstance(obj, pd.DataFrame):  # by content, not by how pandas happens to hold it
            rows = pd.util.hash_pandas_object(obj).to_numpy()
            obj = (rows, repr(obj.columns.tolist()), repr(obj.dtypes.tolist()))
        elif type(obj) is FilterFeaturesTransform:  # it keeps its names in set order
            obj = ("filter", obj.include and sorted(obj.include), obj.exclude and sorted(obj.exclude))
        elif isinstance(obj, type | FunctionType) and (text := _own_code(obj)) is not None:
            self._hash.update(text)
            obj = obj.__qualname__
        super().save(obj)


def _own_code(obj: type | FunctionType) -> bytes | None:
    """What identifies a user's class or function, which no version number covers; None for installed code."""
    file = getattr(sys.modules.get(obj.__module__), "__file__", None)
    installed = file.startswith((sys.prefix, sys.base_prefix)) if file else obj.__module__ != "__main__"
    if installed and "<" not in obj.__qualname__:
        return None
    source = Path(file).read_bytes() if file and Path(file).is_file() else b""
    by_value = cloudpickle.dumps(obj) if inspect.isfunction(obj) or not source or "<" in obj.__qualname__ else b""
    return hashlib.sha256(source + by_value).digest()
