"""Many series with their features, served to the kernels in blocks of whole segments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Protocol

import numpy as np
import pandas as pd

from tsselect._utils.threads import even_slices, thread_map
from tsselect.panel.columns import category_count
from tsselect.panel.readings import fill_blanks, mean_target_by_label
from tsselect.panel.stores import CELLS_PER_THREAD, Store, read_only

RESIDENT_CELLS = 8_000_000  # a panel up to this size is copied once and kept
BLANK_LABEL = "(blank)"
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
        return self._own(self.panel.times)

    @property
    def weights(self) -> np.ndarray:
        """Empty where rows weigh the same."""
        return np.empty(0) if self.panel.weights is None else self._own(self.panel.weights)

    def _own(self, by_row: np.ndarray) -> np.ndarray:
        first = self.panel.offsets[self.start] - self.offsets[0]
        return by_row[first : first + len(self.target)]


Kernel = Callable[[Block], np.ndarray]


class Blocks(Protocol):
    """All that the filter methods need of a panel, wherever its rows are."""

    features: list[str]
    segments: pd.Index
    time_features: list[str]
    threads: int
    blank_values: dict[int, float]
    has_levels: bool

    def reading(
        self, blank_values: dict[int, float] = ..., code_counts: dict[int, int] = ..., is_brief: bool = ...
    ) -> "Blocks": ...

    def unweighted(self) -> "Blocks": ...

    @property
    def is_resident(self) -> bool: ...

    @property
    def n_times(self) -> int: ...

    def map_panels(self, function: Callable[["Panel"], np.ndarray]) -> np.ndarray: ...

    def map_blocks(self, kernel: Kernel, features: np.ndarray, cells_per_thread: int = ...) -> list[np.ndarray]: ...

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
    weights: np.ndarray | None = None
    original_order: list[str] | None = None  # of the features, to which a model's settings may refer
    blank_values: dict[int, float] = field(default_factory=dict)  # what blanks count as, after a segment's first value
    code_counts: dict[int, int] = field(default_factory=dict)  # for whole numbers that are read as labels
    n_outputs: int = 1  # the columns of y; each has an equal run of the segments
    is_brief: bool = False  # only a few features will be read, so none are kept
    has_levels: bool = False  # the target is as the user gave it, not a departure from each segment's level

    def reading(
        self,
        blank_values: dict[int, float] | None = None,
        code_counts: dict[int, int] | None = None,
        is_brief: bool = False,
    ) -> "Panel":
        """The same data, with more of its blanks read as values, or of its numbers as labels."""
        blanks, dtypes = dict(blank_values or {}), dict(self.category_dtypes)
        for feature in blanks.keys() & dtypes.keys():
            labels = [label for label in dtypes[feature].categories if label != BLANK_LABEL]
            blanks[feature] = len(labels)
            dtypes[feature] = pd.CategoricalDtype([*labels, BLANK_LABEL])
        counts = self.code_counts | (code_counts or {})
        return replace(
            self, category_dtypes=dtypes, blank_values=self.blank_values | blanks, code_counts=counts, is_brief=is_brief
        )

    def unweighted(self) -> "Panel":
        """For methods that take no weights: the rows that a sample in proportion to them keeps."""
        if self.weights is None:
            return self
        # Keeping every row from this weight up leaves about as many as the weighted data is worth.
        shares = np.minimum(self.weights * self.weights.sum() / (self.weights**2).sum(), 1)
        is_kept = np.random.default_rng(0).random(len(shares)) < shares
        return replace(self, target=np.where(is_kept, self.target, np.nan), weights=None)

    @cached_property
    def segment_numbers(self) -> np.ndarray:
        """In the whole data, of which this may be one partition."""
        return np.arange(len(self.segments))

    @cached_property
    def original_places(self) -> tuple[tuple[str, ...], np.ndarray]:
        """The features in the caller's order, and where each of ours stands in it."""
        names = tuple(self.original_order or self.features)
        return names, pd.Index(names, dtype=object).get_indexer(self.features)

    @cached_property
    def categories(self) -> np.ndarray:
        counts = np.zeros(len(self.features), dtype=np.int64)
        for feature, dtype in self.category_dtypes.items():
            counts[feature] = category_count(dtype)
        counts[list(self.code_counts)] = list(self.code_counts.values())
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
        return not self.is_brief and (is_small or len(self.segments) < 4 or self._in_place is not None)

    def block(self, features: np.ndarray, start: int = 0, stop: int | None = None) -> Block:
        """The given features, in any order and with repeats, in the segments from `start` to `stop`."""
        stop = len(self.segments) if stop is None else stop
        offsets = self.offsets[start : stop + 1]
        target = read_only(self.target)
        if self.is_resident:
            values, raw, numeric = self._whole
            rows = features
        else:
            distinct, rows = np.unique(features, return_inverse=True)
            rows = rows.reshape(features.shape)
            values, raw, numeric = self._read(distinct, start, stop)
            target = target[offsets[0] : offsets[-1]]
            offsets = offsets - offsets[0]
        return Block(values, target, offsets, raw[rows], numeric[rows], self.categories[features], self, start)

    def map_blocks(
        self, kernel: Kernel, features: np.ndarray, cells_per_thread: int = CELLS_PER_THREAD
    ) -> list[np.ndarray]:
        """One result per block. The last axes of `features` and of the results correspond, item by item."""
        if len(self._spans) > 1:
            return thread_map(lambda span: kernel(self.block(features, *span)), self._spans, self.threads)
        count = features.shape[-1]
        threads = min(self.threads, count, count * len(self.target) // cells_per_thread)
        if threads <= 1:
            return [kernel(self.block(features))]
        parts = even_slices(count, threads)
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
        block = self.block(np.array([feature]))
        grid = np.full((len(segments), self.n_times), np.nan)
        for row, segment in zip(grid, segments, strict=True):
            span = slice(*self.offsets[segment : segment + 2])
            row[self.times[span]] = block.values[block.numeric[0], span]
        return grid

    def positions(self, names: Sequence[str]) -> np.ndarray:
        position = {name: number for number, name in enumerate(self.features)}
        return np.array([position[name] for name in names], dtype=np.int64)

    @cached_property
    def _in_place(self) -> tuple[np.ndarray, np.ndarray] | None:
        return None if self.categories.any() or self.blank_values else self.store.in_place()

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
        for row in np.flatnonzero(np.isin(features, list(self.blank_values))):
            fill_blanks(values[row], offsets, self.blank_values[features[row]])
        raw = np.arange(len(features))
        numeric = raw.copy()
        numeric[coded] = len(features) + np.arange(len(coded))
        for row in coded:
            mean_target_by_label(values[row], target, offsets, categories[row], values[numeric[row]])
        return read_only(values), raw, numeric


def in_memory(blocks: Blocks) -> Panel:
    """For methods that need the rows themselves."""
    if not isinstance(blocks, Panel):
        raise TypeError("This method needs the data in memory. Call .compute() on it, or on some of its segments.")
    return blocks
