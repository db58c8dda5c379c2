"""Series on a regular time axis, where a lag is a fixed distance in an array."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tsselect._utils.jit import compiled
from tsselect._utils.names import listed
from tsselect._utils.warn import warn
from tsselect.panel.columns import plain_array, to_column
from tsselect.panel.frames import LongFrame
from tsselect.panel.targets import read_target
from tsselect.panel.timeline import Frequency, Timeline, find_frequency, place_times

MAX_CELLS = 100_000_000
CHUNK_CELLS = 60_000  # a few arrays of this length stay in the cache
_LEAST_ADJACENT_SHARE = 0.1
_LEAST_TIMES = 6  # fewer may lie apart by chance


@dataclass(eq=False)
class Grid:
    """Segment s has a cell for every tick from `starts[s]` on, at `offsets[s]:offsets[s + 1]` of each array.

    Its cells run from its first row to a horizon after its last, and are NaN where it has no value.
    """

    timeline: Timeline
    segments: pd.Index
    offsets: np.ndarray
    starts: np.ndarray
    has_row: np.ndarray
    target: np.ndarray
    inputs: dict[str, np.ndarray] = field(default_factory=dict)
    labels: dict[str, list[str]] = field(default_factory=dict)  # of the inputs that hold category codes

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def segment_of(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.segments)), self.lengths)

    @property
    def ticks(self) -> np.ndarray:
        return np.arange(len(self.target)) + np.repeat(self.starts - self.offsets[:-1], self.lengths)

    @cached_property
    def observed(self) -> np.ndarray:
        """Each segment's first and last tick with a target, as two rows; -1 where it has none."""
        return self.extent(~np.isnan(self.target))

    @property
    def end(self) -> int:
        """The last tick at which any target was observed."""
        return int(self.observed[1].max())

    @property
    def longest_history(self) -> int:
        """The most steps that any segment spans from its first target to its last."""
        first, last = self.observed
        return int((last - first).max()) + 1

    def extent(self, mask: np.ndarray) -> np.ndarray:
        """Each segment's first and last tick where `mask` holds; -1 where it never does."""
        found = np.full((2, len(self.segments)), -1)
        _first_and_last(mask, self.offsets, found)
        return np.where(found < 0, -1, found + self.starts)

    def cells(self, segment: np.ndarray, tick: np.ndarray) -> np.ndarray:
        return self.offsets[segment] + tick - self.starts[segment]

    def window(self, start: int, stop: int, name: str | None = None) -> np.ndarray:
        """The target or an input as ticks x segments."""
        place = np.arange(start, stop)[:, None] - self.starts
        is_inside, values = (place >= 0) & (place < self.lengths), self.target if name is None else self.inputs[name]
        return np.where(is_inside, values[np.where(is_inside, place + self.offsets[:-1], 0)], np.nan)

    def column(self, name: str) -> Any:
        """An input's cells, with labels as labels."""
        values = self.inputs[name]
        if name not in self.labels:
            return values
        return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(np.int64), self.labels[name])

    def chunks(self) -> Iterator[slice]:
        """Runs of whole segments, cut by the data alone."""
        ends = np.flatnonzero(np.diff(self.offsets[:-1] // CHUNK_CELLS)) + 1
        return (slice(*pair) for pair in pairwise([0, *ends.tolist(), len(self.segments)]) if pair[1])

    def part(self, segments: slice) -> "Grid":
        """A view of a run of segments."""
        offsets = self.offsets[segments.start : segments.stop + 1]
        return self._at(segments, slice(offsets[0], offsets[-1]), offsets - offsets[0])

    def take(self, segments: np.ndarray, stop: int | None = None) -> "Grid":
        """A copy of some segments, up to but without the tick `stop`."""
        lengths = self.lengths[segments]
        lengths = lengths if stop is None else np.minimum(lengths, stop - self.starts[segments])
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        cells = np.arange(offsets[-1]) + np.repeat(self.offsets[segments] - offsets[:-1], lengths)
        return self._at(segments, cells, offsets)

    def sample(self, most_cells: int, least_segments: int = 1) -> "Grid":
        """A seeded choice of the segments that have a target; the grid itself if it is small enough."""
        usable = np.flatnonzero(self.observed[0] >= 0)
        count = max(least_segments, int(most_cells / self.lengths.mean()))
        return (
            self
            if count >= len(self.segments)
            else self.take(np.sort(np.random.default_rng(0).permutation(usable)[:count]))
        )

    def as_of(self, origin: int, horizon: int, known: Collection[str]) -> "Grid":
        """What a forecaster has at the tick `origin`: the past, and the `known` inputs over the horizon."""
        first = self.observed[0]
        grid = self.take(np.flatnonzero((first >= 0) & (first <= origin)), origin + horizon + 1)
        later = grid.ticks > origin
        for values in (grid.target, *(values for name, values in grid.inputs.items() if name not in known)):
            values[later] = np.nan
        return grid

    def _at(self, segments: slice | np.ndarray, cells: slice | np.ndarray, offsets: np.ndarray) -> "Grid":
        return replace(
            self,
            segments=self.segments[segments],
            offsets=offsets,
            starts=self.starts[segments],
            has_row=self.has_row[cells],
            target=self.target[cells],
            inputs={name: values[cells] for name, values in self.inputs.items()},
        )


@dataclass
class Span:
    """The times of all the data, of which a frame may be one partition."""

    times: pd.Index
    last_target: Any

    def union(self, other: "Span") -> "Span":
        lasts = [time for time in (self.last_target, other.last_target) if time is not None]
        return Span(self.times.union(other.times), max(lasts, default=None))


def span_of(long: LongFrame) -> Span:
    codes, times = long.time_codes()
    return _span(codes, times, read_target(long.frame[long.keys.target], len(codes)))


def _span(codes: np.ndarray, times: pd.Index, target: np.ndarray) -> Span:
    last = codes.max(where=np.isfinite(target), initial=-1)
    return Span(times, times[last] if last >= 0 else None)


def read_grid(
    long: LongFrame,
    horizon: int,
    frequency: Frequency | None,
    inputs: Iterable[str] | None = None,
    zone: str | None = None,
    span: Span | None = None,
    needs_adjacent: bool = True,
    finds_closed: bool = False,
) -> Grid:
    """With all other columns as inputs, unless they are named. Zoned times are read on the clock of `zone`.

    It has no cells at the times that `frequency` closes, nor with `finds_closed` at those that the data shows closed.
    """
    segment, segments = long.segment_codes()
    time, times = long.time_codes()
    target = read_target(long.frame[long.keys.target], len(time))
    if span is None:
        span = _span(time, times, target)
    if span.last_target is None:
        raise ValueError(f"The target, {long.keys.target!r}, has no values.")
    every = span.times
    if zone is not None and getattr(every, "tz", None) is not None:
        every = every.tz_convert(zone)
    is_told = frequency is None
    frequency = long.frequency(frequency)
    if finds_closed:
        frequency = find_frequency(every, frequency, span.last_target)
    timeline, ticks = place_times(every, frequency, horizon)
    given = ticks[ticks >= 0]
    if needs_adjacent and not is_told and len(given) >= _LEAST_TIMES and np.diff(given).min() > 1:
        alias = timeline.frequency.alias
        raise ValueError(f"The frequency should be {alias!r}, but no two timestamps are one such step apart.")
    end = int(ticks[: every.get_loc(span.last_target) + 1].max())
    own_ticks = ticks[every.get_indexer(times)]
    tick = own_ticks.astype(time.dtype)[time]
    kept: np.ndarray | slice = slice(None)
    if (own_ticks < 0).any():
        _warn_of_closed_rows(times[own_ticks < 0])
        kept = tick >= 0
        segment, tick = segment[kept], tick[kept]
    first, last = _range_by_segment(segment, tick, len(segments))
    last[last < 0] = end  # all of its rows were closed
    starts = np.minimum(first, end + 1)
    offsets = np.concatenate([[0], np.cumsum(last + horizon + 1 - starts)])
    if offsets[-1] > MAX_CELLS:
        raise ValueError(
            f"From {times[0]} to {times[-1]}, {len(segments):,} segments make {offsets[-1]:,} rows, gaps and horizon "
            f"included; the limit is {MAX_CELLS:,}. Correct a mistyped date, keep fewer segments, or use Dask."
        )
    cell = (offsets[:-1] - starts).astype(np.int32)[segment]
    cell += tick
    has_row = np.zeros(offsets[-1], dtype=bool)
    has_row[cell] = True
    if np.count_nonzero(has_row) < len(cell):
        row = int(pd.Series(cell).duplicated().argmax())
        where = "the data, which needs segment_col if it holds several series"
        where = where if long.keys.segment is None else f"segment {segments.tolist()[segment[row]]!r}"
        raise ValueError(f"Time {timeline.stamps[tick[row]]} is a duplicate: it appears twice in {where}.")
    adjacent = np.count_nonzero(has_row[1:] & has_row[:-1])
    if needs_adjacent and is_told and adjacent < _LEAST_ADJACENT_SHARE * (len(cell) - len(segments)):
        raise ValueError(
            f"The frequency cannot be told: the timestamps fit {timeline.frequency.alias!r}, but few rows of a segment "
            "are one such step apart. Put the segments on the same dates, or name the frequency (freq, or --freq)."
        )

    def spread(values: np.ndarray) -> np.ndarray:
        out = np.full(len(has_row), np.nan, np.promote_types(values.dtype, np.float32))
        out[cell] = values[kept]
        return out

    columns = long.inputs
    grid = Grid(timeline, segments, offsets, starts, has_row, spread(target))
    for name in columns if inputs is None else inputs:
        column = to_column(plain_array(columns[name]), name)
        if not column.is_time:
            grid.inputs[name] = spread(column.values)
            if column.dtype is not None:
                grid.labels[name] = [label_text(label) for label in column.dtype.categories]
    return without_infinities(grid)


def _warn_of_closed_rows(times: pd.Index) -> None:
    warn(
        f"The rows at {listed(times.map(str))} are left out, and get no forecast: they lie at times that have been "
        "closed so far, or that freq closes. If those are now open, search again on a history that has them."
    )


def without_infinities(grid: Grid) -> Grid:
    found = [
        (name, values) for name, values in (*grid.inputs.items(), ("target", grid.target)) if np.isinf(values).any()
    ]
    if found:
        warn(f"Infinite values in {listed(name for name, _ in found)} are treated as missing.")
    for _, values in found:
        values[np.isinf(values)] = np.nan
    return grid


def label_text(label: Any) -> str:
    """The same for 7, 7.0 and "7", which readers of one file may each make of it."""
    return str(int(label)) if isinstance(label, float | np.floating) and float(label).is_integer() else str(label)


def _range_by_segment(segment: np.ndarray, tick: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    first, last = np.full(count, np.iinfo(tick.dtype).max, tick.dtype), np.full(count, -1, tick.dtype)
    np.minimum.at(first, segment, tick)
    np.maximum.at(last, segment, tick)
    return first.astype(np.int64), last.astype(np.int64)


@compiled
def _first_and_last(mask: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for segment in range(len(offsets) - 1):
        first, last = offsets[segment], offsets[segment + 1] - 1
        while first <= last and not mask[first]:
            first += 1
        while first <= last and not mask[last]:
            last -= 1
        if first <= last:
            out[0, segment], out[1, segment] = first - offsets[segment], last - offsets[segment]
