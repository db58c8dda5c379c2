"""Features at given rows in their own units, from which the table for any reference level follows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tsselect._utils.threads import thread_count, thread_map
from tsselect.effects.effects import Adjustment
from tsselect.features.base import Feature, values_of
from tsselect.features.newcomers import Newcomers
from tsselect.features.origins import RowIndex
from tsselect.features.reference import Reference, Scale, levels, sizes
from tsselect.features.rows import Rows
from tsselect.kernels.rolling import carried_forward

Chosen = np.ndarray | slice


@dataclass(frozen=True)
class Column:
    name: str
    feature: Feature
    filler: float = 0.0  # stands in where the feature has no value


@dataclass
class ModelTable:
    """What a model sees under one reference level."""

    index: RowIndex
    x: np.ndarray  # rows x features, with no NaN
    actual: np.ndarray  # in the target's own units
    scale: Scale

    @property
    def y(self) -> np.ndarray:
        return self.scale.to_model(self.actual)


@dataclass(frozen=True)
class Starts:
    """The levels of series that give a model nothing to go by: new ones, and flat ones."""

    usual_level: float
    newcomers: Newcomers
    flat_window: int | None  # the steps over which a flat series has not moved; None for its whole history


@dataclass
class Sample:
    """Rows at which any feature can be read. Whatever is read is kept, for all parts of the sample.

    All of it is without the effects, `actual` too. Only a `table` has them put back, in its scale and its `actual`.
    """

    chunks: list[Rows]
    index: RowIndex
    actual: np.ndarray
    adjustment: Adjustment | None
    starts: Starts
    candidates: Sequence[Feature] = ()  # that a feature which is being fitted may build on
    _chosen: Chosen = field(default_factory=lambda: slice(None))
    _read: dict[Any, np.ndarray] = field(default_factory=dict)

    @classmethod
    def joined(cls, parts: Sequence["Sample"], index: RowIndex, starts: Starts) -> "Sample":
        adjustments = [part.adjustment for part in parts if part.adjustment is not None]
        actual = np.concatenate([np.empty(0), *(part.actual for part in parts)])
        chunks = [rows for part in parts for rows in part.chunks]
        return cls(chunks, index, actual, Adjustment.joined(adjustments) if adjustments else None, starts)

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, chosen: Chosen) -> "Sample":
        positions = np.arange(sum(len(rows.tick) for rows in self.chunks))[self._chosen]
        part = replace(self, index=self.index[chosen], actual=self.actual[chosen], _chosen=positions[chosen])
        if self.adjustment is not None:
            part.adjustment = self.adjustment[chosen]
        return part

    def values(self, feature: Feature) -> np.ndarray:
        """NaN where the history does not tell."""
        return self._each(feature, lambda rows: values_of(feature, rows))

    def level(self, feature: Feature) -> np.ndarray:
        """A feature in the target's units as a reference level; NaN only in a segment with no history."""
        return self._each(("level", feature), lambda rows: levels(rows, feature))

    @property
    def size(self) -> np.ndarray:
        return self._each("size", lambda rows: np.nan_to_num(sizes(rows)))

    def scale(self, reference: Reference, is_future: bool | np.ndarray = False) -> Scale:
        newcomers, level = self.starts.newcomers, self.level(reference.level)
        size = self._each(("size", reference), reference.sizes)
        is_new = np.isnan(level)
        if is_new.any():
            usual = self._each("usual", lambda rows: newcomers.usual_levels(rows, self.starts.usual_level))
            level, size = np.where(is_new, usual, level), np.where(is_new, abs(usual), size)
        if newcomers.young:
            young = self._each("young", lambda rows: newcomers.young_levels(rows, self.starts.usual_level))
            level = np.where(np.isnan(young), level, young)
        if np.any(is_future):  # a model of all segments would add its noise to a series that never moves
            flat = self._each("flat", lambda rows: _flat_levels(rows, self.starts.flat_window))
            is_flat = ~np.isnan(flat) & is_future
            level, size = np.where(is_flat, flat, level), np.where(is_flat, 0, size)
        return reference.at(level, size)

    def table(
        self,
        reference: Reference,
        columns: Sequence[Column],
        is_future: bool | np.ndarray = False,
        out: np.ndarray | None = None,
    ) -> ModelTable:
        """`out`, if given, is columns x rows."""
        scale = self.scale(reference)
        if out is None:
            out = np.empty((len(columns), len(self)), dtype=np.float32)
        for into, column in zip(out, columns, strict=True):
            scale.write(into, self.values(column.feature), column.feature.unit, column.filler)
        if np.any(is_future):
            scale = self.scale(reference, is_future)
        if self.adjustment is None:
            return ModelTable(self.index, out.T, self.actual, scale)
        scale = reference.at(self.adjustment.put_back(scale.level), self.adjustment.factor * scale.size)
        return ModelTable(self.index, out.T, self.adjustment.put_back(self.actual), scale)

    def read_ahead(self, features: Sequence[Feature]) -> None:
        """Compute these features on all threads, and free the whole series that they were read from."""

        def read(rows: Rows) -> None:
            with np.errstate(all="ignore"):
                for feature in features:
                    values_of(feature, rows)
            rows.keep_only(features)

        thread_map(read, self.chunks, thread_count())

    def _each(self, key: Any, read: Callable[[Rows], np.ndarray]) -> np.ndarray:
        if key not in self._read:
            with np.errstate(all="ignore"):  # what cannot be computed is NaN
                parts = [read(rows) for rows in self.chunks]
            self._read[key] = parts[0] if len(parts) == 1 else np.concatenate([np.empty(0), *parts])
        return self._read[key][self._chosen]


def _flat_levels(rows: Rows, window: int | None) -> np.ndarray:
    """The value of a series that has had no other over the window; NaN for any other series."""
    known = carried_forward(rows.column(), rows.grid.offsets)
    moves = rows.rolling(abs(rows.column() - rows.shifted(known, 1)), window or len(known))
    return np.where(rows.past(moves) == 0, rows.past(known), np.nan)
