"""The regular time axis that a file's timestamps lie on. Missing dates stay gaps in it."""

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from tsselect.files.dates import steadier_clock

MAX_GRID_CELLS = 2_000_000  # timestamps x segments; each becomes about 130 features
_LONG_GAP_STEPS = 50


def regular_times(times: pd.Series, n_segments: int, freq: str | None) -> tuple[pd.Series, str | None]:
    """The times, as positions if they are numbers, and their frequency. `times` is indexed by line number."""
    if isinstance(times.dtype, pd.DatetimeTZDtype):
        times = steadier_clock(times.dt.tz_localize(None), times.dt.tz_convert(None))
    is_dates = times.dtype.kind == "M"
    stamps = pd.Index(times.unique()).sort_values()
    if len(stamps) < 3:
        raise ValueError(f"A backtest needs a history, but there are only {len(stamps)} different timestamps.")

    def place(stamp: object) -> str:
        return f"{stamp} (line {(times == stamp).idxmax()})"

    gaps = pd.Series(stamps[1:] - stamps[:-1])
    usual, at = gaps.mode()[0], int(gaps.argmax())
    if (
        gaps[at] > _LONG_GAP_STEPS * usual
        and gaps[at] > gaps.sum() / 3
        and min(at + 1, len(gaps) - at) <= len(gaps) / 10
    ):
        raise ValueError(f"Nothing lies between {place(stamps[at])} and {place(stamps[at + 1])}. Is one mistyped?")
    offset = None if not is_dates else _named(freq) if freq else _infer(stamps, usual)
    step = usual if offset is None else (stamps[0] + 20 * offset - stamps[0]) / 20
    if usual > 2 * step:
        raise ValueError(f"--freq {freq} is much finer than the data, whose usual step is {usual}.")
    if (cells := int(gaps.sum() / step + 1) * n_segments) > MAX_GRID_CELLS:
        raise ValueError(
            f"From {place(stamps[0])} to {place(stamps[-1])}, {n_segments} segments make {cells:,} rows; "
            f"the limit of compare is {MAX_GRID_CELLS:,}. Correct a mistyped date, or keep fewer segments."
        )
    if offset is None:
        grid = pd.RangeIndex(stamps[0], stamps[-1] + 1, usual)
    else:
        if isinstance(offset, pd.offsets.MonthBegin):  # a month may be stamped with any of its days
            months = times.dt.to_period("M").dt.to_timestamp()
            times = months if months.nunique() == len(stamps) else times
            stamps = pd.Index(times.unique()).sort_values()
        grid = pd.date_range(stamps[0], stamps[-1], freq=offset)
    if len(astray := stamps.difference(grid)):
        spacing = f"steps of {usual}" if offset is None else f"the frequency {offset.freqstr!r}"
        raise ValueError(f"{place(astray[0])} does not fit {spacing}. Correct it, or name the frequency with --freq.")
    return ((times - stamps[0]) // usual, None) if offset is None else (times, offset.freqstr)


def _named(freq: str) -> pd.DateOffset:
    try:
        return to_offset(freq)
    except ValueError as error:
        raise ValueError(f"--freq must be a pandas frequency, such as h, D, W-MON or MS; got {freq!r}.") from error


def _infer(stamps: pd.DatetimeIndex, usual: pd.Timedelta) -> pd.DateOffset:
    if usual.days >= 28 and (stamps.day.nunique() == 1 or ((stamps - stamps[0]) % usual).max() > pd.Timedelta(0)):
        months = int(np.round(usual.days / 30.44))
        return pd.offsets.MonthEnd(months) if stamps.is_month_end.all() else pd.offsets.MonthBegin(months)
    if not usual % pd.Timedelta(days=7):
        return pd.offsets.Week(usual.days // 7, weekday=stamps[0].day_of_week)
    if usual == pd.Timedelta(days=1) and len(stamps) > 10 and stamps.day_of_week.max() < 5:
        return pd.offsets.BusinessDay()
    return to_offset(usual) if usual % pd.Timedelta(days=1) else pd.offsets.Day(usual.days)
