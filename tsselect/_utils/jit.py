"""How every kernel is compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """numba's `njit`, free of the GIL, and cached on disk wherever there is a folder to write to."""
    if function is None:
        return partial(compiled, **options)
    try:
        return njit(cache=True, nogil=True, **options)(function)
    except RuntimeError:  # the package and the home folder are both read-only
        return njit(nogil=True, **options)(function)
