"""The regular time axis that timestamps lie on. Missing dates stay gaps in it, and closed times are skipped."""

import re
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from tsselect.panel.axes import full_axis, open_axis
from tsselect.panel.inference import infer_step
from tsselect.panel.open_times import DAY_SECONDS, OpenTimes, closed_slots, slot_numbers

YEAR_DAYS = 365.25
_DAY = pd.Timedelta(days=1)
_MOST_STEPS_PER_TIMESTAMP = 50
_LONGEST_HORIZON = 1_000_000  # steps, unless the history is longer still
_CLOSED_BY_CHANCE = 0.01
_ANY_WEEKDAY = "W"
_UNITS = {"year": YEAR_DAYS, "quarter": YEAR_DAYS / 4, "month": YEAR_DAYS / 12, "week": 7, "business day": 1.4}
_UNITS |= {"day": 1, "hour": 1 / 24, "half-hour": 1 / 48, "minute": 1 / 1440, "second": 1 / 86400}


@dataclass(frozen=True)
class Frequency:
    """A pandas frequency or, for integer time, the size of a step."""

    alias: str | int
    stamps_end: bool = False  # whether a week is stamped with its last day
    open: OpenTimes | None = None  # if some times are closed; they are then no steps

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
        if not isinstance(offset, pd.offsets.Week):
            return cls(offset.freqstr, open=OpenTimes.of_offset(offset))
        if isinstance(freq, str) and "-" not in freq:
            offset = pd.offsets.Week(offset.n)  # the data will tell the weekday
        # pandas stamps a week with its last day, but nobody's week ends on a Monday.
        return cls(offset.freqstr if offset.weekday is not None else f"{offset.n}W", offset.weekday != 0)

    def to_plain(self) -> Any:
        return self.alias if self == Frequency(self.alias) else asdict(self)

    @classmethod
    def from_plain(cls, plain: Any) -> "Frequency":
        if not isinstance(plain, dict):
            return cls(cls.named(plain).alias)
        times = None if plain["open"] is None else OpenTimes.from_plain(plain["open"])
        frequency = cls(cls.named(plain["alias"]).alias, bool(plain["stamps_end"]), times)
        if times is not None and times.seconds != _slot_seconds(frequency.alias):
            raise ValueError(f"its open times do not fit the frequency {frequency.alias!r}")
        return frequency

    @property
    def clock(self) -> "Frequency":
        """With the closed times as steps too."""
        return self if self.open is None else Frequency(self.open.alias)

    @property
    def evened(self) -> "Frequency":
        """That of the axis on which features count their steps."""
        return self if self.open is None else replace(self, open=self.open.evened)

    @cached_property
    def open_times(self) -> OpenTimes | None:
        """The times of the week that are steps; None if steps do not divide a day."""
        seconds = _slot_seconds(self.alias)
        if self.open is not None or seconds is None or self.alias in ("bh", "cbh", "C"):
            return self.open
        return OpenTimes(seconds, ((0, 5 if self.alias == "B" else 7 * DAY_SECONDS // seconds),))

    @cached_property
    def days(self) -> float | None:
        """The mean length of a step, with its share of the closed times; None for integer time."""
        if isinstance(self.alias, int):
            return None
        if self.open is not None:
            return 7 / len(self.open.slots)
        offset = to_offset(self.alias)
        if isinstance(offset, pd.offsets.Tick):
            return offset.nanos / _DAY.value
        stamps = pd.date_range("1901-01-01", periods=41, freq=offset, unit="us")  # whole weeks of business days
        return _days_between(stamps[0], stamps[-1]) / 40

    def steps_in(self, days: float) -> int | None:
        """The steps in so many days, if that is about a whole number. Up to a day, that is an open one."""
        if self.open is not None and days <= 1:
            return self.open.per_day if days == 1 else self.clock.steps_in(days)
        steps = days / self.days if self.days else 0
        return round(steps) if steps > 0.9 and abs(steps / round(steps) - 1) < 0.01 else None

    def season(self, period: int) -> str:
        """A feature's period in words: "week", or "cycle of 10 days"."""
        evened = self.evened
        if evened.days and abs(period * evened.days / YEAR_DAYS - 1) < 0.01:
            return "year"
        words = (word for word, days in _UNITS.items() if evened.steps_in(days) == period)
        return next(words, f"cycle of {self.span(period)}")

    def span(self, steps: int, one: str = "") -> str:
        """In words: "day", "3 days", "8 open hours"."""
        clock = self.clock
        unit = next((word for word, days in _UNITS.items() if clock.steps_in(days) == 1), "step")
        if self.open is not None:
            unit = f"open {unit}"
        return one + unit if steps == 1 else f"{steps} {unit}s"


@dataclass(frozen=True)
class Timeline:
    """Every open timestamp from the data's first to some steps after its last. A tick is a position in it."""

    stamps: pd.Index
    frequency: Frequency
    given: np.ndarray | None = None  # the ticks at which any segment has a row; None for all
    elapsed: np.ndarray | None = None  # `steps`, where the stamps are those of a clock that is changed

    @cached_property
    def derived(self) -> dict[Any, Any]:
        """What others have computed from this timeline alone, and keep with it."""
        return {}

    @cached_property
    def slots(self) -> np.ndarray:
        """Each tick's slot of the local clock. The frequency must have `open_times`."""
        assert self.frequency.open_times is not None
        return slot_numbers(self.local, self.frequency.open_times.seconds)

    @cached_property
    def open_times(self) -> OpenTimes | None:
        """The frequency's, less the times of the week that are closed and have never had a row."""
        times = self.frequency.open_times
        if times is None or self.given is None:
            return times
        given = np.unique(self.slots[self.given])
        is_open = ~closed_slots(given, times.week, _CLOSED_BY_CHANCE)
        is_open[given % times.week] = True
        is_open &= np.isin(np.arange(times.week), times.slots)
        return OpenTimes.where(is_open, times.holidays)

    @cached_property
    def local(self) -> pd.DatetimeIndex:
        """As the wall clock shows them, which is what calendars follow."""
        return self.stamps.tz_localize(None)

    @property
    def zone(self) -> str | None:
        """The time zone, by a name that pandas reads."""
        zone = getattr(self.stamps, "tz", None)
        if zone is None:
            return None
        if name := getattr(zone, "key", None) or getattr(zone, "zone", None):  # zoneinfo's, or pytz's
            return name
        if file := re.fullmatch(r"tzfile\('(?:.*zoneinfo/)?(.+)'\)", repr(zone)):  # dateutil's
            return file[1]
        if zone.utcoffset(None) is None:  # the machine's own, which has no name
            return None
        shift = self.stamps[0].strftime("%z")
        return "UTC" if shift == "+0000" else f"{shift[:3]}:{shift[3:5]}"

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
        if self.frequency.open is not None:
            return int(self.frequency.open.count_before(self.local[:1])[0])
        offset = to_offset(alias)
        if isinstance(offset, pd.offsets.Tick | pd.offsets.Day):
            is_wall_clock = offset.nanos >= _DAY.value
            since_1970 = (first.tz_localize(None) if is_wall_clock else first).asm8
            unit_nanos = pd.Timedelta(1, first.unit).value
            return int(since_1970.astype(np.int64)) * unit_nanos // offset.nanos
        first, start = first.tz_localize(None).as_unit("us"), pd.Timestamp("1700-01-01").as_unit("us")
        if first < start:
            return (1 - len(pd.date_range(first, start - _DAY.as_unit("s"), freq=offset.base, unit="us"))) // offset.n
        return len(pd.date_range(start, first, freq=offset.base, unit="us")) // offset.n

    @cached_property
    def steps(self) -> np.ndarray:
        """Each timestamp, as steps since that time."""
        return self.first_step + np.arange(len(self.stamps)) if self.elapsed is None else self.elapsed

    @cached_property
    def numbers(self) -> np.ndarray:
        """A whole number for each timestamp, the same in any data that holds it."""
        return (self.stamps.as_unit("us").asi8 if self.frequency.days else self.stamps.to_numpy()).astype(np.int64)


def day_numbers(times: pd.DatetimeIndex | np.ndarray) -> np.ndarray:
    """The dates, as days since 1970."""
    return np.asarray(times).astype("datetime64[D]").astype(np.int64)


def place_times(times: pd.Index, frequency: Frequency | None, ahead: int) -> tuple[Timeline, np.ndarray]:
    """The timeline through distinct, sorted `times` and `ahead` steps beyond them, and their ticks; -1 if closed."""
    is_dates = isinstance(times, pd.DatetimeIndex)
    frequency = frequency or Frequency.named(infer_step(times))
    if is_dates != (frequency.days is not None):
        kind = "dates" if is_dates else "whole numbers"
        raise ValueError(f"The timestamps are {kind}, which do not fit the frequency {frequency.alias!r}.")
    if str(frequency.alias).endswith(_ANY_WEEKDAY):
        frequency = Frequency.named(pd.offsets.Week(to_offset(frequency.alias).n, weekday=times[0].day_of_week))
    _check_extent(times, frequency, ahead)
    try:
        if frequency.open is None:
            stamps = full_axis(times, frequency.alias, ahead)
        else:
            stamps = open_axis(times, frequency.open, ahead)
    except (pd.errors.OutOfBoundsDatetime, pd.errors.OutOfBoundsTimedelta, OverflowError) as error:
        raise ValueError(f"A horizon of {ahead:,} after {times[-1]} ends later than these dates can.") from error
    ticks = stamps.get_indexer(times)
    is_stray = ticks < 0
    if frequency.open is not None:
        is_stray &= frequency.open.holds(times.tz_localize(None))
    if is_stray.any():
        raise ValueError(
            f"The timestamp {times[is_stray.argmax()]} does not fit the frequency {frequency.alias!r}, counted from "
            f"{times[0]}. Correct it, or name the frequency (freq, or --freq).{_better_frequency(times, frequency)}"
        )
    return Timeline(stamps, frequency, ticks[ticks >= 0]), ticks


def find_frequency(times: pd.Index, frequency: Frequency | None, last_target: Any) -> Frequency:
    """The frequency, told from `times` if it is None, less what they show to be closed up to `last_target`."""
    timeline, ticks = place_times(times, frequency, 0)
    frequency, given = timeline.frequency, ticks[(ticks >= 0) & (times <= last_target)]
    if frequency.open_times is None or np.gcd.reduce(np.diff(given)) != 1:  # or else the frequency is too fine
        return frequency
    found = replace(timeline, given=given).open_times
    return frequency if found == frequency.open_times else replace(frequency, open=found)


def _slot_seconds(alias: str | int) -> int | None:
    if isinstance(alias, int):
        return None
    offset = to_offset({"B": "D", "C": "D", "bh": "h", "cbh": "h"}.get(alias, alias))
    if not isinstance(offset, pd.offsets.Tick | pd.offsets.Day):
        return None
    seconds, rest = divmod(offset.nanos, 10**9)
    return None if rest or DAY_SECONDS % seconds else seconds


def _days_between(first: pd.Timestamp, last: pd.Timestamp) -> float:
    """A Timedelta of nanoseconds holds under three centuries."""
    return (last.timestamp() - first.timestamp()) / DAY_SECONDS


def _check_extent(times: pd.Index, frequency: Frequency, ahead: int) -> None:
    if frequency.days is None:
        steps = int((times[-1] - times[0]) / frequency.alias)
    else:
        steps = int(_days_between(times[0], times[-1]) / frequency.days)
    if steps > _MOST_STEPS_PER_TIMESTAMP * len(times):
        at = int(np.diff(times.asi8 if frequency.days else times).astype(np.uint64).argmax())
        raise ValueError(
            f"At the frequency {frequency.alias!r}, {len(times):,} timestamps are spread over {steps:,} steps, with "
            f"nothing between {times[at]} and {times[at + 1]}. Is one mistyped, or is the frequency too fine?"
        )
    if ahead > max(steps, _LONGEST_HORIZON):
        raise ValueError(f"A horizon of {ahead:,} is too long for data that spans {steps + 1:,} steps.")


def _better_frequency(times: pd.Index, frequency: Frequency) -> str:
    if frequency.days is None or len(times) < 3:
        return ""
    offset = infer_step(times)
    fits = offset.freqstr != frequency.alias and not (times.tz_localize(None)[:-1] + offset).difference(times).size
    return f" They fit {offset.freqstr!r}." if fits else ""
