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


def fill_blanks(ts: TSDataset, blank_values: Mapping[str, float]) -> None:
    if not blank_values:
        return

    def filled(column: pd.Series, value: float) -> pd.Series:
        if column.dtype.kind in "fiub":
            return column.astype(float).fillna(value)
        return column.astype(object).fillna(BLANK_LABEL).astype(str).astype("category")

    frame, regressors = (
        ts.to_pandas(features=list(blank_values)),
        [name for name in blank_values if name in ts.regressors],
    )
    columns = pd.DataFrame({key: filled(column, blank_values[key[1]]) for key, column in frame.items()})
    ts.drop_features(list(blank_values))
    ts.add_features_from_pandas(columns.rename_axis(columns=frame.columns.names), regressors=regressors)


def warn_of_lost_rows(ts: TSDataset, names: Sequence[str]) -> None:
    if not names:
        return
    missing = missing_cells(dataset_frame(ts), [TARGET, *names])
    has_target, is_lost = ~missing[0], missing[1:] & ~missing[0]
    has_begun = np.logical_or.accumulate(~missing[1:], axis=2)
    inner, whole = (cells.sum(axis=(1, 2)) / max(1, has_target.sum()) for cells in (is_lost & has_begun, is_lost))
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
        warn(
            f"Selected features are missing over the forecast horizon: {listed(np.array(names, dtype=object)[runs_out])}. "
            "A lag must be at least as long as the horizon, and a regressor must be known that far ahead."
        )
    if len(blanks := np.argwhere(missing & ~runs_out[:, None, None])):
        feature, segment, step = blanks[0]
        others = f", and so are {len(blanks) - 1} other cells" * (len(blanks) > 1)
        warn(
            f"In the forecast horizon, {names[feature]!r} is blank at {ts.timestamps[step - steps]} in segment "
            f"{sorted(ts.segments)[segment]!r}{others}. The model gets no value there."
        )
