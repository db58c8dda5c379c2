"""Features and reference levels at given rows, computed a chunk of segments at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tsselect._utils.threads import thread_count, thread_map
from tsselect.features.base import Feature
from tsselect.features.encoding import Input, encoded
from tsselect.features.origins import RowIndex
from tsselect.features.peers import OfPeers, peer_grid, peer_sums
from tsselect.features.reference import Scale
from tsselect.features.rows import Rows
from tsselect.panel.grid import Grid


@dataclass
class Table:
    """What a model sees under one reference level."""

    index: RowIndex
    x: np.ndarray  # rows x features, with no NaN
    actual: np.ndarray  # in the target's own units
    scale: Scale

    @property
    def y(self) -> np.ndarray:
        return self.scale.to_model(self.actual)


def peer_inputs(features: Sequence[Feature]) -> list[str] | None:
    """The inputs that are read over all segments; None if no feature reads the peers at all."""
    readers = [feature for feature in features if isinstance(feature, OfPeers)]
    return sorted({name for feature in readers for name in feature.columns}) if readers else None


def find_peers(grid: Grid, encodings: Sequence[Input], features: Sequence[Feature], size_window: int) -> Grid | None:
    inputs = peer_inputs(features)
    return None if inputs is None else peer_grid(grid.timeline, inputs, peer_sums(grid, encodings, inputs, size_window))


def for_each_chunk(
    grid: Grid,
    encodings: Sequence[Input],
    index: RowIndex,
    size_window: int,
    peers: Grid | None,
    fill: Callable[[Rows, slice], None],
) -> None:
    """Call `fill` with the rows of each chunk, and their place in `index`. Inputs are encoded chunk by chunk."""
    shared: dict[Any, Any] = {}

    def run(segments: slice) -> None:
        span = slice(*index.segment.searchsorted([segments.start, segments.stop]))
        if span.stop > span.start:
            part, own = index[span], grid.part(segments)
            rows = Rows(
                encoded(own, encodings) if encodings else own,
                part.segment - segments.start,
                part.tick,
                part.step,
                size_window,
                peers,
                shared,
            )
            with np.errstate(all="ignore"):  # what cannot be computed is NaN
                fill(rows, span)

    thread_map(run, list(grid.chunks()), thread_count())
