"""A Dask frame as a panel. Workers run the usual kernels on whole segments, and only their summaries come back."""

from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import dask
import numpy as np
import pandas as pd
from dask.base import get_scheduler

from tsselect._utils.names import require_names
from tsselect.panel.columns import to_column
from tsselect.panel.long import RowKeys, from_long, sorted_codes
from tsselect.panel.panel import Kernel, Panel
from tsselect.panel.stores import CELLS_PER_THREAD
from tsselect.panel.tables import NamedColumns
from tsselect.panel.targets import paired

_TARGET, _ORDER = "__target__", "__order__"


@dataclass
class Layout:
    """What a worker must know of the whole to read its part alike."""

    segment_col: Hashable
    time_col: Hashable | None
    segments: pd.Index
    timestamps: pd.Index | None
    n_times: int
    dtypes: dict[Hashable, pd.CategoricalDtype]
    blank_values: dict[int, float] = field(default_factory=dict)
    code_counts: dict[int, int] = field(default_factory=dict)

    def read(self, part: pd.DataFrame) -> Panel:
        part = part.sort_values(_ORDER).drop(columns=_ORDER) if _ORDER in part else part.copy(deep=False)
        for name, dtype in self.dtypes.items():
            part[name] = pd.Categorical(part[name].astype(object), dtype=dtype)
        table = NamedColumns(part)
        keys = [table.position(name, "X") for name in (self.segment_col, self.time_col, _TARGET) if name is not None]
        time = None if self.time_col is None else table.column(keys[1])
        panel = from_long(table, part[_TARGET], RowKeys(table.column(keys[0]), time, keys), threads=1)
        panel = panel.reading(self.blank_values, self.code_counts)
        panel.segment_numbers = self.segments.get_indexer(panel.segments)
        if self.timestamps is None:
            panel.times = panel.times + self.n_times - panel.n_times
        else:
            panel.times = self.timestamps.get_indexer(panel.timestamps)[panel.times]
            panel.timestamps = self.timestamps
        return panel


class DaskPanel:
    is_resident = False
    has_levels = True
    threads = 1

    def __init__(self, X: Any, y: Any, segment_col: Hashable | None, time_col: Hashable | None):
        if segment_col is None:
            raise ValueError("A Dask frame needs segment_col: segments are what is spread over the workers.")
        for name, argument in ((segment_col, "segment_col"), (time_col, "time_col")):
            if name is not None and name == X.index.name and name not in X.columns:
                X = X.assign(**{str(name): X.index})
            require_names([] if name is None else [name], list(X.columns), argument)
        if y is not None and (getattr(y, "npartitions", 0) != X.npartitions or not isinstance(y._meta, pd.Series)):
            raise TypeError(f"With a Dask frame, y must be a Dask series with its partitions; got {type(y).__name__}.")
        names = [name for name in X.columns if name not in (segment_col, time_col)]
        kinds = {name: X._meta[name].dtype.kind for name in names}
        self.features = sorted(names)
        self.time_features = [name for name in names if kinds[name] in "mM"]
        labelled = [name for name in names if kinds[name] in "OU"]

        keys = [name for name in (segment_col, time_col) if name is not None]
        survey = dask.delayed(_survey)
        parts = [survey(part, segment_col, time_col) for part in X[[*keys, *labelled]].to_delayed()]
        rows, times, labels = zip(*dask.compute(*parts), strict=True)
        rows_by_part = pd.concat(rows)
        if rows_by_part.empty:
            raise ValueError("X has no rows.")
        self.segments = sorted_codes(rows_by_part.index.to_numpy(), "segment")[1].rename("segment")
        timestamps = None if time_col is None else sorted_codes(pd.concat(times).array, "time")[1]
        self.n_times = int(rows_by_part.groupby(level=0).sum().max()) if timestamps is None else len(timestamps)
        dtypes = {name: _common_dtype([part[name] for part in labels], name) for name in labelled}
        dtypes = {name: dtype for name, dtype in dtypes.items() if dtype is not None}
        self.layout = Layout(segment_col, time_col, self.segments, timestamps, self.n_times, dtypes)
        self.blank_values: dict[int, float] = {}

        frame = X.map_partitions(_with_target, y)
        if rows_by_part.index.has_duplicates:
            frame = regroup(frame, segment_col, keeps_order=time_col is None)
        self.frame = frame  # holds on to what the workers have persisted
        self.parts = frame.to_delayed()

    def reading(
        self,
        blank_values: dict[int, float] | None = None,
        code_counts: dict[int, int] | None = None,
        is_brief: bool = False,
    ) -> "DaskPanel":
        other = copy(self)
        other.blank_values = self.blank_values | (blank_values or {})
        counts = self.layout.code_counts | (code_counts or {})
        other.layout = replace(self.layout, blank_values=other.blank_values, code_counts=counts)
        return other

    def unweighted(self) -> "DaskPanel":
        return self

    def map_panels(self, function: Callable[[Panel], np.ndarray]) -> np.ndarray:
        numbers, results = zip(*self._run(function), strict=True)
        return np.concatenate(results, axis=-2).take(np.argsort(np.concatenate(numbers)), axis=-2)

    def map_blocks(
        self, kernel: Kernel, features: np.ndarray, cells_per_thread: int = CELLS_PER_THREAD
    ) -> list[np.ndarray]:
        results = self._run(
            partial(Panel.map_blocks, kernel=kernel, features=features, cells_per_thread=cells_per_thread)
        )
        return [result for _, part in results for result in part]

    def by_segment(self, kernel: Kernel, features: np.ndarray) -> np.ndarray:
        return self.map_panels(partial(Panel.by_segment, kernel=kernel, features=features))

    def _run(self, function: Callable[[Panel], Any]) -> list[tuple[np.ndarray, Any]]:
        task = dask.delayed(_on_part)
        job = dask.delayed(function, traverse=False)
        layout = dask.delayed(self.layout, traverse=False)
        return [result for result in dask.compute(*(task(part, layout, job) for part in self.parts)) if result]


def _on_part(part: pd.DataFrame, layout: Layout, function: Callable[[Panel], Any]) -> tuple[Any, Any] | None:
    if part.empty:
        return None
    panel = layout.read(part)
    return panel.segment_numbers, function(panel)


def _survey(part: pd.DataFrame, segment_col: Hashable, time_col: Hashable | None) -> tuple[pd.Series, Any, dict]:
    """Rows per segment, and the distinct times and labels."""
    distinct = {name: column.drop_duplicates() for name, column in part.items() if name != segment_col}
    return part[segment_col].astype(object).value_counts(dropna=False), distinct.pop(time_col, None), distinct


def _common_dtype(labels: list[pd.Series], name: str) -> pd.CategoricalDtype | None:
    joined = pd.concat(labels)
    is_category = isinstance(labels[0].dtype, pd.CategoricalDtype)
    return to_column((joined.astype("category") if is_category else joined).array, name).dtype


def _with_target(part: pd.DataFrame, y: Any) -> pd.DataFrame:
    part = part.copy(deep=False)
    part[_TARGET] = np.arange(float(len(part))) if y is None else paired(y, part.index, "y").array
    return part.reset_index(drop=True) if part.index.name in part.columns else part


def _numbered(part: pd.DataFrame, partition_info: Any = None) -> pd.DataFrame:
    first = 0 if partition_info is None else partition_info["number"] << 32
    return part.assign(**{_ORDER: first + np.arange(len(part))})


def regroup(frame: Any, segment_col: Hashable, keeps_order: bool) -> Any:
    """Bring each segment into one partition. A cluster keeps the result, spilling it to disk as it needs to."""
    if keeps_order:
        frame = frame.map_partitions(_numbered)
    frame = frame.shuffle(segment_col, ignore_index=True)
    is_cluster = hasattr(get_scheduler(), "__self__")
    return frame.persist() if is_cluster else frame
