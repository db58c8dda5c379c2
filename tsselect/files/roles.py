"""The time and the target of a file that does not call them by their usual names."""

import re
from collections.abc import Collection, Sequence

import pandas as pd

from tsselect.files.dates import has_time_of_day, looks_like_clock, looks_like_dates, looks_like_years
from tsselect.files.doubts import Doubt
from tsselect.files.keys import LOOKED_AT, Parts, all_parts, is_nearly_unique, lacking, likely_segments
from tsselect.files.time_parts import unit_held, unit_named

_TIME_WORDS = re.compile(r"date|time|period|month|week|day|year|step|^t$", re.IGNORECASE)
_TIME_NAMES = re.compile(r"date|datum|time|(time.?)?period|month|week|day|step", re.IGNORECASE)
_UNNAMED = re.compile(r"column \d+")
_FINER_THAN_A_YEAR = (
    *({"month", "day", "hour", "minute"}, {"month", "day", "hour"}, {"month", "day"}),
    *({"week"}, {"month"}, {"quarter"}),
)
_TARGET_WORDS = re.compile(r"value|sales|sold|demand|quantity|qty|units|count\b|cnt|load|close|average", re.IGNORECASE)


def dated_columns(frame: pd.DataFrame, taken: Collection[str]) -> list[str]:
    return [name for name in frame if name not in taken and looks_like_dates(frame[name].iloc[:LOOKED_AT])]


def time_of_day(frame: pd.DataFrame, date: str, taken: Collection[str]) -> list[str]:
    """The columns that say when on its date each row is, if the dates do not and some columns do."""
    head = frame.iloc[:LOOKED_AT]
    if has_time_of_day(head[date]):
        return []
    free = [name for name in frame if name not in (date, *taken)]
    clocks = [name for name in free if looks_like_clock(head[name])]
    hours = [name for name in free if unit_named(name) == "hour"]
    minutes = [name for name in free if unit_named(name) == "minute"]
    if clocks:
        found = clocks[:1]
    elif hours:
        found = [hours[0], *minutes[:1]]
    else:
        return []
    # The same times recur on most days, unlike those of single orders, or a duration.
    times = frame.iloc[: 100 * LOOKED_AT][[date, found[0]]].drop_duplicates()
    n_dates, n_times = times.nunique()
    return found if n_times > 1 and len(times) > n_dates * n_times / 2 else []


def find_time(frame: pd.DataFrame, parts: Parts, dated: Sequence[str], is_needed: bool) -> list[str]:
    """The only dates, with their time of day; where a time is needed, also columns that are named as one."""
    if is_needed:
        dated = [name for name in dated if frame[name].nunique() > 1]  # and not the day of the download
    if len(dated) == 1:
        columns = [dated[0]]
        if not is_nearly_unique(frame, [*parts["segment"], *columns]):
            columns += time_of_day(frame, dated[0], all_parts(parts))
        return columns if is_needed or _could_be_time(frame, columns, parts) else []
    if dated or not is_needed:
        return []
    free = [name for name in frame if name not in all_parts(parts)]
    named = [name for name in free if _TIME_NAMES.fullmatch(name)]
    return year_and_parts(frame.iloc[:LOOKED_AT][free]) or (named if len(named) == 1 else [])


def year_and_parts(head: pd.DataFrame) -> list[str]:
    """A column of years, and those that hold the finer parts of the same time."""
    columns: dict[str, str] = {}
    for name in head:
        is_vague = _TIME_NAMES.fullmatch(name) or _UNNAMED.fullmatch(name)
        unit = (unit_held(head[name]) if is_vague else None) or unit_named(name)
        if unit is not None:
            columns.setdefault(unit, name)
    if "year" not in columns or not looks_like_years(head[columns["year"]]):
        return []
    finer = next((units for units in _FINER_THAN_A_YEAR if units <= columns.keys()), set())
    return [name for unit, name in columns.items() if unit == "year" or unit in finer]


def _could_be_time(frame: pd.DataFrame, columns: list[str], parts: Parts) -> bool:
    """A column of dates that no choice of segments makes a key, such as a launch date, is just another column."""
    keys = [*parts["segment"], *columns]
    if is_nearly_unique(frame, keys):
        return True
    return not parts["segment"] and bool(likely_segments(frame, keys, parts["target"]))


def time_doubt(frame: pd.DataFrame, parts: Parts, dated: Sequence[str]) -> ValueError:
    free = [name for name in frame if name not in all_parts(parts)]
    by_variety = sorted(dated, key=lambda name: -frame[name].nunique())
    if len(frame.columns) == 1 and " " in frame.columns[0]:
        return ValueError("It has one column. If spaces part its values, save it with commas, semicolons or tabs.")
    by_name = [name for name in free if _TIME_WORDS.search(name)]
    by_values = [name for name in free if looks_like_years(frame[name].iloc[:LOOKED_AT])]
    likely = [*by_variety, *by_name, *by_values]
    message = lacking("timestamp", list(frame))
    return Doubt(message, timestamp=likely[:1]) if likely else ValueError(message)


def find_target(frame: pd.DataFrame, parts: Parts) -> str:
    """The only column of numbers, but for one that counts the rows."""
    free = [name for name in frame if name not in all_parts(parts)]
    numbers = [name for name in free if frame[name].dtype.kind in "fiu" and frame[name].notna().any()]
    numbers = [name for name in numbers if not (frame[name].iloc[:LOOKED_AT].diff()[1:] == 1).all()] or numbers
    if len(numbers) == 1 and parts["timestamp"]:
        return numbers[0]
    message = lacking("target", list(frame))
    if not numbers:
        raise ValueError(message)
    could_be_wide = len(numbers) > 1 and not parts["segment"]
    if could_be_wide:
        message += " If each series has a column or a row of its own, pass --wide."
    by_variety = sorted(numbers, key=lambda name: -frame[name].iloc[: 100 * LOOKED_AT].nunique())
    by_name = [name for name in by_variety if _TARGET_WORDS.search(name)]
    is_one_row_per_time = bool(parts["timestamp"]) and is_nearly_unique(frame, parts["timestamp"])
    has_only_numbers = all(frame[name].dtype.kind in "fiu" for name in free)
    if could_be_wide and is_one_row_per_time and has_only_numbers and len(by_name) in (0, len(numbers)):
        raise Doubt(message, wide=True)
    raise Doubt(message, target=(by_name or by_variety)[0])
