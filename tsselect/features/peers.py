"""What the other segments are doing. They are read as one series: the mean of all, each divided by its size."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tsselect.features.anniversaries import yearly_forecasts
from tsselect.features.base import Feature, Steps, Unit
from tsselect.features.lags import Lag
from tsselect.features.profile import Profile
from tsselect.features.rows import Rows
from tsselect.features.seasons import FEW_SEASONS, SeasonalLag, SeasonalWindow
from tsselect.features.windows import Window
from tsselect.panel.grid import Grid
from tsselect.panel.timeline import Frequency, Timeline

_LARGEST = 4.0  # sizes that one segment's value counts for, so that its spike is not everybody's
_YOUNG_WEIGHT = 1e-3
_LEAST_PEERS = 3  # segments
_LATEST_STEPS = 3
_SHARED_INPUTS = 2  # the most related ones are also averaged over the segments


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
        against = f", against the last {frequency.span(self.window)}" if self.forecast.unit is Unit.LEVEL else ""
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


def propose(profile: Profile) -> Iterator[Feature]:
    if profile.n_segments < _LEAST_PEERS:
        return
    cycle = profile.cycle
    yield Peers(Lag(0), cycle)
    yield Peers(Window(_LATEST_STEPS), 4 * cycle)
    yield Peers(Window(cycle), 8 * cycle)
    for period in profile.seasons.short:
        yield Peers(SeasonalWindow(period, FEW_SEASONS), cycle)
    yearly = yearly_forecasts(profile)
    if profile.year is not None and profile.seasons.week is None:
        yearly.append(SeasonalLag(profile.year))
    elif len(yearly) == 2:
        yearly.append(replace(yearly[1], window=cycle))  # type: ignore[call-arg]
    for feature in yearly:
        yield Peers(feature, cycle)
    for column in profile.related("known_future")[:_SHARED_INPUTS]:
        yield PeersInput(column.name)


def peer_inputs(features: Sequence[Feature]) -> list[str] | None:
    """The inputs that are read over all segments; None if no feature reads the peers at all."""
    readers = [feature for feature in features if isinstance(feature, OfPeers)]
    if not readers:
        return None
    return sorted({name for feature in readers for name in feature.columns})


def peer_sums(rows: Rows, inputs: Collection[str], young: int) -> np.ndarray:
    """(The target, then each of `inputs`) x (sum, count) x ticks. Those of different segments can be added."""
    ticks, length = rows.grid.ticks, len(rows.grid.timeline.stamps)
    # A young segment's size is made of its few values, so they all look usual. They count only where no others do.
    age = ticks - rows.grid.observed[0][rows.grid.segment_of]
    weights = np.where(age < young, _YOUNG_WEIGHT, 1.0)
    found = []
    for name in (None, *inputs):
        values = np.clip(rows.column(name) / rows.size(name), -_LARGEST, _LARGEST)
        values[rows.column(name) == 0] = 0
        has_value = ~np.isnan(values)
        found.append([np.bincount(ticks, weights * terms, length) for terms in (np.nan_to_num(values), has_value)])
    return np.array(found)


def peer_grid(timeline: Timeline, inputs: Collection[str], sums: np.ndarray) -> Grid:
    target, *means = sums[:, 0] / np.where(sums[:, 1] > 0, sums[:, 1], np.nan)
    ends = np.array([0, len(target)])
    return Grid(
        timeline, pd.Index(["peers"]), ends, ends[:1], ~np.isnan(target), target, dict(zip(inputs, means, strict=True))
    )
