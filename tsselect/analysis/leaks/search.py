"""`find_leaks`."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from tsselect._utils.checks import check_count
from tsselect._utils.docs import documented
from tsselect._utils.threads import thread_map
from tsselect.analysis.data import read_panel
from tsselect.analysis.leaks.findings import Kind, Leak
from tsselect.analysis.leaks.pairs import exact_pairs
from tsselect.analysis.leaks.templates import Matcher
from tsselect.backtest.hosts import host_module
from tsselect.kernels.autoregression import innovations
from tsselect.kernels.ranks import ranks
from tsselect.kernels.same_time import (
    encoded_statistic,
    is_function,
    is_proxy,
    labels_are_ranges,
    mostly,
    surprises,
)
from tsselect.panel.panel import Panel, in_memory
from tsselect.panel.timeline import place_times
from tsselect.panel.wide import is_dataset

_MATCHED_ROWS = 2_000
_SEGMENTS = 5
_MOST_CELLS_PER_ROW = 4  # with fewer rows, too few have a neighbour to compare with
_POOLED_VALUES = 20_000_000


@documented
def find_leaks(
    X: Any,
    y: Any = None,
    *,
    horizon: int | None = None,
    segment_col: Hashable | None = None,
    time_col: Hashable | None = None,
) -> pd.DataFrame:
    """Find the features that know more of the target than a forecast `horizon` steps ahead can.

    In a table, it recognises functions of the target, noisy measurements of it, lags, windows and differences that
    reach too far, and encodings fitted on all rows. For an ETNA pipeline it has proof: it changes the target after
    an origin, and sees which features move.

    Parameters
    ----------
    X : DataFrame, array, TSDataset or ETNA pipeline
        Long features; a dataset with its features; or a pipeline, with its dataset as `y`.
    y : array-like or TSDataset, optional
        The target of a long table.
    horizon : int
        The steps to forecast. A pipeline has its own.
    {analysis_keys}

    Returns
    -------
    DataFrame
        A row per feature, leaks first: `leaks`, `kind`, `explanation`, `cure`, and the `shift` that would cure it.

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> table = X.assign(yesterday=y.groupby("segment").shift(1))
    >>> tsselect.find_leaks(table, y, horizon=7).query("leaks").cure.to_dict()
    {'yesterday': 'Shift it 6 steps later.'}
    """
    proved: dict[str, int] | None = None
    if is_dataset(y):
        adapter = host_module(X, "lookahead")
        if adapter is None or not hasattr(X, "transforms"):
            raise TypeError(f"With a TSDataset as y, X must be an ETNA pipeline; got {type(X).__name__}.")
        horizon = horizon or adapter.steps_at_once(X)
        X, y, proved = adapter.featured(X.transforms, y), None, adapter.reach_of_features(X.transforms, y, horizon)
    check_count(horizon, "horizon", least=1)
    if y is None and not is_dataset(X):
        raise ValueError("find_leaks needs a TSDataset, or long data X with its target y.")
    panel = in_memory(read_panel(X, y, segment_col, time_col))
    found = panel_leaks(panel, int(horizon or 0))
    found |= {name: Leak(Kind.MOVES, reach) for name, reach in (proved or {}).items() if name in panel.features}
    return leak_table(panel.features, found, int(horizon or 0))


def leak_table(names: list[str], found: dict[str, Leak], horizon: int) -> pd.DataFrame:
    rows = {
        name: [True, it.kind.value, it.explanation(horizon), it.cure(horizon), it.shift(horizon)]
        for name, it in found.items()
    }
    rows |= {name: [False, "", "", "", None] for name in names if name not in found}
    columns = ["leaks", "kind", "explanation", "cure", "shift"]
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="feature", dtype=object), columns)
    return table.astype({"leaks": bool, "shift": "Int64"})


def panel_leaks(panel: Panel, horizon: int) -> dict[str, Leak]:
    spans = _telling_spans(panel)
    if not spans or not panel.features:
        return {}
    everything, matched = np.arange(len(panel.features)), max(1, _MATCHED_ROWS // len(spans[0][1]))
    x = [_rows(panel, everything, segment)[:, rows] for segment, rows in spans[: max(matched, _SEGMENTS)]]
    y = [_finite(panel.target[panel.offsets[segment] + rows]) for segment, rows in spans[: len(x)]]
    scales = [[(values, surprises(values)) for values in (own, ranks(own))] for own in y[:_SEGMENTS]]
    matchers = [Matcher(y[:matched], places) for places in _layouts(panel, spans[:matched])]

    def examine(feature: int) -> Leak | None:
        own = [values[feature] for values in x]
        if panel.categories[feature]:
            return Leak(Kind.EXACT, 0) if mostly(map(labels_are_ranges, own[:_SEGMENTS], y)) else None
        if mostly(map(is_function, own[:_SEGMENTS], y)):
            return Leak(Kind.EXACT, 0)
        if statistic := _encoding(panel, feature, [segment for segment, _ in spans[:_SEGMENTS]]):
            return Leak(Kind.ENCODING, None, statistic)
        # What its own past foretells in full, as it does a calendar's waves, is not made from the target.
        if not any(innovations(values).any() for values in own):
            return None
        match = None
        if len(np.unique(own[0][np.isfinite(own[0])])) > 2 or matched > 1:
            match = max((matcher.match(own[:matched]) for matcher in matchers), key=lambda found: found[0])[1]
        if match is not None and (match.kind is not Kind.LAG or match.reach):
            return match if (match.reach or 0) < horizon else None
        for ranked in (False, True):
            if mostly(
                is_proxy(ranks(it) if ranked else it, *scale[ranked]) for it, scale in zip(own, scales, strict=False)
            ):
                return Leak(Kind.PROXY, 0)
        return None

    leaks = thread_map(examine, everything.tolist(), panel.threads)
    rest = np.array([at for at, leak in enumerate(leaks) if leak is None and not panel.categories[at]], dtype=int)
    if innovations(y[0]).any():  # a target without surprises is the sum of any two of its lags
        for first, second in exact_pairs(x[0][rest], y[0]).items():
            leaks[rest[first]] = Leak(Kind.PAIR, 0, panel.features[rest[second]])
    return {name: leak for name, leak in zip(panel.features, leaks, strict=True) if leak is not None}


def _layouts(panel: Panel, spans: list[tuple[int, np.ndarray]]) -> list[list[np.ndarray]]:
    """Each row's place in its segment. Where rows are absent, a feature may have been shifted by rows or by time."""
    by_row, ticks = [rows - rows[0] for _, rows in spans], np.arange(panel.n_times)
    if panel.timestamps is not None and panel.timestamps.dtype.kind in "Mi":
        with suppress(ValueError):  # irregular times have only their order
            ticks = place_times(panel.timestamps, None, 0)[1]
    by_time = [ticks[panel.times[panel.offsets[segment] + rows]] for segment, rows in spans]
    by_time = [own - own[0] for own in by_time]
    cells, rows = (sum(own[-1] + 1 for own in places) for places in (by_time, by_row))
    return [by_row, by_time] if rows < cells <= _MOST_CELLS_PER_ROW * rows else [by_row]


def _telling_spans(panel: Panel) -> list[tuple[int, np.ndarray]]:
    """Segments whose target moves most often, each with its latest rows."""
    moves = np.append(0, np.cumsum(abs(np.diff(_finite(panel.target))) > 0))
    counts, spans = moves[panel.offsets[1:] - 1] - moves[panel.offsets[:-1]], []
    for segment in np.argsort(-counts, kind="stable")[: _MATCHED_ROWS // 20]:
        known = np.flatnonzero(np.isfinite(panel.target[panel.offsets[segment] : panel.offsets[segment + 1]]))
        if counts[segment] >= 3:
            spans.append((int(segment), np.arange(known[0], known[-1] + 1)[-_MATCHED_ROWS:]))
    return spans


def _encoding(panel: Panel, feature: int, segments: list[int]) -> str | None:
    """Within segments, or over all of them together."""
    own = np.array([feature])
    found = [
        encoded_statistic(_rows(panel, own, at)[0], panel.target[panel.offsets[at] : panel.offsets[at + 1]])
        for at in segments[:3]
    ]
    if all(found) or len(panel.segments) == 1:
        return found[0]
    head = _rows(panel, own, segments[0])[0]
    if len(panel.target) > _POOLED_VALUES or len(np.unique(head)) > 0.9 * len(head) > 400:
        return None
    block = panel.block(own)
    return encoded_statistic(block.values[block.raw[0]], panel.target)


def _rows(panel: Panel, features: np.ndarray, segment: int) -> np.ndarray:
    block = panel.block(features, segment, segment + 1)
    return _finite(block.values[:, slice(*block.offsets)][block.raw])


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isinf(values), np.nan, values)
