"""A time that several columns hold between them, such as a year and a week, or a date and a time of day."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tsselect._utils.names import listed
from tsselect.files.dates import looks_like_clock, looks_like_dates, looks_like_years, parse_times
from tsselect.files.keys import JOIN, LOOKED_AT, distinct_rows
from tsselect.panel.grid import label_text

_UNIT_WORDS = {
    "year": "year|yr|yyyy|jahr",
    "quarter": "quarter|qtr|quartal|q",
    "week": "week|wk|woche|kw",
    "month": "month|monat|mon|mo",
    "date": "date|datum",
    "day": "day|dy|dd|tag",
    "minute": "minute|min",
    "hour": "hour|hr|hh|stunde|time|zeit",
}
_ENOUGH = ({"date"}, {"year", "quarter"}, {"year", "week"}, {"year", "month"}, {"year", "month", "day"})
_WITHIN_A_DAY = ("hour", "minute")
# How each month's name starts in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_STARTS = (
    *("jan|jän|ene|gen", "feb|fev|fév", "mar|mär|mrz|maa|mrt", "apr|avr|abr", "may|mai|mag|mei", "jun|juin|giu"),
    *("jul|juil|lug", "aug|aoû|aou|ago", "sep|set", "oct|okt|ott|out", "nov", "dec|dez|déc|dic"),
)
_CLOCK = re.compile(r"\D*(\d\d?)(?:[:.h](\d\d))?(?:[:.](\d\d))? ?([ap]m)?(?: ?- ?[\d:.]+)?h?", re.IGNORECASE)
_DAY = pd.Timedelta(days=1)


@dataclass
class TimeParts:
    """How the columns spell a time, for writing later times in the same way."""

    units: dict[str, str]  # by column
    spellings: dict[str, dict[Any, Any]]  # by unit: from a month's number, say, to how the file writes it

    def write(self, times: pd.Series) -> pd.DataFrame:
        hours = self.spellings.get("hour", {})
        # Where a day's hours run from 1 to 24, midnight belongs to the day before.
        day_start = min(hours) if hours and max(hours) >= _DAY else pd.Timedelta(0)
        days = (times - day_start).dt.normalize()
        calendar = days.dt.isocalendar()
        since_midnight = times - days
        numbers = {
            "year": calendar["year"] if "week" in self.units.values() else days.dt.year,
            "quarter": days.dt.quarter,
            "month": days.dt.month,
            "week": calendar["week"],
            "day": days.dt.day,
            "date": days.dt.date,
            "hour": since_midnight.dt.floor("h") if "minute" in self.units.values() else since_midnight,
            "minute": times.dt.minute,
        }
        return pd.DataFrame({name: self._spelt(unit, numbers[unit]) for name, unit in self.units.items()})

    def _spelt(self, unit: str, numbers: pd.Series) -> pd.Series:
        known = self.spellings.get(unit, {})
        if numbers.isin(list(known)).all():
            return numbers.map(known)
        if unit != "hour":
            return numbers
        return (pd.Timestamp(0) + numbers).dt.strftime("%H:%M:%S")


def month_number(name: str) -> int | None:
    for number, starts in enumerate(_MONTH_STARTS, 1):
        if re.fullmatch(rf"({starts})[^\W\d]*\.?", name, re.IGNORECASE):
            return number
    return None


def unit_named(name: str) -> str | None:
    """The part of a time that is this column's whole name."""
    return next((unit for unit, words in _UNIT_WORDS.items() if re.fullmatch(words, name, re.IGNORECASE)), None)


def unit_held(head: pd.Series) -> str | None:
    """The part of a time that a column's first values show it to hold."""
    texts = [label_text(value) for value in head.unique()]
    is_counted = all(text.isdecimal() for text in texts) and set(map(int, texts)) == set(range(1, 13))
    if is_counted or all(month_number(text) or re.fullmatch(r"M\d\d?", text) for text in texts):
        return "month"
    if all(re.fullmatch(r"Q0?[1-4]", text) for text in texts):
        return "quarter"
    return "year" if looks_like_years(head) else None


def _is_enough(units: set[str]) -> bool:
    return units.difference(_WITHIN_A_DAY) in _ENOUGH


def read_parts(parts: pd.DataFrame, date_format: str | None) -> tuple[pd.Index, TimeParts]:
    """The times of a year with a quarter, month or ISO week, and so on down; or of a date and a time of day."""
    units = _units(parts)
    codes, distinct = distinct_rows(parts)
    text = {unit: distinct[name].astype(object).map(label_text) for name, unit in units.items()}
    numbers = {unit: _numbers(unit, text[unit]) for unit in text.keys() - {"year", "date"}}
    if "date" in text:
        times = parse_times(text["date"], date_format)
    else:
        times = parse_times(_dates(text["year"], numbers).rename(JOIN.join(parts)), None)
    if "hour" in numbers:
        times = times + pd.TimedeltaIndex(numbers["hour"])
    if "minute" in numbers:
        times = times + pd.to_timedelta(numbers["minute"].to_numpy(), unit="min")
    spellings = {unit: dict(zip(numbers[unit], _as_written(text[unit]), strict=True)) for unit in numbers}
    return times[codes], TimeParts(units, spellings)


def _units(parts: pd.DataFrame) -> dict[str, str]:
    units = {name: _unit(name, parts[name].iloc[:LOOKED_AT]) for name in parts}
    if "year" not in units.values():
        units = {name: "date" if unit == "day" else unit for name, unit in units.items()}
    if not _is_enough(set(units.values())) or len(set(units.values())) < len(units):
        raise ValueError(
            f"The time cannot be put together from {listed(parts)}. Their names must say what they hold: a year with a "
            "quarter, a week, or a month and perhaps a day; or a date. An hour or a time may follow."
        )
    return units


def _unit(name: str, head: pd.Series) -> str:
    """By its values where they tell, and else by a word in its name."""
    if looks_like_clock(head):
        return "hour"
    if looks_like_dates(head):
        return "date"
    for unit, words in _UNIT_WORDS.items():
        long_words = "|".join(word for word in words.split("|") if len(word) > 2)
        if re.search(rf"{long_words}|(?<![a-z])({words})$", name, re.IGNORECASE):
            return unit
    return unit_held(head) or ""


def _numbers(unit: str, text: pd.Series) -> pd.Series:
    """Each cell's number within the larger unit; for an hour, the time since midnight."""
    values = text.unique()
    if unit == "hour":
        is_packed = all(value.isdecimal() for value in values) and max(map(int, values)) >= 100
        known = {value: _since_midnight(value, is_packed) for value in values}
    else:
        known = {value: _number(value, unit) for value in values}
    numbers = text.map(known)
    if numbers.isna().any():
        at = int(numbers.isna().argmax())
        what = "time of day" if unit == "hour" else unit
        raise ValueError(
            f"Line {text.index[at]}, column {text.name!r}: {text.iloc[at]!r} is not a {what}. "
            "Correct it, or remove the line if it holds totals."
        )
    return numbers


def _number(text: str, unit: str) -> int | None:
    if digits := re.fullmatch(r"\D*(\d+)(\.0)?", text):
        return int(digits[1])
    return month_number(text) if unit == "month" else None


def _since_midnight(text: str, is_packed: bool) -> pd.Timedelta | None:
    """From 18:30, 18.30.00, 6:30 pm, 18.5, H18 or, packed, 1830. Of a range, its start."""
    if is_packed:
        return pd.Timedelta(hours=int(text) // 100, minutes=int(text) % 100)
    if re.fullmatch(r"\d\d?\.(\d|25|75)", text):
        return pd.Timedelta(hours=float(text))
    clock = _CLOCK.fullmatch(text)
    if clock is None:
        return None
    hours, minutes, seconds = (int(digits or 0) for digits in clock.groups()[:3])
    if clock[4]:
        hours = hours % 12 + (12 if clock[4].lower() == "pm" else 0)
    since = pd.Timedelta(hours=hours, minutes=minutes, seconds=seconds)
    return since if since <= _DAY else None


def _dates(year: pd.Series, numbers: dict[str, pd.Series]) -> pd.Series:
    """As text that `parse_times` reads."""
    year = year.str.removesuffix(".0")
    digits = {unit: numbers[unit].astype(str).str.zfill(2) for unit in ("week", "month", "day") if unit in numbers}
    if "week" in numbers:
        return year + "-W" + digits["week"]
    if "quarter" in numbers:
        return year + "Q" + numbers["quarter"].astype(str)
    return year + "-" + digits["month"] + "-" + digits.get("day", "01")


def _as_written(text: pd.Series) -> pd.Series:
    """Plain whole numbers as numbers, and any other spelling as it is."""
    return text.astype(int) if text.str.fullmatch(r"0|[1-9]\d*").all() else text
