"""The times of the week at which data has rows, and the one rule that tells which are closed.

The local clock is cut into *slots* of one step each, which are numbered from a Monday's midnight.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

DAY_SECONDS = 86_400
LEAST_WEEKS = 3  # that show a regular closure
_MONDAY = np.datetime64("1970-01-05", "s")


@dataclass(frozen=True)
class OpenTimes:
    seconds: int  # of a slot
    runs: tuple[tuple[int, int], ...]  # the week's open slots: the first of each run, and the one after its last
    holidays: tuple[str, ...] = ()  # dates that are closed as well

    def __post_init__(self) -> None:
        if type(self.seconds) is not int or self.seconds < 1 or DAY_SECONDS % self.seconds:
            raise ValueError(f"Open times need a step that divides a day; got {self.seconds!r} seconds.")
        edges = np.array([-1, *(edge for first, stop in self.runs for edge in (first, stop)), self.week + 1])
        if not self.runs or edges.dtype.kind != "i" or (np.diff(edges) <= 0).any():
            raise ValueError("Open times must be separate runs of whole steps within one week, in order.")
        np.array(self.holidays, dtype="datetime64[D]")  # refuses what is no date

    @classmethod
    def where(cls, is_open: np.ndarray, holidays: tuple[str, ...] = ()) -> "OpenTimes":
        """From a flag for each slot of the week."""
        edges = np.flatnonzero(np.diff(is_open.ravel(), prepend=False, append=False))
        runs = tuple((first, stop) for first, stop in edges.reshape(-1, 2).tolist())
        return cls(7 * DAY_SECONDS // is_open.size, runs, holidays)

    @classmethod
    def of_offset(cls, offset: Any) -> "OpenTimes | None":
        """What a pandas offset knows and its name does not say: its weekdays, hours and holidays."""
        has_hours = isinstance(offset, pd.offsets.BusinessHour)
        if offset.n != 1 or not (has_hours or type(offset) is pd.offsets.CustomBusinessDay):
            return None
        calendar = offset.calendar or np.busdaycalendar()
        is_open = calendar.weekmask
        if has_hours:
            is_open = np.zeros(7 * 24, dtype=bool)
            for start, end in zip(offset.start, offset.end, strict=True):
                hours = start.hour + np.arange((end.hour - start.hour) % 24 or 24)
                is_open[(24 * np.flatnonzero(calendar.weekmask)[:, None] + hours) % len(is_open)] = True
        return cls.where(is_open, tuple(map(str, calendar.holidays)))

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "OpenTimes":
        return cls(plain["seconds"], tuple(map(tuple, plain["runs"])), tuple(plain["holidays"]))

    @property
    def alias(self) -> str:
        """The pandas frequency of the slots."""
        return "D" if self.seconds == DAY_SECONDS else f"{self.seconds}s"

    @property
    def week(self) -> int:
        """The slots of a week, open or not."""
        return 7 * DAY_SECONDS // self.seconds

    @cached_property
    def slots(self) -> np.ndarray:
        """The open ones."""
        return np.concatenate([np.arange(first, stop) for first, stop in self.runs])

    @cached_property
    def evened(self) -> "OpenTimes":
        """With the same hours on every open day, and no holidays, so that a day and a week are fixed distances."""
        is_open = np.isin(np.arange(self.week), self.slots).reshape(7, -1)
        return OpenTimes.where(np.outer(is_open.any(axis=1), is_open.any(axis=0)))

    @cached_property
    def per_day(self) -> int | None:
        """The steps of an open day, if all have the same hours."""
        if self.runs != self.evened.runs:
            return None
        return len(np.unique(self.slots % (self.week // 7)))

    def holds(self, local: pd.DatetimeIndex) -> np.ndarray:
        """Whether each time is open."""
        is_holiday = np.isin(local.to_numpy().astype("datetime64[D]"), np.array(self.holidays, dtype="datetime64[D]"))
        return np.isin(slot_numbers(local, self.seconds) % self.week, self.slots) & ~is_holiday

    def count_before(self, local: pd.DatetimeIndex) -> np.ndarray:
        """The open slots from a fixed Monday up to each time, holidays included."""
        weeks, slots = np.divmod(slot_numbers(local, self.seconds), self.week)
        return weeks * len(self.slots) + self.slots.searchsorted(slots)

    def starts(self, counts: np.ndarray) -> np.ndarray:
        """The inverse of `count_before`: the local times at which those open slots begin."""
        weeks, places = np.divmod(counts, len(self.slots))
        return _MONDAY + (weeks * self.week + self.slots[places]) * self.seconds


def slot_numbers(local: pd.DatetimeIndex, seconds: int) -> np.ndarray:
    return (local.to_numpy().astype("datetime64[s]") - _MONDAY).astype(np.int64) // seconds


def closed_slots(given: np.ndarray, week: int, most_chance: float) -> np.ndarray:
    """For each slot of the week, whether it is closed, from the sorted numbers of the slots that have a row.

    It is if it has had no row for the last few weeks or more, and chance gaps, as frequent as they are in the open
    slots, would do that to some slot with less than `most_chance`. A week without any row says nothing.
    """
    weeks, weeks_back = np.unique((given[-1] - given) // week, return_inverse=True)
    whole_weeks = min(len(weeks), (given[-1] - given[0] + 1) // week)
    weeks_without = np.full(week, whole_weeks)
    np.minimum.at(weeks_without, given % week, weeks_back)
    is_idle = weeks_without >= LEAST_WEEKS
    if not is_idle.any():
        return is_idle
    rows = np.count_nonzero(~is_idle[given % week] & (weeks_back < whole_weeks))
    gap_share = max(0.0, 1 - rows / (whole_weeks * np.count_nonzero(~is_idle)))
    return is_idle & (week * gap_share**weeks_without < most_chance)
