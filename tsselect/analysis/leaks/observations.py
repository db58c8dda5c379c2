"""What the search for leaks reads: rows by segment and time, from a panel or straight from a frame."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsselect.panel.columns import category_count, plain_array, to_column
from tsselect.panel.long import sorted_codes
from tsselect.panel.panel import Panel


@dataclass
class Observations:
    features: list[str]
    has_labels: np.ndarray  # for each feature, whether its values are codes with no order
    offsets: np.ndarray  # where each segment's rows start, and the last one's end
    target: np.ndarray
    times: np.ndarray  # each row's place among the timestamps that the segments share
    timestamps: pd.Index | None
    read: Callable[[np.ndarray, slice], np.ndarray]  # features x rows

    @classmethod
    def of_panel(cls, panel: Panel) -> "Observations":
        def read(features: np.ndarray, rows: slice) -> np.ndarray:
            values = np.empty((len(features), rows.stop - rows.start))
            panel.store.fill(values, features, rows.start, 1)
            return values

        has_labels = panel.categories > 0
        return cls(panel.features, has_labels, panel.offsets, finite(panel.target), panel.times, panel.timestamps, read)

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, time: Hashable, segment: Hashable, target: Hashable) -> "Observations":
        """With no compiled code, which a command on a small file would wait for."""
        segments = np.zeros(len(frame), dtype=int) if segment is None else sorted_codes(frame[segment], "segment")[0]
        if time is None:  # the rows are in order, and the segments end together
            before_end = pd.Series(segments).groupby(segments).cumcount(ascending=False).to_numpy()
            times, timestamps = before_end.max() - before_end, None
        else:
            times, timestamps = sorted_codes(frame[time], "time")
        order = np.lexsort((times, segments))
        names = sorted(name for name in frame if name not in (time, segment, target))
        columns = [to_column(plain_array(frame[name]), name) for name in names]

        def read(features: np.ndarray, rows: slice) -> np.ndarray:
            return np.array([columns[feature].values[order[rows]] for feature in features], dtype=float)

        has_labels = np.array([category_count(column.dtype) > 0 for column in columns], dtype=bool)
        offsets = np.append(0, np.cumsum(np.bincount(segments)))
        values = finite(frame[target].to_numpy(dtype=float)[order])
        return cls(names, has_labels, offsets, values, times[order], timestamps, read)

    def rows_of(self, segment: int) -> slice:
        return slice(int(self.offsets[segment]), int(self.offsets[segment + 1]))

    def feature(self, feature: int, rows: slice) -> np.ndarray:
        return finite(self.read(np.array([feature]), rows)[0])


def finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isinf(values), np.nan, values)
