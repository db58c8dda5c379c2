"""A column of text to timestamps, without guessing where a date can be read in two ways."""

import re
import warnings
from collections.abc import Callable
from datetime import timezone

import numpy as np
import pandas as pd

from tsselect._utils.names import listed
from tsselect.files.keys import JOIN
from tsselect.panel.clocks import ZONE, offsets, steadier_clock
from tsselect.panel.grid import label_text

_YEAR_LAST = r"^(\d{1,2})([./-]) ?(\d{1,2})[./-] ?(\d{4}|\d{2})\b(.*)$"
_DATE = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d))([ T]\d\d?:.*)?"
    r"|\d{4}-?[WQ]\d\d?|(19|20)\d\d-(0\d|1[0-2])"
    r"|(?i:(\d\d?[- ])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[- ](\d\d?, )?\d{2,4})"
)
_ROUNDING = pd.Timedelta(milliseconds=50)
_UNITS = {
    "year": "year|yr|jahr",
    "quarter": "quarter|qtr|^q$",
    "week": "week|wk|woche|^kw$",
    "month": "month|^mon|^mo$",
}
_UNITS |= {"date": "date|datum", "day": "day|^tag$", "minute": "min", "hour": "hour|^hr$|time|zeit"}
_ENOUGH = (["date"], ["quarter", "year"], ["week", "year"], ["month", "year"], ["day", "month", "year"])
_COUNTED_FROM = {"excel": ("D", "1899-12-30"), "unix": ("s", "unix")}


def looks_like_dates(column: pd.Series) -> bool:
    if column.dtype.kind != "O":
        return column.dtype.kind == "M"
    text = column.dropna().astype(str)
    return bool(len(text := text[text != ""])) and bool(text.str.fullmatch(_DATE).all())


def parse_times(column: pd.Series, date_format: str | None) -> pd.Index:
    """Dates, or whole numbers of steps, from a column indexed by line.

    `date_format` is a strftime pattern, or a word that messages offer.
    """
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    values = pd.Series([label_text(value) for value in distinct], dtype=object)

    def place(at: int) -> str:
        return f"Line {column.index[np.argmax(codes == at)]}, column {column.name!r}: {values[at]!r}"

    numbers, clock = pd.to_numeric(values, errors="coerce"), values.str.replace(ZONE, "", regex=True)
    if date_format in _COUNTED_FROM:
        unit, origin = _COUNTED_FROM[date_format]
        times = pd.to_datetime(numbers, unit=unit, origin=origin, errors="coerce").dt.round("s")
    elif date_format not in (None, "steps", "day-first", "month-first"):
        times = _from_pattern(clock, re.sub(r" ?(%z|%Z|Z)$", "", str(date_format)))
    elif date_format == "steps" or numbers.notna().mean() > 0.5:
        times = _from_numbers(values, numbers, place, date_format == "steps")
    else:
        times = _from_words(_year_first(clock, place, date_format))
    if times.isna().any():
        raise ValueError(
            f"{place(int(times.isna().argmax()))} is not a date. "
            "Correct it, remove the line if it holds totals, or give a pattern such as --date-format %d.%m.%Y."
        )
    if has_zones(values):
        times = steadier_clock(times, times - offsets(values))
    if (
        times.dtype.kind == "M"
        and (abs(times - times.dt.round("s")) <= _ROUNDING).all()
        and times.dt.round("s").dt.second.max() == 0
    ):
        times = times.dt.round("s")  # a spreadsheet that adds 1/24 to a day drifts by milliseconds
    return pd.Index(times if times.dtype.kind == "M" else times.astype(np.int64))[codes]


def times_from_parts(parts: pd.DataFrame, date_format: str | None) -> pd.Index:
    """From a year with a quarter, month or ISO week, and so on down; or from a date and a time of day."""
    codes, distinct = pd.MultiIndex.from_frame(parts.astype(str)).factorize()
    units, columns = (
        _units(list(parts)),
        [pd.Series(level).str.replace(r"\.0$", "", regex=True) for level in zip(*distinct, strict=True)],
    )
    found, first_rows = dict(zip(units, columns, strict=True)), parts.index[np.unique(codes, return_index=True)[1]]

    def digits(unit: str) -> pd.Series:
        return found[unit].str.replace(r"^[A-Za-z]+ ?(?=\d)", "", regex=True).str.zfill(2)

    if "year" not in found:
        text = found["date"]
    elif "week" in found or "quarter" in found:
        text = found["year"] + ("-W" + digits("week") if "week" in found else "Q" + digits("quarter").str[-1])
    else:
        named = pd.to_datetime(found["month"].str[:3], format="%b", errors="coerce").dt.strftime("%m")
        text = found["year"] + "-" + named.fillna(digits("month")) + "-" + (digits("day") if "day" in found else "01")
    times = parse_times(text.set_axis(first_rows).rename(JOIN.join(parts)), None if "year" in found else date_format)
    for unit in ("hour", "minute"):
        if unit in found:
            clock = found[unit].where(found[unit].str.count(":") != 1, found[unit] + ":00")
            times += pd.to_timedelta(clock.where(clock.str.contains(":"), clock + unit).to_numpy())
    return times[codes]


def parts_of_times(times: pd.Series, names: list[str]) -> pd.DataFrame:
    """The inverse of `times_from_parts`."""
    units, calendar = _units(names), times.dt.isocalendar()
    special = {"week": calendar.week, "date": times.dt.date} | ({"year": calendar.year} if "week" in units else {})
    if "hour" in units and "minute" not in units and times.dt.minute.any():
        special["hour"] = times.dt.time
    return pd.DataFrame(
        {
            name: special[unit] if unit in special else getattr(times.dt, unit)
            for name, unit in zip(names, units, strict=True)
        }
    )


def _units(names: list[str]) -> list[str]:
    units = [
        next((unit for unit, words in _UNITS.items() if re.search(words, name, re.IGNORECASE)), "") for name in names
    ]
    units = ["date" if unit == "day" and "year" not in units else unit for unit in units]
    if sorted(set(units) - {"hour", "minute"}) not in _ENOUGH or len(set(units)) < len(units):
        raise ValueError(
            f"The time cannot be put together from {listed(names)}. Their names must say what they hold: a year with a "
            "quarter, a week, or a month and perhaps a day; or a date. An hour or a time may follow."
        )
    return units


def has_zones(text: pd.Series) -> bool:
    return bool(text.iloc[:100].str.extract(ZONE).notna().any(axis=None))


def with_written_zone(times: pd.Series, written: pd.Series) -> pd.Series:
    """Later times on the clock that the written ones were read on, with the offset of the last of those."""
    text = pd.Series(written.astype(str).unique(), dtype=object)
    parsed = parse_times(text, None)
    last = text[[int(parsed.argmax())]]
    shift = offsets(last).iloc[0]
    is_local = parse_times(last, None)[0] == parsed.max()
    return (times if is_local else times + shift).dt.tz_localize(timezone(shift))


def _from_pattern(text: pd.Series, pattern: str) -> pd.Series:
    if re.search("%[VWU]", pattern) and not re.search("%[uwaA]", pattern):  # a week starts on its Monday
        text, pattern = text + " 1", pattern + " %u"
    return pd.to_datetime(text, format=pattern, errors="coerce")


def _from_numbers(values: pd.Series, numbers: pd.Series, place: Callable[[int], str], are_steps: bool) -> pd.Series:
    if not are_steps:
        for pattern, digits in (("%Y%m%d", r"(19|20)\d\d[01]\d[0-3]\d"), ("%Y%m", r"(19|20)\d\d(0[1-9]|1[0-2])")):
            if values.str.fullmatch(digits).mean() > 0.9:
                return pd.to_datetime(values, format=pattern, errors="coerce")
        if numbers.min() > 20_000:
            raise ValueError(
                f"{place(0)} could be a date written as a number. "
                "Pass --date-format excel, unix (seconds), steps, or a pattern such as %Y%m%d%H or, for weeks, %G%V."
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
    text = text.str.replace(r"^(\d\d?)[-/.](\d{4})$", r"\2-\1", regex=True)
    text = text.str.replace(r"^(\d{4})-?M(\d\d?)$", r"\1-\2", regex=True)
    times = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    weeks = text.str.replace(r"^(\d{4})-?W(\d\d?)$", r"\1 \2 1", regex=True)
    mondays = pd.to_datetime(weeks[weeks != text], format="%G %V %u", errors="coerce", utc=True)
    times = times.where(weeks == text, mondays)
    text = text.str.replace(r"^(Q\d)[- /](\d{4})$", r"\2\1", regex=True).str.replace(
        r"^(\d{4}) (Q\d)$", r"\1\2", regex=True
    )
    # The lenient parser fills in what is left out and swaps what does not fit, so it gets only what is complete.
    spelt_out = times.isna() & text.str.contains(r"[^\W\d_]{3}|^\d{4}-?Q\d$|^\d{4}\D+\d\d?\D+\d\d? \d\d?:")
    spelt_out &= text.str.contains(r"\d{4}|\d\d?\W[^\W\d_]{3,}\W\d\d")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        lenient = pd.to_datetime(text[spelt_out], format="mixed", errors="coerce", utc=True)
    return times.fillna(lenient).dt.tz_localize(None)
