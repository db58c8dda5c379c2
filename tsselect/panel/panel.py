"""Many series with their features, served to the kernels in blocks of whole segments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Protocol

import numpy as np
import pandas as pd
from numba import njit

from tsselect._utils.threads import even_slices, thread_map
from tsselect.panel.columns import category_count
from tsselect.panel.stores import CELLS_PER_THREAD, Store, read_only

RESIDENT_CELLS = 8_000_000  # a panel up to this size is copied once and kept
BLOCK_CELLS = 1_000_000
BLOCK_SEGMENTS = 500  # bounds the per-segment results of one block


@dataclass
class Block:
    """Whole segments, in time order. Segment s is `values[:, offsets[s]:offsets[s + 1]]`."""

    values: np.ndarray
    target: np.ndarray
    offsets: np.ndarray
    raw: np.ndarray  # each requested feature's row of `values`
    numeric: np.ndarray  # the same, but a category is replaced by its mean target in the segment
    categories: np.ndarray  # each requested feature's number of labels; 0 for numbers
    panel: "Panel"
    start: int  # the panel's number for the first segment

    @property
    def segments(self) -> np.ndarray:
        """The segments' numbers in the whole data."""
        return self.panel.segment_numbers[self.start : self.start + len(self.offsets) - 1]

    @property
    def times(self) -> np.ndarray:
        """The place of each column of `values` on the shared time axis."""
        first = self.panel.offsets[self.start] - self.offsets[0]
        return self.panel.times[first : first + len(self.target)]


Kernel = Callable[[Block], np.ndarray]


class Blocks(Protocol):
    """All that the filter methods need of a panel, wherever its rows are."""

    features: list[str]
    segments: pd.Index
    time_features: list[str]
    threads: int

    @property
    def is_resident(self) -> bool: ...

    @property
    def n_times(self) -> int: ...

    def map_panels(self, function: Callable[["Panel"], np.ndarray]) -> np.ndarray: ...

    def map_blocks(self, kernel: Kernel, features: np.ndarray) -> list[np.ndarray]: ...

    def by_segment(self, kernel: Kernel, features: np.ndarray) -> np.ndarray: ...


@dataclass
class Panel:
    """Rows are sorted by segment, then time. Features and segments are sorted by name, which settles every tie."""

    features: list[str]
    segments: pd.Index
    offsets: np.ndarray
    target: np.ndarray
    store: Store
    timestamps: pd.Index | None = None  # None when row order is time
    ticks: np.ndarray | None = None  # each row's position in `timestamps`; None when all segments end together
    category_dtypes: dict[int, pd.CategoricalDtype] = field(default_factory=dict)
    time_features: list[str] = field(default_factory=list)
    threads: int = 1

    @cached_property
    def segment_numbers(self) -> np.ndarray:
        """In the whole data, of which this may be one partition."""
        return np.arange(len(self.segments))

    @cached_property
    def categories(self) -> np.ndarray:
        counts = np.zeros(len(self.features), dtype=np.int64)
        for feature, dtype in self.category_dtypes.items():
            counts[feature] = category_count(dtype)
        return counts

    @cached_property
    def times(self) -> np.ndarray:
        """Each row's place on the time axis that all segments share."""
        if self.ticks is not None:
            return self.ticks
        lengths = np.diff(self.offsets)
        return np.arange(len(self.target)) - np.repeat(self.offsets[1:] - lengths.max(), lengths)

    @property
    def n_times(self) -> int:
        return int(np.diff(self.offsets).max()) if self.timestamps is None else len(self.timestamps)

    @cached_property
    def is_resident(self) -> bool:
        """Whether all values are at hand, so that a pass over a few features costs little."""
        is_small = len(self.target) * len(self.features) <= RESIDENT_CELLS
        return is_small or len(self.segments) < 4 or self._in_place is not None

    def block(self, features: np.ndarray, start: int = 0, stop: int | None = None) -> Block:
        """The given features, in any order and with repeats, in the segments from `start` to `stop`."""
        stop = len(self.segments) if stop is None else stop
        offsets, target = self.offsets[start : stop + 1], read_only(self.target)
        if self.is_resident:
            (values, raw, numeric), rows = self._whole, features
        else:
            distinct, rows = np.unique(features, return_inverse=True)
            (values, raw, numeric), rows = self._read(distinct, start, stop), rows.reshape(features.shape)
            offsets, target = offsets - offsets[0], target[offsets[0] : offsets[-1]]
        return Block(values, target, offsets, raw[rows], numeric[rows], self.categories[features], self, start)

    def map_blocks(self, kernel: Kernel, features: np.ndarray) -> list[np.ndarray]:
        """One result per block. The last axes of `features` and of the results correspond, item by item."""
        if len(self._spans) > 1:
            return thread_map(lambda span: kernel(self.block(features, *span)), self._spans, self.threads)
        count = features.shape[-1]
        parts = even_slices(count, min(self.threads, count * len(self.target) // CELLS_PER_THREAD))
        if len(parts) == 1:
            return [kernel(self.block(features))]
        blocks = [self.block(features[..., part]) for part in parts]
        return [np.concatenate(thread_map(kernel, blocks, self.threads), axis=-1)]

    def map_panels(self, function: Callable[["Panel"], np.ndarray]) -> np.ndarray:
        """Segments x features, from a function that needs a whole panel in memory."""
        return function(self)

    def by_segment(self, kernel: Kernel, features: np.ndarray) -> np.ndarray:
        """Join the results of a kernel whose last two axes are segment and feature."""
        results = self.map_blocks(kernel, features)
        return results[0] if len(results) == 1 else np.concatenate(results, axis=-2)

    def grid(self, feature: int, segments: np.ndarray) -> np.ndarray:
        """One feature's numeric form as `segments` x time."""
        block, grid = self.block(np.array([feature])), np.full((len(segments), self.n_times), np.nan)
        for row, segment in zip(grid, segments, strict=True):
            span = slice(*self.offsets[segment : segment + 2])
            row[self.times[span]] = block.values[block.numeric[0], span]
        return grid

    def positions(self, names: Sequence[str]) -> np.ndarray:
        position = {name: number for number, name in enumerate(self.features)}
        return np.array([position[name] for name in names], dtype=np.int64)

    @cached_property
    def _in_place(self) -> tuple[np.ndarray, np.ndarray] | None:
        return None if self.categories.any() else self.store.in_place()

    @cached_property
    def _whole(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if self._in_place is None:
            return self._read(np.arange(len(self.features)), 0, len(self.segments))
        values, rows = self._in_place
        return values, rows, rows

    @cached_property
    def _spans(self) -> list[tuple[int, int]]:
        """Cut by the data alone, so that sums over blocks do not depend on the number of threads."""
        group = np.arange(len(self.segments)) // BLOCK_SEGMENTS
        if self.is_resident:
            _ = self._whole  # read it here, not once in every thread
        else:
            group = group + self.offsets[:-1] * len(self.features) // BLOCK_CELLS
        return list(pairwise([0, *(np.flatnonzero(np.diff(group)) + 1).tolist(), len(self.segments)]))

    def _read(self, features: np.ndarray, start: int, stop: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A copy of the values, and the features' raw and numeric rows in it."""
        first, last = self.offsets[start], self.offsets[stop]
        offsets = self.offsets[start : stop + 1] - first
        target = read_only(self.target[first:last])
        categories = self.categories[features]
        coded = np.flatnonzero(categories)
        values = np.empty((len(features) + len(coded), last - first))
        self.store.fill(values[: len(features)], features, first, self.threads)
        raw = np.arange(len(features))
        numeric = raw.copy()
        numeric[coded] = len(features) + np.arange(len(coded))
        for row in coded:
            _mean_target_by_label(values[row], target, offsets, categories[row], values[numeric[row]])
        return read_only(values), raw, numeric


@njit(cache=True, nogil=True)
def _mean_target_by_label(
    codes: np.ndarray, target: np.ndarray, offsets: np.ndarray, n_labels: int, out: np.ndarray
) -> None:
    total, count = np.zeros(n_labels), np.zeros(n_labels)
    owner = np.full(n_labels, -1)  # the segment that a label's sums belong to, which saves clearing them all
    for segment in range(len(offsets) - 1):
        for i in range(offsets[segment], offsets[segment + 1]):
            if np.isfinite(codes[i]) and np.isfinite(target[i]):
                label = int(codes[i])
                if owner[label] != segment:
                    owner[label], total[label], count[label] = segment, 0.0, 0.0
                total[label] += target[i]
                count[label] += 1
        for i in range(offsets[segment], offsets[segment + 1]):
            seen = np.isfinite(codes[i]) and owner[int(codes[i])] == segment
            out[i] = total[int(codes[i])] / count[int(codes[i])] if seen else np.nan
