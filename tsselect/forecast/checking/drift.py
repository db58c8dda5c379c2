"""The inputs and segments that have changed since the fit. They explain a verdict, but do not make one."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from tsselect.forecast.checking.chance import level_changes
from tsselect.forecast.checking.replay import Replay
from tsselect.forecast.checking.result import Finding
from tsselect.forecast.fit_record import FitRecord
from tsselect.panel.grid import Grid, label_text

_RISK = 0.02  # of naming any by chance
_LEAST_GROWTH = 1.75
_MOST_SEGMENTS = 20


def drifted_inputs(record: FitRecord, grid: Grid, start: int, fitted_to: int) -> list[Finding]:
    """By their mean over the segments, or for labels by the share of each one; from the tick `start` on."""
    findings = []
    names = [it.name for it in record.inputs if it.name in grid.inputs]
    for name in names:
        values = pd.DataFrame(grid.window(start, grid.end + 1, name))
        series = {f"The mean of {name!r}": values}
        if name in grid.labels:
            common = pd.Series(values.to_numpy().ravel()).value_counts().index[:_MOST_SEGMENTS]
            series = {
                f"The share of {grid.labels[name][int(code)]!r} in {name!r}": values.eq(code)
                .astype(float)
                .mask(values.isna())
                for code in common
            }
        if not series:
            continue
        means = np.column_stack([table.mean(axis=1) for table in series.values()])
        then, now, has_moved = level_changes(means, fitted_to + 1 - start, _RISK / len(names))
        if has_moved.any():
            at = int(has_moved.argmax())
            sentence = f"{list(series)[at]} has moved from {then[at]:.3g} to {now[at]:.3g}."
            findings.append(Finding("input", name, float(then[at]), float(now[at]), False, sentence))
    return findings


def drifted_segments(grid: Grid, near: Replay) -> list[Finding]:
    """Those whose level has moved, or whose errors have grown; the worst first."""
    segments, column = np.unique(near.index.segment, return_inverse=True)
    row = near.time - near.time.min()
    seen = 1 - near.time.min()

    def by_time(values: np.ndarray) -> np.ndarray:
        table = np.full((row.max() + 1, len(segments)), np.nan)
        table[row, column] = values
        return table

    then, now, has_moved = level_changes(by_time(near.actual), seen, _RISK)
    before, since = map(pd.DataFrame, np.split(by_time(near.comparable_sizes), [seen]))
    usual = before.mean().clip(lower=1e-9)
    growth = (since.mean() / usual).to_numpy()
    error = (before.std() / usual * np.sqrt(1 / since.count() + 1 / before.count())).to_numpy()
    has_grown = growth > np.maximum(_LEAST_GROWTH, np.exp(ndtri(1 - _RISK / len(segments)) * error))
    has_grown &= (since.mean() > 1).to_numpy()

    findings = []
    drifted = np.flatnonzero(has_moved | has_grown)
    for at in drifted[np.argsort(-growth[drifted], kind="stable")][:_MOST_SEGMENTS]:
        name = label_text(grid.segments[segments[at]])
        if has_moved[at]:
            sentence = f"The level of {name!r} has moved from {then[at]:.3g} to {now[at]:.3g}."
            findings.append(Finding("segment", name, float(then[at]), float(now[at]), False, sentence))
        else:
            rows = (column == at) & (near.time > 0)
            expected, found = near.unit[rows].mean(), abs(near.forecast - near.actual)[rows].mean()
            sentence = f"One step ahead, the mean error of {name!r} has grown from {expected:.3g} to {found:.3g}."
            findings.append(Finding("segment", name, float(expected), float(found), False, sentence))
    if len(drifted) > _MOST_SEGMENTS:
        sentence = f"In all, {len(drifted):,} of {len(segments):,} segments have drifted."
        findings.append(Finding("segment", "all segments", np.nan, len(drifted), False, sentence))
    return findings
