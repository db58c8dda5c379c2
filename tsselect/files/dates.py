"""A column of text to timestamps, without guessing where a date can be read in two ways."""

import re
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd

_YEAR_LAST = r"^(\d{1,2})([./-]) ?(\d{1,2})[./-] ?(\d{4}|\d{2})\b(.*)$"
_ZONE = r"(?<=\d:\d\d)(?:\.0+)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)$"
_COUNTED_FROM = {"excel": ("D", "1899-12-30"), "unix": ("s", "unix")}


def parse_times(text: pd.Series, lines: np.ndarray, name: str, date_format: str | None) -> pd.Index:
    """Dates, or whole numbers of steps. `date_format` is a strftime pattern, or a word that messages offer."""
    codes, distinct = pd.factorize(text)
    values = pd.Series(distinct, dtype=object)

    def place(at: int) -> str:
        return f"Line {lines[np.argmax(codes == at)]}, column {name!r}: {values[at]!r}"

    numbers, clock = pd.to_numeric(values, errors="coerce"), values.str.replace(_ZONE, "", regex=True)
    if date_format in _COUNTED_FROM:
        unit, origin = _COUNTED_FROM[date_format]
        times = pd.to_datetime(numbers, unit=unit, origin=origin, errors="coerce").dt.round("s")
    elif date_format not in (None, "steps", "day-first", "month-first"):
        times = pd.to_datetime(clock, format=re.sub(r" ?(%z|%Z|Z)$", "", str(date_format)), errors="coerce")
    elif date_format == "steps" or numbers.notna().mean() > 0.5:
        times = _from_numbers(values, numbers, place, date_format == "steps")
    else:
        times = _from_words(_year_first(clock, place, date_format))
    if times.isna().any():
        raise ValueError(
            f"{place(int(times.isna().argmax()))} is not a date. "
            "Correct it, or give the dates' pattern, such as --date-format %d.%m.%Y."
        )
    if has_zones(values):
        sign, hours, minutes = (part for _, part in values.str.extract(r"([+-])(\d\d):?(\d\d)?$").items())
        shift = 60 * hours.astype(float).fillna(0) + minutes.astype(float).fillna(0)
        shift = shift.where(sign != "-", -shift).where(clock != values, 0)
        times = steadier_clock(times, times - pd.to_timedelta(shift, unit="min"))
    return pd.Index(times if times.dtype.kind == "M" else times.astype(np.int64))[codes]


def has_zones(text: pd.Series) -> bool:
    return bool(text.iloc[:100].str.extract(_ZONE).notna().any(axis=None))


def steadier_clock(local: pd.Series, universal: pd.Series) -> pd.Series:
    """Local time, which calendars follow, unless a change of clocks leaves a hole or a repeat that UTC does not."""

    def steadiness(times: pd.Series) -> tuple[int, int]:
        gaps = times.drop_duplicates().sort_values().diff()
        return len(gaps), max(gaps.value_counts(), default=0)

    return universal if steadiness(universal) > steadiness(local) else local


def _from_numbers(values: pd.Series, numbers: pd.Series, place: Callable[[int], str], are_steps: bool) -> pd.Series:
    if not are_steps:
        for pattern, digits in (("%Y%m%d", r"(19|20)\d\d[01]\d[0-3]\d"), ("%Y%m", r"(19|20)\d\d(0[1-9]|1[0-2])")):
            if values.str.fullmatch(digits).mean() > 0.9:
                return pd.to_datetime(values, format=pattern, errors="coerce")
        if numbers.min() > 20_000:
            raise ValueError(
                f"{place(0)} could be a date written as a number. "
                "Pass --date-format excel, unix (seconds), steps, or a pattern such as %Y%m%d%H."
            )
    return numbers.where(numbers % 1 == 0)


def _year_first(values: pd.Series, place: Callable[[int], str], order: str | None) -> pd.Series:
    parts = values.str.extract(_YEAR_LAST).dropna()
    if parts.empty:
        return values
    first, second, year = (parts[column].astype(int) for column in (0, 2, 3))
    if order is None:
        day_first, month_first = (first > 12).sum(), (second > 12).sum()
        could_start_with_year = ((parts[1] == "-") & (year < 100)).any()
        if (day_first == month_first and (first != second).any()) or could_start_with_year:
            raise ValueError(
                f"{place(int((first != second).idxmax()))} could be day-first or month-first. "
                "Pass --date-format day-first, --date-format month-first, or a pattern such as %y-%m-%d."
            )
        order = "day-first" if day_first > month_first else "month-first"
    day, month = (first, second) if order == "day-first" else (second, first)
    year = year + np.select([year < 69, year < 100], [2000, 1900], 0)
    dates = pd.to_datetime(pd.DataFrame({"year": year, "month": month, "day": day}), errors="coerce")
    return (dates.dt.strftime("%Y-%m-%d") + parts[4]).fillna("").combine_first(values)


def _from_words(text: pd.Series) -> pd.Series:
    times = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    # The lenient parser fills in what is left out and swaps what does not fit, so it gets only what is complete.
    spelt_out = times.isna() & text.str.contains(r"[^\W\d_]{3}|^\d{4}-?Q\d$|^\d{4}\D+\d\d?\D+\d\d? \d\d?:")
    spelt_out &= text.str.contains(r"\d{4}|\d\d?\W[^\W\d_]{3,}\W\d\d")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        lenient = pd.to_datetime(text[spelt_out], format="mixed", errors="coerce", utc=True)
    return times.fillna(lenient).dt.tz_localize(None)
