"""A backtest's data, whatever form it came in."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tsselect._utils.names import as_names, require_names
from tsselect.adapters.registry import host_module
from tsselect.kernels.rolling import carried_forward
from tsselect.panel.frames import Keys, LongFrame
from tsselect.panel.grid import Grid, read_grid
from tsselect.panel.timeline import Frequency


@dataclass(eq=False)
class Data:
    """A library's own kind of dataset is a subclass in its adapter, which reads inputs only when asked for them."""

    keys: Keys
    known: list[str] | None  # None where the caller has not said
    whole: Grid
    never_static: tuple[str, ...] = ()
    is_polars: bool = False

    @property
    def grid(self) -> Grid:
        return self.whole

    @cached_property
    def targets(self) -> Grid:
        return replace(self.whole, inputs={})

    @property
    def end(self) -> int:
        """The tick at which the last fold ends."""
        return self.targets.end

    def sample(self, most_cells: int, least_segments: int = 1) -> Grid:
        return self.grid.sample(most_cells, least_segments)

    def known_or_all(self) -> list[str]:
        """For a host that takes every column it is given as known in advance."""
        return list(self.grid.inputs) if self.known is None else self.known

    def static(self, origin: int) -> list[str]:
        """The columns that have one value in each segment, up to `origin`."""
        grid, found = self.grid, []
        is_past = grid.has_row & (grid.ticks <= origin)
        starts_segment = np.diff(grid.segment_of[is_past]) > 0
        for name, values in grid.inputs.items():
            past = values[is_past]
            is_constant = not np.isnan(past).any() and ((past[1:] == past[:-1]) | starts_segment).all()
            if is_constant and name not in self.never_static:
                found.append(name)
        return found


@dataclass(frozen=True)
class Expected:
    """What a forecaster says about its data."""

    keys: Keys = field(default_factory=Keys)
    frequency: Frequency | None = None
    zone: str | None = None
    skips_closed: bool = False  # whether times at which the data shows that all is closed are no steps


def read_data(data: Any, horizon: int, expected: Expected, known_future: Iterable[str] | None = None) -> Data:
    if isinstance(data, Data):
        return data
    if adapter := host_module(data, "datasets"):
        return adapter.read_dataset(data, known_future)
    long = LongFrame(data, expected.keys, is_hint=True)
    known = None if known_future is None else as_names(known_future)
    require_names(known or (), long.inputs, "known_future")
    grid = read_grid(long, horizon, expected.frequency, zone=expected.zone, finds_closed=expected.skips_closed)
    return Data(long.keys, known, grid, is_polars=long.schema is not None)


def over_absent_rows(grid: Grid, name: str) -> np.ndarray:
    """An input, with its last value wherever the data has no row. No forecast there is scored."""
    values = grid.inputs[name]
    return np.where(grid.has_row, values, carried_forward(values, grid.offsets))


def long_frame(grid: Grid, keys: Keys, stamps: pd.Index | None = None) -> pd.DataFrame:
    """A row for every cell. `stamps` stand in for the timeline's own."""
    stamps = grid.timeline.stamps if stamps is None else stamps
    columns: dict[Any, Any] = {}
    if keys.segment is not None:
        columns[keys.segment] = grid.segments[grid.segment_of]
    columns[keys.time] = stamps[grid.ticks]
    columns |= {name: grid.column(name) for name in grid.inputs}
    columns[keys.target] = grid.target
    return pd.DataFrame(columns)


def wide_frame(grid: Grid, start: int, values: np.ndarray) -> pd.DataFrame:
    """From time x segments that begin at the tick `start`."""
    stamps = grid.timeline.stamps[start : start + len(values)]
    return pd.DataFrame(values, stamps.rename("timestamp"), grid.segments.rename("segment"))
