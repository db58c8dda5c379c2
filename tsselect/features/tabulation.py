"""What a plan holds, and how that turns a grid into a model's tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tsselect._utils.threads import thread_count, thread_map
from tsselect.effects.effects import Adjustment, Effects
from tsselect.features.base import Feature
from tsselect.features.bounds import Bounds
from tsselect.features.encoding import Input, encoded
from tsselect.features.newcomers import Newcomers
from tsselect.features.origins import Draws, RowIndex, training_rows
from tsselect.features.peers import peer_grid, peer_inputs, peer_sums
from tsselect.features.reference import Reference
from tsselect.features.rows import Rows
from tsselect.features.sample import Column, ModelTable, Sample, Starts
from tsselect.panel.frames import Keys
from tsselect.panel.grid import Grid
from tsselect.panel.regular_axis import regular_axis
from tsselect.panel.timeline import Frequency
from tsselect.panel.week_stamps import stamped_at

Shared = dict[Any, Any]  # what the chunks of one grid have in common


@dataclass(frozen=True, repr=False)
class Tabulation:
    """The defaults are those of a plan of version 1, which has none of those fields."""

    horizon: int
    frequency: Frequency
    zone: str | None
    keys: Keys
    columns: tuple[Column, ...]
    references: tuple[Reference, ...]  # the tables use the first; the default model also averages over the rest
    encodings: tuple[Input, ...]
    size_window: int
    warm_up: int  # the steps of history that a training row must have
    usual_level: float  # for a segment with no history
    never_negative: bool
    metric: str = "MAE"
    note: str = ""
    bounds: Bounds = Bounds()  # noqa: RUF009  (a pickle that lacks a field gets it from the class)
    causes: Effects = Effects()  # noqa: RUF009
    signs: tuple[tuple[str, int], ...] = ()
    left_out: tuple[tuple[str, str], ...] = field(default=(), compare=False)  # inputs, each with the reason
    newcomers: Newcomers = Newcomers()  # noqa: RUF009
    draws_by: Draws = "name"
    holds_lately_flat: bool = True  # otherwise only a series that has never moved is held where it is

    @property
    def known_inputs(self) -> list[Input]:
        return [column for column in self.encodings if column.role == "known_future"]

    @property
    def all_features(self) -> list[Feature]:
        return [*(column.feature for column in self.columns), *(reference.level for reference in self.references)]

    @property
    def peer_inputs(self) -> list[str] | None:
        """The inputs that are read over all segments; None if nothing reads the peers at all."""
        inputs = peer_inputs(self.all_features)
        return [] if inputs is None and self.newcomers.young else inputs

    def training_rows(
        self, grid: Grid, draws: int = 1, most: int | None = None, after: int = -1, seed: int = 0
    ) -> RowIndex:
        """The times to learn from that lie after the tick `after`, each `draws` times; of over `most`, a sample."""
        visible = self.without_effects(grid) if self.causes.can_mask else grid
        return training_rows(visible, self.horizon, self.warm_up, draws, most, after, seed, self.draws_by)

    def sample(self, grid: Grid, index: RowIndex, peers: Grid | None = None) -> Sample:
        """These rows, at which any feature can then be read. Without `peers`, the grid must hold all segments."""
        peers = peers or self.peers(grid)
        shared: Shared = {}
        parts = [self._sample(grid, segments, part, peers, shared) for segments, _, part in index.by_chunk(grid)]
        return Sample.joined(parts, index, self._starts)

    def tables(
        self,
        grid: Grid,
        index: RowIndex,
        references: Sequence[Reference],
        is_future: bool | np.ndarray = False,
        peers: Grid | None = None,
    ) -> list[ModelTable]:
        """One for each of `references`, a chunk at a time. Training and future rows differ only in their index."""
        x = np.empty((len(references), len(self.columns), len(index)), dtype=np.float32)
        level, size = np.empty((2, len(references), len(index)))
        is_future = np.broadcast_to(is_future, len(index))
        peers = peers or self.peers(grid)
        shared: Shared = {}

        def fill(chunk: tuple[slice, slice, RowIndex]) -> None:
            segments, span, part = chunk
            sample = self._sample(grid, segments, part, peers, shared)
            for at, reference in enumerate(references):
                scale = sample.table(reference, self.columns, is_future[span], x[at, :, span]).scale
                level[at, span], size[at, span] = scale.level, scale.size

        thread_map(fill, index.by_chunk(grid), thread_count())
        actual = index.targets(grid)
        return [ModelTable(index, x[at].T, actual, it.at(level[at], size[at])) for at, it in enumerate(references)]

    def peers(self, grid: Grid) -> Grid | None:
        """All segments as one series, if anything reads that."""
        inputs = peer_inputs(self.all_features)
        if inputs is None and not self.newcomers.are_among(grid):
            return None
        timeline = regular_axis(grid.timeline, self.frequency).timeline
        return peer_grid(timeline, inputs or [], self.peer_sums(grid, inputs or []))

    def peer_sums(self, grid: Grid, inputs: list[str]) -> np.ndarray:
        shared: Shared = {}

        def sums(segments: slice) -> np.ndarray:
            (rows,) = self._sample(grid, segments, RowIndex.empty(), None, shared).chunks
            return peer_sums(rows, inputs, self.newcomers.young)

        return np.sum(thread_map(sums, list(grid.chunks()), thread_count()), axis=0)

    def without_effects(self, grid: Grid) -> Grid:
        """With the target as it would have been; NaN where the effects left too little of it to tell."""
        if not self.causes:
            return grid
        target = np.empty_like(grid.target)
        shared: Shared = {}
        for segments in grid.chunks():
            part = self._with_causes(grid.part(segments))
            cells = slice(grid.offsets[segments.start], grid.offsets[segments.stop])
            target[cells] = self.causes.on(part, shared).take_out(part.target)
        return replace(grid, target=target)

    def adjustment(self, grid: Grid, index: RowIndex) -> Adjustment:
        """What the effects do at these rows."""
        shared: Shared = {}
        parts = [self.causes.on(part, shared)[cells] for part, cells in self._parts(grid, index)]
        return Adjustment.joined(parts)

    def effect_uncertainty(self, grid: Grid, index: RowIndex, forecast: np.ndarray) -> np.ndarray:
        """The standard error that estimating the effects adds to each of these forecasts."""
        if not self.causes or not len(index):
            return np.zeros(len(index))
        shared: Shared = {}
        errors = np.concatenate(
            [self.causes.deviation(part, shared)[cells] for part, cells in self._parts(grid, index)]
        )
        if self.causes.unit is not None:
            return errors
        factor = self.adjustment(grid, index).factor
        return errors * np.divide(abs(forecast), factor, out=np.zeros(len(index)), where=factor > 0)

    @property
    def _starts(self) -> Starts:
        return Starts(self.usual_level, self.newcomers, self.size_window if self.holds_lately_flat else None)

    def _with_causes(self, grid: Grid) -> Grid:
        grid = stamped_at(grid, self.frequency.stamps_end)
        return encoded(grid, [column for column in self.encodings if column.name in self.causes.columns])

    def _parts(self, grid: Grid, index: RowIndex) -> list[tuple[Grid, np.ndarray]]:
        """Each chunk that has some of these rows, and their cells in it."""
        found = []
        for segments, _, rows in index.by_chunk(grid):
            part = self._with_causes(grid.part(segments))
            found.append((part, part.cells(rows.segment - segments.start, rows.tick)))
        return found

    def _sample(self, grid: Grid, segments: slice, index: RowIndex, peers: Grid | None, shared: Shared) -> Sample:
        """Of the rows of one chunk. Features read the target without its effects, on the local clock."""
        part, segment = encoded(grid.part(segments), self.encodings), index.segment - segments.start
        cells, adjustment = part.cells(segment, index.tick), None
        if self.causes:
            everywhere = self.causes.on(stamped_at(part, self.frequency.stamps_end), shared)
            part, adjustment = replace(part, target=everywhere.take_out(part.target)), everywhere[cells]
        axis = regular_axis(grid.timeline, self.frequency)
        tick, step = axis.rows(index.tick, index.step)
        rows = Rows(axis.grid(part), segment, tick, step, self.size_window, peers, shared, self.bounds)
        return Sample([rows], index, part.target[cells], adjustment, self._starts)
