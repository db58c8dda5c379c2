"""Long data, a row per segment and time, to a panel."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from tsselect.panel.columns import is_plain, to_column
from tsselect.panel.panel import Panel
from tsselect.panel.stores import LongStore
from tsselect.panel.tables import Table

SINGLE_SEGMENT = "all"
_SHORTEST_STACKED_SERIES = 8


@dataclass
class Keys:
    """Each row's segment and time, where known, and the positions of the columns that they came from."""

    segment: Any
    time: Any
    positions: list[int]


def find_keys(table: Table, segment_col: Hashable | None, time_col: Hashable | None) -> Keys:
    """Named columns or index levels; failing those, a (segment, time) index or an index of dates."""
    index, positions = table.index, []

    def named(label: Hashable | None, argument: str) -> Any:
        if label is None:
            return None
        if index is not None and label in index.names and label not in table.labels:
            return index.get_level_values(label)
        positions.append(table.position(label, argument))
        return table.column(positions[-1])

    segment, time = named(segment_col, "segment_col"), named(time_col, "time_col")
    if index is not None and index.nlevels > 1:
        at = _time_level(index, segment_col, time_col)
        time = index.get_level_values(at) if time is None else time
        segment = index.droplevel(at).to_flat_index().to_numpy() if segment is None else segment
    elif time is None and index is not None and _is_dates(index):
        if segment is None and not index.is_unique:
            # Series stacked one after another, with no id: a new one starts wherever time goes back.
            segment = np.concatenate([[0], np.cumsum(index[1:] <= index[:-1])])
            if (segment[-1] + 1) * _SHORTEST_STACKED_SERIES > len(index):
                return Keys(None, None, positions)
        time = index
    return Keys(segment, time, positions)


def from_long(table: Table, y: Any, keys: Keys, threads: int) -> Panel:
    if not table.n_rows:
        raise ValueError("X has no rows.")
    # Without a target every row counts, which is all that the methods that need none ask.
    target = np.arange(float(table.n_rows)) if y is None else read_target(y, table.n_rows)
    segments, offsets, order, timestamps, ticks = _arrange(keys, table.n_rows)

    positions = np.delete(np.arange(len(table.names)), keys.positions)
    names = table.names if not keys.positions else [table.names[position] for position in positions]
    if table.has_names:
        by_name = sorted(range(len(names)), key=names.__getitem__)
        positions, names = positions[by_name], [names[at] for at in by_name]
    feature_at = np.full(len(table.names), -1)
    feature_at[positions] = np.arange(len(positions))

    matrices: list[np.ndarray] = []
    matrix, row = np.zeros((2, len(names)), dtype=np.int64)
    dtypes, time_features = {}, []
    for values, held in table.matrices():
        rows = np.flatnonzero(feature_at[held] >= 0)
        features = feature_at[held[rows]]
        if len(rows) and is_plain(values.dtype):
            matrix[features], row[features] = len(matrices), rows
            matrices.append(np.atleast_2d(values))
            continue
        for at, feature in zip(rows, features.tolist(), strict=True):
            column = to_column(values[at] if values.ndim == 2 else values, names[feature])
            matrix[feature] = len(matrices)
            matrices.append(column.values[None])
            if column.dtype is not None:
                dtypes[feature] = column.dtype
            if column.is_time:
                time_features.append(names[feature])
    store = LongStore(matrices, matrix, row, order)
    target = target if order is None else target[order]
    return Panel(names, segments, offsets, target, store, timestamps, ticks, dtypes, time_features, threads)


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


def _is_dates(index: pd.Index) -> bool:
    return index.inferred_type in ("datetime64", "datetime", "date", "period")


def _time_level(index: pd.MultiIndex, segment_col: Hashable | None, time_col: Hashable | None) -> int:
    """The level that is named so, else one of dates, else one with a usual name, else the last."""

    def fitness(at: int) -> tuple[bool, ...]:
        name = index.names[at]
        is_named, is_free = name is not None and name == time_col, name is None or name != segment_col
        return is_named, is_free, _is_dates(index.levels[at]), name in ("timestamp", "time", "ds", "date")

    return max(reversed(range(index.nlevels)), key=fitness)


def _arrange(keys: Keys, n_rows: int) -> tuple[pd.Index, np.ndarray, Any, pd.Index | None, np.ndarray | None]:
    """Segment names and offsets, the order that sorts the rows (None if they are), timestamps and sorted ticks."""
    if keys.segment is None and keys.time is None:
        return pd.Index([SINGLE_SEGMENT], name="segment"), np.array([0, n_rows]), None, None, None
    if keys.segment is None:
        segment, segments = np.zeros(n_rows, dtype=np.int64), pd.Index([SINGLE_SEGMENT])
    else:
        segment, segments = sorted_codes(keys.segment, "segment")
    ticks, timestamps, key = None, None, segment
    if keys.time is not None:
        ticks, timestamps = sorted_codes(keys.time, "time")
        key = segment * len(timestamps) + ticks
    order = None if (key[1:] >= key[:-1]).all() else np.argsort(key, kind="stable")
    if ticks is not None and timestamps is not None:
        key, ticks = (key, ticks) if order is None else (key[order], ticks[order])
        repeated = key[1:][key[1:] == key[:-1]]
        if len(repeated):
            name, time = segments[repeated[0] // len(timestamps)], timestamps[repeated[0] % len(timestamps)]
            where = "X, which needs segment_col if it holds several series" if keys.segment is None else repr(name)
            raise ValueError(f"Time {time} is a duplicate: it appears twice in {where}.")
    offsets = np.concatenate([[0], np.cumsum(np.bincount(segment))])
    return segments.rename("segment"), offsets, order, timestamps, ticks


def sorted_codes(values: Any, role: str) -> tuple[np.ndarray, pd.Index]:
    codes, found = pd.factorize(values)
    if codes.min() < 0:
        raise ValueError(f"The {role} is missing in row {codes.argmin()} of X.")
    labels = pd.Index(found.to_numpy() if isinstance(found.dtype, pd.CategoricalDtype) else found, tupleize_cols=False)
    if role == "time" and types.infer_dtype(labels) == "string":
        try:
            labels = pd.to_datetime(labels, format="ISO8601")
        except ValueError as error:
            raise ValueError(
                f"The time column holds text such as {labels[0]!r}, whose order is unclear. Convert it to dates."
            ) from error
    ranks, distinct = labels.factorize(sort=True)
    return ranks[codes], distinct
