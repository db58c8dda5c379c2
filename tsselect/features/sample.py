"""Features at given rows in their own units, from which the table for any reference level follows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tsselect._utils.threads import thread_count, thread_map
from tsselect.features.base import Feature, values_of
from tsselect.features.origins import RowIndex
from tsselect.features.reference import Reference, Scale, flat_levels, levels, sizes
from tsselect.features.rows import Rows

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


@dataclass
class Sample:
    """Rows at which any feature can be read. Whatever is read is kept, for all parts of the sample."""

    chunks: list[Rows]
    index: RowIndex
    actual: np.ndarray
    usual_level: float  # for a segment with no history
    candidates: Sequence[Feature] = ()  # that a feature which is being fitted may build on
    _chosen: Chosen = field(default_factory=lambda: slice(None))
    _read: dict[Any, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, chosen: Chosen) -> "Sample":
        positions = np.arange(sum(len(rows.tick) for rows in self.chunks))[self._chosen]
        return replace(self, index=self.index[chosen], actual=self.actual[chosen], _chosen=positions[chosen])

    def values(self, feature: Feature) -> np.ndarray:
        """NaN where the history does not tell."""
        return self._each(feature, lambda rows: values_of(feature, rows))

    def level(self, feature: Feature) -> np.ndarray:
        """A feature in the target's units as a reference level; NaN only in a segment with no history."""
        return self._each(("level", feature), lambda rows: levels(rows, feature))

    @property
    def size(self) -> np.ndarray:
        return self._each("size", lambda rows: np.nan_to_num(sizes(rows)))

    def scale(self, reference: Reference) -> Scale:
        level = self.level(reference.level)
        is_new = np.isnan(level)
        level = np.where(is_new, self.usual_level, level)
        size = self._each(("size", reference), reference.sizes)
        return reference.at(level, np.where(is_new, abs(self.usual_level), size))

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
        if np.any(is_future):  # a model of all segments would add its noise to a series that never moves
            flat = self._each("flat", flat_levels)
            is_flat = ~np.isnan(flat) & is_future
            scale = reference.at(np.where(is_flat, flat, scale.level), np.where(is_flat, 0, scale.size))
        return ModelTable(self.index, out.T, self.actual, scale)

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
