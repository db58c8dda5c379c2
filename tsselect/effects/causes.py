"""The four kinds of cause, as plain data. Each gives every cell of a grid its change: a share, or a number of units."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tsselect.effects.occasions import HOLIDAY, KINDS, OFF_SEASON, Dates, is_between
from tsselect.panel.grid import Grid, label_text

CLOSED = -1.0  # the change that leaves nothing
OTHER_HOLIDAY = "any other public holiday"
_FURTHEST_RATIO = 1000.0  # a price of 0 must not sell without end
BySegment = dict[str, float]


@dataclass(frozen=True)
class Effect:
    value: Any  # the occasion's name, or the input's value; None for a number
    size: float
    error: float  # its standard error
    seen: int
    by_segment: BySegment = field(default_factory=dict, hash=False)  # the sizes of the segments that differ
    on_weekends: float = 1.0  # the share of the size that is left then

    def __post_init__(self) -> None:
        if not np.isfinite([self.size, self.error, self.seen, self.on_weekends, *self.by_segment.values()]).all():
            raise ValueError("An effect's numbers must be finite.")

    def sizes(self, segments: pd.Index) -> np.ndarray:
        return looked_up(self.by_segment, segments, self.size)


@dataclass(frozen=True)
class Occasions:
    kind: str
    effects: tuple[Effect, ...]
    first: int = 0  # an off season's days of the year
    last: int = 0

    def __post_init__(self) -> None:
        if self.kind not in (*KINDS, OFF_SEASON):
            raise ValueError(f"{self.kind!r} is no kind of occasion.")

    def codes(self, dates: Dates) -> np.ndarray:
        """For each of the dates, the number of its effect, or -1."""
        if self.kind == OFF_SEASON:
            return np.where(is_between(dates.day_of_year, self.first, self.last), 0, -1)
        names, own = dates.names(self.kind), pd.Index([effect.value for effect in self.effects], dtype=object)
        codes = own.get_indexer(names)
        if self.kind == HOLIDAY and OTHER_HOLIDAY in own:
            codes[(codes < 0) & (names != "")] = own.get_loc(OTHER_HOLIDAY)
        return codes

    def changes(self, codes: np.ndarray, is_weekend: np.ndarray, segments: pd.Index) -> np.ndarray:
        """Dates x segments, for dates that have an effect."""
        sizes = _table(self.effects, segments)[codes]
        shares = np.array([effect.on_weekends for effect in self.effects])[codes]
        return np.where(is_weekend[:, None] & (sizes != CLOSED), shares[:, None] * sizes, sizes)


@dataclass(frozen=True)
class Closure:
    """Values of an input at which the target is zero."""

    column: str
    effects: tuple[Effect, ...]

    def change(self, values: np.ndarray, segment: np.ndarray, segments: pd.Index) -> np.ndarray:
        return np.where(np.isin(values, [effect.value for effect in self.effects]), CLOSED, 0.0)

    def variance(self, values: np.ndarray, segment: np.ndarray, segments: pd.Index) -> np.ndarray:
        return np.zeros(len(values))


@dataclass(frozen=True)
class Labels:
    """A flag or a category, set against its `usual` value."""

    column: str
    effects: tuple[Effect, ...]
    usual: float
    values: tuple[float, ...]  # all that were seen, in order; any other counts as the nearest of them

    def __post_init__(self) -> None:
        if not self.values or not {effect.value for effect in self.effects} <= set(self.values):
            raise ValueError(f"The effects of {self.column!r} are of values that it has not had.")

    def change(self, values: np.ndarray, segment: np.ndarray, segments: pd.Index) -> np.ndarray:
        return _table(self.effects, segments)[self._codes(values), segment]

    def variance(self, values: np.ndarray, segment: np.ndarray, segments: pd.Index) -> np.ndarray:
        return np.array([*(effect.error for effect in self.effects), 0])[self._codes(values)] ** 2

    def _codes(self, values: np.ndarray) -> np.ndarray:
        seen = np.array(self.values, dtype=float)
        nearest = np.searchsorted((seen[1:] + seen[:-1]) / 2, values)
        codes = pd.Index([effect.value for effect in self.effects], dtype=float).get_indexer(seen)
        return np.where(np.isnan(values), -1, codes[nearest])


@dataclass(frozen=True)
class Number:
    """An elasticity or a slope, about each segment's usual value."""

    column: str
    effects: tuple[Effect]
    is_elasticity: bool
    usual: float
    usual_by_segment: BySegment = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if len(self.effects) != 1 or not np.isfinite([self.usual, *self.usual_by_segment.values()]).all():
            raise ValueError(f"The number {self.column!r} needs one effect, and finite usual values.")

    def distance(self, values: np.ndarray, usual: np.ndarray) -> np.ndarray:
        """0 where there is no value."""
        if self.is_elasticity:
            return np.nan_to_num(np.log(np.clip(values / usual, 1 / _FURTHEST_RATIO, _FURTHEST_RATIO)))
        return np.nan_to_num(values - usual)

    def change(self, values: np.ndarray, segment: np.ndarray, segments: pd.Index) -> np.ndarray:
        distance = self.distance(values, self.usual_values(segments)[segment])
        change = self.effects[0].sizes(segments)[segment] * distance
        return np.expm1(change) if self.is_elasticity else change

    def variance(self, values: np.ndarray, segment: np.ndarray, segments: pd.Index) -> np.ndarray:
        return (self.effects[0].error * self.distance(values, self.usual_values(segments)[segment])) ** 2

    def usual_values(self, segments: pd.Index) -> np.ndarray:
        return looked_up(self.usual_by_segment, segments, self.usual)


InputCause = Closure | Labels | Number


def looked_up(by_segment: BySegment, segments: pd.Index, default: float) -> np.ndarray:
    if not by_segment:
        return np.full(len(segments), default)
    return np.array([by_segment.get(label_text(name), default) for name in segments], dtype=float)


def by_segment(segments: pd.Index, values: np.ndarray, default: float) -> BySegment:
    """The values that differ from the default."""
    pairs = zip(segments, values.tolist(), strict=True)
    return {label_text(name): value for name, value in pairs if value != default and np.isfinite(value)}


def segment_means(grid: Grid, values: np.ndarray) -> np.ndarray:
    """Over the cells with a target; NaN for a segment that has none."""
    is_counted = ~np.isnan(grid.target) & np.isfinite(values)
    starts = grid.offsets[:-1]
    totals = np.add.reduceat(np.where(is_counted, values, 0), starts, dtype=float)
    counts = np.add.reduceat(is_counted, starts, dtype=float)
    return totals / np.where(counts > 0, counts, np.nan)


def _table(effects: tuple[Effect, ...], segments: pd.Index) -> np.ndarray:
    """Effects x segments, and a last row of zeros for the code -1."""
    return np.array([*(effect.sizes(segments) for effect in effects), np.zeros(len(segments))])
