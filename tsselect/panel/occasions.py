"""Public holidays as occasions that keep their names from year to year, and the days that each step covers."""

import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from tsselect._utils.warn import warn
from tsselect.panel.timeline import Timeline, day_numbers

OBSERVED = " (observed)"  # ends the name of a day off that is given for a holiday on a weekend
_USUAL_WEEKEND = (5, 6)
_EPOCH = date(1970, 1, 1).toordinal()
_VARYING_WORDS = re.compile(r" \(estimated\)|, estimated(?=\))| from [\d/.-]+(?=\))")
_MONTHS_IN = {"Month": 1, "Quarter": 3, "Year": 12}
_CATCHING_WARNINGS = Lock()


@dataclass(frozen=True)
class _Year:
    """One country's calendar for one year. Days are counted from 1970."""

    occasions: list[tuple[int, str]]
    days_off: list[int]
    is_covered: bool


def holiday_table(timeline: Timeline, countries: Sequence[str]) -> pd.DataFrame:
    """A row for each occasion and `day`, in the timeline's years and one more on each side, in order of time.

    `part` counts the days of an `occasion` that lasts several, from 0. With several countries, a name starts with its
    country, since one name may mean different days; what they share on one day is listed for the first of them.
    """
    found: dict[tuple[int, str], str] = {}
    for country in countries:
        _warn_of_missing_years(timeline, country)
        own_years = _years(timeline)
        for year in range(own_years.start - 1, own_years.stop + 1):
            for day, name in _year(country, year).occasions:
                found.setdefault((day, name), name if len(countries) == 1 else f"{country}: {name}")
    parts: dict[tuple[int, str], int] = {}
    for (day, _), occasion in sorted(found.items()):
        parts[day, occasion] = parts.get((day - 1, occasion), -1) + 1
    table = pd.DataFrame([(*key, part) for key, part in parts.items()], columns=["day", "occasion", "part"])
    return table.astype({"day": np.int64, "occasion": object, "part": np.int64})


def step_days(timeline: Timeline) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last day that each tick covers, counted from 1970."""
    frequency, days = timeline.frequency, timeline.days
    offset = to_offset(frequency.alias)
    kind = type(offset).__name__
    is_end = frequency.stamps_end or kind.endswith("End")
    if kind.startswith("SemiMonth"):
        if is_end:
            return day_numbers(timeline.local - offset) + 1, days
        return days, day_numbers(timeline.local + offset) - 1
    for unit, months in _MONTHS_IN.items():
        if unit in kind:  # whole months, whichever of their days is the stamp
            span = np.timedelta64(months * offset.n, "M")
            first = timeline.local.to_numpy().astype("datetime64[M]")
            if is_end:
                first = first - span + np.timedelta64(1, "M")
            return day_numbers(first), day_numbers(first + span) - 1
    length = 1 if frequency.open_times else max(1, round(frequency.days or 1))
    return (days - (length - 1), days) if is_end else (days, days + (length - 1))


def weekend_days(countries: Iterable[str]) -> tuple[int, ...]:
    """The weekdays, from Monday as 0, that are now a weekend in any of the countries."""
    days = {day for country in countries for day in _calendar(country, ()).weekend}
    return tuple(sorted(days)) or _USUAL_WEEKEND


def is_day_off(timeline: Timeline, countries: Sequence[str]) -> np.ndarray:
    """Whether each tick is on a holiday, or on the weekend as it was then, in any of the countries."""
    if not countries:
        return np.isin(timeline.local.day_of_week, _USUAL_WEEKEND)
    days = [day for country in countries for year in _years(timeline) for day in _year(country, year).days_off]
    return np.isin(timeline.days, days)


def check_countries(countries: Iterable[str]) -> None:
    for country in countries:
        try:
            _calendar(country, ())
        except (NotImplementedError, TypeError, AttributeError) as error:
            raise ValueError(f"holidays names the unknown country {country!r}. Use ISO codes, such as 'US'.") from error


def _years(timeline: Timeline) -> range:
    return range(timeline.local[0].year, timeline.local[-1].year + 1)


def _warn_of_missing_years(timeline: Timeline, country: str) -> None:
    missing = np.array([year for year in _years(timeline) if not _year(country, year).is_covered])
    if len(missing):
        runs = np.split(missing, np.flatnonzero(np.diff(missing) > 1) + 1)
        years = " and ".join(str(run[0]) if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)
        warn(f"The holidays library lacks some or all holidays of {country} in {years}, so they count as usual days.")


@cache
def _year(country: str, year: int) -> _Year:
    # The library's way to say that it has only some of a year's holidays is a warning.
    with _CATCHING_WARNINGS, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        calendar = _calendar(country, (year,))
    occasions = [
        (day.toordinal() - _EPOCH, _VARYING_WORDS.sub("", name))
        for day in calendar
        for name in calendar.get_list(day)
        if name != "Sunday"  # some countries list every Sunday, which would bury their holidays
    ]
    ordinals = range(date(year, 1, 1).toordinal(), date(year, 12, 31).toordinal() + 1)
    days_off = [ordinal - _EPOCH for ordinal in ordinals if not calendar.is_working_day(date.fromordinal(ordinal))]
    is_partial = any(warning.category is UserWarning for warning in caught)
    return _Year(occasions, days_off, bool(occasions) and not is_partial)


def _calendar(country: str, years: tuple[int, ...]) -> Any:
    import holidays

    code, _, region = country.partition("-")
    whole = holidays.country_holidays(code.upper())
    spellings = {name.upper(): name for name in (*whole.subdivisions, *whole.subdivisions_aliases)}
    subdivision = spellings.get(region.upper(), region) or None
    return holidays.country_holidays(code.upper(), subdiv=subdivision, years=years, expand=False, language="en_US")
