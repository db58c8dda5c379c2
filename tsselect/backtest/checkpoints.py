"""Finished arms on disk, which are reused only while nothing that could change them has changed.

The key covers the data, the settings, the installed packages and our own code. An arm that holds a class or function
of the user's is also saved with the digest of every file of theirs that had been imported when it finished.
"""

import hashlib
import inspect
import pickle
import sys
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle
import pandas as pd
from joblib.hashing import NumpyHasher

from tsselect._utils.writing import replacing
from tsselect.backtest.results import ArmResult
from tsselect.panel.grid import Grid

# By file: the spec of its module, which a reload replaces, and its digest when that spec was first seen.
_imported: dict[str, tuple[Any, str]] = {}


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    key: str = ""
    has_users_code: bool = False

    def of(self, *parts: Any) -> "Checkpoint":
        """One that depends on these parts as well."""
        hasher = _Hasher(hash_name="sha256")
        key = hasher.hash((self.key, parts, _installed_versions(), _our_code()))
        return Checkpoint(self.folder, key, self.has_users_code or hasher.saw_users_code)

    @property
    def path(self) -> Path:
        return self.folder / f"{self.key}.pickle"

    def load(self) -> ArmResult | None:
        try:
            sources, result = pickle.loads(self.path.read_bytes())
        except (FileNotFoundError, EOFError, pickle.UnpicklingError):  # not there or cut short: run it again
            return None
        return result if all(_digest(file) == digest for file, digest in sources.items()) else None

    def save(self, result: ArmResult, sources: dict[str, str]) -> None:
        """`sources` are those that a worker had loaded."""
        sources = loaded_sources() | sources if self.has_users_code else {}
        with replacing(self.path) as draft:
            draft.write_bytes(cloudpickle.dumps((sources, result)))


def loaded_sources() -> dict[str, str]:
    """The digest of each of the user's files that this process has imported. An edit counts from its reload."""
    found = {}
    for module in list(sys.modules.values()):
        attributes = getattr(module, "__dict__", {})  # asking a lazy module would load it
        file, spec = attributes.get("__file__"), attributes.get("__spec__")
        if isinstance(file, str) and not _is_library(attributes.get("__name__", ""), file):
            if file not in _imported or _imported[file][0] is not spec:
                _imported[file] = (spec, _digest(file))
            found[file] = _imported[file][1]
    return found


def _digest(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest() if Path(file).is_file() else ""


def _is_library(module: str, file: str | None) -> bool:
    if module.partition(".")[0] == "tsselect":
        return True
    if file is None:  # built in, or typed into a notebook
        return module != "__main__"
    return file.startswith((sys.prefix, sys.base_prefix)) or "site-packages" in file


@cache
def _our_code() -> str:
    """A checkout changes without a new version number."""
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py"))))).hexdigest()


@cache
def _installed_versions() -> list[str]:
    return sorted({f"{package.name} {package.version}" for package in distributions()})


class _Hasher(NumpyHasher):
    saw_users_code = False

    def save(self, obj: Any) -> None:
        if isinstance(obj, pd.DataFrame):  # by content, not by how pandas happens to hold it
            rows = pd.util.hash_pandas_object(obj).to_numpy()
            obj = (rows, repr(obj.columns.tolist()), repr(obj.dtypes.tolist()))
        elif isinstance(obj, Grid):  # the timeline runs on past the fold, and cached values come and go
            stamps = obj.timeline.stamps[: (obj.starts + obj.lengths).max()]
            times = pd.util.hash_pandas_object(stamps).to_numpy()
            layout = (repr([*obj.segments, stamps.dtype]), times, obj.offsets, obj.starts, obj.has_row)
            obj = (layout, obj.target, obj.inputs, obj.labels)
        elif type(obj).__name__ == "FilterFeaturesTransform":  # ETNA's keeps its names in set order
            obj = ("filter", obj.include and sorted(obj.include), obj.exclude and sorted(obj.exclude))
        elif isinstance(obj, type | FunctionType):
            obj = self._code(obj)
        super().save(obj)

    def _code(self, obj: type | FunctionType) -> Any:
        """What identifies a class or a function. No version number covers a user's, nor what a closure holds."""
        file = getattr(sys.modules.get(obj.__module__), "__file__", None)
        is_importable = "<" not in obj.__qualname__
        if is_importable and _is_library(obj.__module__, file):
            return obj
        self.saw_users_code = True
        is_told_by_file = file is not None and is_importable and inspect.isclass(obj)
        value = b"" if is_told_by_file else cloudpickle.dumps(obj)
        return (obj.__module__, obj.__qualname__, file and _digest(file), value)
