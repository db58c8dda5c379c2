"""What happened on the same occasion in earlier years, which for a holiday need not be the same date."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsselect.features.base import Cycles, Feature, Steps, Unit
from tsselect.features.profile import Profile
from tsselect.features.rows import Rows, departure, paired_means, with_departure
from tsselect.features.seasons import steady_yearly_forecasts, years_to_average
from tsselect.features.spikes import peak_history
from tsselect.features.windows import window_series
from tsselect.kernels.rolling import gather
from tsselect.panel.occasions import OBSERVED, holiday_table
from tsselect.panel.timeline import Frequency, Timeline, day_numbers

_REACH = 3  # days around a holiday that move with it
_FURTHEST_MOVE = 40  # days by which a holiday's date may differ from year to year
_USUAL_WEEKS = 5
_YEAR_WEEKS = 52


@dataclass(frozen=True)
class Anniversary(Feature):
    """The usual value for the time of week, changed by as much as this occasion changed it in `years` past years."""

    unit = Unit.LEVEL
    reads_size = True

    week: Steps
    years: Cycles
    countries: tuple[str, ...] = ()
    multiplicative: bool = True

    @property
    def name(self) -> str:
        return f"anniversary_{self.years}"

    def sentence(self, frequency: Frequency) -> str:
        when = "last year" if self.years == 1 else f"in the last {self.years} years"
        return f"The usual value for the weekday, changed as it was on the same date or holiday {when}."

    def history(self, horizon: int) -> int:
        weeks = 53 * self.years + _FURTHEST_MOVE // 7 + 2 + _USUAL_WEEKS
        return weeks * self.week + horizon + peak_history(_YEAR_WEEKS * self.week)

    def values(self, rows: Rows) -> np.ndarray:
        timeline = rows.grid.timeline
        earlier = rows.by_tick(("anniversaries", self.countries), lambda: _year_before(timeline, self.countries))
        usual, usual_cell = window_series(rows, "median", _USUAL_WEEKS, None, self.week), rows.season_cell(self.week)
        tick, pairs = rows.tick, []
        for _ in range(self.years):
            tick = earlier[tick]
            back = np.where((tick >= 0) & (rows.tick - tick >= rows.step), rows.tick - tick, len(usual))
            value = gather(rows.with_peaks(_YEAR_WEEKS * self.week), rows.cell - back, rows.first, 0)
            pairs.append((value, gather(usual, usual_cell - back, rows.first, 0)))
        value, then = paired_means(pairs, len(tick))
        cushion = rows.past(rows.cushion()) if self.multiplicative else None
        return with_departure(rows.in_season(usual, self.week), departure(value, then, cushion), cushion)


def _year_before(timeline: Timeline, countries: tuple[str, ...]) -> np.ndarray:
    """For each tick, that of the same occasion a year earlier, or -1. The extra last entry maps -1 to itself."""
    local, day = timeline.local, timeline.days
    back = day - day_numbers(local - pd.DateOffset(years=1))
    nearest = np.full(len(day), _REACH + 1)
    for first, last, first_before, last_before in _occasions_a_year_apart(timeline, countries):
        span = slice(*day.searchsorted([first - _REACH, last + _REACH + 1]))
        inside = np.clip(day[span], first, last)
        distance = abs(day[span] - inside)
        # The days after it follow its last day, and its own days never map to one after it.
        same = np.where(day[span] > last, last_before, np.minimum(inside - first + first_before, last_before))
        back[span] = np.where(distance < nearest[span], inside - same, back[span])
        nearest[span] = np.minimum(nearest[span], distance)
    times, first_ticks = np.unique(local.to_numpy(), return_index=True)
    wanted = local.to_numpy() - back.astype("timedelta64[D]")
    at = times.searchsorted(wanted)
    return np.append(np.where(times[at] == wanted, first_ticks[at], -1), -1)


def _occasions_a_year_apart(timeline: Timeline, countries: tuple[str, ...]) -> Iterator[tuple[int, int, int, int]]:
    """The first and last day of each time that an occasion came, and those of the time a year earlier."""
    if not countries:
        return
    table = holiday_table(timeline, countries)
    runs: dict[str, dict[int, int]] = {}
    for day, occasion, part in table.itertuples(index=False):
        runs.setdefault(occasion, {})[day - part] = day
    for occasion in sorted(runs):
        for first, last in runs[occasion].items():
            # A day off for a holiday on a weekend is like the holiday itself in a year that needed none.
            for earlier in (runs[occasion], runs.get(occasion.removesuffix(OBSERVED), {})):
                before = min(earlier, key=lambda day: abs(first - day - 365), default=first)
                if abs(first - before - 365) <= _FURTHEST_MOVE:
                    yield first, last, before, earlier[before]
                    break


def propose(profile: Profile) -> Iterator[Feature]:
    for years in sorted({1, years_to_average(profile)}):
        yield from of_years(profile, years)


def of_years(profile: Profile, years: int) -> list[Feature]:
    """The anniversary over so many years, if the data has days and years."""
    seasons = profile.seasons
    if profile.year is None or seasons.day is None or seasons.week is None:
        return []
    return [Anniversary(seasons.week, years, profile.countries, profile.multiplicative)]


def yearly_forecasts(profile: Profile) -> list[Feature]:
    """The steadiest forecasts from earlier years: by the anniversary where there is one."""
    return [*steady_yearly_forecasts(profile), *of_years(profile, years_to_average(profile))]
