"""Gaps in the kept columns: those that mean "off" are filled, and the others are reported with their cause."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from etna.datasets import TSDataset

from tsselect._utils.names import listed
from tsselect._utils.warn import warn
from tsselect.panel.panel import BLANK_LABEL
from tsselect.panel.wide import TARGET, dataset_frame, missing_cells

_NOTABLE_SHARE = 0.01
_USUAL_START = 0.5  # of the rows, that a lag or a window may cost at the start without remark


def filled_columns(ts: TSDataset, blank_values: Mapping[str, float]) -> pd.DataFrame:
    """ETNA cannot forecast once a column's labels have changed, so a category is filled as `<name>_filled`."""
    frame = ts.to_pandas(features=list(blank_values))
    columns = {}
    for (segment, name), column in frame.items():
        if is_number(column):
            columns[segment, name] = column.fillna(blank_values[name])
        else:
            columns[segment, f"{name}_filled"] = column.astype(str).mask(column.isna(), BLANK_LABEL).astype("category")
    return pd.DataFrame(columns).rename_axis(columns=frame.columns.names)


def is_number(column: pd.Series) -> bool:
    """As ETNA sees it when it compares a column before and after the transforms."""
    return column.dtype in (np.float64, np.float32, np.int64, np.int32)


def warn_of_lost_rows(ts: TSDataset, names: Sequence[str]) -> None:
    if not names:
        return
    missing = missing_cells(dataset_frame(ts), [TARGET, *names])
    has_target = ~missing[0]
    is_lost = missing[1:] & ~missing[0]
    first_value = missing[1:].argmin(axis=2)[:, :, None]
    has_begun = (np.arange(missing.shape[2]) >= first_value) & ~missing[1:].all(axis=2, keepdims=True)
    rows = max(1, np.count_nonzero(has_target))
    whole = np.array([np.count_nonzero(cells) for cells in is_lost]) / rows
    inner = np.array([np.count_nonzero(cells) for cells in is_lost & has_begun]) / rows
    is_cause = (inner >= _NOTABLE_SHARE) | (whole > _USUAL_START)
    if is_cause.any():
        warn(
            f"Gaps in {listed(np.array(names, dtype=object)[is_cause])} will cost ETNA's model "
            f"{is_lost[is_cause].any(axis=0).sum() / has_target.sum():.0%} of its training rows, since it drops every "
            "row that has one. Fill them, or put MarkGapsTransform() last."
        )


def warn_of_gaps_ahead(ts: TSDataset, names: Sequence[str], steps: int) -> None:
    """Over the last `steps` timestamps, which are to be forecast."""
    missing = missing_cells(dataset_frame(ts), names, slice(-steps, None))
    runs_out = missing[:, :, -1].all(axis=1) & (missing[:, :, 1:] >= missing[:, :, :-1]).all(axis=(1, 2))
    if runs_out.any():
        short = listed(np.array(names, dtype=object)[runs_out])
        warn(
            f"Selected features are missing over the forecast horizon: {short}. "
            "A lag must be at least as long as the horizon, and a regressor must be known that far ahead."
        )
    if len(blanks := np.argwhere(missing & ~runs_out[:, None, None])):
        feature, segment, step = blanks[0]
        others = f", and so are {len(blanks) - 1} other cells" if len(blanks) > 1 else ""
        warn(
            f"In the forecast horizon, {names[feature]!r} is blank at {ts.timestamps[step - steps]} in segment "
            f"{sorted(ts.segments)[segment]!r}{others}. The model gets no value there."
        )
