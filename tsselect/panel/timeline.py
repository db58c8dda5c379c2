"""The regular time axis that timestamps lie on. Missing dates stay gaps in it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

YEAR_DAYS = 365.25
_DAY = pd.Timedelta(days=1)
_MOST_STEPS_PER_TIMESTAMP = 50
_LEAST_WEEKS = 3  # that show a regular closure
_UNITS = {"year": YEAR_DAYS, "quarter": YEAR_DAYS / 4, "month": YEAR_DAYS / 12, "week": 7, "business day": 1.4}
_UNITS |= {"day": 1, "hour": 1 / 24, "half-hour": 1 / 48, "minute": 1 / 1440, "second": 1 / 86400}


@dataclass(frozen=True)
class Frequency:
    """A pandas frequency or, for integer time, the size of a step."""

    alias: str | int
    stamps_end: bool = False  # whether a week is stamped with its last day

    @classmethod
    def named(cls, freq: Any) -> "Frequency":
        if isinstance(freq, int | np.integer) and not isinstance(freq, bool) and freq > 0:
            return cls(int(freq))
        try:
            offset = to_offset(freq)
        except (ValueError, TypeError):
            offset = None
        if offset is None or offset.n < 1:
            raise ValueError(f"freq must be a pandas frequency, such as h, D, W-MON or MS; got {freq!r}.")
        return cls(offset.freqstr)

    @cached_property
    def days(self) -> float | None:
        """The mean length of a step; None for integer time."""
        if isinstance(self.alias, int):
            return None
        stamps = pd.date_range("1901-01-01", periods=41, freq=self.alias)  # whole weeks of business days or hours
        return (stamps[-1] - stamps[0]) / _DAY / 40

    def steps_in(self, days: float) -> int | None:
        """The steps in so many days, if that is about a whole number."""
        steps = days / self.days if self.days else 0
        return round(steps) if steps > 0.9 and abs(steps / round(steps) - 1) < 0.01 else None

    def season(self, period: int) -> str:
        """In words: "week", or "cycle of 10 days"."""
        if self.days and abs(period * self.days / YEAR_DAYS - 1) < 0.01:
            return "year"
        return next(
            (word for word, days in _UNITS.items() if self.steps_in(days) == period), f"cycle of {self.span(period)}"
        )

    def span(self, steps: int, one: str = "") -> str:
        """In words: "day", "3 days"."""
        unit = next((word for word, days in _UNITS.items() if self.steps_in(days) == 1), "step")
        return one + unit if steps == 1 else f"{steps} {unit}s"


@dataclass(frozen=True)
class Timeline:
    """Every timestamp from the data's first to some steps after its last. A tick is a position in it."""

    stamps: pd.Index
    frequency: Frequency
    given: np.ndarray | None = None  # the ticks at which any segment has a row; None for all

    @cached_property
    def closed(self) -> np.ndarray:
        """Whether a tick lies at a time of the week that never has a row, and chance gaps do not explain that."""
        week = self.frequency.steps_in(7) or 1
        if self.given is None or week == 1 or (weeks := (self.given[-1] + 1) // week) < _LEAST_WEEKS:
            return np.zeros(len(self.stamps), dtype=bool)
        place = (self.local - pd.Timestamp(0)) % (7 * _DAY)
        is_open = place.isin(place[self.given])
        absent = 1 - len(self.given) / np.count_nonzero(is_open[: self.given[-1] + 1])
        return ~is_open & (week * absent**weeks < 0.01)

    @cached_property
    def local(self) -> pd.DatetimeIndex:
        """As the wall clock shows them, which is what calendars follow."""
        return self.stamps.tz_localize(None)

    @cached_property
    def days(self) -> np.ndarray:
        """The local dates, as days since 1970."""
        return day_numbers(self.local)

    @cached_property
    def first_step(self) -> int:
        """The first timestamp, as steps since a time that is the same for all data of this frequency."""
        first, alias = self.stamps[0], self.frequency.alias
        if isinstance(alias, int):
            return int(first) // alias
        offset = to_offset(alias)
        if isinstance(offset, pd.offsets.Tick | pd.offsets.Day):
            is_wall_clock = offset.nanos >= _DAY.value
            return (first.tz_localize(None) if is_wall_clock else first).value // offset.nanos
        return len(pd.date_range("1700-01-01", first.tz_localize(None), freq=offset.base)) // offset.n

    @cached_property
    def numbers(self) -> np.ndarray:
        """A whole number for each timestamp, the same in any data that holds it."""
        return (self.stamps.as_unit("us").asi8 if self.frequency.days else self.stamps.to_numpy()).astype(np.int64)


def day_numbers(times: pd.DatetimeIndex | np.ndarray) -> np.ndarray:
    """The dates, as days since 1970."""
    return np.asarray(times).astype("datetime64[D]").astype(np.int64)


def place_times(times: pd.Index, frequency: Frequency | None, ahead: int) -> tuple[Timeline, np.ndarray]:
    """The timeline through distinct, sorted `times` and `ahead` steps beyond them, and their ticks on it."""
    is_dates = isinstance(times, pd.DatetimeIndex)
    frequency = frequency or _infer(times)
    if is_dates != (frequency.days is not None):
        kind = "dates" if is_dates else "whole numbers"
        raise ValueError(f"The timestamps are {kind}, which do not fit the frequency {frequency.alias!r}.")
    steps = int((times[-1] - times[0]) / (_DAY * frequency.days if frequency.days else frequency.alias))
    if steps > _MOST_STEPS_PER_TIMESTAMP * len(times):
        at = int(np.argmax(times[1:] - times[:-1]))
        raise ValueError(
            f"At the frequency {frequency.alias!r}, {len(times):,} timestamps are spread over {steps:,} steps, with "
            f"nothing between {times[at]} and {times[at + 1]}. Is one mistyped, or is the frequency too fine?"
        )
    if not is_dates:
        step = int(frequency.alias)
        axes = [pd.Index(np.arange(times[0], times[-1] + (ahead + 1) * step, step))]
    elif times.tz is None:
        axes = [_date_axis(times, frequency, ahead)]
    else:  # days follow the wall clock across a change of clocks, and hours do not
        wall = _date_axis(times.tz_localize(None).sort_values(), frequency, ahead)
        universal = _date_axis(times.tz_convert(None), frequency, ahead).tz_localize("UTC").tz_convert(times.tz)
        axes = [universal]
        if frequency.steps_in(1) in (None, 1):
            axes.insert(0, wall.tz_localize(times.tz, np.ones(len(wall), dtype=bool), "shift_forward"))
    stamps = min((axis for axis in axes if axis.is_unique), key=lambda axis: (~times.isin(axis)).sum())
    ticks = stamps.get_indexer(times)
    if ticks.min() < 0:
        raise ValueError(
            f"The timestamp {times[ticks.argmin()]} does not fit the frequency {frequency.alias!r}, counted from "
            f"{times[0]}. Correct it, or name the frequency (freq, or --freq)."
        )
    return Timeline(stamps, frequency, ticks), ticks


def _date_axis(times: pd.DatetimeIndex, frequency: Frequency, ahead: int) -> pd.DatetimeIndex:
    offset = to_offset(frequency.alias)
    starts = times.to_period("M").to_timestamp().as_unit(times.unit)
    # A month may be stamped with any one of its days.
    is_snapped = isinstance(offset, pd.offsets.MonthBegin) and starts.is_unique and not starts.equals(times)
    first, last = (starts if is_snapped else times)[[0, -1]]
    axis = pd.date_range(first, last + ahead * offset, freq=offset, unit=times.unit)
    if not is_snapped:
        return axis
    usual = axis + min(times[-1] - last, 27 * _DAY)
    return pd.DatetimeIndex(pd.Series(times, starts).reindex(axis).fillna(pd.Series(usual, axis))).as_unit(times.unit)


def _infer(times: pd.Index) -> Frequency:
    if len(times) < 3:
        raise ValueError(f"There is too little history to tell the frequency: only {len(times)} different timestamps.")
    if not isinstance(times, pd.DatetimeIndex):
        return Frequency(int(pd.Series(np.diff(times)).mode()[0]))
    stamps = times.tz_localize(None).unique().sort_values()
    usual = pd.Series(stamps[1:] - stamps[:-1]).mode()[0]
    if usual.days >= 28 and not stamps.is_month_end.all() and stamps.day.nunique() == 1:
        return Frequency.named(pd.offsets.MonthBegin(round(usual / _DAY / 30.44)))
    return Frequency.named(pd.DatetimeIndex(stamps.to_numpy(), freq="infer").freq or _with_gaps(stamps, usual))


def _with_gaps(stamps: pd.DatetimeIndex, usual: pd.Timedelta) -> pd.DateOffset:
    if usual.days >= 28 and ((stamps - stamps[0]) % usual).max() > pd.Timedelta(0):
        months = round(usual / _DAY / 30.44)
        return pd.offsets.MonthEnd(months) if stamps.is_month_end.all() else pd.offsets.MonthBegin(months)
    if not usual % (7 * _DAY):
        return pd.offsets.Week(usual.days // 7, weekday=stamps[0].day_of_week)
    if usual == _DAY and len(stamps) > 10 and stamps.day_of_week.max() < 5:
        return pd.offsets.BusinessDay()
    return to_offset(usual) if usual % _DAY else pd.offsets.Day(usual.days)
