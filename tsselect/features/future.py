"""The rows to forecast."""

from collections.abc import Sequence

import numpy as np

from tsselect._utils.names import listed
from tsselect._utils.warn import warn
from tsselect.features.encoding import Input
from tsselect.features.origins import RowIndex
from tsselect.panel.grid import Grid

_GIVE_ROWS = "Give a row with a blank target for each step, holidays too, or leave it out of known_future."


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
    index = index[~_is_closed(grid, index, horizon)]
    if known and len(index):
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


def _is_closed(grid: Grid, index: RowIndex, horizon: int) -> np.ndarray:
    """Whether no segment is ever open then; or this one's future rows leave it out, as it was a week earlier."""
    cells, week = grid.cells(index.segment, index.tick), grid.timeline.frequency.steps_in(7) or 1
    has_row, is_open = grid.has_row[cells], ~grid.timeline.closed[index.tick]
    given, wanted = (np.repeat(mask.reshape(-1, horizon).sum(axis=1), horizon) for mask in (has_row, is_open))
    was_absent = (week > 1) & (cells - week >= grid.offsets[index.segment]) & ~grid.has_row[np.maximum(cells - week, 0)]
    return ~is_open | (~has_row & (2 * given >= wanted) & was_absent)
