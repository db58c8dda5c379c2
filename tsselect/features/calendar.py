"""The calendar and public holidays, which are known for any time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tsselect.features.base import Feature, Steps
from tsselect.features.profile import Profile
from tsselect.features.rows import Rows
from tsselect.panel.occasions import check_countries, holiday_table, is_day_off, step_days
from tsselect.panel.timeline import YEAR_DAYS, Frequency, Timeline

Field = Literal["time_of_day", "weekday", "day_of_month", "days_to_month_end", "month", "day_of_year"]
_FIELDS = {
    "time_of_day": ("The time of day, in hours.", lambda t: t.hour + t.minute / 60 + t.second / 3600),
    "weekday": ("The day of the week, from Monday as 0.", lambda t: t.day_of_week),
    "day_of_month": ("The day of the month.", lambda t: t.day),
    "days_to_month_end": ("The days left in the month.", lambda t: t.days_in_month - t.day),
    "month": ("The month of the year.", lambda t: t.month),
    "day_of_year": ("The day of the year.", lambda t: t.day_of_year - (t.is_leap_year & (t.month > 2))),
}
_FURTHEST_HOLIDAY = 14  # days; beyond it a distance would only tell the date
_WEEK, _MONTH, _THREE_MONTHS, _OVER_A_YEAR = 7, 28, 90, 400  # days
_LONGEST_STEP = 200  # days; longer steps have no calendar


@dataclass(frozen=True)
class OfTime(Feature):
    def on(self, timeline: Timeline) -> np.ndarray:
        """A value for each tick."""
        raise NotImplementedError

    def values(self, rows: Rows) -> np.ndarray:
        return rows.by_tick(self, lambda: np.asarray(self.on(rows.grid.timeline), dtype=float))[rows.tick]


@dataclass(frozen=True)
class Calendar(OfTime):
    field: Field

    @property
    def name(self) -> str:
        return self.field

    def sentence(self, frequency: Frequency) -> str:
        return _FIELDS[self.field][0]

    def on(self, timeline: Timeline) -> np.ndarray:
        return _FIELDS[self.field][1](timeline.local)


@dataclass(frozen=True)
class YearWave(OfTime):
    order: Steps
    shape: Literal["sin", "cos"]

    @property
    def name(self) -> str:
        return f"year_{self.shape}_{self.order}"

    def sentence(self, frequency: Frequency) -> str:
        return f"The time of year, as a {self.shape}ine wave of {self.order} per year.".replace("sinine", "sine")

    def on(self, timeline: Timeline) -> np.ndarray:
        return getattr(np, self.shape)(2 * np.pi * self.order * timeline.days / YEAR_DAYS)


@dataclass(frozen=True)
class Phase(OfTime):
    """For a season that the calendar does not name."""

    period: Steps

    @property
    def name(self) -> str:
        return f"phase_{self.period}"

    def sentence(self, frequency: Frequency) -> str:
        return f"The position in the {frequency.season(self.period)}."

    def on(self, timeline: Timeline) -> np.ndarray:
        return timeline.steps % self.period


@dataclass(frozen=True)
class Elapsed(OfTime):
    @property
    def name(self) -> str:
        return "elapsed"

    def sentence(self, frequency: Frequency) -> str:
        return "The time itself."

    def on(self, timeline: Timeline) -> np.ndarray:
        return timeline.steps


@dataclass(frozen=True)
class Holiday(OfTime):
    country: str
    measure: Literal["on", "until", "since"] = "on"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_countries([self.country])

    @property
    def name(self) -> str:
        return f"holiday_{self.country}" if self.measure == "on" else f"{self.measure}_holiday_{self.country}"

    def sentence(self, frequency: Frequency) -> str:
        if self.measure == "on":
            step = frequency.span(1) if round(frequency.clock.days or 1) > 1 else "day"
            return f"The public holidays in {self.country} on this {step}."
        which = "next" if self.measure == "until" else "last"
        return f"The days {self.measure} the {which} public holiday in {self.country}, up to {_FURTHEST_HOLIDAY}."

    def on(self, timeline: Timeline) -> np.ndarray:
        day, dates = timeline.days, np.unique(holiday_table(timeline, [self.country])["day"])
        if self.measure == "on":
            first, last = step_days(timeline)
            return dates.searchsorted(last, "right") - dates.searchsorted(first)
        dates = np.concatenate([[-np.inf], dates, [np.inf]])
        until, since = dates[dates.searchsorted(day)] - day, day - dates[dates.searchsorted(day, "right") - 1]
        return np.minimum(until if self.measure == "until" else since, _FURTHEST_HOLIDAY)


@dataclass(frozen=True)
class DayOff(Feature):
    countries: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return "day_off"

    def sentence(self, frequency: Frequency) -> str:
        return "Whether it is a weekend or a public holiday." if self.countries else "Whether it is a weekend."

    def values(self, rows: Rows) -> np.ndarray:
        return days_off(rows, self.countries)[rows.tick]


def days_off(rows: Rows, countries: tuple[str, ...]) -> np.ndarray:
    """For each tick, 1 on weekends and holidays."""
    return rows.by_tick(("off", countries), lambda: is_day_off(rows.grid.timeline, countries).astype(float))


def propose(profile: Profile) -> Iterator[Feature]:
    for period in profile.seasons.found:
        yield Phase(period)
    step = profile.step_days
    if step is None or step > _LONGEST_STEP:
        return
    history = profile.length * step
    is_within_day = (profile.grid.timeline.frequency.clock.days or 1) < 1
    if is_within_day:
        yield Calendar("time_of_day")
    if step < _WEEK:
        yield Calendar("weekday")
        yield DayOff(profile.countries)
    # Within a day, a date has many rows that are alike, so a model would sooner tell the days apart by it.
    if step < _MONTH and history > (_OVER_A_YEAR if is_within_day else _THREE_MONTHS):
        yield Calendar("day_of_month")
        yield Calendar("days_to_month_end")
    if history > _OVER_A_YEAR:  # within one year the date tells only which rows these are
        yield from _time_of_year(step)
    for country in profile.countries:
        yield Holiday(country)
        if step < _MONTH:
            yield Holiday(country, "until")
            yield Holiday(country, "since")


def _time_of_year(step: float) -> Iterator[Feature]:
    yield Calendar("day_of_year" if step < _MONTH else "month")
    for order in (1, 2) if step < _MONTH else (1,):
        yield YearWave(order, "sin")
        yield YearWave(order, "cos")
