"""Inputs that are known in advance. Those known only afterwards enter as lags and windows."""

from dataclasses import dataclass

import numpy as np

from tsselect.features.base import Feature, Steps, StepsBack, Unit, halving
from tsselect.features.rows import HALF_LIVES, Rows, departure, with_departure
from tsselect.features.seasons import Matching, Seasonal
from tsselect.kernels.rolling import rolling_ridge
from tsselect.panel.timeline import Frequency

_PENALTY = 10.0  # rows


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
        season = f"season_{self.period}_" * (self.period > 1)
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
        x, y = rows.column(self.column), rows.column()
        target, own = (rows.past(rows.smoothed(series, self.halflife)) for series in (y + 0 * x, x + 0 * y))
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
        return f"{inputs}_effect_{self.period}" + f"_corrected_{self.memory}" * bool(self.memory)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.inputs

    def sentence(self, frequency: Frequency) -> str:
        return (
            f"The usual value{f' at {self.point(frequency)}' * (self.period > 1)}, plus the effect of "
            f"{', '.join(self.inputs)} as fitted on this segment's last {frequency.span(self.size)}"
            f"{', plus the recent error of that fit' * bool(self.memory)}."
        )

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
