"""Numbers such as -999 that stand for a missing value."""

import re
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from tsselect._utils.names import listed
from tsselect._utils.warn import warn
from tsselect.files.options import ReadOptions

_NINES = re.compile(r"-?99+(\.9+)?|-9\.9+")
_MANY_VALUES = 10  # among fewer, such as -1, 0 and 1, a number that stands apart is just one more level
_LARGEST_LONE_NEGATIVE = -99  # a few units may be returned, but not the same hundred again and again
_LOOKED_AT = 10_000  # values


def blank_codes(frame: pd.DataFrame, keys: Collection[str], segment: Hashable, options: ReadOptions) -> None:
    """Blank the numbers that --missing names, and with a warning those that cannot be measurements."""
    names = [name for name in frame if name not in keys and _is_numpy_number(frame[name])]
    for code in _numbers(options.missing):
        for name in names:
            _blank(frame, name, code)
    real = _numbers(options.real)
    extremes = {name: _extremes(frame[name].to_numpy()) for name in names}
    codes = {
        value
        for name in names
        for value in extremes[name]
        if value not in real and _is_code(value, frame[name].to_numpy(), None if segment is None else frame[segment])
    }
    for code in sorted(codes):
        # A file has one code for all its columns, though in some of them it may lie near the real values.
        holders = [name for name in names if code in extremes[name]]
        count = sum(_blank(frame, name, code) for name in holders)
        warn(
            f"Reading {code:.12g} as a missing value in {listed(holders)}, {count:,} in all: it lies far from the "
            f"other values. If it is a real value, pass --real={code:.12g}."
        )


def _is_numpy_number(column: pd.Series) -> bool:
    return isinstance(column.dtype, np.dtype) and column.dtype.kind in "if"


def _numbers(words: Sequence[str]) -> list[float]:
    found = []
    for word in words:
        with suppress(ValueError):
            found.append(float(word.replace(",", ".")))
    return found


def _extremes(values: np.ndarray) -> list[float]:
    """The least and the greatest value, where they are written as codes are: in nines, or negative and whole."""
    return [value for value in _ends(values) if _is_nines(value) or (value < 0 and value.is_integer())]


def _ends(values: np.ndarray) -> Iterator[float]:
    for end in (np.fmin, np.fmax):
        yield float(str(end.reduce(values)))  # through text, so that a float32 of -99.9 is -99.9


def _is_nines(value: float) -> bool:
    return bool(_NINES.fullmatch(repr(value).removesuffix(".0")))


def _is_code(value: float, values: np.ndarray, segments: pd.Series | None) -> bool:
    is_value = _equals(values, value)
    is_repeated = is_value.sum() > 1
    if not is_repeated and not (value < 0 and _is_nines(value)):
        return False
    is_other = np.isfinite(values) & ~is_value
    others = values[is_other]
    least_values = 2 if is_repeated and _is_nines(value) else _MANY_VALUES
    if len(np.unique(others[:: max(1, len(others) // _LOOKED_AT)])) < least_values:
        return False
    low, high = float(others.min()), float(others.max())
    is_far = max(low - value, value - high) > high - low
    is_lone_negative = value <= _LARGEST_LONE_NEGATIVE and low >= 0
    if not (is_far or is_lone_negative):
        return False
    # One item may always cost 999, or 99.99.
    return value < 0 or segments is None or bool(segments[is_other].isin(segments[is_value].unique()).any())


def _equals(values: np.ndarray, code: float) -> np.ndarray:
    return values == (values.dtype.type(code) if values.dtype.kind == "f" else code)


def _blank(frame: pd.DataFrame, name: str, code: float) -> int:
    is_code = _equals(frame[name].to_numpy(), code)
    if is_code.any():
        frame[name] = np.where(is_code, np.nan, frame[name].to_numpy())
    return int(is_code.sum())
