"""Tables with a column for each series, or for each period, to long ones."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsselect._utils.names import listed
from tsselect._utils.warn import warn
from tsselect.files.dates import has_time_of_day, is_clock, is_date, is_year, looks_like_dates, looks_like_years
from tsselect.files.doubts import Doubt
from tsselect.files.keys import LOOKED_AT, Parts, is_nearly_unique
from tsselect.files.roles import year_and_parts
from tsselect.files.time_parts import month_number

_DECORATED_YEAR = re.compile(r"(?:[A-Z]{1,2} ?)?(\d{4})(?: \[YR\d{4}\]|\.0)?")  # 1990 [YR1990], Y1990, FY 1990
_LEAST_PERIODS = 3
# Numbered columns are periods only if they are all there: 1 to 5 may well be shops.
_NUMBERED = {
    "quarter": (r"(?:q|qtr|quarter) ?(\d)", [range(1, 5)]),
    "month": (r"(?:m|month)? ?(\d\d?)", [range(1, 13)]),
    "day": (r"(?:d|day)?[ _]?(\d\d?)", [range(1, 32)]),
    "hour": (r"(?:h|he|hr|hour)[ _]?(\d\d?)", [range(24), range(1, 25)]),
}


@dataclass
class Periods:
    """The columns that each hold one period."""

    unit: str  # "timestamp" where the name is a whole time, and else the part of one that it is
    labels: dict[str, str]  # by column
    within: list[str]  # the columns that hold the rest of the time


def periods_in_header(frame: pd.DataFrame, parts: Parts, dated: list[str]) -> Periods | None:
    """Parts of a time, such as months beside a column of years or hours beside one of dates; or whole times."""
    names = [name for name in frame if name not in (*parts["timestamp"], *parts["segment"])]
    head = frame.iloc[:LOOKED_AT]
    by_unit = {unit: _numbered(names, unit) for unit in _NUMBERED}
    by_unit["month"] = by_unit["month"] or _months(names)
    by_unit["hour"] = by_unit["hour"] or [name for name in names if is_clock(name)]
    for unit, columns in by_unit.items():
        others = parts["timestamp"] or [name for name in names if name not in columns]
        if len(columns) >= _LEAST_PERIODS and (within := _holding(unit, head[others], [*parts["timestamp"], *dated])):
            return Periods(unit, {name: name for name in columns}, within)
    years = _years(names)
    others = parts["timestamp"] or [name for name in names if name not in years]
    within = [name for name in others if years and _holds_months_or_quarters(head[name])][:1]
    if within:
        return Periods("year", years, within)
    times = {name: name for name in names if is_date(name)}
    if any(head[name].nunique() > 1 for name in dated):  # beside a column of dates, 2001 is a shop's number
        times = times if len(times) >= _LEAST_PERIODS else {}
    else:
        times = times or years
    return Periods("timestamp", times, []) if times and not parts["timestamp"] else None


def _holding(unit: str, head: pd.DataFrame, dated: list[str]) -> list[str]:
    """The columns that say in which day each hour lies, in which month each day, or else in which year."""
    if unit == "hour":
        return [
            name
            for name in dated[:1]
            if name in head and looks_like_dates(head[name]) and not has_time_of_day(head[name])
        ]
    if unit == "day":
        year_and_month = year_and_parts(head)
        return year_and_month if len(year_and_month) == 2 else []
    return [name for name in head if looks_like_years(head[name])][:1]


def melt_periods(frame: pd.DataFrame, parts: Parts, periods: Periods) -> tuple[pd.DataFrame, Parts]:
    """The other columns say which series a row is, but for numbers after the periods, which sum them up."""
    if periods.unit == "month":
        _require_calendar_year(list(periods.labels))
    names = list(frame)
    after = names[names.index(next(iter(periods.labels))) :]
    others = [name for name in names if name not in periods.labels]
    keys = [*periods.within, *parts["segment"]]
    summaries = [name for name in others if name in after and name not in keys and frame[name].dtype.kind in "fiu"]
    if summaries:
        warn(f"Leaving out {listed(summaries)}: not a period like the columns before.")
    kept = [name for name in others if name not in summaries]
    long = _melted(frame, kept, periods.labels, periods.unit)
    if periods.unit == "day":
        long = long.dropna(subset="target")  # February has no 30th
    segment = parts["segment"] or [name for name in kept if name not in periods.within]
    return long, {"timestamp": [*periods.within, periods.unit], "segment": segment, "target": ["target"]}


def melt_series(frame: pd.DataFrame, parts: Parts) -> tuple[pd.DataFrame, Parts]:
    series = {name: name for name in frame if name not in parts["timestamp"]}
    if not parts["timestamp"] or not series:
        raise ValueError("--wide needs a column of dates, which --timestamp can name, or dates in the header.")
    remarks = [name for name in series if frame[name].dtype.kind not in "fiub"]
    if 0 < len(remarks) < len(series) and is_nearly_unique(frame, parts["timestamp"]):
        warn(f"Leaving out {listed(remarks)}: with --wide, each column is a series of numbers.")
        series = {name: name for name in series if name not in remarks}
    long = _melted(frame, parts["timestamp"], series, "segment")
    return long, parts | {"segment": ["segment"], "target": ["target"]}


def _melted(frame: pd.DataFrame, kept: list[str], labels: dict[str, str], role: str) -> pd.DataFrame:
    if text := [name for name in labels if frame[name].dtype.kind not in "fiub"]:
        raise Doubt(
            f"With --wide, the column {text[0]!r} would be a series, but it is not numbers. Pass --ignore.", ignore=text
        )
    if taken := [name for name in kept if name in (role, "target")]:
        raise ValueError(f"The long table needs the name {taken[0]!r}. Rename that column, or pass --ignore.")
    codes, distinct = pd.factorize(pd.Index(list(labels.values())))
    long = frame[kept].iloc[np.tile(np.arange(len(frame)), len(labels))].copy()
    long[role] = pd.Categorical.from_codes(np.repeat(codes, len(frame)), distinct)
    long["target"] = frame[list(labels)].to_numpy(dtype=float).ravel("F")
    return long


def _months(names: list[str]) -> list[str]:
    """The longest run of columns that are named as months which follow each other."""
    runs: list[list[str]] = [[]]
    previous = None
    for name in names:
        month = month_number(name)
        if month is not None and previous is not None and (month - previous) % 12 in (1, 11):
            runs[-1].append(name)
        elif month is not None:
            runs.append([name])
        previous = month
    return max(runs, key=len)


def _require_calendar_year(names: list[str]) -> None:
    months = [month_number(name) or 0 for name in names]
    if months not in (sorted(months), sorted(months, reverse=True)):
        raise ValueError(
            f"Its months run from {names[0]!r} to {names[-1]!r}, so a row spans two calendar years, and it is unclear "
            "which of them it is named for. Put the months from January to December, or give each a row with its date."
        )


def _numbered(names: list[str], unit: str) -> list[str]:
    pattern, complete = _NUMBERED[unit]
    numbers = {name: int(found[1]) for name in names if (found := re.fullmatch(pattern, name, re.IGNORECASE))}
    return list(numbers) if any(sorted(numbers.values()) == list(whole) for whole in complete) else []


def _years(names: list[str]) -> dict[str, str]:
    found = {name: _DECORATED_YEAR.fullmatch(name) for name in names}
    return {name: match[1] for name, match in found.items() if match and is_year(match[1])}


def _holds_months_or_quarters(head: pd.Series) -> bool:
    texts = [str(value) for value in head.unique()]
    if len(texts) < _LEAST_PERIODS:
        return False
    is_named_month = str(head.name).casefold() == "month"
    return len(_months(texts)) == len(texts) or bool(_numbered(texts, "quarter")) or is_named_month
