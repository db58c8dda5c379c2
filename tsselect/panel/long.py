"""Long data, a row per segment and time, to a panel."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from tsselect.panel.clocks import iso_times
from tsselect.panel.columns import is_plain, to_column, without_views
from tsselect.panel.panel import Panel
from tsselect.panel.stores import LongStore
from tsselect.panel.tables import NamedColumns
from tsselect.panel.targets import paired, read_targets, read_weights

SINGLE_SEGMENT = "all"
_SHORTEST_STACKED_SERIES = 8


@dataclass
class RowKeys:
    """Each row's segment and time, where known, and the positions of the columns that they came from."""

    segment: Any
    time: Any
    positions: list[int]


def read_row_keys(table: NamedColumns, segment_col: Hashable | None, time_col: Hashable | None) -> RowKeys:
    """Named columns or index levels; failing those, a (segment, time) index or an index of dates."""
    index = table.index
    positions = []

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
        segment = _flat(index.droplevel(at)) if segment is None else segment
    elif time is None and index is not None and _is_dates(index):
        if segment is None and not index.is_unique:
            # Series stacked one after another, with no id: a new one starts wherever time goes back.
            segment = np.concatenate([[0], np.cumsum(index[1:] <= index[:-1])])
            if (segment[-1] + 1) * _SHORTEST_STACKED_SERIES > len(index):
                raise ValueError(
                    "Dates repeat in the index of X, and nothing says which series a row belongs to. Name that column "
                    "with segment_col, or use a (segment, time) index. To pool all rows, reset the index."
                )
        time = index
    return RowKeys(segment, time, positions)


def from_long(table: NamedColumns, y: Any, keys: RowKeys, threads: int, sample_weight: Any = None) -> Panel:
    if not table.n_rows:
        raise ValueError("X has no rows.")
    # Without a target every row counts, which is all that the methods that need none ask.
    targets = read_targets(np.arange(float(table.n_rows)) if y is None else paired(y, table.index, "y"), table.n_rows)
    segments, offsets, order, timestamps, ticks = _arrange(keys, table.n_rows)
    ordered = [values if order is None else values[order] for values in targets.values()]
    target = ordered[0]
    weights = None
    if len(targets) > 1:  # each column of y is a segment of its own, on the same rows of X
        order = np.tile(np.arange(table.n_rows) if order is None else order, len(targets))
        target = np.concatenate(ordered)
        if ticks is not None:
            ticks = np.tile(ticks, len(targets))
        offsets = np.concatenate([[0], np.cumsum(np.tile(np.diff(offsets), len(targets)))])
        segments = pd.Index([f"{segment}: {name}" for name in targets for segment in segments], name="segment")
    if sample_weight is not None:
        weights = read_weights(paired(sample_weight, table.index, "sample_weight"), table.n_rows)
        weights = weights if order is None else weights[order]
        target = np.where(weights > 0, target, np.nan)
        if not np.ptp(weights[weights > 0]):
            weights = None

    positions = np.delete(np.arange(len(table.names)), keys.positions)
    names = table.names if not keys.positions else [table.names[position] for position in positions]
    original_order = names
    if table.has_names:
        by_name = sorted(range(len(names)), key=names.__getitem__)
        positions = positions[by_name]
        names = [names[at] for at in by_name]
    feature_at = np.full(len(table.names), -1)
    feature_at[positions] = np.arange(len(positions))

    matrices: list[np.ndarray] = []
    matrix, row = np.zeros((2, len(names)), dtype=np.int64)
    dtypes = {}
    time_features = []
    for values, held in table.matrices():
        rows = np.flatnonzero(feature_at[held] >= 0)
        features = feature_at[held[rows]]
        if len(rows) and is_plain(values.dtype):
            matrix[features] = len(matrices)
            row[features] = rows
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
    return Panel(
        names,
        segments,
        offsets,
        target,
        LongStore(matrices, matrix, row, order),
        timestamps,
        ticks,
        category_dtypes=dtypes,
        time_features=time_features,
        threads=threads,
        weights=weights,
        original_order=original_order,
        n_outputs=len(targets),
        has_levels=True,
    )


def _flat(index: pd.Index) -> np.ndarray:
    """Several levels as one label each."""
    if index.nlevels == 1:
        return index.to_numpy()
    codes, found = index.factorize()
    return np.array([" / ".join(map(str, labels)) for labels in found], dtype=object)[codes]


def _is_dates(index: pd.Index) -> bool:
    return index.inferred_type in ("datetime64", "datetime", "date", "period")


def _time_level(index: pd.MultiIndex, segment_col: Hashable | None, time_col: Hashable | None) -> int:
    """The level that is named so, else one of dates, else one with a usual name, else the last."""

    def fitness(at: int) -> tuple[bool, ...]:
        name = index.names[at]
        is_named, is_free = name is not None and name == time_col, name is None or name != segment_col
        return is_named, is_free, _is_dates(index.levels[at]), name in ("timestamp", "time", "ds", "date")

    return max(reversed(range(index.nlevels)), key=fitness)


def _arrange(keys: RowKeys, n_rows: int) -> tuple[pd.Index, np.ndarray, Any, pd.Index | None, np.ndarray | None]:
    """Segment names and offsets, the order that sorts the rows (None if they are), timestamps and sorted ticks."""
    if keys.segment is None and keys.time is None:
        return pd.Index([SINGLE_SEGMENT], name="segment"), np.array([0, n_rows]), None, None, None
    if keys.segment is None:
        segment = np.zeros(n_rows, dtype=np.int64)
        segments = pd.Index([SINGLE_SEGMENT])
    else:
        segment, segments = sorted_codes(keys.segment, "segment")
    ticks = None
    timestamps = None
    key = segment
    if keys.time is not None:
        ticks, timestamps = sorted_codes(keys.time, "time")
        ticks = ticks.astype(np.int64)
        key = segment.astype(np.int64) * len(timestamps) + ticks
    order = None if (key[1:] >= key[:-1]).all() else np.argsort(key, kind="stable")
    if ticks is not None and timestamps is not None:
        if order is not None:
            key, ticks = key[order], ticks[order]
        repeated = key[1:][key[1:] == key[:-1]]
        if len(repeated):
            name, time = segments[repeated[0] // len(timestamps)], timestamps[repeated[0] % len(timestamps)]
            where = "X, which needs segment_col if it holds several series" if keys.segment is None else repr(name)
            raise ValueError(f"Time {time} is a duplicate: it appears twice in {where}.")
    offsets = np.concatenate([[0], np.cumsum(np.bincount(segment))])
    return segments.rename("segment"), offsets, order, timestamps, ticks


def sorted_codes(values: Any, role: str) -> tuple[np.ndarray, pd.Index]:
    if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):  # its codes are far lighter than new ones
        values = pd.Categorical(values)
        is_used = np.zeros(len(values.categories) + 1, dtype=bool)
        is_used[values.codes] = True
        codes = np.append(np.cumsum(is_used[:-1]) - 1, -1).astype(np.int32)[values.codes]
        found = values.categories[is_used[:-1]]
    else:
        codes, found = pd.factorize(without_views(values))
    if codes.min() < 0:
        raise ValueError(f"The {role} is missing in row {codes.argmin()}.")
    labels = pd.Index(found, tupleize_cols=False)
    if role == "time" and types.infer_dtype(labels) == "string":
        try:
            labels = iso_times(labels)
        except ValueError as error:
            raise ValueError(
                f"The time column holds text such as {labels[0]!r}, whose order is unclear. Convert it to dates."
            ) from error
    ranks, distinct = labels.factorize(sort=True)
    return ranks.astype(np.int32)[codes], distinct
