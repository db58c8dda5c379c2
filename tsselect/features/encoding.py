"""How a plan reads each input column: when it is known, what its labels stand for, and what a blank means."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
import pandas as pd

from tsselect.panel.grid import Grid, label_text

Role = Literal["known_future", "past_only", "static"]
Blanks = Literal["never", "sometimes", "usually"]
_ROWS_PER_LABEL = 5  # with fewer, a column is an identifier or a comment


@dataclass(frozen=True)
class Input:
    name: str
    role: Role
    labels: tuple[str, ...] | None = None  # numbered from 1, in the order of their mean target
    blanks: Blanks = "sometimes"
    blank_value: float = 0.0  # where blanks are usual, they say that nothing happens

    def __post_init__(self) -> None:
        if self.role not in get_args(Role) or self.blanks not in get_args(Blanks) or not isinstance(self.name, str):
            raise ValueError(f"{self!r} is not an input.")
        if self.labels is not None:
            object.__setattr__(self, "labels", tuple(dict.fromkeys(map(str, self.labels))))
        object.__setattr__(self, "blank_value", float(self.blank_value))

    def encode(self, grid: Grid) -> np.ndarray:
        values, labels = grid.inputs[self.name], grid.labels.get(self.name)
        is_blank = np.isnan(values)
        if self.labels is not None:
            if labels is None:
                values, found = pd.factorize(values)
                labels = [label_text(label) for label in found]
            numbers = pd.Index(self.labels, dtype=object).get_indexer(labels) + 1.0
            values = _looked_up(np.where(numbers > 0, numbers, np.nan).astype(np.float32), values, is_blank)
        elif labels is not None:
            numbers = pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce").to_numpy(dtype=float)
            if np.isnan(numbers).any():
                word = labels[int(np.isnan(numbers).argmax())]
                raise ValueError(f"Column {self.name!r} held numbers when the plan was made, but now holds {word!r}.")
            values = _looked_up(numbers, values, is_blank)
        return np.where(is_blank, values.dtype.type(self.blank_value), values) if self.blanks == "usually" else values


def encoded(grid: Grid, inputs: Iterable[Input]) -> Grid:
    """The grid with only these inputs, as numbers."""
    return replace(grid, inputs={column.name: column.encode(grid) for column in inputs}, labels={})


def describe_inputs(grid: Grid, known_future: Collection[str]) -> list[Input]:
    """The columns that vary, as the rows up to the last target show them."""
    segment, found = grid.segment_of, []
    is_seen = grid.has_row & (grid.ticks <= grid.end)
    is_learnt = is_seen & ~np.isnan(grid.target)
    size = np.bincount(segment[is_learnt], abs(grid.target[is_learnt]), len(grid.segments))
    relative = (
        grid.target / np.where(size > 0, size / np.bincount(segment[is_learnt], None, len(size)).clip(1), 1)[segment]
    )
    for name in sorted(grid.inputs):
        has_value = is_seen & ~np.isnan(grid.inputs[name])
        values, owner = grid.inputs[name][has_value], segment[has_value]
        if not len(values):
            continue
        first, is_single = grid.extent(has_value)[0], values.min() == values.max()
        filled = len(values) / np.count_nonzero(is_seen & (grid.ticks >= first[segment]) & (first[segment] >= 0))
        is_complete = filled == 1 and (first[grid.observed[0] >= 0] >= 0).all()
        is_steady = ((values[1:] == values[:-1]) | (owner[1:] != owner[:-1])).all()
        is_sparse = name in known_future and (filled < 0.5 or (is_single and not is_complete))
        if is_single and not is_sparse:
            continue
        role: Role = (
            "static" if is_steady and not is_sparse else "known_future" if name in known_future else "past_only"
        )
        labels = None
        if name in grid.labels:
            target = pd.Series((grid.target if role == "static" else relative)[has_value])
            means = target.groupby(values.astype(np.int64)).mean().sort_values(kind="stable")
            if len(means) > max(2, len(values) / _ROWS_PER_LABEL):
                continue
            labels = tuple(grid.labels[name][code] for code in means.index)
        blanks: Blanks = "usually" if is_sparse else "never" if is_complete else "sometimes"
        found.append(Input(name, role, labels, blanks, -1.0 if labels is None and not values.any() else 0.0))
    return found


def _looked_up(numbers: np.ndarray, codes: np.ndarray, is_blank: np.ndarray) -> np.ndarray:
    return np.append(numbers, numbers.dtype.type(np.nan))[np.where(is_blank, -1, codes).astype(np.int32)]
