"""The target and the weights that go with the rows of X."""

from typing import Any

import numpy as np
import pandas as pd

from tsselect.panel.columns import is_plain, to_column


def paired(values: Any, index: pd.Index | None, name: str) -> Any:
    """`values` in the order of X's `index`, if they carry the same labels in another order."""
    if index is None or not isinstance(values, pd.Series | pd.DataFrame) or len(values) != len(index):
        return values
    own = values.index
    if own.nlevels > 1 and None not in own.names and own.names != index.names and set(own.names) == set(index.names):
        own = own.reorder_levels(index.names)
    if own.nlevels != index.nlevels or own.equals(index) or not (own.isin(index).all() and index.isin(own).all()):
        return values
    # Row numbers that were reset after sorting look just like ones that were not.
    if not index.is_unique or isinstance(own, pd.RangeIndex) or isinstance(index, pd.RangeIndex):
        raise ValueError(
            f"The index of {name} has the labels of X's in another order, so it is unclear which rows go together. "
            f"Pass {name}.to_numpy() to pair them by position, or put {name} in the order of X."
        )
    return values.iloc[own.get_indexer(index)]


def read_targets(y: Any, n_rows: int) -> dict[str, np.ndarray]:
    """By name, each column of a target that may have one for every step."""
    values = np.asarray(y)
    if values.ndim != 2 or values.shape[0] != n_rows or values.shape[1] < 2:
        return {"target": read_target(y, n_rows)}
    names = [str(name) for name in getattr(y, "columns", ())]
    names = names if len(set(names)) == values.shape[1] else [f"y{at}" for at in range(values.shape[1])]
    return {name: read_target(column, n_rows) for name, column in zip(names, values.T, strict=True)}


def read_target(y: Any, n_rows: int) -> np.ndarray:
    values = np.asarray(y)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.shape != (n_rows,):
        raise ValueError(f"y should be a 1d array with one value for each of X's {n_rows} rows; got {values.shape}.")
    if is_plain(values.dtype):
        return np.ascontiguousarray(values, dtype=float)
    column = to_column(values, "target")
    if column.dtype is not None or column.is_time:
        raise ValueError(
            f"The target must be numeric, but it holds values such as {pd.Series(values).dropna().iloc[0]!r}."
        )
    return column.values


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    weights = np.asarray(sample_weight, dtype=float)
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight must have one value for each of X's {n_rows} rows; got {weights.shape}.")
    if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise ValueError("sample_weight must be finite and not negative, and not every weight may be zero.")
    return weights / weights[weights > 0].mean()
