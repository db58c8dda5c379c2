"""The kinds of occasion that the calendar repeats, and which of each kind a step falls on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tsselect.panel.occasions import OBSERVED, holiday_table, step_days, weekend_days
from tsselect.panel.timeline import Timeline

HOLIDAY, BRIDGE_DAY, NEAR_HOLIDAY = "holiday", "bridge day", "near a holiday"
HOLIDAY_WEEK, OFF_SEASON = "week of a holiday", "off season"
DATES_OF_YEAR = 365
_NEAR_DAYS, _NEAR_WEEKS, _WEEK_DAYS = 3, 1, 7
_LEAP_DAY = 59
_MONTH_DAYS = 28
_LAST_DAYS = 3  # of a month, which are counted from its end
# A plan knows its occasions by these names, so they must not follow the locale.
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_ORDINALS = ("first", "second", "third", "fourth", "fifth")


@dataclass
class Dates:
    """A timeline's steps as days. All steps within one day are one."""

    timeline: Timeline
    countries: tuple[str, ...]

    def __post_init__(self) -> None:
        first, last = step_days(self.timeline)
        self.first, self.first_tick, self.of_tick = np.unique(first, return_index=True, return_inverse=True)
        self.last = last[self.first_tick]
        self.length = int(np.median(self.last - self.first)) + 1  # in days
        self._names: dict[str, np.ndarray] = {}

    @cached_property
    def middle(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(((self.first + self.last) // 2).astype("datetime64[D]").astype("datetime64[s]"))

    @cached_property
    def day_of_year(self) -> np.ndarray:
        """From 0, with 29 February as the 28th."""
        day = self.middle.day_of_year.to_numpy() - 1
        return day - (self.middle.is_leap_year & (day >= _LEAP_DAY))

    @cached_property
    def is_weekend(self) -> np.ndarray:
        return np.isin(self.middle.day_of_week, weekend_days(self.countries)) & (self.length == 1)

    @cached_property
    def holidays(self) -> pd.DataFrame:
        """With each one's `name`. Within a month, one that never leaves it cannot be told from the season."""
        table = holiday_table(self.timeline, self.countries)
        parts = zip(table["occasion"], table["part"], strict=True)
        names = [f"{occasion}, day {part + 1}" if part else occasion for occasion, part in parts]
        table["name"] = pd.Series(names, dtype=object)
        if self.length > 1:  # the day off would name the holiday's own week in some years, and not in others
            table = table[~table["occasion"].str.endswith(OBSERVED)]
        if self.length >= _MONTH_DAYS:
            month = pd.Series(table["day"].to_numpy().astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12)
            is_moving = month.groupby(table["name"].to_numpy()).transform("nunique") > 1
            table = table[is_moving.to_numpy()]
        return table

    @property
    def weekday_holidays(self) -> set[str]:
        """Those that do not always fall on a weekend."""
        is_weekend = np.isin(_weekday(self.holidays["day"].to_numpy()), weekend_days(self.countries))
        return set(self.holidays["name"][~is_weekend])

    def names(self, kind: str) -> np.ndarray:
        """For each step, the occasion of this kind that it falls on; "" for none."""
        if kind not in self._names:
            self._names[kind] = np.asarray(KINDS[kind](self), dtype=object)
        return self._names[kind]

    def blank(self) -> np.ndarray:
        return np.full(len(self.first), "", dtype=object)

    def named_steps(self, days: pd.Series, names: pd.Series) -> np.ndarray:
        """Where several days fall on one step, the first of them names it."""
        found = self.blank()
        step = np.minimum(self.last.searchsorted(days), len(found) - 1)
        is_inside = ((self.first[step] <= days) & (days <= self.last[step])).to_numpy()
        steps, first = np.unique(step[is_inside], return_index=True)
        found[steps] = names.to_numpy()[is_inside][first]
        return found


def is_between(day: np.ndarray, first: int, last: int) -> np.ndarray:
    """Of days of the year, also across its end."""
    return (day - first) % DATES_OF_YEAR <= (last - first) % DATES_OF_YEAR


def date_name(day_of_year: int) -> str:
    date = pd.Timestamp("2001-01-01") + pd.Timedelta(days=day_of_year)
    return f"{date.day} {_MONTHS[date.month - 1]}"


def _holidays(dates: Dates) -> np.ndarray:
    return dates.named_steps(dates.holidays["day"], dates.holidays["name"])


def _near_holidays(dates: Dates) -> np.ndarray:
    if dates.length >= _MONTH_DAYS:
        return dates.blank()
    return _around_holidays(dates, _NEAR_DAYS if dates.length == 1 else _NEAR_WEEKS)


def _weeks_of_holidays(dates: Dates) -> np.ndarray:
    if dates.length > 1:
        return dates.blank()
    return np.where(dates.names(NEAR_HOLIDAY) == "", _around_holidays(dates, _WEEK_DAYS), "")


def _around_holidays(dates: Dates, reach: int) -> np.ndarray:
    """By the nearest holiday; between two, by the one to come."""
    found, table = dates.blank(), dates.holidays
    unit = "day" if dates.length == 1 else "week"
    for distance in range(1, reach + 1):
        span = f"the {unit}" if distance == 1 else f"{distance} {unit}s"
        for side, direction in (("before", -1), ("after", 1)):
            days = table["day"] + direction * distance * dates.length
            found = np.where(found == "", dates.named_steps(days, f"{span} {side} " + table["name"]), found)
    return np.where(dates.names(HOLIDAY) == "", found, "")


def _bridge_days(dates: Dates) -> np.ndarray:
    if dates.length > 1 or not dates.countries:
        return dates.blank()
    weekend = weekend_days(dates.countries)

    def is_off(days: np.ndarray) -> np.ndarray:
        return np.isin(days, dates.holidays["day"]) | np.isin(_weekday(days), weekend)

    is_bridge = ~is_off(dates.first) & is_off(dates.first - 1) & is_off(dates.first + 1)
    return np.where(is_bridge, "a working day between two days off", "")


def _working_month_ends(dates: Dates) -> np.ndarray:
    found = dates.blank()
    if dates.length == 1:
        working_week = [day not in weekend_days(dates.countries) for day in range(7)]
        days = dates.first.astype("datetime64[D]")
        month = days.astype("datetime64[M]")
        next_month = (month + np.timedelta64(1, "M")).astype("datetime64[D]")
        first = np.busday_offset(month.astype("datetime64[D]"), 0, "forward", working_week)
        last = np.busday_offset(next_month - np.timedelta64(1, "D"), 0, "backward", working_week)
        found[days == first] = "the month's first working day"
        found[days == last] = "the month's last working day"
    return found


def _days_of_month(dates: Dates) -> np.ndarray:
    if dates.length >= _MONTH_DAYS:
        return dates.blank()
    day = dates.middle.day.to_numpy()
    left = dates.middle.days_in_month.to_numpy() - day
    if dates.length > 1:
        has_first = (day - 1 <= dates.length // 2) | (left < dates.length // 2)
        return np.where(has_first, "the week in which a month begins", "")
    from_start = np.array([f"day {number} of the month" for number in range(32)], dtype=object)
    from_end = np.array([f"the month's {word}last day" for word in ("", "second ", "third ")], dtype=object)
    return np.where(left < _LAST_DAYS, from_end[np.minimum(left, _LAST_DAYS - 1)], from_start[day])


def _dates_of_year(dates: Dates) -> np.ndarray:
    if dates.length >= _MONTH_DAYS:
        return dates.blank()
    if dates.length > 1:
        return _texts(dates.middle.isocalendar()["week"].to_numpy(int), lambda week: f"week {week} of the year")
    month_and_day = 100 * dates.middle.month + dates.middle.day
    return _texts(month_and_day, lambda code: f"{code % 100} {_MONTHS[code // 100 - 1]}")


def _weekdays_of_month(dates: Dates) -> np.ndarray:
    if dates.length > 1:
        return dates.blank()

    def text(code: int) -> str:
        month, number, weekday = code // 100, code // 10 % 10, code % 10
        return f"the {_ORDINALS[number]} {_WEEKDAYS[weekday]} of {_MONTHS[month - 1]}"

    days = dates.middle
    return _texts(100 * days.month + 10 * ((days.day - 1) // 7) + days.day_of_week, text)


def _texts(codes: np.ndarray, text: Callable[[int], str]) -> np.ndarray:
    distinct, place = np.unique(codes, return_inverse=True)
    return np.array([text(code) for code in distinct.tolist()], dtype=object)[place]


def _weekday(days: np.ndarray) -> np.ndarray:
    return (days + 3) % 7  # 1970 began on a Thursday


KINDS: dict[str, Callable[[Dates], np.ndarray]] = {
    HOLIDAY: _holidays,
    BRIDGE_DAY: _bridge_days,
    NEAR_HOLIDAY: _near_holidays,
    HOLIDAY_WEEK: _weeks_of_holidays,
    "day of the month": _days_of_month,
    "working day of the month": _working_month_ends,
    "date": _dates_of_year,
    "weekday of the month": _weekdays_of_month,
}
