"""The axis that features are computed on, where a day and a week of the local clock are fixed distances.

On a timeline they are not when the clocks change, when Saturday's hours are shorter, or when holidays are skipped.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tsselect.panel.grid import Grid
from tsselect.panel.open_times import DAY_SECONDS
from tsselect.panel.timeline import Frequency, Timeline


@dataclass(frozen=True)
class RegularAxis:
    """Where the ticks of a timeline lie on that axis. Without the arrays, the timeline is regular as it is."""

    timeline: Timeline
    place: np.ndarray | None = None  # of each tick; for one that is closed, the next place
    origin_place: np.ndarray | None = None  # of each tick; for one that is closed, that of the last open one
    source: np.ndarray | None = None  # of each place, the tick whose values it holds, or -1

    def grid(self, grid: Grid) -> Grid:
        if self.place is None or self.source is None:
            return replace(grid, timeline=self.timeline)
        stops = grid.starts + grid.lengths
        starts = np.minimum.accumulate(self.place[::-1])[::-1].take(grid.starts, mode="clip")
        lengths = np.where(grid.lengths > 0, np.maximum.accumulate(self.place)[stops - 1] + 1 - starts, 0)
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        segment = np.repeat(np.arange(len(lengths)), lengths)
        tick = self.source[np.arange(offsets[-1]) + (starts - offsets[:-1])[segment]]
        has_cell = (tick >= grid.starts[segment]) & (tick < stops[segment])
        cells = np.where(has_cell, grid.cells(segment, tick), 0)
        return replace(
            grid,
            timeline=self.timeline,
            offsets=offsets,
            starts=starts,
            has_row=has_cell & grid.has_row[cells],
            target=np.where(has_cell, grid.target[cells], np.nan),
            inputs={name: np.where(has_cell, values[cells], np.nan) for name, values in grid.inputs.items()},
        )

    def rows(self, tick: np.ndarray, step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows' places and steps. No place up to a row's origin holds a value from after its own origin."""
        if self.place is None or self.origin_place is None:
            return tick, step
        origin = np.maximum(tick - step, 0)
        before_start = origin - (tick - step)
        origin_place = self.origin_place[origin] - before_start
        return self.place[tick], np.maximum(self.place[tick] - origin_place, 1)


def regular_axis(timeline: Timeline, frequency: Frequency) -> RegularAxis:
    """For features that were made for `frequency`, whose open times need not be the timeline's own."""
    key = ("regular axis", frequency)
    if key not in timeline.derived:
        timeline.derived[key] = _regular_axis(timeline, frequency)
    return timeline.derived[key]


def _regular_axis(timeline: Timeline, frequency: Frequency) -> RegularAxis:
    evened, is_zoned = frequency.evened, getattr(timeline.stamps, "tz", None) is not None
    skips_times = frequency.open is not None or timeline.frequency.open is not None
    if frequency.open_times is None or evened.open_times is None or not (is_zoned or skips_times):
        return RegularAxis(replace(timeline, frequency=replace(timeline.frequency, stamps_end=frequency.stamps_end)))
    times, local = evened.open_times, timeline.local
    counts, is_open = times.count_before(local), frequency.open_times.holds(local)
    within_slot = (local - local.floor(times.alias)).to_numpy()
    is_regular = is_open.all() and (np.diff(counts) == 1).all()
    moves_within_slots = not skips_times and (within_slot != within_slot[0]).any()  # a step exceeds the clocks' change
    if is_regular or moves_within_slots:
        return RegularAxis(replace(timeline, frequency=evened))
    place = counts - counts.min()
    stamps = pd.DatetimeIndex(times.starts(counts.min() + np.arange(place.max() + 1)) + within_slot[0])
    source = np.full(len(stamps), -1)
    places, first = np.unique(place[is_open], return_index=True)  # an hour that is repeated holds its first values
    source[places] = np.flatnonzero(is_open)[first]
    elapsed = None
    if is_zoned and times.seconds < DAY_SECONDS:
        latest = np.maximum.accumulate(np.maximum(source, 0))
        is_skipped = stamps.tz_localize(timeline.stamps.tz, np.ones(len(stamps), dtype=bool), "NaT").isna()
        source[is_skipped] = latest[is_skipped]  # so that tomorrow has a value at this hour to look back on
        if frequency.open is None:
            shift = (local - timeline.stamps.tz_convert(None))[latest]
            elapsed = (stamps - shift).as_unit("s").asi8 // times.seconds
    last_open = np.maximum.accumulate(np.where(is_open, np.arange(len(place)), -1))
    origin_place = np.where(last_open < 0, -1, place[last_open])
    return RegularAxis(Timeline(stamps, evened, elapsed=elapsed), place, origin_place, source)
