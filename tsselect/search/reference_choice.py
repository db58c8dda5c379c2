"""Which reference level to use, by the error of a quick model on later blocks of time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tsselect._utils.threads import model_map, thread_count
from tsselect.features import last_year
from tsselect.features.base import Feature, Unit
from tsselect.features.blends import Combination, combination
from tsselect.features.inputs import proportional_inputs
from tsselect.features.profile import Profile
from tsselect.features.reference import Kind, Reference, by_own_changes
from tsselect.features.sample import Column, ModelTable, Sample
from tsselect.features.windows import Window
from tsselect.models.booster import boost
from tsselect.models.design import Design
from tsselect.models.validation import Split, is_clearly_better, time_splits, user_splits
from tsselect.panel.panel import Panel

_ROWS, _COLUMNS, _FOLDS = 6_000, 30, 2
_MANY_ZEROS = 0.2
_MARGIN = 0.02  # of the error, by which another must beat the first option, which is seldom far from the best
_KEPT = 2
_QUICK = {
    "n_estimators": 30,
    "learning_rate": 0.2,
    "max_bin": 31,
    "colsample_bytree": 0.4,
    "bin_construct_sample_cnt": 1_000,
}


def reference_options(profile: Profile, metric: str, own: Sequence[Feature]) -> list[Reference]:
    """Not yet fitted: the contenders, the likeliest first; then a plain level; then last year, if that is on offer.

    A forecast made on a log scale is a median, so RMSE gets only linear ones.
    """
    combined, is_damped = combination(profile), metric == "MAE"
    if metric == "RMSE" and profile.zero_share > _MANY_ZEROS:
        return _slow_sellers_options(profile, own)
    relative: Kind = "log" if metric == "MAE" else "ratio"
    first = [by_own_changes(combined, combined.period, is_damped), Reference(combined, relative, is_damped=is_damped)]
    if metric == "RMSE":  # in squares, a quiet series' rare move would outweigh all else
        first = [Reference(combined, "ratio"), Reference(combined, "difference")]
    others = [*proportional_inputs(profile)[:1], *(feature for feature in own if feature.unit is Unit.LEVEL)]
    levels = [*others, _plain_level(profile, combined), *last_year.propose(profile)]
    return [*first, *(Reference(level, relative, is_damped=is_damped) for level in levels)]


def _plain_level(profile: Profile, combined: Combination) -> Feature:
    """One whose errors differ from the combination's. Over days the calendar matters, and over months the trend."""
    if profile.seasons.week in profile.seasons.short:
        return Window(profile.cycle)
    return combined.base


def _slow_sellers_options(profile: Profile, own: Sequence[Feature]) -> list[Reference]:
    """Their median is about 0, and their changes tell only when they last sold, so the level must be a long mean."""
    long_mean = Window(profile.size_window)
    combined = Combination(long_mean, horizon=profile.horizon, aims_at_mean=True)
    levels = [combined, *(feature for feature in own if feature.unit is Unit.LEVEL), long_mean]
    return [Reference(level, "ratio") for level in (*levels, *last_year.propose(profile))]


def fitted_references(options: Sequence[Reference], sample: Sample) -> list[Reference]:
    levels = {level: level.fit(sample) for level in dict.fromkeys(option.level for option in options)}
    return [replace(option, level=levels[option.level]) for option in options]


def with_deviations(references: Sequence[Reference], sample: Sample) -> list[Reference]:
    return [it.fit(sample) for it in references]


def choose_references(
    options: Sequence[Reference], sample: Sample, columns: Sequence[Column], panel: Panel, horizon: int, cv: Any
) -> tuple[tuple[Reference, ...], list[Feature]]:
    """Those of the plan, best first; and the levels that were fitted, as further candidates.

    They are the two best contenders, and the plainer options that the default model sets beside those.
    """
    plain_count = 2 if isinstance(options[-1].level, last_year.LastYear) else 1
    contenders, plainer = list(options[:-plain_count]), options[-plain_count:]
    errors = _validated(contenders, sample, columns, panel, horizon, cv) if len(contenders) > 1 else None
    if errors is not None:
        order = np.argsort(np.mean(errors, axis=1), kind="stable").tolist()
        first = order[0] if is_clearly_better(errors[order[0]], errors[0], 1, _MARGIN) else 0
        contenders = [contenders[at] for at in dict.fromkeys([first, *order])]
    chosen = [*contenders[:_KEPT], *plainer]
    found = with_deviations(fitted_references(chosen, sample), sample)
    return tuple(found), list(dict.fromkeys(it.level for it in found if isinstance(it.level, Combination)))


def _validated(
    options: Sequence[Reference], sample: Sample, columns: Sequence[Column], panel: Panel, horizon: int, cv: Any
) -> list[np.ndarray] | None:
    """Each option's error in each fold; None if the history is too short for any."""
    index = sample.index
    rows = np.flatnonzero(np.random.default_rng(0).random(len(index)) * len(index) < 2 * _ROWS)
    design = Design(np.empty((len(rows), 0)), rows, index.segment[rows], index.tick[rows], np.empty(0), rows)
    splits = time_splits(design, horizon, _FOLDS) if cv is None else user_splits(cv, design, panel)
    if not splits:
        return None
    first_training, _ = splits[0]
    earliest = rows[first_training]  # what is fitted here has seen none of the blocks
    tried = with_deviations(fitted_references(options, sample[earliest]), sample)
    strongest = _strongest(columns, sample[earliest[:: 1 + len(earliest) // _ROWS]], tried[0])
    validated = sample[rows]
    tables = [validated.table(reference, strongest) for reference in tried]
    return model_map(lambda table: _errors(table, splits), tables, thread_count())


def _strongest(columns: Sequence[Column], sample: Sample, reference: Reference) -> list[Column]:
    table = sample.table(reference, columns)
    gains = boost(table.x, table.y, thread_count(), _QUICK).feature_importance("gain")
    return [columns[at] for at in np.argsort(-gains, kind="stable")[:_COLUMNS]]


def _errors(table: ModelTable, splits: Sequence[Split]) -> np.ndarray:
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
