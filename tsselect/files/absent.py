"""Dates without a row. Sales systems write none for a day without sales, and a sensor none for a day it was down."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tsselect._utils.names import listed
from tsselect._utils.warn import warn
from tsselect.files.doubts import Doubt
from tsselect.files.unseen_inputs import drawn_rows, rows_in_same_group
from tsselect.panel.frames import Keys, LongFrame
from tsselect.panel.grid import read_grid
from tsselect.panel.timeline import Frequency

_MANY_ABSENT = 0.15


def check_absent_rows(frame: pd.DataFrame, keys: Keys, frequency: Frequency | None) -> None:
    """Ask what they mean, if there are many and the file has no zeros."""
    least = frame[keys.target].min()
    if not least > 0:
        return
    try:
        grid = read_grid(LongFrame(frame[keys.names], keys), 0, frequency, (), needs_adjacent=False, finds_closed=True)
    except ValueError:  # with no regular frequency, no date is absent; whoever needs one will say so
        return
    share = 1 - grid.has_row.mean()
    if share >= _MANY_ABSENT:
        reaches_zero = least < frame[keys.target].std() or least == 1
        raise Doubt(
            f"{share:.0%} of the dates have no row, and no {keys.target} is zero. Pass --absent zero if a date "
            "without a row means zero, or --absent gap if its value is unknown.",
            absent="zero" if reaches_zero else "gap",
        )


def with_zero_rows(
    frame: pd.DataFrame, keys: Keys, segment_parts: Sequence[str], frequency: Frequency | None
) -> tuple[pd.DataFrame, np.ndarray]:
    """A row for every date from each segment's first, and which of them were added."""
    long = LongFrame(frame[keys.names], keys)
    time_codes, times = long.time_codes()
    if frequency is not None and frequency.open is not None and not frequency.open.holds(times.tz_localize(None)).all():
        frequency = frequency.clock  # rows at a plan's closed times need a place; the plan will name them
    grid = read_grid(long, 0, frequency, (), needs_adjacent=False)
    first, last = grid.extent(grid.has_row)
    lengths = np.maximum(last, grid.end) + 1 - first
    cell_of_tick_zero = np.cumsum(lengths) - lengths - first
    segments = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    ticks = np.arange(len(segments)) - cell_of_tick_zero[segments]
    own_cells = cell_of_tick_zero[long.segment_codes()[0]] + grid.timeline.stamps.get_indexer(times)[time_codes]
    own_rows = np.full(len(ticks), -1)
    own_rows[own_cells] = np.arange(len(frame))
    is_added = own_rows < 0
    is_past = ticks <= grid.end
    last_seen = own_rows[np.maximum.accumulate(np.where(is_added, 0, np.arange(len(ticks))))]
    whole = frame.iloc[last_seen].set_axis(pd.RangeIndex(1, len(ticks) + 1))
    whole[keys.time] = grid.timeline.stamps[ticks]
    whole[keys.target] = whole[keys.target].astype(float).mask(is_added).mask(is_added & is_past, 0)

    # What an input may be the same for: a segment, a date, a weekday, or a date in one store.
    groupings = [segments, ticks]
    if grid.timeline.frequency.days:
        groupings.append(grid.timeline.stamps.day_of_week.to_numpy()[ticks])
    if len(segment_parts) > 1:
        for name in segment_parts:
            groupings.append(pd.factorize(whole[name])[0] * (ticks.max() + 1) + ticks)
    drawn: list[str] = []
    for name in [name for name in frame if name not in (*keys.names, *segment_parts)]:
        values = pd.factorize(frame[name], sort=True, use_na_sentinel=False)[0]
        rows = rows_in_same_group(own_rows, values, groupings, is_past)
        if (rows[is_past] < 0).any():
            is_ordered = frame[name].dtype.kind in "fiu"
            rows[is_past] = drawn_rows(rows[is_past], values, segments[is_past], is_ordered, seed=len(drawn))
            drawn.append(name)
        whole[name] = frame[name].array.take(np.where(rows < 0, last_seen, rows))
    if drawn:
        warn(
            f"The file does not say what {listed(drawn)} were on the dates without a row. They were drawn to resemble "
            "the values around them, which can weaken their effect. Add those rows to use the real values."
        )
    return whole, is_added
