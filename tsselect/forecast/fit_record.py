"""What the data was like at the fit, for telling later what has changed."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from tsselect.features.plan import FeaturePlan
from tsselect.panel.grid import Grid, label_text

_MOST_LABELS = 10_000  # with more, a column is an identifier or a comment


@dataclass
class InputRecord:
    name: str
    is_known: bool  # whether it is given over the horizon
    is_steady: bool  # whether it never changed within any segment
    least: float  # NaN for labels, and for a column that was blank
    most: float
    labels: list[str] | None


@dataclass
class FitRecord:
    end: int  # the time of the last target, as one of `Timeline.numbers`
    earlier_ends: dict[str, int]  # of the segments whose targets stopped before that
    inputs: list[InputRecord]

    def last_ticks(self, grid: Grid) -> np.ndarray:
        """For each segment, the last tick that the fit has seen; -1 if the grid begins after it."""
        ends = [self.earlier_ends.get(label_text(name), self.end) for name in grid.segments]
        return grid.timeline.numbers.searchsorted(ends, side="right") - 1


def record_fit(plan: FeaturePlan, grid: Grid, known: Collection[str]) -> FitRecord:
    """`known` are the inputs that were declared known in advance, whether or not the plan reads them."""
    numbers, last = grid.timeline.numbers, grid.observed[1]
    early = np.flatnonzero((last >= 0) & (last < grid.end))
    earlier_ends = {label_text(grid.segments[segment]): int(numbers[last[segment]]) for segment in early}
    known = dict.fromkeys([*(column.name for column in plan.known_inputs), *known])
    names = dict.fromkeys([*(column.name for column in plan.encodings), *known])
    is_past = grid.ticks <= grid.end
    inputs = [
        _record_input(grid, name, name in known, np.where(is_past, grid.inputs[name], np.nan))
        for name in names
        if name in grid.inputs
    ]
    return FitRecord(int(numbers[grid.end]), earlier_ends, [record for record in inputs if record is not None])


def segment_ranges(grid: Grid, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each segment's least and largest value; NaN where it has none."""
    return np.fmin.reduceat(values, grid.offsets[:-1]), np.fmax.reduceat(values, grid.offsets[:-1])


def labels_in(grid: Grid, name: str, values: np.ndarray) -> list[str]:
    """The distinct ones among some of an input's cells, as text."""
    distinct = np.unique(values[~np.isnan(values)])
    if name in grid.labels:
        return [grid.labels[name][int(code)] for code in distinct]
    return [label_text(value) for value in distinct]


def _record_input(grid: Grid, name: str, is_known: bool, values: np.ndarray) -> InputRecord | None:
    least, most = segment_ranges(grid, values)
    is_steady = not (least < most).any()
    if name not in grid.labels:
        return InputRecord(name, is_known, is_steady, float(np.fmin.reduce(least)), float(np.fmax.reduce(most)), None)
    labels = labels_in(grid, name, values)
    return InputRecord(name, is_known, is_steady, np.nan, np.nan, labels) if len(labels) <= _MOST_LABELS else None
