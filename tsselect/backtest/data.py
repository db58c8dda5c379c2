"""A backtest's data, as a long frame or a TSDataset, in the form that each host needs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tsselect._utils.names import as_names, require_names
from tsselect.panel.frames import Keys, LongFrame
from tsselect.panel.grid import Grid, read_grid
from tsselect.panel.timeline import Frequency
from tsselect.panel.wide import TARGET, dataset_features, dataset_grid, is_dataset


@dataclass(eq=False)
class Data:
    keys: Keys
    known: list[str] | None  # None where the caller has not said
    dataset: Any = None
    whole: Grid | None = None
    never_static: tuple[str, ...] = ()

    @cached_property
    def grid(self) -> Grid:
        return self.whole or dataset_grid(self.dataset, dataset_features(self.dataset))

    @cached_property
    def targets(self) -> Grid:
        return dataset_grid(self.dataset, []) if self.whole is None else replace(self.whole, inputs={})

    @property
    def end(self) -> int:
        """The tick at which the last fold ends. As in ETNA's backtest, that is a dataset's last timestamp."""
        return self.targets.end if self.dataset is None else len(self.dataset.timestamps) - 1

    def known_or_all(self) -> list[str]:
        """For a host that takes every column it is given as known in advance."""
        return list(self.grid.inputs) if self.known is None else self.known

    def static(self, origin: int) -> list[str]:
        """The columns that have one value in each segment, up to `origin`."""
        grid, found = self.grid, []
        is_past = grid.has_row & (grid.ticks <= origin)
        segment = grid.segment_of[is_past]
        for name, values in grid.inputs.items():
            past = values[is_past]
            if (
                name not in self.never_static
                and not np.isnan(past).any()
                and ((past[1:] == past[:-1]) | (segment[1:] != segment[:-1])).all()
            ):
                found.append(name)
        return found


def read_data(
    data: Any, horizon: int, keys: Keys, known_future: Iterable[str] | None, frequency: Frequency | None
) -> Data:
    if isinstance(data, Data):
        return data
    if is_dataset(data):
        if known_future is not None:
            raise ValueError("A TSDataset says itself what is known in advance; leave out known_future.")
        return Data(Keys("timestamp", "segment", TARGET), sorted(data.regressors, key=str), dataset=data)
    long = LongFrame(data, keys, is_hint=True)
    known = None if known_future is None else as_names(known_future)
    require_names(known or (), long.inputs, "known_future")
    return Data(long.keys, known, whole=read_grid(long, horizon, frequency))
