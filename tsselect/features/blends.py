"""Means of several simple forecasts."""

from dataclasses import dataclass

import numpy as np

from tsselect.features.base import Feature, Unit, values_of
from tsselect.features.reference import levels
from tsselect.features.rows import Rows
from tsselect.panel.timeline import Frequency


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
    parts: tuple[Feature, ...]
    weights: tuple[float, ...]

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
        return self.combine(levels(rows, self.base), [values_of(part, rows) for part in self.parts])

    def combine(self, base: np.ndarray, parts: list[np.ndarray]) -> np.ndarray:
        total = base.copy()
        for weight, values in zip(self.weights, parts, strict=True):
            np.add(total, weight * (values - base), out=total, where=np.isfinite(values))
        return total
