"""What the other segments are doing. They are read as one series: the mean of all, each divided by its size."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsselect._utils.threads import thread_count, thread_map
from tsselect.features.base import Feature, Steps, Unit
from tsselect.features.encoding import Input, encoded
from tsselect.features.rows import Rows
from tsselect.panel.grid import Grid
from tsselect.panel.timeline import Frequency, Timeline

_LARGEST = 4.0  # sizes that one segment's value counts for, so that its spike is not everybody's


@dataclass(frozen=True)
class OfPeers(Feature):
    reads_size = True


@dataclass(frozen=True)
class Peers(OfPeers):
    """A forecast of the peers' series, less its mean over the last `window` steps."""

    forecast: Feature
    window: Steps

    @property
    def name(self) -> str:
        return f"peers_{self.forecast.name}"

    def sentence(self, frequency: Frequency) -> str:
        against = f", against the last {frequency.span(self.window)}" * (self.forecast.unit is Unit.LEVEL)
        sentence = self.forecast.sentence(frequency)
        return f"Over all segments{against}: {sentence[0].lower()}{sentence[1:]}"

    def history(self, horizon: int) -> int:
        return max(self.window, self.forecast.history(horizon))

    def values(self, rows: Rows) -> np.ndarray:
        peers = rows.of_peers
        values = self.forecast.values(peers)
        return values - peers.past(peers.mean(self.window)) if self.forecast.unit is Unit.LEVEL else values


@dataclass(frozen=True)
class PeersInput(OfPeers):
    reads_ahead = True

    column: str

    @property
    def name(self) -> str:
        return f"peers_{self.column}"

    def sentence(self, frequency: Frequency) -> str:
        return f"The mean of {self.column} over all segments, each divided by its own usual size."

    def values(self, rows: Rows) -> np.ndarray:
        return rows.of_peers.known(rows.of_peers.column(self.column))


def peer_sums(grid: Grid, encodings: Sequence[Input], inputs: Collection[str], size_window: int) -> np.ndarray:
    """(The target, then each of `inputs`) x (sum, count) x ticks. Those of different segments can be added."""
    length, nowhere = len(grid.timeline.stamps), np.empty(0, dtype=np.int64)

    def sums(segments: slice) -> list[list[np.ndarray]]:
        rows = Rows(
            encoded(grid.part(segments), [it for it in encodings if it.name in inputs]),
            nowhere,
            nowhere,
            nowhere,
            size_window,
        )
        ticks, found = rows.grid.ticks, []
        for name in (None, *inputs):
            values = np.clip(rows.column(name) / rows.size(name), -_LARGEST, _LARGEST)
            values[rows.column(name) == 0] = 0
            has_value = ~np.isnan(values)
            found.append([np.bincount(ticks, np.where(has_value, terms, 0), length) for terms in (values, 1.0)])
        return found

    return np.sum(thread_map(sums, list(grid.chunks()), thread_count()), axis=0)


def peer_grid(timeline: Timeline, inputs: Collection[str], sums: np.ndarray) -> Grid:
    target, *means = sums[:, 0] / np.where(sums[:, 1] > 0, sums[:, 1], np.nan)
    ends = np.array([0, len(target)])
    return Grid(
        timeline, pd.Index(["peers"]), ends, ends[:1], ~np.isnan(target), target, dict(zip(inputs, means, strict=True))
    )
