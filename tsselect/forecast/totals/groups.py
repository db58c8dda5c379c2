"""Which total each row of a forecast belongs to."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tsselect._utils.names import listed, require_names
from tsselect.features.origins import RowIndex
from tsselect.panel.frames import LongFrame
from tsselect.panel.grid import Grid
from tsselect.panel.timeline import Frequency

STEP, HORIZON = "step", "horizon"


@dataclass
class Groups:
    by: list[Hashable]
    labels: pd.DataFrame  # a row for each of the grid's segments
    of_segment: np.ndarray  # numbered in the order of their labels


@dataclass
class Totals:
    """Sorted by group, and then by time."""

    groups: Groups
    of_row: np.ndarray
    segment: np.ndarray  # any one of each total's
    times: pd.Index

    def add_up(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.of_row, values, len(self.segment))

    def frame(self, long: LongFrame, grid: Grid, columns: Mapping[str, np.ndarray]) -> Any:
        by = self.groups.by
        if taken := [name for name in (*by, long.keys.time) if name in columns]:
            raise ValueError(f"The totals need the name {listed(taken)}. Rename that column.")
        labels = self.groups.labels.iloc[self.segment].reset_index(drop=True)
        found = long.result(grid.segments.take(self.segment), self.times, {**labels, **columns})
        found = found[[*by, long.keys.time, *columns]]
        return found if long.schema is None else found.cast({name: long.schema[name] for name in by})


def find_groups(long: LongFrame, grid: Grid, by: Any) -> Groups:
    """Segments with a blank label make a group of their own, so that nothing is lost from the sum."""
    names = [by] if isinstance(by, str) or not isinstance(by, Iterable) else list(dict.fromkeys(by))
    names = [name for name in names if name is not None]
    require_names(names, list(long.frame.columns), "by")
    codes, segments = long.segment_codes()
    others = [name for name in names if name != long.keys.segment]
    by_segment = long.frame[others].groupby(codes)
    if changing := [name for name, count in by_segment.nunique().max().items() if count > 1]:
        raise ValueError(f"by must name columns that are constant within each segment, but {listed(changing)} changes.")
    labels = by_segment.first().iloc[segments.get_indexer(grid.segments)].reset_index(drop=True)
    if not names:
        return Groups(names, labels, np.zeros(len(grid.segments), dtype=np.int64))
    keys = [labels[name] if name in others else np.arange(len(labels)) for name in names]
    return Groups(names, labels, labels.groupby(keys, dropna=False, observed=True).ngroup().to_numpy())


def find_totals(groups: Groups, grid: Grid, index: RowIndex, per: Any) -> Totals:
    group = groups.of_segment[index.segment]
    ticks, of_row = np.unique(index.tick, return_inverse=True)
    times = grid.timeline.stamps.take(ticks)
    if per == HORIZON:  # stamped with its first time
        period = pd.Series(of_row).groupby(group).transform("min").to_numpy()
    elif per == STEP:
        period = of_row
    else:
        counts = pd.Series(1, times).resample(_offset(per, grid.timeline.frequency)).size()
        period, times = np.repeat(np.arange(len(counts)), counts)[of_row], counts.index
    _, first, total = np.unique(group * len(times) + period, return_index=True, return_inverse=True)
    return Totals(groups, total, index.segment[first], times.take(period[first]))


def _offset(per: Any, frequency: Frequency) -> Any:
    rule = f'per must be "{STEP}", "{HORIZON}" or a pandas frequency, such as "W" or "MS"'
    step = frequency.clock.days
    if step is None:
        raise ValueError(f'The times are whole numbers, so per must be "{STEP}" or "{HORIZON}"; got {per!r}.')
    try:
        days = Frequency.named(per).days
    except ValueError:
        days = None
    if days is None:
        raise ValueError(f"{rule}; got {per!r}.")
    if days < 0.9 * step:  # months differ in length
        raise ValueError(f"per must not be shorter than a step, which is {frequency.span(1, 'a ')}; got {per!r}.")
    return per
