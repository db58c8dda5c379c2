"""The rows of a table, and the only ways in which a feature reads the data for them."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tsselect.features import spikes
from tsselect.features.bounds import Bounds
from tsselect.kernels import rolling
from tsselect.panel.grid import Grid
from tsselect.panel.timeline import YEAR_DAYS

HALF_LIVES = 4  # that an exponential window spans: every feature needs a finite history
_CUSHION = 0.1  # of a series' size, added to both sides of a ratio so that zeros do no harm


@dataclass(eq=False)
class Rows:
    """Each row is a time to forecast in one segment, seen from an origin that lies `step` steps before it.

    A *series* is an array with a value for each cell of the grid, made of that cell and earlier ones.
    Read the target's series through `past` and `in_season`, which cannot reach beyond the origin.
    """

    grid: Grid
    segment: np.ndarray
    tick: np.ndarray
    step: np.ndarray
    size_window: int
    peers: Grid | None = None  # one series: the mean of all segments, each divided by its size
    shared: dict[Hashable, Any] = field(default_factory=dict)  # what all chunks of a table have in common
    bounds: Bounds = field(default_factory=Bounds)
    _cache: dict[Hashable, Any] = field(default_factory=dict)

    @cached_property
    def cell(self) -> np.ndarray:
        return self.grid.cells(self.segment, self.tick)

    @cached_property
    def origin(self) -> np.ndarray:
        return self.cell - self.step

    @cached_property
    def first(self) -> np.ndarray:
        return self.grid.offsets[self.segment]

    def past(self, series: np.ndarray, back: int = 0) -> np.ndarray:
        """The values `back` steps before the origin."""
        return rolling.gather(series, self.origin, self.first, back)

    def in_season(self, series: np.ndarray, period: int, back: int = 0) -> np.ndarray:
        """The values at the row's own point of the season: the latest known, or `back` seasons earlier."""
        return rolling.gather(series, self.season_cell(period), self.first, back * period)

    def known(self, series: np.ndarray, back: int = 0) -> np.ndarray:
        """The values `back` steps before the row's own time. Only for inputs that are known in advance."""
        return rolling.gather(series, self.cell, self.first, back)

    def season_cell(self, period: int, margin: int = 0) -> np.ndarray:
        """The latest cell, a whole number of periods back, that lies at least `margin` before the origin."""

        def cells() -> np.ndarray:
            steps = np.arange(self.step.max(initial=0) + 1)
            return self.cell + ((steps + margin) // -period * period)[self.step]

        return self.cached(("season", period, margin), cells)

    def column(self, name: str | None = None) -> np.ndarray:
        """The series of an input, or of the target without its spikes, which would carry every mean away."""

        def series() -> np.ndarray:
            if name is not None:
                return np.asarray(self.grid.inputs[name], dtype=float)
            if self.year is None or self.year > self.size_window:
                return self._cut
            # The largest value of whole years is the high season's, and would come back in the low one.
            return spikes.with_usual_values(self.grid, self.recorded, self._cut, self.year)

        return self.cached(("column", name), series)

    def with_peaks(self, period: int) -> np.ndarray:
        """The series of the target with those spikes that may come again after `period` steps."""
        return self.cached(
            ("peaks", period), lambda: spikes.with_peaks(self.grid, self.recorded, self._cut, self.size_window, period)
        )

    @property
    def _cut(self) -> np.ndarray:
        return self.cached("cut", lambda: spikes.without_spikes(self.grid, self.recorded, self.size_window))

    @cached_property
    def recorded(self) -> np.ndarray:
        """The series of the target as it was given, mistyped values and all."""
        return np.asarray(self.grid.target, dtype=float)

    @property
    def year(self) -> int | None:
        """The steps in a year, if that is a season."""
        steps = self.grid.timeline.frequency.steps_in(YEAR_DAYS)
        return None if steps == 1 else steps

    def mean(self, size: int, column: str | None = None, stride: int = 1) -> np.ndarray:
        """The series of a column's trailing mean."""
        return self.cached(("mean", size, column, stride), lambda: self.rolling(self.column(column), size, stride))

    def rolling(self, series: np.ndarray, size: int, stride: int = 1) -> np.ndarray:
        return rolling.rolling_mean(series, self.grid.offsets, size, stride, 1.0)

    def smoothed(self, series: np.ndarray, halflife: int, stride: int = 1) -> np.ndarray:
        return rolling.rolling_mean(series, self.grid.offsets, HALF_LIVES * halflife, stride, 0.5 ** (1 / halflife))

    def shifted(self, series: np.ndarray, lag: int) -> np.ndarray:
        return rolling.shifted(series, self.grid.offsets, lag)

    def size(self, column: str | None = None) -> np.ndarray:
        """The series of a column's mean absolute value, zeros aside; NaN if it has had nothing else lately."""

        def series() -> np.ndarray:
            sizes = abs(self.column(column))
            sizes[sizes == 0] = np.nan
            return self.rolling(sizes, self.size_window)

        return self.cached(("size", column), series)

    def cushion(self) -> np.ndarray:
        return self.cached("cushion", lambda: _CUSHION * self.size())

    def cached(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if key not in self._cache:
            self._cache[key] = compute()
        return self._cache[key]

    def keep_only(self, keys: Iterable[Hashable]) -> None:
        """Free all else that is cached."""
        self._cache = {key: self._cache[key] for key in keys}

    def by_tick(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        """What follows from the timeline alone, and so is computed once for all segments."""
        if key not in self.shared:
            self.shared[key] = compute()
        return self.shared[key]

    @cached_property
    def of_peers(self) -> "Rows":
        """The same times and steps in the peers' series."""
        assert self.peers is not None
        return Rows(self.peers, np.zeros_like(self.segment), self.tick, self.step, self.size_window, None, self.shared)


def departure(values: np.ndarray, base: np.ndarray, cushion: np.ndarray | None) -> np.ndarray:
    """How far `values` lie from `base`: as a share of it if there is a `cushion`, else as a difference."""
    return values - base if cushion is None else (values - base) / (abs(base) + cushion)


def with_departure(base: np.ndarray, departures: np.ndarray, cushion: np.ndarray | None) -> np.ndarray:
    """The inverse of `departure`."""
    return base + (departures if cushion is None else departures * (abs(base) + cushion))


def on_shared_cells(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both series, each with the other's gaps too, so that their means can be compared."""
    is_gap = np.isnan(first) | np.isnan(second)
    return np.where(is_gap, np.nan, first), np.where(is_gap, np.nan, second)


def paired_means(pairs: Iterable[tuple[np.ndarray, np.ndarray]], length: int) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the means of the first and of the second values, over the pairs that have both."""
    first_total, second_total, count = np.zeros((3, length))
    for first, second in pairs:
        rolling.add_whole_pairs(first, second, first_total, second_total, count)
    return first_total / count, second_total / count
