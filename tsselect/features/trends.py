"""Forecasts that carry a level and its slope forward, which trees cannot do."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tsselect.features.adjustment import OfAdjusted
from tsselect.features.base import Feature, Steps, StepsBack, Unit, halving
from tsselect.features.profile import Profile
from tsselect.features.rows import HALF_LIVES, Rows
from tsselect.panel.timeline import Frequency

Slope = Literal["flat", "steady", "recent", "latest"]
_DAMPING = {"flat": 0.0, "steady": 1.0, "recent": 0.95, "latest": 0.85}  # what is left of the slope after a step
_SLOPE_HALF_LIVES = {"recent": 4, "latest": 1}
# The level's half-life and the slope of each forecast that competes in a fitted smoothing.
_CONTENDERS: tuple[tuple[int, Slope], ...] = (
    (0, "flat"),
    (2, "flat"),
    (8, "flat"),
    (32, "flat"),
    (0, "steady"),
    (2, "steady"),
    (8, "steady"),
    (1, "recent"),
    (0, "latest"),
)
_TINY = 1e-300
_LATELY = 0.2  # the weight of the latest errors beside the long run's, so that a break soon tells
_JUMP = 3  # times the mean change
_SHARPNESS = 8  # a forecast with a tenth more error gets half the weight
_INTERMITTENT = 0.4  # the share of zeros from which a series has no level to follow


@dataclass(frozen=True)
class Trend(OfAdjusted):
    unit = Unit.LEVEL

    slope: Slope
    halflife: StepsBack = 0  # of the level; 0 for the latest value

    @property
    def name(self) -> str:
        name = self.named(f"{self.slope}_trend")
        return f"{name}_from_{self.halflife}" if self.halflife else name

    def sentence(self, frequency: Frequency) -> str:
        level = f"The target's mean, {halving(frequency, self.halflife)}," if self.halflife else "The latest value,"
        slope = "without a slope"
        if self.slope == "steady":
            slope = f"at the mean slope of the last {frequency.span(self._steady_steps)}"
        if self.slope in _SLOPE_HALF_LIVES:
            span = frequency.span(2 * _SLOPE_HALF_LIVES[self.slope])
            slope = f"at the slope of about the last {span}, which fades by {1 - _DAMPING[self.slope]:.0%} a step"
        return f"{level} carried forward {slope}{self.season_words(frequency)}."

    def history(self, horizon: int) -> int:
        slope = max(self._steady_steps, HALF_LIVES * max(_SLOPE_HALF_LIVES.values()))
        slope += HALF_LIVES + self.window // 2 + 2
        return self.adjustment_history + max(slope, HALF_LIVES * self.halflife)

    def values(self, rows: Rows) -> np.ndarray:
        return self.adjusted(rows).with_season(self.ahead(rows, *self.line(rows)))

    def line(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """The series of the level and of the slope, without the season."""
        series = self.adjusted(rows).series
        slopes = rows.cached(("slopes", replace(self, halflife=0)), lambda: self._slopes(rows, series))
        if not self.halflife:
            return series, slopes
        ages = np.arange(HALF_LIVES * self.halflife)
        lag = np.average(ages, weights=0.5 ** (ages / self.halflife))  # by which a mean trails a line
        return rows.smoothed(series, self.halflife) + lag * slopes, slopes

    def ahead(self, rows: Rows, levels: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        reach = self.reach(int(rows.step.max(initial=1)))
        return rows.past(levels) + rows.past(slopes) * reach[rows.step - 1]

    def reach(self, steps: int) -> np.ndarray:
        """For each step up to `steps`, how many times the slope has been added by then."""
        return np.cumsum(_DAMPING[self.slope] ** np.arange(1, steps + 1))

    def _slopes(self, rows: Rows, series: np.ndarray) -> np.ndarray:
        if self.slope == "flat":
            return np.zeros(len(series))
        changes = rows.cached(("changes", replace(self, slope="flat", halflife=0)), lambda: self._changes(rows, series))
        if self.slope != "latest":
            changes = rows.smoothed(changes, 1)  # or the last value's noise would set the slope
        if self.slope == "steady":
            return np.nan_to_num(rows.rolling(changes, self._steady_steps))
        return np.nan_to_num(rows.smoothed(changes, _SLOPE_HALF_LIVES[self.slope]))

    def _changes(self, rows: Rows, series: np.ndarray) -> np.ndarray:
        """From step to step. A jump is cut short, since a new level is no slope."""
        changes = series - rows.shifted(series, 1)
        limit = _JUMP * abs(rows.shifted(rows.rolling(abs(changes), self.window // 2 + 1), 1))
        return np.where(abs(changes) > limit, np.sign(changes) * limit, changes)

    @property
    def _steady_steps(self) -> int:
        return 2 * self.window


@dataclass(frozen=True)
class FittedSmoothing(OfAdjusted):
    """Each segment weighs the contenders by their own errors: one step ahead at first, and `lead` steps from there."""

    unit = Unit.LEVEL

    lead: Steps

    @property
    def name(self) -> str:
        return self.named("fitted_smoothing")

    @property
    def contenders(self) -> list[Trend]:
        return [Trend(self.period, self.window, self.multiplicative, slope, level) for level, slope in _CONTENDERS]

    def sentence(self, frequency: Frequency) -> str:
        return (
            f"A mean of quick and slow smoothings, with and without a trend, weighted by how well each has forecast "
            f"this segment over the last {frequency.span(self.window)}{self.season_words(frequency)}."
        )

    def history(self, horizon: int) -> int:
        return (
            max(trend.history(horizon) for trend in self.contenders)
            + self.lead
            + max(self.window, HALF_LIVES * self._halflife)
        )

    def values(self, rows: Rows) -> np.ndarray:
        forecasts, log_errors = np.empty((2, len(_CONTENDERS), len(rows.step)))
        farness = np.minimum(1, np.log(rows.step) / np.log(max(2, self.lead)))
        for at, trend in enumerate(self.contenders):
            line = trend.line(rows)
            forecasts[at] = trend.ahead(rows, *line)
            near, far = self._log_errors(rows, trend, line)
            log_errors[at] = np.where(np.isnan(far), near, near + farness * (far - near))
        weights = np.exp(-_SHARPNESS * np.nan_to_num(log_errors - np.fmin.reduce(log_errors)))
        weights[np.isnan(forecasts)] = 0
        return self.adjusted(rows).with_season(np.nansum(weights * forecasts, axis=0) / weights.sum(axis=0))

    @property
    def _halflife(self) -> int:
        """Of the latest errors."""
        return max(2, self.window // 100)

    def _log_errors(self, rows: Rows, trend: Trend, line: tuple[np.ndarray, np.ndarray]) -> list[np.ndarray]:
        """At each origin, for one step ahead and for `lead`."""
        series, (levels, slopes) = self.adjusted(rows).series, line
        near, far = (abs(series - rows.shifted(levels + trend.reach(k)[-1] * slopes, k)) for k in (1, self.lead))
        latest = _LATELY * np.nan_to_num(rows.past(rows.smoothed(near, self._halflife))) + _TINY
        return [np.log(abs(rows.past(rows.rolling(errors, self.window))) + abs(latest)) for errors in (near, far)]


def propose(profile: Profile) -> Iterator[Feature]:
    fitted = fitted_smoothing(profile)
    if fitted is None:
        return
    yield fitted
    for slope in ("flat", "steady", "recent", "latest"):
        if slope != "flat" or fitted.period > 1:
            yield Trend(fitted.period, fitted.window, fitted.multiplicative, slope)


def main_season(profile: Profile) -> int:
    """The longest, or 1. Within a day, it is the week, whose pattern holds the day's."""
    seasons = profile.seasons
    if seasons.week is not None and {seasons.day, seasons.week} <= set(seasons.short):
        return seasons.week
    return max(seasons.short, default=1)


def fitted_smoothing(profile: Profile) -> FittedSmoothing | None:
    """None where the series are intermittent."""
    if profile.zero_share > _INTERMITTENT:
        return None
    lead = min((profile.horizon + 1) // 2, profile.size_window // 3)
    return FittedSmoothing(main_season(profile), 2 * profile.size_window, profile.multiplicative, lead)
