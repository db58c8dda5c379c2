"""Stand-ins for new segments: pieces of the real ones, each with only a few steps of its history."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tsselect.features.origins import RowIndex
from tsselect.features.plan import FeaturePlan
from tsselect.panel.grid import Grid

_CELLS, _LEAST_COPIES, _MOST_COPIES = 4_000, 40, 200  # for each age


@dataclass
class Newborns:
    grid: Grid
    index: RowIndex  # a row in each segment
    actual: np.ndarray
    age: np.ndarray


def young_ages(plan: FeaturePlan) -> np.ndarray:
    """0, 1, 2, 4 and so on, up to the first at which a segment is like those that the models learn from."""
    grown = min(2 * plan.warm_up, plan.size_window // 2)
    return np.append(0, 2 ** np.arange(int(np.log2(max(grown, 4))) + 2))


def newborns(plan: FeaturePlan, grid: Grid, ages: np.ndarray) -> Newborns:
    random = np.random.default_rng(0)
    copies = np.clip(_CELLS // (ages + plan.horizon // 2 + 1), _LEAST_COPIES, _MOST_COPIES)
    age = np.repeat(ages, copies)
    first, last = grid.extent(abs(grid.target) > 0)[0], grid.observed[1]
    segment = random.choice(np.flatnonzero(first >= 0), len(age))
    step = random.integers(1, plan.horizon + 1, len(age))
    room = last[segment] - first[segment] + 1 - age - step
    start = first[segment] + (random.random(len(age)) * (room + 1)).astype(np.int64)
    # A real launch may differ from any later stretch, so half the copies of a latecomer begin where it began.
    is_launch = (first[segment] > first[first >= 0].min() + plan.size_window) & (random.random(len(age)) < 0.5)
    start = np.where(is_launch, first[segment], start)
    segment, start, age, step = (values[room >= 0] for values in (segment, start, age, step))

    lengths = age + step
    offsets = np.append(0, np.cumsum(lengths))
    place = np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths)
    cells = np.repeat(grid.cells(segment, start), lengths) + place
    pieces = replace(
        grid,
        segments=pd.Index([f"new {number}" for number in range(len(age))], dtype=object),
        offsets=offsets,
        starts=start,
        has_row=grid.has_row[cells],
        target=np.where(place < np.repeat(age, lengths), grid.target[cells], np.nan),
        inputs={name: values[cells] for name, values in grid.inputs.items()},
    )
    index = RowIndex(np.arange(len(age)), start + lengths - 1, step)
    return Newborns(pieces, index, grid.target[grid.cells(segment, index.tick)], age)
