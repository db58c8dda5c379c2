"""What the data looks like, measured once. Every family proposes its candidates from it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsselect.effects.causes import segment_means
from tsselect.features.encoding import Input
from tsselect.features.periods import Seasons, find_seasons
from tsselect.features.relations import Relation, find_relations
from tsselect.panel.grid import Grid
from tsselect.panel.timeline import YEAR_DAYS

_DETAILED_INPUTS = 8  # of each role; the others compete as they are
_SIZE_CYCLES, _SIZE_YEARS, _LEAST_SIZE_WINDOW = 28, 3, 12
_YEAR_SHARE = 0.8  # of the history, the most that a year may take up if last year's values are to be learnt from


@dataclass
class Profile:
    grid: Grid  # the history, with its inputs as numbers
    horizon: int
    inputs: Sequence[Input]
    countries: tuple[str, ...]
    n_segments: int  # in the whole data, of which the grid may be a sample
    doubted_inputs: Collection[str] = ()  # that get no features

    @cached_property
    def length(self) -> int:
        """The steps of the longest series."""
        return self.grid.longest_history

    @cached_property
    def seasons(self) -> Seasons:
        return find_seasons(self.grid)

    @property
    def step_days(self) -> float | None:
        return self.grid.timeline.frequency.days

    @cached_property
    def multiplicative(self) -> bool:
        """Whether seasons and growth can be taken as ratios."""
        return not (self.grid.target < 0).any()

    @cached_property
    def zero_share(self) -> float:
        target = self.grid.target
        return np.count_nonzero(target == 0) / np.count_nonzero(~np.isnan(target))

    @cached_property
    def levels(self) -> np.ndarray:
        """Each segment's mean over its last size window; NaN if it has no target."""
        grid = self.grid
        is_recent = grid.ticks > grid.observed[1][grid.segment_of] - self.size_window
        return segment_means(grid, np.where(is_recent, grid.target, np.nan))

    @property
    def cycle(self) -> int:
        """The unit of window lengths: the shortest season, or a few steps."""
        return min(self.seasons.base, max(2, self.length // 4))

    @property
    def period(self) -> int:
        """The shortest season, or 1."""
        return min(self.seasons.short, default=1)

    @property
    def size_window(self) -> int:
        """The steps over which a series' size is measured."""
        window = _SIZE_CYCLES * self.cycle
        year = self.grid.timeline.frequency.steps_in(YEAR_DAYS)
        if year is not None:
            window = min(window, _SIZE_YEARS * year)
        return max(window, _LEAST_SIZE_WINDOW)

    @property
    def year(self) -> int | None:
        """The steps in a year, if enough rows have one behind them."""
        year = self.seasons.year
        if year is None or year + self.cycle > _YEAR_SHARE * self.length:
            return None
        return year

    @cached_property
    def relations(self) -> dict[str, Relation]:
        """For each input that changes over time."""
        changing = [column for column in self.inputs if column.role != "static"]
        longest_delay = min(2 * self.horizon + self.cycle, self.length // 4)
        return find_relations(self.grid, changing, self.seasons.short, longest_delay)

    def related(self, role: str) -> list[Input]:
        """The inputs that get features derived from them, the most related first."""
        columns = [it for it in self.inputs if it.role == role and self.relations[it.name].is_real]
        columns = [column for column in columns if column.name not in self.doubted_inputs]
        columns.sort(key=lambda column: self.relations[column.name].p_value)
        return columns[:_DETAILED_INPUTS]
