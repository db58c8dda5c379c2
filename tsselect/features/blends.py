"""Means of several simple forecasts."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tsselect.features.anniversaries import yearly_forecasts
from tsselect.features.base import Feature, Unit, values_of
from tsselect.features.inputs import regressions
from tsselect.features.profile import Profile
from tsselect.features.reference import levels
from tsselect.features.rows import Rows
from tsselect.features.sample import Sample
from tsselect.features.seasons import FEW_SEASONS, SeasonalWindow
from tsselect.features.smoothing import plain_forecasts
from tsselect.kernels.weights import sparse_weights
from tsselect.panel.timeline import Frequency

_MOST_PARTS = 8
_LEAST_WEIGHT = 1e-3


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
    """`base`, moved towards each of `parts` by its weight. A part without a value does not move it."""

    unit = Unit.LEVEL
    reads_ahead = True
    reads_size = True

    base: Feature
    parts: tuple[Feature, ...] = ()
    weights: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.parts) != len(self.weights) or not np.isfinite(self.weights).all():
            raise ValueError("A combination needs one finite weight for each of its parts.")

    @property
    def name(self) -> str:
        return "combined_forecast"

    @property
    def columns(self) -> tuple[str, ...]:
        return Blend("", (self.base, *self.parts)).columns

    def sentence(self, frequency: Frequency) -> str:
        shares = [f"{weight:.0%} {part.name}" for weight, part in zip(self.weights, self.parts, strict=True)]
        return f"A weighted mean of simple forecasts: {', '.join([*shares, f'the rest {self.base.name}'])}."

    def history(self, horizon: int) -> int:
        return max(part.history(horizon) for part in (self.base, *self.parts))

    def values(self, rows: Rows) -> np.ndarray:
        base = levels(rows, self.base)
        total = base.copy()
        for weight, part in zip(self.weights, self.parts, strict=True):
            values = values_of(part, rows)
            np.add(total, weight * (values - base), out=total, where=np.isfinite(values))
        return total

    def fit(self, sample: Sample) -> "Combination":
        """With the few candidate forecasts, and their weights, that come nearest to the sample's targets."""
        parts = [feature for feature in sample.candidates if self._may_use(feature, sample)]
        if not parts:
            return Combination(self.base)
        level, size = sample.level(self.base), sample.size
        departures = (np.array([sample.values(part) for part in parts]) - level) / size
        x = np.nan_to_num(departures, posinf=0, neginf=0)
        weights = sparse_weights(x, (sample.actual - level) / size, _MOST_PARTS)
        kept = [at for at, weight in weights.items() if weight > _LEAST_WEIGHT]
        return Combination(self.base, tuple(parts[at] for at in kept), tuple(round(weights[at], 4) for at in kept))

    def _may_use(self, feature: Feature, sample: Sample) -> bool:
        if feature.unit is not Unit.LEVEL or feature == self.base:
            return False
        # A part that most rows lack, such as last year's value in the second year, would count twice: once in the
        # level, and once in what a model learned from the rows without it.
        return bool(np.isfinite(sample.values(feature)).mean() >= 0.5)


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
