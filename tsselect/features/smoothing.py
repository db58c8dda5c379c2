"""Exponential smoothing, with and without a season."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tsselect.features.base import Feature, Steps, Unit, halving
from tsselect.features.profile import Profile
from tsselect.features.rows import HALF_LIVES, Rows, departure, on_shared_cells, with_departure
from tsselect.features.seasons import Seasonal
from tsselect.panel.timeline import Frequency

_QUICK_LEVEL = 2  # a half-life in steps
_QUICK_PROFILE, _STEADY_PROFILE = 2, 5  # half-lives in seasons


@dataclass(frozen=True)
class Smoothed(Feature):
    unit = Unit.LEVEL

    halflife: Steps

    @property
    def name(self) -> str:
        return f"smoothed_{self.halflife}"

    def sentence(self, frequency: Frequency) -> str:
        return f"The recent mean of the target, {halving(frequency, self.halflife)}."

    def history(self, horizon: int) -> int:
        return HALF_LIVES * self.halflife

    def values(self, rows: Rows) -> np.ndarray:
        return rows.past(rows.smoothed(rows.column(), self.halflife))


@dataclass(frozen=True)
class SeasonalSmoothed(Seasonal):
    halflife: Steps  # in seasons

    @property
    def name(self) -> str:
        return f"season_{self.period}_smoothed_{self.halflife}"

    def sentence(self, frequency: Frequency) -> str:
        return f"The target's mean at {self.point(frequency)}, {halving(frequency, self.halflife * self.period)}."

    def history(self, horizon: int) -> int:
        return HALF_LIVES * self.halflife * self.period

    def values(self, rows: Rows) -> np.ndarray:
        return rows.in_season(rows.smoothed(rows.column(), self.halflife, self.period), self.period)


@dataclass(frozen=True)
class LevelAndSeason(Seasonal):
    """A seasonal profile, moved to the level that the latest values show against it."""

    reads_size = True

    halflife: Steps  # of the level, in steps
    profile_halflife: Steps  # in seasons
    multiplicative: bool = True

    @property
    def name(self) -> str:
        return f"season_{self.period}_profile_{self.profile_halflife}_level_{self.halflife}"

    def sentence(self, frequency: Frequency) -> str:
        return (
            f"The mean of about {2 * self.profile_halflife} values at {self.point(frequency)}, moved to the target's "
            f"recent level, which is a mean {halving(frequency, self.halflife)}."
        )

    def history(self, horizon: int) -> int:
        return HALF_LIVES * (self.halflife + self.profile_halflife * self.period) + self.period

    def values(self, rows: Rows) -> np.ndarray:
        key = ("profile", self.period, self.profile_halflife)
        profile, expected, actual = rows.cached(key, lambda: self._profile(rows))
        level, usual = (rows.past(rows.smoothed(series, self.halflife)) for series in (actual, expected))
        cushion = rows.past(rows.cushion()) if self.multiplicative else None
        return with_departure(level, departure(rows.in_season(profile, self.period), usual, cushion), cushion)

    def _profile(self, rows: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The profile; and what it foretold beside what came, with gaps in the same cells."""
        profile = rows.smoothed(rows.column(), self.profile_halflife, self.period)
        expected = rows.shifted(profile, self.period)
        return profile, *on_shared_cells(expected, rows.column())


@dataclass(frozen=True)
class Surprise(Feature):
    unit = Unit.CHANGE

    period: Steps
    window: Steps
    count: Steps = 4

    @property
    def name(self) -> str:
        return f"season_{self.period}_surprise_{self.window}"

    def sentence(self, frequency: Frequency) -> str:
        season = frequency.season(self.period)
        return f"How far the last {frequency.span(self.window)} lay above what is usual at that point of the {season}."

    def history(self, horizon: int) -> int:
        return self.window + self.count * self.period

    def values(self, rows: Rows) -> np.ndarray:
        expected = rows.shifted(rows.mean(self.count, None, self.period), self.period)
        return rows.past(rows.rolling(rows.column() - expected, self.window))


def propose(profile: Profile) -> Iterator[Feature]:
    cycle, multiplicative = profile.cycle, profile.multiplicative
    for halflife in (_QUICK_LEVEL, cycle, 4 * cycle):
        yield Smoothed(halflife)
    for period in profile.seasons.short:
        yield SeasonalSmoothed(period, _QUICK_PROFILE)
        yield LevelAndSeason(period, 1, _STEADY_PROFILE, multiplicative)
        yield from _steady_profiles(profile, period)
        yield LevelAndSeason(period, cycle // 2 + 1, _QUICK_PROFILE, multiplicative)
        yield Surprise(period, window=1)
        yield Surprise(period, window=cycle)


def plain_forecasts(profile: Profile) -> list[Feature]:
    """A quick and a slow smoothing, with the longest season if there is one."""
    if not profile.seasons.short:
        return [Smoothed(_QUICK_LEVEL), Smoothed(profile.cycle)]
    return _steady_profiles(profile, max(profile.seasons.short))


def _steady_profiles(profile: Profile, period: int) -> list[Feature]:
    halflives = (2 * _QUICK_LEVEL, 2 * profile.cycle)
    return [LevelAndSeason(period, halflife, _STEADY_PROFILE, profile.multiplicative) for halflife in halflives]
