"""A column of text to timestamps, without guessing where a date can be read in two ways."""

import re
import warnings
from collections.abc import Callable
from datetime import timezone

import numpy as np
import pandas as pd

from tsselect.files.doubts import Doubt
from tsselect.panel.clocks import ZONE, offsets, steadier_clock
from tsselect.panel.grid import label_text

_YEAR_LAST = r"^(\d{1,2})([./-]) ?(\d{1,2})[./-] ?(\d{4}|\d{2})\b(.*)$"
_MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?)"
)
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d))([ T]\d\d?:.*)?"
    r"|\d{4}[- ]?[WQM]\d\d?|\d{4}-?[SH][12]|Q[1-4][- /]\d{4}|(1[789]|20)\d\d[-/](0\d|1[0-2])|(0\d|1[0-2])/(19|20)\d\d"
    rf"|(?i:(\d\d?[- ])?{_MONTH}[- ](\d\d?, )?\d{{2,4}}( \d\d?:.*)?|\d{{4}}[- ]{_MONTH})"
)
_END_OF_RANGE = re.compile(r"(?<=.{8})( - |/)\d{1,4}[-./]\d\d?[-./]\d.*$")
_YEAR = re.compile(r"(1[6-9]|20)\d\d")
_CLOCK = re.compile(r"(?i:\d\d?:\d\d(:\d\d)?( ?[ap]m)?( ?- ?\d\d?:\d\d)?)")
_DOTTED_CLOCK = re.compile(r"[0-2]?\d\.[0-5]\d\.00")
_ROUNDING = pd.Timedelta(milliseconds=50)
_COUNTED_FROM = {"excel": ("D", "1899-12-30"), "unix": ("s", "unix")}
_PACKED = {"%Y%m%d": r"(19|20)\d\d[01]\d[0-3]\d", "%Y%m": r"(1[89]|20)\d\d(0[1-9]|1[0-2])"}
# What else a time may be, if it is written so. These are only ever offered.
_OFFERED = {
    "%Y%m%d%H%M": r"(19|20)\d\d[01]\d[0-3]\d[0-2]\d[0-5]\d",
    "%Y%m%d%H": r"(19|20)\d\d[01]\d[0-3]\d[0-2]\d",
    "%G%V": r"(19|20)\d\d[0-5]\d",
    "unix": r"\d{9,10}(\.\d+)?",
    "excel": r"[2-6]\d{4}(\.\d+)?",
    "%b-%y": r"[A-Za-z]{3}-\d\d",
    "%b %y": r"[A-Za-z]{3} \d\d",
    "%y-%b": r"\d\d-[A-Za-z]{3}",
    "steps": r"\d+",
}
_LEAST_DATE_NUMBER = 20_000  # smaller whole numbers are steps, or years
_RESPELT = (
    (r"^(\d\d?)[-/.](\d{4})$", r"\2-\1"),
    (r"^(\d{4})[- ]?M(\d\d?)$", r"\1-\2"),
    (r"^(\d{4})-?[SH]1$", r"\1-01"),
    (r"^(\d{4})-?[SH]2$", r"\1-07"),
    (r"^(Q\d)[- /](\d{4})$", r"\2\1"),
    (r"^(\d{4}) (Q\d)$", r"\1\2"),
)


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(_END_OF_RANGE.sub("", text)))


def is_year(text: str) -> bool:
    return bool(_YEAR.fullmatch(text))


def is_clock(text: str) -> bool:
    return bool(_CLOCK.fullmatch(text))


def looks_like_dates(column: pd.Series) -> bool:
    if column.dtype.kind != "O":
        return column.dtype.kind == "M"
    return _all_are(is_date, column) and not looks_like_clock(column)


def looks_like_years(column: pd.Series) -> bool:
    return _all_are(is_year, column)


def looks_like_clock(column: pd.Series) -> bool:
    """Times of day. 18.00.00 is one, since no month is 00."""
    if column.dtype.kind != "O":
        return False
    if _all_are(_DOTTED_CLOCK.fullmatch, column):
        return any(".00." in text for text in _texts(column))
    return _all_are(is_clock, column)


def has_time_of_day(dates: pd.Series) -> bool:
    clocks = dates.astype(str).str.extract(r"[ T](\d\d?:\d\d)")[0]
    return clocks.nunique() > 1


def _texts(column: pd.Series) -> list[str]:
    return [text for text in map(label_text, column.dropna().unique()) if text]


def _all_are(test: Callable[[str], object], column: pd.Series) -> bool:
    texts = _texts(column)
    return bool(texts) and all(map(test, texts))


def parse_times(column: pd.Series, date_format: str | None) -> pd.Index:
    """Dates, or whole numbers of steps, from a column indexed by line.

    `date_format` is a strftime pattern, or a word that messages offer.
    """
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    values = pd.Series([label_text(value) for value in distinct], dtype=object)

    def place(at: int) -> str:
        return f"Line {column.index[np.argmax(codes == at)]}, column {column.name!r}: {values[at]!r}"

    numbers = pd.to_numeric(values, errors="coerce")
    local = values.str.replace(_END_OF_RANGE, "", regex=True).str.replace(ZONE, "", regex=True)
    if date_format in _COUNTED_FROM:
        unit, origin = _COUNTED_FROM[date_format]
        times = pd.to_datetime(numbers, unit=unit, origin=origin, errors="coerce").dt.round("s")
    elif date_format == "steps":
        times = numbers.where(numbers % 1 == 0)
    elif date_format not in (None, "day-first", "month-first"):
        times = _from_pattern(local, re.sub(r" ?(%z|%Z|Z)$", "", str(date_format)))
    elif numbers.notna().mean() > 0.5:
        times = _from_numbers(values, numbers, place)
    else:
        times = _from_words(_year_first(local, place, date_format))
    if times.isna().any():
        raise _needing_format(
            f"{place(int(times.isna().argmax()))} is not a date. "
            "Correct it, remove the line if it holds totals, or give a pattern such as --date-format %d.%m.%Y.",
            values,
        )
    if times.dtype.kind != "M":
        return pd.Index(times.astype(np.int64))[codes]
    if has_zones(values):
        times = steadier_clock(times, times - offsets(values))
    return pd.Index(_without_drift(times))[codes]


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


def _without_drift(times: pd.Series) -> pd.Series:
    """A spreadsheet that adds 1/24 to a day drifts from whole minutes by milliseconds."""
    rounded = times.dt.round("min")
    return rounded if (abs(times - rounded) <= _ROUNDING).all() else times


def _needing_format(message: str, values: pd.Series) -> ValueError:
    for date_format, pattern in _OFFERED.items():
        if values.str.fullmatch(pattern).all():
            return Doubt(message, date_format=date_format)
    return ValueError(message)


def _from_pattern(text: pd.Series, pattern: str) -> pd.Series:
    if re.search("%[VWU]", pattern) and not re.search("%[uwaA]", pattern):  # a week starts on its Monday
        return pd.to_datetime(text + " 1", format=pattern + " %u", errors="coerce")
    return pd.to_datetime(text, format=pattern, errors="coerce")


def _from_numbers(values: pd.Series, numbers: pd.Series, place: Callable[[int], str]) -> pd.Series:
    for pattern, digits in _PACKED.items():
        if values.str.fullmatch(digits).mean() > 0.9:
            return pd.to_datetime(values, format=pattern, errors="coerce")
    if values.str.fullmatch(_YEAR.pattern + r"(\.\d+)?").all() and (numbers % 1).any():
        return _from_decimal_years(numbers)
    if numbers.min() > _LEAST_DATE_NUMBER:
        raise _needing_format(
            f"{place(0)} could be a date written as a number. "
            "Pass --date-format excel, unix (seconds), steps, or a pattern such as %Y%m%d%H or, for weeks, %G%V.",
            values,
        )
    return numbers.where(numbers % 1 == 0)


def _from_decimal_years(years: pd.Series) -> pd.Series:
    """Months or quarters as R counts them, in which 2020.25 is April. Any other fraction is no date."""
    months = 12 * (years - 1970)
    times = pd.Series(months.round().to_numpy(dtype=np.int64).astype("datetime64[M]").astype("datetime64[s]"))
    is_start_of_month = abs(months - months.round()) < 0.01  # so that 2020.01 and 2020.02 are not both January
    return times.where(is_start_of_month)


def _year_first(values: pd.Series, place: Callable[[int], str], order: str | None) -> pd.Series:
    """Dates that end in their year, respelt to start with it."""
    parts = values.str.extract(_YEAR_LAST).dropna()
    if parts.empty:
        return values
    parts.columns = ["first", "mark", "second", "year", "rest"]
    first, second, year = (parts[name].astype(int) for name in ("first", "second", "year"))
    could_start_with_year = ((parts["mark"] == "-") & (year < 100)).any()
    year = year + np.select([year < 69, year < 100], [2000, 1900], 0)
    readings = {
        "day-first": pd.to_datetime(pd.DataFrame({"year": year, "month": second, "day": first}), errors="coerce"),
        "month-first": pd.to_datetime(pd.DataFrame({"year": year, "month": first, "day": second}), errors="coerce"),
    }
    if order is None:
        day_first, month_first = (first > 12).sum(), (second > 12).sum()
        if (day_first == month_first and (first != second).any()) or could_start_with_year:
            if could_start_with_year:
                dates = parts["first"] + "-" + parts["second"] + "-" + parts["year"]
                readings["%y-%m-%d"] = _from_pattern(dates, "%y-%m-%d")
            raise Doubt(
                f"{place(int((first != second).idxmax()))} could be day-first or month-first. "
                "Pass --date-format day-first, --date-format month-first, or a pattern such as %y-%m-%d.",
                date_format=min(readings, key=lambda name: _irregularity(readings[name])),
            )
        order = "day-first" if day_first > month_first else "month-first"
    return (readings[order].dt.strftime("%Y-%m-%d") + parts["rest"]).fillna("").combine_first(values)


def _irregularity(dates: pd.Series) -> tuple[int, pd.Timedelta]:
    """The dates that cannot be, and then the longest gap."""
    return int(dates.isna().sum()), dates.sort_values().diff().max()


def _from_words(text: pd.Series) -> pd.Series:
    for pattern, replacement in _RESPELT:
        text = text.str.replace(pattern, replacement, regex=True)
    times = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    weeks = text.str.replace(r"^(\d{4})[- ]?W(\d\d?)$", r"\1 \2 1", regex=True)
    mondays = pd.to_datetime(weeks[weeks != text], format="%G %V %u", errors="coerce", utc=True)
    times = times.where(weeks == text, mondays)
    # The lenient parser fills in what is left out and swaps what does not fit, so it gets only what is complete.
    spelt_out = times.isna() & text.str.contains(r"[^\W\d_]{3}|^\d{4}-?Q\d$|^\d{4}\D+\d\d?\D+\d\d? \d\d?:")
    spelt_out &= text.str.contains(r"\d{4}|\d\d?\W[^\W\d_]{3,}\W\d\d")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        lenient = pd.to_datetime(text[spelt_out], format="mixed", errors="coerce", utc=True)
    return times.fillna(lenient).dt.tz_localize(None)
