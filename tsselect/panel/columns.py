"""From a pandas column of any dtype to numbers, with NaN for what is missing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

_NUMBER_KINDS = {"floating", "integer", "mixed-integer-float", "boolean", "decimal", "empty"}
_TIME_KINDS = {"datetime64", "datetime", "date", "time", "timedelta64", "timedelta", "period"}


@dataclass(frozen=True)
class NumericColumn:
    values: np.ndarray
    dtype: pd.CategoricalDtype | None = None  # set when the values are category codes
    is_time: bool = False


def is_plain(dtype: Any) -> bool:
    """Whether the kernels can read an array of this dtype as it is."""
    return isinstance(dtype, np.dtype) and dtype.kind in "fiub" and dtype.char not in "eg" and dtype.isnative


def plain_array(series: pd.Series) -> Any:
    """A numpy array if the dtype is numpy's, else pandas' own."""
    return series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array


def without_views(array: Any) -> Any:
    """pandas can do next to nothing with Arrow's string views."""
    if isinstance(array.dtype, pd.ArrowDtype) and str(array.dtype.pyarrow_dtype) == "string_view":
        return np.array(pa.array(array).to_pylist(), dtype=object)
    return array


def to_column(array: Any, name: str) -> NumericColumn:
    if isinstance(array.dtype, np.dtype) and array.dtype.kind in "fiub":
        return NumericColumn(array if is_plain(array.dtype) else array.astype(float))
    array = without_views(array)
    if isinstance(array.dtype, pd.CategoricalDtype):
        return _from_categories(pd.Categorical(array))
    if isinstance(array.dtype, pd.ArrowDtype) and hasattr(array.dtype.pyarrow_dtype, "index_type"):  # a dictionary
        return _from_categories(pd.Categorical(array.tolist()))
    kind = types.infer_dtype(array, skipna=True)
    if kind in _TIME_KINDS:
        return NumericColumn(np.broadcast_to(np.nan, len(array)), is_time=True)
    if kind in _NUMBER_KINDS:
        return NumericColumn(pd.Series(array).to_numpy(dtype=float, na_value=np.nan))
    if kind != "string":
        found = sorted({type(value).__name__ for value in pd.Series(array).dropna()})
        raise TypeError(
            f"Column {name!r} holds values of type {' and '.join(found)}: "
            "the argument must be a string or a real number, and the same of the two in every row."
        )
    return _from_categories(pd.Categorical(array))


def _from_categories(array: pd.Categorical) -> NumericColumn:
    if not array.ordered and not array.categories.is_monotonic_increasing:
        # Codes must not depend on the order in which rows or segments introduced the labels.
        array = array.reorder_categories(array.categories[array.categories.astype(str).argsort()])
    codes = array.codes.astype(np.float32)
    codes[codes < 0] = np.nan
    return NumericColumn(codes, array.dtype)


def category_count(dtype: pd.CategoricalDtype | None) -> int:
    """The labels of a column whose codes cannot stand in for numbers, else 0. Two labels, or ordered ones, can."""
    return 0 if dtype is None or dtype.ordered or len(dtype.categories) < 3 else len(dtype.categories)
