"""The analysis functions' input: an ETNA dataset, or long data."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from tsselect._utils.threads import thread_count
from tsselect.panel.inputs import read_long
from tsselect.panel.panel import Blocks
from tsselect.panel.wide import dataset_features, from_dataset, is_dataset


@dataclass
class AnalysisData:
    panel: Blocks
    has_target: bool
    not_known_in_advance: set[str]  # only a dataset says which those are


def read_analysis_data(data: Any, y: Any, segment_col: Hashable | None, time_col: Hashable | None) -> AnalysisData:
    if not is_dataset(data):
        panel, _, _ = read_long(data, y, segment_col, time_col, thread_count())
        return AnalysisData(panel, has_target=y is not None, not_known_in_advance=set())
    if y is not None:
        raise ValueError("A TSDataset holds its own target; do not pass y.")
    features = dataset_features(data)
    unknown = set(features) - set(data.regressors)
    return AnalysisData(from_dataset(data, features, thread_count()), has_target=True, not_known_in_advance=unknown)


def read_panel(data: Any, y: Any, segment_col: Hashable | None, time_col: Hashable | None) -> Blocks:
    return read_analysis_data(data, y, segment_col, time_col).panel
