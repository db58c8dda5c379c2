"""The target at the same point of earlier seasons."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tsselect.features.base import Cycles, Feature, Steps, StepsBack, Unit
from tsselect.features.calendar import days_off
from tsselect.features.profile import Profile
from tsselect.features.rows import Rows, departure, paired_means, with_departure
from tsselect.features.spikes import peak_history
from tsselect.features.windows import Statistic, window_series
from tsselect.kernels.rolling import gather, matching_mean
from tsselect.panel.timeline import Frequency

_SEASONS_PER_HALF_LIFE = 7  # searched for matches, which may be few
FEW_SEASONS, _MANY_SEASONS = 4, 12
_LATEST_SEASONS = 2
_LIKE_DAYS = (1, 5)  # half-lives, in matching days
_SURELY_SPANNED = 52  # steps of a season that the size window holds more than once
_LEAST_WIDTH = 3  # steps of a mean


@dataclass(frozen=True)
class Seasonal(Feature):
    unit = Unit.LEVEL

    period: Steps

    def point(self, frequency: Frequency) -> str:
        return f"the same point of the {frequency.season(self.period)}"

    def target(self, rows: Rows) -> np.ndarray:
        """A yearly peak looks like a spike the first time, and every time if the size window is shorter."""
        is_long = self.period > rows.size_window or self.period == rows.year
        return rows.with_peaks(self.period) if is_long else rows.column()

    @property
    def target_history(self) -> int:
        """The steps before a value that `target` reads, beyond the size window."""
        return peak_history(self.period) if self.period > _SURELY_SPANNED else 0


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
        return (self.back + 1) * self.period + self.target_history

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
    count: Cycles = 1
    width: Steps = 1  # of the mean about the earlier seasons' points
    multiplicative: bool = True

    @property
    def name(self) -> str:
        name = f"season_{self.period}_grown_{self.window}_from_{self.count}"
        return name if self.width == 1 else f"{name}_around_{self.width}"

    def sentence(self, frequency: Frequency) -> str:
        when = self.point(frequency)
        if self.width > 1:
            when = f"the {frequency.span(self.width)} around {when}"
        if self.count > 1:
            when += f", averaged over the last {self.count}"
        return f"The target at {when}, adjusted for the growth since then of the last {frequency.span(self.window)}."

    def history(self, horizon: int) -> int:
        return self.count * self.period + horizon + self.window + self.width + self.target_history

    def values(self, rows: Rows) -> np.ndarray:
        ahead, level = self.width // 2, rows.mean(self.window)
        cells, around = rows.season_cell(self.period, ahead), rows.rolling(self.target(rows), self.width)
        origins = cells - rows.step
        pairs = (
            (gather(around, cells, rows.first, back - ahead), gather(level, origins, rows.first, back))
            for back in range(0, self.count * self.period, self.period)
        )
        value, then = paired_means(pairs, len(cells))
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
        point = f" at {self.point(frequency)}" if self.period > 1 else ""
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


def propose(profile: Profile) -> Iterator[Feature]:
    seasons = profile.seasons
    for period in seasons.short:
        yield from _of_short_season(profile, period)
    if seasons.day and seasons.week:
        for halflife in _LIKE_DAYS:
            yield SameKindOfDay(seasons.day, halflife, profile.countries)
        yield SameKindOfDay(seasons.week, FEW_SEASONS, profile.countries)
    if profile.year is not None:
        yield SeasonalLag(profile.year)
        for years in sorted({1, years_to_average(profile)}):
            yield from _grown_years(profile, profile.year, years)


def years_to_average(profile: Profile) -> int:
    if profile.year is None or profile.seasons.week is None:
        return 1  # without weeks, the year is a short season too, and is averaged as one
    return min(FEW_SEASONS, profile.length // profile.year)


def _of_short_season(profile: Profile, period: int) -> Iterator[Feature]:
    cycles = profile.length // period
    for back in range(min(_LATEST_SEASONS, cycles - 1)):
        yield SeasonalLag(period, back)
    counts = [FEW_SEASONS]
    if cycles > 2 * FEW_SEASONS:
        counts.append(_MANY_SEASONS)
    for count in counts:
        yield SeasonalWindow(period, count, "mean")
        yield SeasonalWindow(period, count, "median")
    for window in (1, profile.cycle):
        yield SeasonalGrowth(period, window, FEW_SEASONS, 1, profile.multiplicative)


def _grown_years(profile: Profile, year: int, years: int) -> Iterator[Feature]:
    week = profile.seasons.week
    if week is None:
        windows, widths = [_LEAST_WIDTH, year], [1]
    else:
        windows, widths = [profile.cycle, 4 * profile.cycle], [1, max(_LEAST_WIDTH, week)]
    for window in windows:
        for width in widths:
            yield SeasonalGrowth(year, window, years, width, profile.multiplicative)


def steady_yearly_forecasts(profile: Profile) -> list[Feature]:
    """Of the forecasts from earlier years, the two that average over the most."""
    if profile.year is None:
        return []
    grown = list(_grown_years(profile, profile.year, years_to_average(profile)))
    if profile.seasons.week is None:
        return grown
    return [feature for feature in grown if isinstance(feature, SeasonalGrowth) and feature.window > profile.cycle]
