"""Every timestamp of a frequency, from the first of some times to `ahead` steps after the last."""

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from tsselect.panel.open_times import OpenTimes

_LATEST_DAY = pd.Timedelta(days=27).as_unit("s")  # after a month's first, that every month has


def full_axis(times: pd.Index, alias: str | int, ahead: int) -> pd.Index:
    if isinstance(alias, int):
        return pd.Index(np.arange(times[0], times[-1] + (ahead + 1) * alias, alias))
    offset = to_offset(alias)
    if times.tz is None:
        return _date_axis(times, offset, ahead)
    wall = _date_axis(times.tz_localize(None).sort_values(), offset, ahead)
    wall = wall.tz_localize(times.tz, np.ones(len(wall), dtype=bool), "shift_forward")
    universal = _date_axis(times.tz_convert(None), offset, ahead).tz_localize("UTC").tz_convert(times.tz)
    # Unless the data shows otherwise, days follow the wall clock across a change of clocks, and hours do not.
    is_within_day = isinstance(offset, pd.offsets.Tick) and offset.nanos < pd.Timedelta(days=1).value
    axes = [universal, wall] if is_within_day else [wall, universal]
    return min((axis for axis in axes if axis.is_unique), key=lambda axis: (~times.isin(axis)).sum())


def open_axis(times: pd.DatetimeIndex, open_times: OpenTimes, ahead: int) -> pd.DatetimeIndex:
    if not open_times.holds(times.tz_localize(None)).any():
        raise ValueError(f"Every timestamp, from {times[0]} on, lies at a time that is closed at this frequency.")
    weeks = ahead // len(open_times.slots) + 1
    while True:  # holidays may take any number of steps away
        stamps = full_axis(times, open_times.alias, weeks * open_times.week)
        stamps = stamps[open_times.holds(stamps.tz_localize(None))]
        stop = stamps.searchsorted(times[-1], "right") + ahead
        if stop <= len(stamps):
            return stamps[:stop]
        weeks *= 2


def _date_axis(times: pd.DatetimeIndex, offset: pd.DateOffset, ahead: int) -> pd.DatetimeIndex:
    starts = pd.DatetimeIndex(times.to_numpy().astype("datetime64[M]").astype(times.dtype))
    # A month may be stamped with any one of its days.
    is_snapped = isinstance(offset, pd.offsets.MonthBegin) and starts.is_unique and not starts.equals(times)
    first, last = (starts if is_snapped else times)[[0, -1]]
    axis = pd.date_range(first, last + ahead * offset, freq=offset, unit=times.unit)
    if not is_snapped:
        return axis
    usual = axis + min(times[-1] - last, _LATEST_DAY)
    return pd.DatetimeIndex(pd.Series(times, starts).reindex(axis).fillna(pd.Series(usual, axis))).as_unit(times.unit)
