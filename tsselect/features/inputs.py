"""Inputs that are known in advance. Those known only afterwards enter as lags and windows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tsselect.features.base import Feature, Steps, StepsBack, Unit, halving
from tsselect.features.encoding import Input
from tsselect.features.lags import DelayedInput, Lag
from tsselect.features.profile import Profile
from tsselect.features.rows import HALF_LIVES, Rows, departure, on_shared_cells, with_departure
from tsselect.features.seasons import FEW_SEASONS, Matching, Seasonal
from tsselect.features.windows import Window
from tsselect.kernels.rolling import rolling_ridge
from tsselect.panel.grid import Grid
from tsselect.panel.timeline import Frequency

_PENALTY = 10.0  # rows
_FEW_VALUES = 8  # an input with no more is matched by value
_REGRESSED_SEASONS = 2
_USUAL_HALF_LIFE = 3  # seasons
_ERROR_MEMORY = 3  # steps
_CLEARLY_NEARER = 0.9


@dataclass(frozen=True)
class OfKnownInput(Feature):
    reads_ahead = True

    column: str


@dataclass(frozen=True)
class KnownInput(OfKnownInput):
    back: StepsBack = 0

    @property
    def name(self) -> str:
        return f"{self.column}_before_{self.back}" if self.back else self.column

    def sentence(self, frequency: Frequency) -> str:
        when = f"{frequency.span(self.back, '1 ')} before" if self.back else "at"
        return f"The value of {self.column} {when} the time of the forecast."

    def history(self, horizon: int) -> int:
        return self.back

    def values(self, rows: Rows) -> np.ndarray:
        return rows.known(rows.column(self.column), self.back)


@dataclass(frozen=True)
class InputChange(OfKnownInput):
    """Against its mean over the last `count` steps or, with a `period`, the same points of as many seasons."""

    count: Steps
    period: Steps = 1
    as_ratio: bool = False

    @property
    def name(self) -> str:
        season = f"season_{self.period}_" if self.period > 1 else ""
        return f"{self.column}_{'over' if self.as_ratio else 'minus'}_{season}mean_{self.count}"

    def sentence(self, frequency: Frequency) -> str:
        usual = f"its mean over the last {frequency.span(self.count)}"
        if self.period > 1:
            usual = f"the mean of its last {self.count} at the same point of the {frequency.season(self.period)}"
        return f"The value of {self.column}, {'divided by' if self.as_ratio else 'less'} {usual}."

    def history(self, horizon: int) -> int:
        return self.count * self.period

    def values(self, rows: Rows) -> np.ndarray:
        value = rows.known(rows.column(self.column))
        usual = rows.in_season(rows.mean(self.count, self.column, self.period), self.period)
        return value / usual if self.as_ratio else value - usual


@dataclass(frozen=True)
class ScaledInput(OfKnownInput):
    """An input that the target follows in proportion, such as a plan, as a forecast."""

    unit = Unit.LEVEL

    halflife: Steps

    @property
    def name(self) -> str:
        return f"{self.column}_scaled_{self.halflife}"

    def sentence(self, frequency: Frequency) -> str:
        return f"The value of {self.column}, times the target's mean ratio to it, {halving(frequency, self.halflife)}."

    def history(self, horizon: int) -> int:
        return HALF_LIVES * self.halflife

    def values(self, rows: Rows) -> np.ndarray:
        x = rows.column(self.column)
        shared = on_shared_cells(rows.column(), x)
        target, own = (rows.past(rows.smoothed(series, self.halflife)) for series in shared)
        return rows.known(x) * target / own


@dataclass(frozen=True)
class SameInput(Matching):
    reads_ahead = True

    column: str

    @property
    def name(self) -> str:
        return f"{self.column}_alike_{self.period}_{self.halflife}"

    def sentence(self, frequency: Frequency) -> str:
        return self.recent_mean(frequency, f"when {self.column} had the same value")

    def keys(self, rows: Rows) -> np.ndarray:
        return rows.column(self.column)


@dataclass(frozen=True)
class Regression(Seasonal):
    """The usual value plus the effect of the inputs' departures from theirs, fitted in each segment as it goes."""

    reads_ahead = True
    reads_size = True

    halflife: Steps  # of the usual values, in seasons
    size: Steps
    inputs: tuple[str, ...]
    multiplicative: bool = True
    memory: StepsBack = 0  # the half-life of the regression's own recent error, which is added; 0 for none

    @property
    def name(self) -> str:
        inputs = self.inputs[0] if len(self.inputs) == 1 else "inputs"
        name = f"{inputs}_effect_{self.period}"
        return f"{name}_corrected_{self.memory}" if self.memory else name

    @property
    def columns(self) -> tuple[str, ...]:
        return self.inputs

    def sentence(self, frequency: Frequency) -> str:
        usual = f"The usual value at {self.point(frequency)}" if self.period > 1 else "The usual value"
        effect = f"the effect of {', '.join(self.inputs)} as fitted on this segment's last {frequency.span(self.size)}"
        correction = ", plus the recent error of that fit" if self.memory else ""
        return f"{usual}, plus {effect}{correction}."

    def history(self, horizon: int) -> int:
        return self.size + HALF_LIVES * (self.halflife * self.period + self.memory) + self.period + 1

    def values(self, rows: Rows) -> np.ndarray:
        key = ("regression", self.period, self.halflife, self.size, self.inputs, self.multiplicative)
        usual, effect, errors = rows.cached(key, lambda: self._fit(rows))
        if self.memory:
            effect = effect + rows.past(rows.smoothed(errors, self.memory))
        if not self.multiplicative:
            return usual + effect
        return with_departure(usual, np.expm1(np.clip(effect, -3, 3)), rows.past(rows.cushion()))

    def _fit(self, rows: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        columns = [rows.column(name) for name in (None, *self.inputs)]
        usual = [rows.smoothed(series, self.halflife, self.period) for series in columns]
        expected = [rows.shifted(series, self.period) for series in usual]
        y = departure(columns[0], expected[0], rows.cushion() if self.multiplicative else None)
        y = np.log1p(np.maximum(y, -0.99)) if self.multiplicative else y
        x = np.nan_to_num(np.stack([now - then for now, then in zip(columns[1:], expected[1:], strict=True)], axis=1))
        weights = rolling_ridge(x, y, rows.grid.offsets, self.size, _PENALTY)
        ahead = [rows.known(now) - rows.in_season(then, self.period) for now, then in zip(columns, usual, strict=True)]
        effect = np.zeros(len(ahead[0]))
        for weight, change in zip(weights.T.copy(), ahead[1:], strict=True):
            effect += rows.past(weight) * np.nan_to_num(change)
        return rows.in_season(usual[0], self.period), effect, y - np.einsum("ij,ij->i", x, weights)


def propose(profile: Profile) -> Iterator[Feature]:
    related = [*profile.related("known_future"), *profile.related("past_only")]
    for column in profile.inputs:
        if column.role != "static" and column.name not in profile.doubted_inputs:
            yield plain_feature(column)
        if column in related:
            yield from derived_features(profile, column)
    for period in regression_periods(profile):
        yield from regressions(profile, period)
    yield from proportional_inputs(profile)


def plain_feature(column: Input) -> Feature:
    """The latest that is known of an input that changes over time."""
    return KnownInput(column.name) if column.role == "known_future" else Lag(0, column.name)


def derived_features(profile: Profile, column: Input) -> Iterator[Feature]:
    name, cycle, period = column.name, profile.cycle, profile.period
    lead = profile.relations[name].lead
    if column.role == "past_only":
        yield Window(cycle, "mean", name)
        if lead is not None:
            yield DelayedInput(name, lead)
        return
    yield KnownInput(name, back=1)
    if lead is not None:
        yield KnownInput(name, lead)
    yield InputChange(name, cycle)
    if period > 1:
        yield InputChange(name, 1, period)
    values = profile.grid.inputs[name]
    values = np.unique(values[~np.isnan(values)])
    if len(values) <= _FEW_VALUES or column.labels:
        yield SameInput(period, FEW_SEASONS, name)
    else:
        yield InputChange(name, 8 * cycle, as_ratio=bool(values[0] > 0))


def regression_periods(profile: Profile) -> tuple[int, ...]:
    return profile.seasons.short[:_REGRESSED_SEASONS] or (1,)


def regressions(profile: Profile, period: int, names: tuple[str, ...] | None = None) -> list[Feature]:
    """With and without their recent error. By default, on the known inputs that the target clearly moves with."""
    if names is None:
        known = profile.related("known_future")
        names = tuple(column.name for column in known if profile.relations[column.name].is_immediate)
    if not names:
        return []
    halflife = _USUAL_HALF_LIFE if period > 1 else 2 * profile.cycle
    size = 2 * profile.size_window
    return [Regression(period, halflife, size, names, profile.multiplicative, memory) for memory in (0, _ERROR_MEMORY)]


def proportional_inputs(profile: Profile) -> list[Feature]:
    """Forecasts from the known inputs that the target follows in proportion."""
    related = profile.related("known_future")
    return [
        ScaledInput(column.name, halflife)
        for column in profile.inputs
        if column in related and not column.labels and _is_proportional(profile.grid, column.name)
        for halflife in (profile.cycle, 4 * profile.cycle)
    ]


def _is_proportional(grid: Grid, name: str) -> bool:
    """Whether a multiple of the input is clearly nearer to the target than the segment's mean is."""
    is_pair = ~np.isnan(grid.inputs[name] + grid.target)
    x, y, segment = grid.inputs[name][is_pair], grid.target[is_pair], grid.segment_of[is_pair]
    count, x_total, y_total = np.bincount(segment), np.bincount(segment, x), np.bincount(segment, y)
    if not len(x) or x.min() < 0 or (x_total[count > 0] <= 0).any():
        return False
    in_proportion = abs(y - x * y_total[segment] / x_total[segment]).sum()
    as_constant = abs(y - y_total[segment] / count[segment]).sum()
    return bool(in_proportion < _CLEARLY_NEARER * as_constant)
