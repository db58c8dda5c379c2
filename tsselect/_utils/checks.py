"""Checks of arguments, with errors that name them."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


def check_count(value: Any, name: str, *, least: int = 0, most: int | None = None, optional: bool = False) -> None:
    if value is None and optional:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r}.")
    if most is not None and int(value) > most:
        raise ValueError(f"{name} must be at most {most:,}; got {value:,}.")


def check_number(value: Any, name: str, low: float, high: float, *, optional: bool = False) -> None:
    if value is None and optional:
        return
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}; got {value!r}.")


def check_choice(value: Any, name: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; got {value!r}.")
