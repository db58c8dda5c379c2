"""The frequency that timestamps have, though some are missing."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

_DAY = pd.Timedelta(days=1)
_MONTH_DAYS = 30.44
_HALF_MONTH_DAYS = range(10, 21)


def infer_step(times: pd.Index) -> Any:
    """A pandas offset or, for integer time, the size of a step. The times are distinct and sorted."""
    if len(times) < 3:
        raise ValueError(f"There is too little history to tell the frequency: only {len(times)} different timestamps.")
    if not isinstance(times, pd.DatetimeIndex):
        return int(pd.Series(np.diff(times)).mode()[0])
    stamps = times.tz_localize(None).unique().sort_values()
    gaps = pd.Series(stamps[1:] - stamps[:-1])
    usual = gaps.mode()[0]
    if usual.days >= 28 and not stamps.is_month_end.all() and stamps.day.nunique() == 1:
        return pd.offsets.MonthBegin(round(usual / _DAY / _MONTH_DAYS))
    offset = pd.DatetimeIndex(stamps.to_numpy(), freq="infer").freq
    if isinstance(offset, pd.offsets.BusinessHour) and not _are_office_hours(stamps):
        offset = None  # pandas says so of any eight hours a day
    if offset is None and usual.days in _HALF_MONTH_DAYS:
        offset = _twice_a_month(stamps)
    return offset or _with_gaps(stamps, usual, is_multiple=not (gaps % usual).any())


def _are_office_hours(stamps: pd.DatetimeIndex) -> bool:
    return bool(stamps.hour.min() == 9 and stamps.hour.max() == 16 and stamps.day_of_week.max() < 5)


def _twice_a_month(stamps: pd.DatetimeIndex) -> pd.DateOffset | None:
    for kind, is_edge in (
        (pd.offsets.SemiMonthBegin, stamps.is_month_start),
        (pd.offsets.SemiMonthEnd, stamps.is_month_end),
    ):
        middle = stamps.day[~is_edge].unique()
        if is_edge.any() and len(middle) == 1 and middle[0] in _HALF_MONTH_DAYS and len(stamps) > 3:
            return kind(day_of_month=int(middle[0]))
    return None


def _with_gaps(stamps: pd.DatetimeIndex, usual: pd.Timedelta, is_multiple: bool) -> pd.DateOffset:
    """`is_multiple` says whether every gap is a multiple of the `usual` one."""
    if usual.days >= 28 and not is_multiple:
        months = round(usual / _DAY / _MONTH_DAYS)
        return pd.offsets.MonthEnd(months) if stamps.is_month_end.all() else pd.offsets.MonthBegin(months)
    if usual % _DAY:
        return to_offset(usual)
    if usual.days % 7 == 0:
        return pd.offsets.Week(usual.days // 7, weekday=stamps[0].day_of_week)
    if usual == _DAY and len(stamps) > 10 and stamps.day_of_week.max() < 5:
        return pd.offsets.BusinessDay()
    if not is_multiple and stamps.day_of_week.nunique() <= 7 // usual.days + 1:
        return pd.offsets.Day()  # on fixed weekdays, such as Monday, Wednesday and Friday
    return pd.offsets.Day(usual.days)
