"""Signs that the data to forecast from is broken. Each rule gives a sentence, or None."""

import numpy as np

from tsselect._utils.names import listed
from tsselect.features.encoding import Input
from tsselect.features.plan import FeaturePlan
from tsselect.forecast.fit_record import FitRecord, InputRecord, labels_in, segment_ranges
from tsselect.panel.grid import Grid, label_text

_NAMED = 5
_LEAST_SILENCE, _MOST_SILENCE = 3, 28  # a segment has stopped after a horizon without a target, within these steps


def feed_problems(plan: FeaturePlan, record: FitRecord | None, grid: Grid, end: int | None, steps: int) -> list[str]:
    """`end` is the last tick with a target, if the grid is only a part of the data."""
    if not len(grid.segments):
        return []
    end = grid.end if end is None else end
    silence = int(np.clip(plan.horizon, _LEAST_SILENCE, _MOST_SILENCE))
    problems = [_stopped(plan, record, grid, end, silence)]
    if end == grid.end:
        problems.append(_moved_origin(grid, silence))
    inputs = [] if record is None else [it for it in record.inputs if it.name in grid.inputs]
    if inputs:
        problems += _input_problems(plan, inputs, grid, end, steps)
    return [problem for problem in problems if problem is not None]


def _stopped(plan: FeaturePlan, record: FitRecord | None, grid: Grid, end: int, silence: int) -> str | None:
    last = grid.observed[1]
    has_stopped = (last >= 0) & (last < end - silence)
    has_later_rows = grid.extent(grid.has_row)[1] > last
    if plan.known_inputs:  # without such rows they get no forecast, and a warning of their own
        has_stopped &= has_later_rows
    elif record is not None:  # series may end at different dates, and those that did at the fit are no news
        has_stopped &= has_later_rows | ~grid.segments.map(label_text).isin(list(record.earlier_ends))
    if not has_stopped.any():
        return None
    stamps = grid.timeline.stamps
    return (
        f"The targets of {listed(grid.segments[has_stopped], _NAMED)} stop by {stamps[last[has_stopped].max()]}, "
        f"while others go on to {stamps[end]}."
    )


def _moved_origin(grid: Grid, silence: int) -> str | None:
    """Most segments agree on their last time, and a few have gone beyond it."""
    last = grid.observed[1]
    live = last[(last >= 0) & (last >= grid.end - silence)]
    usual = int(np.bincount(live - live.min()).argmax() + live.min())
    if usual == grid.end or 2 * np.count_nonzero(live == usual) < len(live):
        return None
    stamps = grid.timeline.stamps
    return (
        f"Only {listed(grid.segments[last > usual], _NAMED)} have targets after {stamps[usual]}, which moves the "
        f"origin to {stamps[grid.end]}."
    )


def _input_problems(plan: FeaturePlan, inputs: list[InputRecord], grid: Grid, end: int, steps: int) -> list[str | None]:
    last = grid.observed[1]
    origin = np.where((last < 0) | (grid.extent(grid.has_row)[1] > end), end, last)
    ahead = grid.ticks - np.repeat(origin, grid.lengths)
    is_future = grid.has_row & (ahead > 0) & (ahead <= steps)
    is_latest = grid.has_row & (ahead <= 0) & (ahead > -plan.horizon)
    read = {column.name: column for column in plan.encodings}
    problems = []
    for record in inputs:
        column = read.get(record.name)
        values = grid.inputs[record.name][is_latest | is_future if record.is_known else is_latest]
        problem = None
        if record.is_known and record.is_steady:
            problem = _first_change(record, grid, ahead <= steps, is_future)
        if column is not None:
            problem = problem or _unseen_labels(record, grid, values) or _out_of_range(record, grid, values)
        problems.append(problem)
        if column is not None and column.role == "known_future":
            problems.append(_blank(column, grid, grid.has_row & (ahead <= 0), is_future))
    return problems


def _unseen_labels(record: InputRecord, grid: Grid, values: np.ndarray) -> str | None:
    if record.labels is None:
        return None
    seen = set(record.labels)
    unseen = [label for label in labels_in(grid, record.name, values) if label not in seen]
    if not unseen:
        return None
    return f"{record.name!r} holds {listed(unseen, _NAMED)}, but at the fit only {listed(record.labels, _NAMED)}."


def _out_of_range(record: InputRecord, grid: Grid, values: np.ndarray) -> str | None:
    """Further outside the range than that is wide."""
    if record.name in grid.labels or not record.least < record.most:
        return None
    beyond = np.nan_to_num(np.maximum(values - record.most, record.least - values))
    if beyond.max(initial=0) <= record.most - record.least:
        return None
    furthest = values[beyond.argmax()]
    return f"{record.name!r} reaches {furthest:g}, but ran from {record.least:g} to {record.most:g} at the fit."


def _first_change(record: InputRecord, grid: Grid, is_read: np.ndarray, is_future: np.ndarray) -> str | None:
    values = grid.inputs[record.name]
    least, most = segment_ranges(grid, np.where(is_read, values, np.nan))
    has_changed = least < most
    if np.isnan(record.least) and not record.labels:  # it was blank throughout
        has_changed = ~np.isnan(least)
    has_changed &= np.logical_or.reduceat(is_future, grid.offsets[:-1])
    if not has_changed.any():
        return None
    return (
        f"{record.name!r} changes in {listed(grid.segments[has_changed], _NAMED)}, but never did within a segment "
        "before the fit, so the forecast cannot follow it."
    )


def _blank(column: Input, grid: Grid, is_past: np.ndarray, is_future: np.ndarray) -> str | None:
    """Over most of the horizon, in a segment where it usually has a value."""
    if column.blanks == "usually":
        return None
    is_blank = np.isnan(grid.inputs[column.name])

    def is_mostly_blank(cells: np.ndarray) -> np.ndarray:
        blank, every = (np.add.reduceat(it, grid.offsets[:-1], dtype=np.int64) for it in (cells & is_blank, cells))
        return 2 * blank > every

    has_gone = is_mostly_blank(is_future) & ~is_mostly_blank(is_past)
    if not has_gone.any():
        return None
    return f"{column.name!r} is blank over most of the horizon in {listed(grid.segments[has_gone], _NAMED)}."
