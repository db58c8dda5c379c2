"""Which reference level to use, by the error of a quick model on later blocks of time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tsselect._utils.threads import model_map, thread_count
from tsselect.features.base import Feature
from tsselect.features.reference import Reference
from tsselect.features.tables import Table
from tsselect.models.booster import boost
from tsselect.models.design import Design
from tsselect.models.validation import Split, is_clearly_better, time_splits, user_splits
from tsselect.panel.panel import Panel
from tsselect.search.sample import Sample

_ROWS, _COLUMNS, _FOLDS = 6_000, 30, 3
_MARGIN = 0.02  # of the error, by which another must beat the combination, which is seldom far from the best
_KEPT = 3
_QUICK = {
    "n_estimators": 30,
    "learning_rate": 0.2,
    "max_bin": 31,
    "colsample_bytree": 0.4,
    "bin_construct_sample_cnt": 1_000,
}


def choose_references(sample: Sample, base: Feature, panel: Panel, cv: Any) -> tuple[tuple[Reference, ...], Feature]:
    """The best few with different levels, best first; and the combination of forecasts that one of them may use."""
    index, plan = sample.index, sample.plan

    def options(combination: Feature) -> list[Reference]:
        combined = [replace(option, level=combination) for option in plan.references if option.level == base]
        return [sample.fitted(option) for option in (*combined, *plan.references)]

    rows = np.flatnonzero(np.random.default_rng(0).random(len(index)) * len(index) < 2 * _ROWS)
    design = Design(np.empty((len(rows), 0)), rows, index.segment[rows], index.tick[rows], np.empty(0), rows)
    splits = time_splits(design, plan.horizon, _FOLDS) if cv is None else user_splits(cv, design, panel)
    combination = sample.combination(base)
    found = options(combination)
    if splits:
        earliest = rows[splits[0][0]]  # what is fitted here has seen none of the blocks
        tried, table = (
            options(sample.combination(base, earliest)),
            sample.table(sample.fitted(plan.references[0]), earliest[:: 1 + len(earliest) // _ROWS]),
        )
        gains = boost(table.x, table.y, thread_count(), _QUICK).feature_importance("gain")
        columns = np.argsort(-gains, kind="stable")[:_COLUMNS].tolist()
        errors = model_map(lambda it: _errors(sample.table(it, rows, columns), splits), tried, thread_count())
        order = np.argsort(np.mean(errors, axis=1), kind="stable")
        first = order[0] if is_clearly_better(errors[order[0]], errors[0], 1, _MARGIN) else 0
        found = [found[at] for at in (first, *order)]
    by_level: dict[Feature, Reference] = {}
    for option in found:
        by_level.setdefault(option.level, option)
    return tuple(by_level.values())[:_KEPT], combination


def _errors(table: Table, splits: Sequence[Split]) -> np.ndarray:
    """In each fold, the absolute error (squares would let spikes choose), scaled by each segment's mean."""
    errors, y, segment = [], table.y, table.index.segment
    sizes = np.bincount(segment, abs(table.actual)) / np.maximum(np.bincount(segment), 1)
    for train, test in splits:
        train = train & (np.random.default_rng(1).random(len(y)) * train.sum() < _ROWS)
        predictions = np.zeros(len(y))
        predictions[test] = boost(table.x[train], y[train], 1, _QUICK).predict(table.x[test], num_threads=1)
        misses = abs(table.scale.to_target(predictions) - table.actual) / np.where(sizes > 0, sizes, np.inf)[segment]
        errors.append(misses[test].mean())
    return np.maximum(errors, 1e-300)
