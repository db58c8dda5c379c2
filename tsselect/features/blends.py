"""Means of several simple forecasts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tsselect.features.anniversaries import yearly_forecasts
from tsselect.features.base import Feature, Steps, Unit, values_of
from tsselect.features.changes import Shift
from tsselect.features.inputs import regressions
from tsselect.features.profile import Profile
from tsselect.features.reference import Reference, by_own_changes, levels
from tsselect.features.rows import Rows
from tsselect.features.sample import Sample
from tsselect.features.seasons import FEW_SEASONS, SeasonalWindow
from tsselect.features.smoothing import plain_forecasts
from tsselect.features.trends import fitted_smoothing, main_season
from tsselect.kernels.weights import sparse_weights
from tsselect.panel.timeline import Frequency

_MOST_PARTS = 5  # at each end of the horizon
_SHIFT_SPANS = 28  # in a size window: a week of days, or a day of hours


@dataclass(frozen=True)
class Blend(Feature):
    """The mean of those of several forecasts that have a value."""

    unit = Unit.LEVEL
    reads_ahead = True
    reads_size = True

    label: str
    parts: tuple[Feature, ...]

    @property
    def name(self) -> str:
        return f"blend_{self.label}"

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for part in self.parts for column in part.columns))

    def sentence(self, frequency: Frequency) -> str:
        return f"The mean of {len(self.parts)} simple forecasts: {', '.join(part.name for part in self.parts)}."

    def history(self, horizon: int) -> int:
        return max((part.history(horizon) for part in self.parts), default=0)

    def values(self, rows: Rows) -> np.ndarray:
        total, count = np.zeros((2, len(rows.tick)))
        for part in self.parts:
            values = values_of(part, rows)
            has_value = np.isfinite(values)
            np.add(total, values, out=total, where=has_value)
            count += has_value
        return total / count


@dataclass(frozen=True)
class Combination(Feature):
    """`base`, moved towards each of `parts` by its weight. A part without a value does not move it.

    With `far_weights`, `weights` are those of the first step, and give way to them by the step `horizon`.
    Weights that were fitted to settled series say nothing of one with an unusual `shift`, so there they fade.
    """

    unit = Unit.LEVEL
    reads_ahead = True
    reads_size = True

    base: Feature
    parts: tuple[Feature, ...] = ()
    weights: tuple[float, ...] = ()
    far_weights: tuple[float, ...] = ()
    horizon: Steps = 1
    period: Steps = 1  # the longest season
    shift: Shift | None = None
    aims_at_mean: bool = False  # otherwise, its weights are fitted for the median

    def __post_init__(self) -> None:
        super().__post_init__()
        counts = {len(self.weights), len(self.last_weights)}
        if counts != {len(self.parts)} or not np.isfinite([*self.weights, *self.far_weights]).all():
            raise ValueError("A combination needs one finite weight for each of its parts.")

    @property
    def name(self) -> str:
        return "combined_forecast"

    @property
    def columns(self) -> tuple[str, ...]:
        return Blend("", (self.base, *self.parts)).columns

    @property
    def last_weights(self) -> tuple[float, ...]:
        return self.far_weights or self.weights

    def sentence(self, frequency: Frequency) -> str:
        if round(sum(self.weights), 6) > 1:  # as the weights of 0.2.0 could
            moves = [f"{weight:.0%} of the way to {part.name}" for weight, part in self._weighted(self.weights)]
            return f"The simple forecast {self.base.name}, plus {', '.join(moves)}."
        sentence = f"A weighted mean of simple forecasts: {self._shares(self.weights)}."
        if self.far_weights:
            last = self._shares(self.far_weights, rest=f"{max(0, 1 - sum(self.far_weights)):.0%}")
            sentence += f" By step {self.horizon} it has become {last}."
        if self.shift is not None and self.shift.largest:
            sentence += f" Where a series has left its level, it is {self.base.name} alone."
        return sentence

    def _shares(self, weights: tuple[float, ...], rest: str = "the rest") -> str:
        shares = [f"{weight:.0%} {part.name}" for weight, part in self._weighted(weights)]
        return ", ".join([*shares, f"{rest} {self.base.name}"]) if shares else f"only {self.base.name}"

    def _weighted(self, weights: tuple[float, ...]) -> list[tuple[float, Feature]]:
        return sorted((pair for pair in zip(weights, self.parts, strict=True) if pair[0]), key=lambda pair: -pair[0])

    def history(self, horizon: int) -> int:
        return max(part.history(horizon) for part in (self.base, *self.parts, self.shift or self.base))

    def values(self, rows: Rows) -> np.ndarray:
        base, farness = levels(rows, self.base), self._farness(rows.step)
        pull = np.zeros(len(base))
        for near, far, part in zip(self.weights, self.last_weights, self.parts, strict=True):
            values = values_of(part, rows)
            np.add(pull, (near + farness * (far - near)) * (values - base), out=pull, where=np.isfinite(values))
        if self.shift is not None:
            pull *= self.shift.settled(rows)
        return base + pull

    def _farness(self, step: np.ndarray) -> np.ndarray:
        """From 0 at the first step to 1 at the horizon. Forecasts change most over the first few steps."""
        return np.sqrt(np.minimum(1, (step - 1) / max(1, self.horizon - 1)))

    def fit(self, sample: Sample) -> "Combination":
        """With the few candidate forecasts, and their weights, that come nearest to the sample's targets."""
        parts = [feature for feature in sample.candidates if self._may_use(feature, sample)]
        if not parts:
            return replace(self, parts=(), weights=(), far_weights=())
        reference = Reference(self.base, "ratio") if self.aims_at_mean else by_own_changes(self.base, self.period)
        scale = sample.scale(reference.fit(sample))
        x = np.nan_to_num(scale.to_model(np.array([sample.values(part) for part in parts])), posinf=0, neginf=0)
        y = np.nan_to_num(scale.to_model(sample.actual))
        farness = self._farness(sample.index.step)
        near = _weights(x, y, (1 - farness) ** 2, self.aims_at_mean)
        far = _weights(x, y, farness, self.aims_at_mean) if self.horizon > 1 else {}
        kept = list(near | far)
        return replace(
            self,
            parts=tuple(parts[at] for at in kept),
            weights=tuple(near.get(at, 0.0) for at in kept),
            far_weights=tuple(far.get(at, 0.0) for at in kept) if self.horizon > 1 else (),
            shift=None if self.shift is None else self.shift.fit(sample),
        )

    def _may_use(self, feature: Feature, sample: Sample) -> bool:
        if feature.unit is not Unit.LEVEL or feature == self.base:
            return False
        # A part that most rows lack, such as last year's value in the second year, would count twice: once in the
        # level, and once in what a model learned from the rows without it.
        return bool(np.isfinite(sample.values(feature)).mean() >= 0.5)


def _weights(x: np.ndarray, y: np.ndarray, emphasis: np.ndarray, is_squared: bool) -> dict[int, float]:
    """In whole percents, rounded down so that they add up to no more than all."""
    weights = sparse_weights(x * emphasis, y * emphasis, _MOST_PARTS, is_squared)
    return {at: int(100 * weight) / 100 for at, weight in weights.items() if weight >= 0.01}


def combination(profile: Profile) -> Combination:
    """Not yet fitted."""
    period, smoothing = main_season(profile), fitted_smoothing(profile)
    if smoothing is None:
        return Combination(recent_blend(profile), horizon=profile.horizon, period=period)
    shift = Shift(period, smoothing.window, smoothing.multiplicative, max(2, profile.size_window // _SHIFT_SPANS))
    return Combination(smoothing, horizon=profile.horizon, period=period, shift=shift)


def propose(profile: Profile) -> Iterator[Feature]:
    yield recent_blend(profile)
    wider = regressions(profile, profile.period)
    if profile.year is not None and profile.length >= 2 * profile.year:
        wider = [*yearly_forecasts(profile)[-2:], *wider]
    if wider:
        yield Blend("wide", (*plain_forecasts(profile), *wider))


def recent_blend(profile: Profile) -> Blend:
    """A forecast from the latest seasons that is seldom far off."""
    parts = plain_forecasts(profile)
    if profile.seasons.short:
        parts.append(SeasonalWindow(max(profile.seasons.short), FEW_SEASONS, "median"))
    return Blend("recent", tuple(parts))
