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
    is_open: np.ndarray | None = None  # of each tick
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
        if self.place is None or self.is_open is None:
            return tick, step
        origin = np.maximum(tick - step, 0)
        before_start = origin - (tick - step)
        origin_place = self.place[origin] - ~self.is_open[origin] - before_start
        return self.place[tick], np.maximum(self.place[tick] - origin_place, 1)


def regular_axis(timeline: Timeline, frequency: Frequency) -> RegularAxis:
    """For features that were made for `frequency`, whose open times need not be the timeline's own."""
    key = ("regular axis", frequency)
    if key not in timeline.derived:
        timeline.derived[key] = _regular_axis(timeline, frequency.evened)
    return timeline.derived[key]


def _regular_axis(timeline: Timeline, frequency: Frequency) -> RegularAxis:
    times, local = frequency.open_times, timeline.local if frequency.days else None
    is_zoned = getattr(timeline.stamps, "tz", None) is not None
    if times is None or local is None or not (is_zoned or frequency.open or timeline.frequency.open):
        return RegularAxis(replace(timeline, frequency=replace(timeline.frequency, stamps_end=frequency.stamps_end)))
    counts, is_open = times.count_before(local), times.holds(local)
    within_slot = (local - local.floor(f"{times.seconds}s")).to_numpy()
    if is_open.all() and (np.diff(counts) == 1).all():
        return RegularAxis(replace(timeline, frequency=frequency))
    if frequency.open is None and timeline.frequency.open is None and len(np.unique(within_slot)) > 1:
        return RegularAxis(timeline)  # the clocks change by less than a step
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
    return RegularAxis(Timeline(stamps, frequency, elapsed=elapsed), place, is_open, source)
