"""What tells segments apart and does not change."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsselect.features.base import Feature
from tsselect.features.profile import Profile
from tsselect.features.rows import Rows
from tsselect.kernels.rolling import carried_forward
from tsselect.panel.grid import label_text
from tsselect.panel.timeline import Frequency

_MOST_NUMBERED = 200  # segments


@dataclass(frozen=True)
class Static(Feature):
    column: str

    @property
    def name(self) -> str:
        return self.column

    def sentence(self, frequency: Frequency) -> str:
        return f"The segment's {self.column}."

    def history(self, horizon: int) -> int:
        return 1

    def values(self, rows: Rows) -> np.ndarray:
        return rows.past(carried_forward(rows.column(self.column), rows.grid.offsets))


@dataclass(frozen=True)
class SegmentNumber(Feature):
    segments: tuple[str, ...]

    @property
    def name(self) -> str:
        return "segment_number"

    def sentence(self, frequency: Frequency) -> str:
        return "Which segment it is, numbered by size."

    def values(self, rows: Rows) -> np.ndarray:
        numbers = pd.Index(self.segments).get_indexer([label_text(name) for name in rows.grid.segments])
        return np.where(numbers < 0, np.nan, numbers)[rows.segment]


def propose(profile: Profile) -> Iterator[Feature]:
    grid = profile.grid
    for column in profile.inputs:
        if column.role == "static":
            yield Static(column.name)
    has_all_segments = profile.n_segments == len(grid.segments)
    if has_all_segments and 1 < profile.n_segments <= _MOST_NUMBERED:
        # By their first values: later ones would tell a model which series are going to rise.
        starts = [abs(values[abs(values) > 0][: profile.cycle]) for values in np.split(grid.target, grid.offsets[1:-1])]
        sizes = [start.mean() if len(start) else 0.0 for start in starts]
        by_size = grid.segments[np.argsort(sizes, kind="stable")]
        yield SegmentNumber(tuple(map(label_text, by_size)))
