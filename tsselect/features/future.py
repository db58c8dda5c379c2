"""The rows to forecast."""

from collections.abc import Sequence

import numpy as np

from tsselect._utils.names import listed
from tsselect._utils.warn import warn
from tsselect.features.encoding import Input
from tsselect.features.origins import RowIndex
from tsselect.panel.grid import Grid
from tsselect.panel.open_times import closed_slots

_GIVE_ROWS = "Give a row with a blank target for each step, holidays too, or leave it out of known_future."
_CLOSED_BY_CHANCE = 1e-6  # for one segment, of which there may be very many
_JUDGED_WEEKS = 26  # a segment's latest


def future_rows(
    grid: Grid, horizon: int, known: Sequence[Input], end: int | None = None, latest_row: int | None = None
) -> RowIndex:
    """The horizon after `end`, the last target of any segment; a segment whose rows stop earlier has its own."""
    end = grid.end if end is None else end
    last_row, last_target = grid.extent(grid.has_row)[1], grid.observed[1]
    reaches_end = last_row >= min(last_row.max() if latest_row is None else latest_row, end + horizon)
    origin = np.where(reaches_end | (last_target < 0), end, last_target)
    is_left_out = (last_row <= origin) & ((last_target < 0) | ((origin < end) & bool(known)))
    if is_left_out.any():
        warn(f"No forecast for {listed(grid.segments[is_left_out])}: they have ended, and no rows give their future.")
    index = horizon_rows(np.flatnonzero(~is_left_out), origin[~is_left_out], horizon)
    index = _open_rows(grid, index)
    if known and len(index):
        index = index[~_is_beyond_the_clock(grid, index, horizon, last_row)]
        require_known(grid, index, known, _GIVE_ROWS)
    if (is_new := ~is_left_out & (last_target < 0)).any():
        warn(f"{listed(grid.segments[is_new])} have no history, so they are forecast as a segment of the usual size.")
    return index


def horizon_rows(segments: np.ndarray, origins: np.ndarray, horizon: int) -> RowIndex:
    step = np.tile(np.arange(1, horizon + 1), len(segments))
    return RowIndex(np.repeat(segments, horizon), np.repeat(origins, horizon) + step, step)


def require_known(grid: Grid, index: RowIndex, known: Sequence[Input], cure: str) -> None:
    cells = grid.cells(index.segment, index.tick)
    has_row = grid.has_row[cells]

    def refuse(names: Sequence[str], is_missing: np.ndarray, what: str) -> None:
        row = int(is_missing.argmax())
        raise ValueError(
            f"{listed(names)} must be known over the horizon, but {what} at {grid.timeline.stamps[index.tick[row]]} in "
            f"segment {grid.segments.tolist()[index.segment[row]]!r}. {cure}"
        )

    if not has_row.all():
        refuse([column.name for column in known], ~has_row, "there is no row")
    for column in known:
        is_blank = np.isnan(grid.inputs[column.name][cells])
        if is_blank.any() and (column.blanks == "never" or (column.blanks == "sometimes" and is_blank.all())):
            refuse([column.name], is_blank, "it is missing")


def _open_rows(grid: Grid, index: RowIndex) -> RowIndex:
    """Without the times that the timeline has, but that are closed for the whole data or for one segment."""
    timeline = grid.timeline
    times = timeline.open_times
    if times is None or not len(index):
        return index
    slot = timeline.slots[index.tick] % times.week
    is_open = np.isin(slot, times.slots)
    is_absent = ~grid.has_row[grid.cells(index.segment, index.tick)]
    first, last = grid.extent(grid.has_row)
    has_gaps = np.add.reduceat(grid.has_row, grid.offsets[:-1], dtype=np.int64) < last - first + 1
    for segment in np.unique(index.segment[is_open & is_absent & has_gaps[index.segment]]):
        has_row = grid.has_row[grid.offsets[segment] : grid.offsets[segment + 1]]
        given = np.sort(timeline.slots[grid.starts[segment] + np.flatnonzero(has_row)])
        given = given[given > given[-1] - _JUDGED_WEEKS * times.week]
        rows = slice(*index.segment.searchsorted([segment, segment + 1]))
        is_open[rows] &= ~(is_absent[rows] & closed_slots(given, times.week, _CLOSED_BY_CHANCE)[slot[rows]])
    if len(closed := np.setdiff1d(index.segment, index.segment[is_open])):
        warn(f"No forecast for {listed(grid.segments[closed])}: they are closed for the whole horizon.")
    return index[is_open]


def _is_beyond_the_clock(grid: Grid, index: RowIndex, horizon: int, last_row: np.ndarray) -> np.ndarray:
    """Future rows may stop once they cover `horizon` steps of the clock: a week's rows will do for a horizon of 7."""
    if grid.timeline.frequency.open is None:
        return np.zeros(len(index), dtype=bool)
    slots, origin = grid.timeline.slots, index.tick - index.step
    is_within = slots[index.tick] - slots[origin] <= horizon
    return ~is_within & (index.tick > last_row[index.segment]) & np.isin(index.segment, index.segment[is_within])
