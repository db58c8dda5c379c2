"""How every kernel is compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """numba's `njit`, free of the GIL, and cached on disk wherever there is a folder to write to."""
    if function is None:
        return partial(compiled, **options)
    options |= {"nogil": True, "no_cfunc_wrapper": True}  # no kernel is called from C, and that wrapper takes time
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # the package and the home folder are both read-only
        return njit(**options)(function)
