"""Which rows a table has, and how far each lies from its origin."""

from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
import pandas as pd

from tsselect._utils.names import listed
from tsselect._utils.warn import warn
from tsselect.features.encoding import Input
from tsselect.panel.grid import Grid, label_text

_GOLDEN = 0.618034  # its multiples spread evenly
_GIVE_ROWS = "Give a row with a blank target for each step, holidays too, or leave it out of known_future."


@dataclass
class RowIndex:
    """Sorted by segment."""

    segment: np.ndarray
    tick: np.ndarray
    step: np.ndarray

    def __len__(self) -> int:
        return len(self.tick)

    def __getitem__(self, chosen: np.ndarray | slice) -> "RowIndex":
        return RowIndex(self.segment[chosen], self.tick[chosen], self.step[chosen])


def training_rows(
    grid: Grid, horizon: int, warm_up: int, draws: int = 1, most: int | None = None, after: int = -1, seed: int = 0
) -> RowIndex:
    """The times with a target and `warm_up` steps of history, each `draws` times; of over `most`, a seeded sample."""
    first = _launches(grid)
    usable = ~np.isnan(grid.target)
    for start, stop in zip(
        grid.offsets,
        np.minimum(grid.offsets[:-1] + np.maximum(first + warm_up, after + 1) - grid.starts, grid.offsets[1:]),
        strict=False,
    ):
        usable[start:stop] = False
    cells = np.flatnonzero(usable)
    if most is not None and len(cells) > most:
        cells = np.sort(np.random.default_rng(seed).choice(cells, most, replace=False, shuffle=False))
    segment = np.repeat(np.arange(len(grid.segments)), np.diff(cells.searchsorted(grid.offsets)))
    tick = cells - (grid.offsets[:-1] - grid.starts)[segment]
    return drawn_steps(grid, segment, tick, np.minimum(horizon, tick - first[segment] - warm_up + 1), draws, seed)


def every_row(grid: Grid, horizon: int, warm_up: int, end: int) -> tuple[RowIndex, np.ndarray]:
    """A row for each cell, with true steps after the tick `end`; and whether each has any history."""
    segment, tick = grid.segment_of, grid.ticks
    age = tick - _launches(grid)[segment]
    index = drawn_steps(grid, segment, tick, np.clip(age - warm_up + 1, 1, horizon))
    index.step[tick > end] = np.minimum(tick[tick > end] - end, horizon)
    return index, age > 0


def _launches(grid: Grid) -> np.ndarray:
    """The tick of each segment's first value other than 0: zeros before it say nothing of the size to come."""
    first = grid.extent(abs(grid.target) > 0)[0]
    return np.where(first < 0, len(grid.timeline.stamps), first)


def drawn_steps(
    grid: Grid, segment: np.ndarray, tick: np.ndarray, longest: np.ndarray, draws: int = 1, seed: int = 0
) -> RowIndex:
    """Steps from 1 to `longest`. They follow from the segment's name and the time, so other rows do not move them."""
    names = pd.util.hash_array(np.array([normalize("NFC", label_text(name)) for name in grid.segments], dtype=object))
    mixed = names[segment] ^ pd.util.hash_array(grid.timeline.numbers)[tick]
    mixed *= np.uint64(0x9E3779B97F4A7C15)  # an odd multiplier carries every bit into the upper half
    shares = ((mixed >> np.uint64(32)) / 2**32 + seed * _GOLDEN) % 1
    if draws > 1:
        shares = ((shares[:, None] + np.arange(draws)) / draws).ravel()
        segment, tick, longest = (np.repeat(values, draws) for values in (segment, tick, longest))
    return RowIndex(segment, tick, 1 + (shares * longest).astype(np.int64))


def future_rows(
    grid: Grid, horizon: int, known: Sequence[Input], end: int | None = None, latest_row: int | None = None
) -> RowIndex:
    """The horizon after `end`, the last target of any segment; a segment whose rows stop earlier has its own."""
    end = grid.end if end is None else end
    last_row, last_target = grid.extent(grid.has_row)[1], grid.observed[1]
    reaches_end = last_row >= min(last_row.max() if latest_row is None else latest_row, end + horizon)
    origin = np.where(reaches_end | (last_target < 0), end, last_target)
    is_left_out = (last_row <= origin) & ((last_target < 0) | ((origin < end) & bool(known)))
    if is_left_out.any():
        warn(f"No forecast for {listed(grid.segments[is_left_out])}: they have ended, and no rows give their future.")
    index = horizon_rows(np.flatnonzero(~is_left_out), origin[~is_left_out], horizon)
    index = index[~_is_closed(grid, index, horizon)]
    if known and len(index):
        require_known(grid, index, known, _GIVE_ROWS)
    if (is_new := ~is_left_out & (last_target < 0)).any():
        warn(f"{listed(grid.segments[is_new])} have no history, so they are forecast as a segment of the usual size.")
    return index


def horizon_rows(segments: np.ndarray, origins: np.ndarray, horizon: int) -> RowIndex:
    step = np.tile(np.arange(1, horizon + 1), len(segments))
    return RowIndex(np.repeat(segments, horizon), np.repeat(origins, horizon) + step, step)


def require_known(grid: Grid, index: RowIndex, known: Sequence[Input], cure: str) -> None:
    cells = grid.cells(index.segment, index.tick)
    has_row = grid.has_row[cells]

    def refuse(names: Sequence[str], is_missing: np.ndarray, what: str) -> None:
        row = int(is_missing.argmax())
        raise ValueError(
            f"{listed(names)} must be known over the horizon, but {what} at {grid.timeline.stamps[index.tick[row]]} in "
            f"segment {grid.segments.tolist()[index.segment[row]]!r}. {cure}"
        )

    if not has_row.all():
        refuse([column.name for column in known], ~has_row, "there is no row")
    for column in known:
        is_blank = np.isnan(grid.inputs[column.name][cells])
        if is_blank.any() and (column.blanks == "never" or (column.blanks == "sometimes" and is_blank.all())):
            refuse([column.name], is_blank, "it is missing")


def _is_closed(grid: Grid, index: RowIndex, horizon: int) -> np.ndarray:
    """Whether no segment is ever open then; or this one's future rows leave it out, as it was a week earlier."""
    cells, week = grid.cells(index.segment, index.tick), grid.timeline.frequency.steps_in(7) or 1
    has_row, is_open = grid.has_row[cells], ~grid.timeline.closed[index.tick]
    given, wanted = (np.repeat(mask.reshape(-1, horizon).sum(axis=1), horizon) for mask in (has_row, is_open))
    was_absent = (week > 1) & (cells - week >= grid.offsets[index.segment]) & ~grid.has_row[np.maximum(cells - week, 0)]
    return ~is_open | (~has_row & (2 * given >= wanted) & was_absent)
