"""Find the features that a forecasting pipeline should have, and show whether they helped."""

from importlib.util import find_spec
from typing import Any

import lazy_loader

from tsselect.migrations import register_moved_modules

__version__ = "0.3.0"

# Names load on first use, so that importing the package costs nothing.
_load, _, _NAMES = lazy_loader.attach_stub(__name__, __file__)
_FOR_ETNA = {"candidate_transforms", "load_flights", "to_tsdataset"}


def _is_available(name: str) -> bool:
    needs_etna = name.endswith("Transform") or name in _FOR_ETNA
    return not needs_etna or find_spec("etna") is not None


__all__ = [name for name in _NAMES if _is_available(name)]


def __getattr__(name: str) -> Any:
    if name in _NAMES and not _is_available(name):
        raise ImportError(
            f"{name} needs ETNA 3. Install tsselect with its etna extra, tsselect[etna], on Python 3.10 to 3.12."
        )
    return _load(name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


register_moved_modules()
