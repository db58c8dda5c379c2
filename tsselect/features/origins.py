"""Which rows a table has, and how far each lies from its origin."""

from dataclasses import dataclass
from typing import Literal
from unicodedata import normalize

import numpy as np
import pandas as pd

from tsselect.panel.grid import Grid, label_text

Draws = Literal["name", "launch"]  # what tells segments apart when their steps are drawn
_LAUNCH_VALUES = 4
_GOLDEN = 0.618034  # its multiples spread evenly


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

    @classmethod
    def empty(cls) -> "RowIndex":
        return cls(*np.empty((3, 0), dtype=np.int64))

    def targets(self, grid: Grid) -> np.ndarray:
        return grid.target[grid.cells(self.segment, self.tick)]

    def by_chunk(self, grid: Grid) -> list[tuple[slice, slice, "RowIndex"]]:
        """For each of the grid's chunks that has rows: its segments, its rows' places here, and those rows."""
        found = []
        for segments in grid.chunks():
            span = slice(*self.segment.searchsorted([segments.start, segments.stop]))
            if span.stop > span.start:
                found.append((segments, span, self[span]))
        return found


def training_rows(
    grid: Grid,
    horizon: int,
    warm_up: int,
    draws: int = 1,
    most: int | None = None,
    after: int = -1,
    seed: int = 0,
    by: Draws = "launch",
) -> RowIndex:
    """The times with a target and `warm_up` steps of history, each `draws` times; of over `most`, a seeded sample."""
    first = _launches(grid)
    usable = ~np.isnan(grid.target)
    too_early = np.clip(np.maximum(first + warm_up, after + 1) - grid.starts, 0, grid.lengths)
    for start, count in zip(grid.offsets[:-1], too_early, strict=True):
        usable[start : start + count] = False
    cells = np.flatnonzero(usable)
    if most is not None and len(cells) > most:
        cells = np.sort(np.random.default_rng(seed).choice(cells, most, replace=False, shuffle=False))
    segment = np.repeat(np.arange(len(grid.segments)), np.diff(cells.searchsorted(grid.offsets)))
    tick = cells - (grid.offsets[:-1] - grid.starts)[segment]
    longest = np.minimum(horizon, tick - first[segment] - warm_up + 1)
    return _drawn_steps(grid, _segment_keys(grid, by), segment, tick, longest, draws, seed)


def every_row(grid: Grid, horizon: int, warm_up: int, end: int, by: Draws) -> tuple[RowIndex, np.ndarray]:
    """A row for each cell, with true steps after the tick `end`; and whether each has any history."""
    segment, tick = grid.segment_of, grid.ticks
    age = tick - _launches(grid)[segment]
    index = _drawn_steps(grid, _segment_keys(grid, by), segment, tick, np.clip(age - warm_up + 1, 1, horizon))
    index.step[tick > end] = np.minimum(tick[tick > end] - end, horizon)
    return index, age > 0


def _launches(grid: Grid) -> np.ndarray:
    """The tick of each segment's first value other than 0: zeros before it say nothing of the size to come."""
    first = grid.extent(abs(grid.target) > 0)[0]
    return np.where(first < 0, len(grid.timeline.stamps), first)


def _segment_keys(grid: Grid, by: Draws) -> np.ndarray:
    """A number for each segment: from its name, or from the time and shape of its launch, which no renaming moves."""
    if by == "name":
        return pd.util.hash_array(np.array([normalize("NFC", label_text(it)) for it in grid.segments], dtype=object))
    launch = np.minimum(_launches(grid), grid.starts + grid.lengths - 1)
    cells = grid.cells(np.arange(len(launch)), launch)[:, None] + np.arange(_LAUNCH_VALUES)
    values = grid.target[np.minimum(cells, grid.offsets[1:, None] - 1)].astype(float)
    with np.errstate(all="ignore"):
        shape = np.nan_to_num(np.arcsinh(values / values[:, :1]), posinf=0, neginf=0)
    keys = pd.util.hash_array(grid.timeline.numbers[launch])
    for column in np.round(1000 * shape).astype(np.int64).T:
        keys = pd.util.hash_array(keys ^ column.view(np.uint64))
    return keys


def _drawn_steps(
    grid: Grid,
    keys: np.ndarray,
    segment: np.ndarray,
    tick: np.ndarray,
    longest: np.ndarray,
    draws: int = 1,
    seed: int = 0,
) -> RowIndex:
    """Steps from 1 to `longest`. They follow from the segment's key and the time, so other rows do not move them."""
    mixed = keys[segment] ^ pd.util.hash_array(grid.timeline.numbers)[tick]
    mixed *= np.uint64(0x9E3779B97F4A7C15)  # an odd multiplier carries every bit into the upper half
    shares = ((mixed >> np.uint64(32)) / 2**32 + seed * _GOLDEN) % 1
    if draws > 1:
        shares = ((shares[:, None] + np.arange(draws)) / draws).ravel()
        segment, tick, longest = (np.repeat(values, draws) for values in (segment, tick, longest))
    return RowIndex(segment, tick, 1 + (shares * longest).astype(np.int64))
