"""What a series would ordinarily be at each time, from the times around it. Arrays are steps x segments."""

from dataclasses import dataclass

import numpy as np

from tsselect.panel.timeline import YEAR_DAYS, Frequency

_LEVEL_WEEKS, _LEVEL_STEPS = 1.5, 4  # that the level looks to each side
_PROFILE_SEASONS = 6


@dataclass(frozen=True)
class Smoother:
    """A local level and a local seasonal profile, multiplied or added."""

    period: int
    reach: int
    multiplicative: bool

    @classmethod
    def of(cls, period: int, week: int | None, multiplicative: bool) -> "Smoother":
        reach = max(_LEVEL_STEPS, period // 2, int(_LEVEL_WEEKS * (week or 0)))
        return cls(period, reach, multiplicative)

    def baseline(self, values: np.ndarray, hole: int = 0, needs_season: bool = False) -> np.ndarray:
        """From the values that are not NaN. A step's own is left out, and so are `hole` steps to each side of it.

        With `needs_season`, it is NaN where no other season has a value at the same point.
        """
        neutral = 1.0 if self.multiplicative else 0.0
        profile = np.full(values.shape, neutral)
        has_season = np.ones(values.shape, dtype=bool)
        if self.period > 1:
            rough = _bridged(self._departure(values, profile, self.reach, None, 1))
            profile = self._departure(values, rough, _PROFILE_SEASONS, hole // self.period, self.period)
            has_season = ~np.isnan(profile)
            profile[~has_season] = neutral
        level = _bridged(self._departure(values, profile, self.reach + hole, hole, 1))
        baseline = level * profile if self.multiplicative else level + profile
        return np.where(has_season, baseline, np.nan) if needs_season else baseline

    def is_near(self, mask: np.ndarray) -> np.ndarray:
        """Whether `mask` holds within reach of each step."""
        return _sums_around(mask.astype(float), self.reach, None, 1) > 0.5

    def _departure(self, values: np.ndarray, base: np.ndarray, reach: int, hole: int | None, stride: int) -> np.ndarray:
        """How the values around each step stand to `base`; NaN where there are none."""
        has_value = ~np.isnan(values + base)
        if self.multiplicative:
            terms, weights = np.where(has_value, values, 0), np.where(has_value, base, 0)
        else:
            terms, weights = np.where(has_value, values - base, 0), has_value.astype(float)
        total, weight = (_sums_around(each, reach, hole, stride) for each in (terms, weights))
        is_known = weight > 1e-9 * weights.max(axis=0)  # more than rounding leaves of an empty window
        return np.divide(total, weight, out=np.full(total.shape, np.nan), where=is_known)


def longest_season(frequency: Frequency, periods: tuple[int, ...]) -> int:
    """Of the seasons that the history holds several times, the longest that is not a year of weeks or days."""
    year = frequency.steps_in(YEAR_DAYS) if frequency.steps_in(7) else None
    return max((period for period in periods if year is None or period < year / 2), default=1)


def _sums_around(values: np.ndarray, reach: int, hole: int | None, stride: int) -> np.ndarray:
    """Over the `reach` values to each side, `stride` apart, less the step's own and `hole` to each side."""
    length, cycles = len(values), -(-len(values) // stride)
    reach = min(reach, cycles)
    running = np.zeros(((cycles + 2 * reach + 1) * stride, values.shape[1]))
    running[(reach + 1) * stride :][:length] = values
    by_cycle = running.reshape(-1, stride * values.shape[1])
    np.cumsum(by_cycle, axis=0, out=by_cycle)

    def within(distance: int) -> np.ndarray:
        return running[(reach + distance + 1) * stride :][:length] - running[(reach - distance) * stride :][:length]

    return within(reach) if hole is None else within(reach) - within(min(hole, reach))


def _bridged(levels: np.ndarray) -> np.ndarray:
    """With straight lines across the gaps."""
    steps, is_gap = np.arange(len(levels)), np.isnan(levels)
    for segment in np.flatnonzero(is_gap.any(axis=0) & ~is_gap.all(axis=0)):
        gaps = is_gap[:, segment]
        levels[gaps, segment] = np.interp(steps[gaps], steps[~gaps], levels[~gaps, segment])
    return levels
