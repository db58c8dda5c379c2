"""How a plan reads each input column: when it is known, what its labels stand for, and what a blank means."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
import pandas as pd

from tsselect.effects.causes import segment_means
from tsselect.panel.grid import Grid, label_text

Role = Literal["known_future", "past_only", "static"]
Blanks = Literal["never", "sometimes", "usually"]
_USUALLY_BLANK = 0.5  # a known input that is filled less often marks events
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
    history = _History(grid)
    described = (history.describe(name, name in known_future) for name in sorted(grid.inputs))
    return [column for column in described if column is not None]


class _History:
    def __init__(self, grid: Grid):
        self.grid, self.segment, self.ticks = grid, grid.segment_of, grid.ticks
        self.is_seen = grid.has_row & (self.ticks <= grid.end)

    def describe(self, name: str, is_known: bool) -> Input | None:
        grid, segment = self.grid, self.segment
        has_value = self.is_seen & ~np.isnan(grid.inputs[name])
        values, owner = grid.inputs[name][has_value], segment[has_value]
        if not len(values):
            return None
        first = grid.extent(has_value)[0]
        since_first = self.is_seen & (self.ticks >= first[segment]) & (first[segment] >= 0)
        filled = len(values) / np.count_nonzero(since_first)
        is_complete = filled == 1 and (first[grid.observed[0] >= 0] >= 0).all()
        has_one_value = values.min() == values.max()
        is_event = is_known and (filled < _USUALLY_BLANK or (has_one_value and not is_complete))
        if has_one_value and not is_event:
            return None

        is_steady = ((values[1:] == values[:-1]) | (owner[1:] != owner[:-1])).all()
        role: Role = "known_future" if is_known else "past_only"
        if is_steady and not is_event:
            role = "static"
        blanks: Blanks = "never" if is_complete else "sometimes"
        if is_event:
            blanks = "usually"
        if name not in grid.labels:
            blank_value = 0.0 if values.any() else -1.0  # it must differ from the values
            return Input(name, role, None, blanks, blank_value)
        labels = self._ordered_labels(name, has_value, role)
        if len(labels) > max(2, len(values) / _ROWS_PER_LABEL):
            return None
        return Input(name, role, labels, blanks)

    def _ordered_labels(self, name: str, has_value: np.ndarray, role: Role) -> tuple[str, ...]:
        """By their mean target, which for a label that changes over time is taken relative to its segment's."""
        grid, target = self.grid, self.grid.target
        if role != "static":
            sizes = segment_means(grid, abs(target))
            target = target / np.where(sizes > 0, sizes, 1)[self.segment]
        means = pd.Series(target[has_value]).groupby(grid.inputs[name][has_value].astype(np.int64)).mean()
        return tuple(grid.labels[name][code] for code in means.sort_values(kind="stable").index)


def _looked_up(numbers: np.ndarray, codes: np.ndarray, is_blank: np.ndarray) -> np.ndarray:
    return np.append(numbers, numbers.dtype.type(np.nan))[np.where(is_blank, -1, codes).astype(np.int32)]
