"""Find the features that a forecasting pipeline should have, and show whether they helped."""

import re
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

__version__ = "0.2.0"

# Names load on first use, so that importing the package costs nothing.
_STUB = Path(__file__).with_suffix(".pyi").read_text(encoding="utf-8")
_HOMES = {name: module for module, name in re.findall(r"from (\S+) import \(?\s*(\w+)", _STUB)}


def _is_available(name: str) -> bool:
    return (
        not _HOMES[name].startswith(("tsselect.transforms.", "tsselect.hosts.etna.")) or find_spec("etna") is not None
    )


__all__ = [name for name in _HOMES if _is_available(name)]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tsselect' has no attribute {name!r}")
    if not _is_available(name):
        raise ImportError(
            f"{name} needs ETNA 3. Install tsselect with its etna extra, tsselect[etna], on Python 3.10 to 3.12."
        )
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
