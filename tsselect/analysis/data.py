"""The analysis functions' input: an ETNA dataset, or long data."""

from collections.abc import Hashable
from typing import Any

from tsselect._utils.threads import thread_count
from tsselect.panel.inputs import read_long
from tsselect.panel.panel import Blocks
from tsselect.panel.wide import dataset_features, from_dataset, is_dataset


def read_panel(data: Any, y: Any, segment_col: Hashable | None, time_col: Hashable | None) -> Blocks:
    if not is_dataset(data):
        return read_long(data, y, segment_col, time_col, thread_count())[0]
    if y is not None:
        raise ValueError("A TSDataset holds its own target; do not pass y.")
    return from_dataset(data, dataset_features(data), thread_count())
