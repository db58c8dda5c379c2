"""The target at the same point of earlier seasons."""

from dataclasses import dataclass

import numpy as np

from tsselect.features.base import Feature, Steps, StepsBack, Unit
from tsselect.features.calendar import days_off
from tsselect.features.rows import Rows, departure, with_departure
from tsselect.features.windows import Statistic, window_series
from tsselect.kernels.rolling import gather, matching_mean
from tsselect.panel.timeline import Frequency

_SEASONS_PER_HALF_LIFE = 7  # searched for matches, which may be few


@dataclass(frozen=True)
class Seasonal(Feature):
    unit = Unit.LEVEL

    period: Steps

    def point(self, frequency: Frequency) -> str:
        return f"the same point of the {frequency.season(self.period)}"

    def target(self, rows: Rows) -> np.ndarray:
        """A peak that comes less often than the size window looks like a spike every time."""
        return rows.recorded if self.period > rows.size_window else rows.column()


@dataclass(frozen=True)
class SeasonalLag(Seasonal):
    back: StepsBack = 0

    @property
    def name(self) -> str:
        return f"season_{self.period}_last_{self.back + 1}"

    def sentence(self, frequency: Frequency) -> str:
        when = f"{self.back + 1} such values ago" if self.back else "the latest time that it is known"
        return f"The target at {self.point(frequency)}, {when}."

    def history(self, horizon: int) -> int:
        return (self.back + 1) * self.period

    def values(self, rows: Rows) -> np.ndarray:
        return rows.in_season(self.target(rows), self.period, self.back)


@dataclass(frozen=True)
class SeasonalWindow(Seasonal):
    count: Steps
    statistic: Statistic = "mean"

    @property
    def name(self) -> str:
        return f"season_{self.period}_{self.statistic}_{self.count}"

    def sentence(self, frequency: Frequency) -> str:
        return f"The {self.statistic} of the last {self.count} values at {self.point(frequency)}."

    def history(self, horizon: int) -> int:
        return self.count * self.period

    def values(self, rows: Rows) -> np.ndarray:
        return rows.in_season(window_series(rows, self.statistic, self.count, None, self.period), self.period)


@dataclass(frozen=True)
class SeasonalGrowth(Seasonal):
    """The mean of the last `window` steps, moved as the target moved from there in `count` earlier seasons."""

    reads_size = True

    window: Steps
    count: Steps = 1
    width: Steps = 1  # of the mean about the earlier seasons' points
    multiplicative: bool = True

    @property
    def name(self) -> str:
        return f"season_{self.period}_grown_{self.window}_from_{self.count}" + f"_around_{self.width}" * (
            self.width > 1
        )

    def sentence(self, frequency: Frequency) -> str:
        around = f"the {frequency.span(self.width)} around " * (self.width > 1)
        times = f", averaged over the last {self.count}" * (self.count > 1)
        growth = f"the growth since then of the last {frequency.span(self.window)}"
        return f"The target at {around}{self.point(frequency)}{times}, adjusted for {growth}."

    def history(self, horizon: int) -> int:
        return self.count * self.period + horizon + self.window + self.width

    def values(self, rows: Rows) -> np.ndarray:
        ahead, level = self.width // 2, rows.mean(self.window)
        cells, around = rows.season_cell(self.period, ahead), rows.rolling(self.target(rows), self.width)
        origins, totals = cells - rows.step, np.zeros((3, len(cells)))
        for back in range(0, min(self.count * self.period, len(level)), self.period):
            value, then = gather(around, cells, rows.first, back - ahead), gather(level, origins, rows.first, back)
            is_whole = ~np.isnan(value + then)
            for total, term in zip(totals, (value, then, 1), strict=True):
                np.add(total, term, out=total, where=is_whole)
        value, then = totals[:2] / totals[2]
        cushion = rows.past(rows.cushion()) if self.multiplicative else None
        return with_departure(rows.past(level), departure(value, then, cushion), cushion)


@dataclass(frozen=True)
class Matching(Seasonal):
    """An exponential mean over earlier seasons, of the times that are like the row's own."""

    halflife: Steps

    def keys(self, rows: Rows) -> np.ndarray:
        raise NotImplementedError

    def history(self, horizon: int) -> int:
        return _SEASONS_PER_HALF_LIFE * self.halflife * self.period

    def values(self, rows: Rows) -> np.ndarray:
        ends, size = rows.season_cell(self.period), _SEASONS_PER_HALF_LIFE * self.halflife
        decay = 0.5 ** (1 / self.halflife)
        return matching_mean(rows.column(), self.keys(rows), rows.cell, ends, rows.first, size, self.period, decay)

    def recent_mean(self, frequency: Frequency, condition: str) -> str:
        point = f" at {self.point(frequency)}" * (self.period > 1)
        return f"The mean of the target{point} {condition}, over about {2 * self.halflife} such times."


@dataclass(frozen=True)
class SameKindOfDay(Matching):
    countries: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"season_{self.period}_like_days_{self.halflife}"

    def sentence(self, frequency: Frequency) -> str:
        return self.recent_mean(frequency, "on days of the same kind (working days, or days off)")

    def keys(self, rows: Rows) -> np.ndarray:
        return rows.cached(("off", self.countries), lambda: days_off(rows, self.countries)[rows.grid.ticks])
