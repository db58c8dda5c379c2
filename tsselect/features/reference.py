"""The level that the target is expressed against. Trees cannot extrapolate, but they can follow a level that does."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np

from tsselect._utils.checks import check_count
from tsselect.features.base import MOST_STEPS, Feature, Unit, feature_from, values_of
from tsselect.features.changes import RelativeChange
from tsselect.features.floors import above_floor
from tsselect.features.rows import Rows
from tsselect.kernels.departures import departures
from tsselect.kernels.rolling import carried_forward
from tsselect.panel.timeline import Frequency

Kind = Literal["difference", "ratio", "log"]
_CUSHION = 0.5  # of the series' size; below that, a ratio or its logarithm acts like a difference
_PRIOR_CHANGES = 2  # of the usual size, that a series' own are mixed with
_MOST_UNUSUAL = 50  # times more or less than the usual change, that a series' own counts for


@dataclass(frozen=True)
class Reference:
    """`deviation` is the usual distance from the level, so that models see values near 1 whatever the units.

    With `is_damped`, larger distances count by their logarithm. A squared loss then aims near the median.

    With a `usual_change`, which is the share of its size by which a series usually moves, each series is
    measured by its own changes: a smooth one is then not drowned by noisy ones, nor given their noise.
    """

    level: Feature
    kind: Kind
    deviation: float = 1.0
    is_damped: bool = False
    usual_change: float | None = None
    period: int = 1  # of the season, whose pattern does not count as change

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind) or self.level.unit is not Unit.LEVEL or not 0 < self.deviation < np.inf:
            raise ValueError(f"{self!r} is not a reference level.")
        if self.usual_change is not None and not 0 < self.usual_change < np.inf:
            raise ValueError(f"{self!r} needs a usual change above 0.")
        check_count(self.period, "period", least=1, most=MOST_STEPS)

    @property
    def name(self) -> str:
        words = {"difference": "difference from", "ratio": "ratio to", "log": "log ratio to"}
        return f"{words[self.kind]} {self.level.name}"

    def sentence(self, frequency: Frequency) -> str:
        unit = "" if self.usual_change is None else ", in units of the segment's usual change"
        return f"The target is modelled as its {self.name}{unit}. {self.level.sentence(frequency)}"

    def sizes(self, rows: Rows) -> np.ndarray:
        """What departures from the level are measured in, in the target's units; 0 where there is nothing to learn."""
        size = np.nan_to_num(sizes(rows))
        if self.usual_change is None:
            return size
        unusual = values_of(RelativeChange(self.period), rows) / self.usual_change
        count = np.minimum(rows.origin - rows.first, rows.size_window)
        unusual = np.clip(unusual, 1 / _MOST_UNUSUAL, _MOST_UNUSUAL) ** (count / (count + _PRIOR_CHANGES))
        # Errors are larger at a season's peak than in its trough.
        height = (abs(levels(rows, self.level)) + _CUSHION * size) / (
            abs(rows.past(rows.mean(rows.size_window))) + _CUSHION * size
        )
        return size * np.nan_to_num(unusual * height, nan=1.0)

    def at(self, level: np.ndarray, size: np.ndarray) -> "Scale":
        return Scale(self, level, size)

    def fit(self, sample: Any) -> "Reference":
        """With the usual change, if it has one, and the deviation that a `Sample` shows. The level stays as it is."""
        plain = replace(self, deviation=1.0, is_damped=False)
        if self.usual_change is not None:
            changes = sample.values(RelativeChange(self.period))
            changes = changes[changes > 0]
            plain = replace(plain, usual_change=float(np.median(changes)) if len(changes) else 1.0)
        distances = abs(sample.scale(plain).to_model(sample.actual))
        deviation = float(np.nan_to_num(distances).mean()) or 1.0
        return replace(plain, deviation=deviation, is_damped=self.is_damped)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"level": self.level.to_dict()}

    @classmethod
    def from_dict(cls, document: dict[str, Any]) -> "Reference":
        parts: dict[str, Any] = {"level": feature_from(document["level"])}
        return cls(**document | parts)


class Scale:
    """A reference at some rows: the way from the target's units to the model's, and back.

    Where `size` is 0, every value of the model's comes back as the level.
    """

    def __init__(self, reference: Reference, level: np.ndarray, size: np.ndarray):
        self.reference = reference
        self.level = level
        self.size = size
        self.is_log = reference.kind == "log"
        unit = size
        if reference.kind != "difference":
            unit = _CUSHION * size
        if reference.kind == "ratio":
            unit = unit + abs(level)
        self.unit = np.where(size > 0, unit, np.nan)

    def to_model(self, values: np.ndarray) -> np.ndarray:
        if self.is_log:
            distances = np.arcsinh(values / self.unit) - np.arcsinh(self.level / self.unit)
        else:
            distances = (values - self.level) / self.unit
        distances /= self.reference.deviation
        return np.arcsinh(distances) if self.reference.is_damped else distances

    def to_target(self, values: np.ndarray) -> np.ndarray:
        moved = (np.sinh(values) if self.reference.is_damped else values) * self.reference.deviation
        if self.is_log:
            target = np.sinh(moved + np.arcsinh(self.level / self.unit)) * self.unit
        else:
            target = self.level + moved * self.unit
        return np.where((self.size > 0) | np.isnan(values), target, self.level)

    def write(self, out: np.ndarray, values: np.ndarray, unit: Unit, filler: float) -> None:
        """A feature as the model sees it, in single precision: in the target's units, it goes the target's way."""
        if unit is Unit.OWN:
            out[:] = values
            out[~np.isfinite(out)] = filler
        else:
            values = np.asarray(values if unit is Unit.LEVEL else self.level + values, dtype=float)
            departures(
                values, self.level, self.unit, self.reference.deviation, self.is_log, self.reference.is_damped, out
            )


def by_own_changes(level: Feature, period: int, is_damped: bool = False) -> Reference:
    """Not yet fitted."""
    return Reference(level, "difference", is_damped=is_damped, usual_change=1.0, period=period)


def sizes(rows: Rows) -> np.ndarray:
    """The size at each origin, or the last that there was. It is NaN until a series has had a value other than 0."""
    size = rows.past(rows.size())
    return rows.past(carried_forward(rows.size(), rows.grid.offsets)) if np.isnan(size).any() else size


def levels(rows: Rows, feature: Feature) -> np.ndarray:
    """The feature, or where it has no value, the long mean or the last that there was."""
    level, window = values_of(feature, rows), rows.size_window
    if not np.isfinite(level).all():
        level = np.where(np.isfinite(level), level, rows.past(carried_forward(rows.mean(window), rows.grid.offsets)))
    return above_floor(rows, level)
