"""Finished arms on disk, under a key that changes with anything that could change their result."""

import ast
import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import distributions
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle
import pandas as pd
from joblib.hashing import NumpyHasher

from tsselect._utils.writing import replacing
from tsselect.backtest.hosts import ArmResult
from tsselect.panel.grid import Grid


def fingerprint(*parts: Any) -> str:
    return str(_Hasher(hash_name="sha256").hash((parts, _installed_versions(), _our_code())))


def load_result(folder: Path, key: str) -> ArmResult | None:
    try:
        return pickle.loads((folder / f"{key}.pickle").read_bytes())
    except (FileNotFoundError, EOFError, pickle.UnpicklingError):  # not there or cut short: run it again
        return None


def save_result(folder: Path, key: str, result: ArmResult) -> None:
    with replacing(folder / f"{key}.pickle") as path:
        path.write_bytes(pickle.dumps(result))


@cache
def _our_code() -> str:
    """A checkout changes without a new version number."""
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py"))))).hexdigest()


@cache
def _installed_versions() -> list[str]:
    return sorted({f"{package.name} {package.version}" for package in distributions()})


class _Hasher(NumpyHasher):
    def save(self, obj: Any) -> None:
        if isinstance(obj, pd.DataFrame):  # by content, not by how pandas happens to hold it
            rows = pd.util.hash_pandas_object(obj).to_numpy()
            obj = (rows, repr(obj.columns.tolist()), repr(obj.dtypes.tolist()))
        elif isinstance(obj, Grid):  # the timeline runs on past the fold, and cached values come and go
            stamps = obj.timeline.stamps[: (obj.starts + obj.lengths).max()]
            obj = (
                repr([*obj.segments, stamps[0], stamps[-1], len(stamps)]),
                obj.offsets,
                obj.starts,
                obj.target,
                obj.inputs,
                obj.labels,
            )
        elif type(obj).__name__ == "FilterFeaturesTransform":  # ETNA's keeps its names in set order
            obj = ("filter", obj.include and sorted(obj.include), obj.exclude and sorted(obj.exclude))
        elif isinstance(obj, type | FunctionType) and (text := _own_code(obj)) is not None:
            self._hash.update(text)
            obj = obj.__qualname__
        super().save(obj)


def _own_code(obj: type | FunctionType) -> bytes | None:
    """What identifies a user's class or function, which no version number covers; None for installed code."""
    file = getattr(sys.modules.get(obj.__module__), "__file__", None)
    installed = _is_installed(file) if file else obj.__module__ != "__main__"
    if (installed or obj.__module__.startswith("tsselect.")) and "<" not in obj.__qualname__:
        return None
    source = b"".join(map(Path.read_bytes, _with_own_imports(file, obj.__module__))) if file else b""
    by_value = cloudpickle.dumps(obj) if inspect.isfunction(obj) or not source or "<" in obj.__qualname__ else b""
    return hashlib.sha256(source + by_value).digest()


def _is_installed(file: str) -> bool:
    return file.startswith((sys.prefix, sys.base_prefix)) or "site-packages" in file


def _with_own_imports(file: str, module: str) -> list[Path]:
    """A source file, and all of the user's own that it may import, at its top or inside a function."""
    found: dict[Path, Any] = {}
    pending = [(Path(file), getattr(sys.modules.get(module), "__package__", None))]
    while pending:
        path, package = pending.pop()
        if path in found or not path.is_file() or path.suffix != ".py":
            continue
        found[path] = None
        for name in _imported(path, package):
            with suppress(ImportError, ValueError):
                root = find_spec(name.partition(".")[0])
                if root and not _is_installed(root.origin or "") and (spec := find_spec(name)) and spec.origin:
                    pending.append((Path(spec.origin), spec.parent))
    return sorted(found)


def _imported(path: Path, package: str | None) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
