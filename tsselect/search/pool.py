"""All candidates on a sample of the data, under the reference level that validation chose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from tsselect._utils.threads import model_map, thread_count
from tsselect.features.base import Feature, Unit, values_of
from tsselect.features.blends import Blend
from tsselect.features.encoding import describe_inputs, encoded
from tsselect.features.inputs import KnownInput
from tsselect.features.origins import RowIndex, training_rows
from tsselect.features.plan import LEVEL, SIZE, STEP, Column, FeaturePlan
from tsselect.features.reference import Reference, levels, sizes
from tsselect.features.rows import Rows
from tsselect.features.static import Static
from tsselect.features.tables import Table, find_peers, for_each_chunk
from tsselect.models.booster import boost
from tsselect.models.design import Design
from tsselect.models.validation import is_clearly_better, time_splits, user_splits
from tsselect.panel.frames import USUAL_KEYS, Keys
from tsselect.panel.grid import Grid
from tsselect.panel.panel import Panel
from tsselect.panel.stores import LongStore
from tsselect.search.candidates import Menu
from tsselect.search.combination import fit_combination
from tsselect.search.seasons import find_seasons

MOST_ROWS, _MOST_VALUES = 30_000, 10_000_000
_MOST_CELLS, _LEAST_SEGMENTS = 400_000, 200
_DESCRIBED_CELLS = 10_000_000
_LEAST_ROWS = 4
_VALIDATED_ROWS, _FOLDS, _MARGIN = 6_000, 3, 0.02
_REFERENCES = 3  # that a plan keeps
_QUICK = {"n_estimators": 30, "learning_rate": 0.2, "max_bin": 31, "colsample_bytree": 0.3}


@dataclass
class Pool:
    plan: FeaturePlan  # of every candidate
    panel: Panel  # their table, as selectors read it

    def keeping(self, plan: FeaturePlan) -> "Pool":
        names, store = sorted(plan.features), cast(LongStore, self.panel.store)
        rows = store.row[self.panel.positions(names)]
        return Pool(plan, replace(self.panel, features=names, store=LongStore(store.matrices, 0 * rows, rows, None)))


@dataclass
class _Sample:
    """The candidates in their own units."""

    index: RowIndex
    values: np.ndarray  # features x rows
    levels: dict[Feature, np.ndarray]
    size: np.ndarray
    actual: np.ndarray


def build_pool(
    grid: Grid,
    keys: Keys,
    horizon: int,
    known: Sequence[str],
    countries: tuple[str, ...],
    metric: str,
    own: Sequence[Feature],
    cv: Any,
) -> Pool:
    length = int((grid.observed[1] - grid.observed[0]).max()) + 1
    if length <= max(horizon, _LEAST_ROWS):
        raise ValueError(
            f"There is too little history: the longest series has {length} steps, and a horizon of {horizon} needs "
            f"at least {max(horizon, _LEAST_ROWS) + 1}."
        )
    if countries and grid.timeline.frequency.days is None:
        raise ValueError("Holidays need dates, but the timestamps are whole numbers.")
    inputs, usable = describe_inputs(grid.sample(_DESCRIBED_CELLS), known), np.flatnonzero(grid.observed[0] >= 0)
    part = encoded(grid.sample(_MOST_CELLS, _LEAST_SEGMENTS).as_of(grid.end, 0, ()), inputs)
    menu = Menu(part, horizon, find_seasons(part), inputs, countries, len(usable))
    features, options = list(dict.fromkeys([*menu.features(), *own])), menu.references(metric)
    warm_up = max(1, min(menu.base, (length - horizon) // 4))
    most = min(MOST_ROWS, max(2_000, _MOST_VALUES // len(features)))
    index = training_rows(part, horizon, warm_up, most=most)
    means = [np.nanmean(values) for values in np.split(part.target, part.offsets[1:-1])]
    plan = FeaturePlan(
        horizon=horizon,
        frequency=grid.timeline.frequency,
        zone=_zone(grid),
        keys=keys,
        columns=tuple(map(Column, _names(features, keys), features)),
        references=tuple(options),
        encodings=tuple(inputs),
        size_window=menu.size_window,
        warm_up=warm_up,
        usual_level=float(np.median(means)),
        never_negative=not (grid.target < 0).any(),
        metric=metric,
        note=_sampling_note(len(index) == most, len(index), len(part.segments), len(usable)),
    )
    if len(index) < 2:
        raise ValueError("There is too little history: hardly any target follows one that is not zero.")
    sample = _sample(plan, part, index, find_peers(grid, inputs, features, menu.size_window))
    with np.errstate(all="ignore"):
        return _with_reference(plan, part, sample, next(it for it in features if isinstance(it, Blend)), cv)


def plan_pool(plan: FeaturePlan, grid: Grid) -> Pool:
    """The features of a plan as candidates."""
    index = training_rows(grid, plan.horizon, plan.warm_up, most=MOST_ROWS)
    (table,) = plan.tables(grid, index, plan.references[:1])
    return Pool(plan, _panel(plan.features, grid, index, table.x, table.y))


def _sample(plan: FeaturePlan, grid: Grid, index: RowIndex, peers: Grid | None) -> _Sample:
    found = {reference.level: np.empty(len(index)) for reference in plan.references}
    actual = grid.target[grid.cells(index.segment, index.tick)]
    sample = _Sample(index, np.empty((len(plan.columns), len(index))), found, np.empty(len(index)), actual)

    def fill(rows: Rows, span: slice) -> None:
        sample.size[span] = sizes(rows)
        for out, column in zip(sample.values, plan.columns, strict=True):
            out[span] = values_of(column.feature, rows)
        for feature, out in found.items():
            out[span] = levels(rows, feature)

    for_each_chunk(grid, (), index, plan.size_window, peers, fill)
    return sample


def _with_reference(plan: FeaturePlan, grid: Grid, sample: _Sample, base: Feature, cv: Any) -> Pool:
    features, index = [column.feature for column in plan.columns], sample.index
    columns = [
        replace(column, filler=_filler(column.feature, values))
        for column, values in zip(plan.columns, sample.values, strict=True)
    ]

    def combined(rows: np.ndarray | slice) -> Feature:
        parts = (sample.levels[base][rows], sample.size[rows], sample.actual[rows])
        found = fit_combination(features, sample.values[:, rows], base, *parts, plan.metric)
        level = found.combine(sample.levels[base], [sample.values[features.index(part)] for part in found.parts])
        sample.levels[found] = np.maximum(level, 0) if plan.never_negative else level
        return found

    def table(reference: Reference, rows: np.ndarray | slice) -> tuple[Reference, Table]:
        level, size, actual = sample.levels[reference.level][rows], sample.size[rows], sample.actual[rows]
        reference = reference.fitted(level, size, actual)
        scale, x = reference.at(level, size), np.empty((len(columns), len(level)), dtype=np.float32)
        for out, column, values in zip(x, columns, sample.values, strict=False):
            scale.write(out, values[rows], column.feature.unit, column.filler)
        return reference, Table(index[rows], x.T, actual, scale)

    def references(combination: Feature) -> list[Reference]:
        return [
            *(replace(option, level=combination) for option in plan.references if option.level == base),
            *plan.references,
        ]

    rows = np.flatnonzero(np.random.default_rng(0).random(len(index)) * len(index) < 2 * _VALIDATED_ROWS)
    design = Design(sample.values.T[:, :0][rows], rows, index.segment[rows], index.tick[rows], np.empty(0), rows)
    panel = _panel(plan.features, grid, index, sample.values.T, sample.actual)
    splits = time_splits(design, plan.horizon, _FOLDS) if cv is None else user_splits(cv, design, panel)
    order = np.arange(len(references(base)))
    if splits:
        tried = references(combined(rows[splits[0][0]]))  # weights that have seen none of the blocks
        scales = _segment_sizes(index.segment, sample.actual)[rows]
        errors = model_map(lambda it: _errors(table(it, rows)[1], splits, scales, plan.metric), tried, thread_count())
        order = np.argsort(np.mean(errors, axis=1), kind="stable")
        if not is_clearly_better(errors[order[0]], errors[0], 1, _MARGIN):
            order = np.append(0, order[order != 0])
    combination = combined(slice(None))
    options = references(combination)
    by_level = {options[at].level: options[at] for at in order[::-1]}  # each level's best kind
    ranked = [options[at] for at in order if by_level[options[at].level] is options[at]][:_REFERENCES]
    chosen = [it.fitted(sample.levels[it.level], sample.size, sample.actual) for it in ranked]
    features.append(combination)
    columns.append(Column(_names(features, plan.keys)[-1], combination))
    sample.values = np.vstack([sample.values, sample.levels[combination]])
    plan, found = replace(plan, columns=tuple(columns), references=tuple(chosen)), table(chosen[0], slice(None))[1]
    return Pool(plan, _panel(plan.features, grid, index, found.x, found.y))


def _errors(
    table: Table, splits: Sequence[tuple[np.ndarray, np.ndarray]], scales: np.ndarray, metric: str
) -> np.ndarray:
    """In each fold, in units of each segment's size."""
    errors, y, power = [], table.y, 1 if metric == "MAE" else 2
    for train, test in splits:
        train = train & (np.random.default_rng(0).random(len(y)) * train.sum() < _VALIDATED_ROWS)
        predictions = np.zeros(len(y))
        predictions[test] = boost(table.x[train], y[train], 1, _QUICK).predict(table.x[test], num_threads=1)
        misses = abs(table.scale.to_target(predictions) - table.actual)[test] / scales[test]
        errors.append(np.mean(misses**power) ** (1 / power))
    return np.maximum(errors, 1e-300)


def _segment_sizes(segment: np.ndarray, actual: np.ndarray) -> np.ndarray:
    sizes = np.bincount(segment, abs(actual)) / np.maximum(np.bincount(segment), 1)
    return np.where(sizes > 0, sizes, np.inf)[segment]


def _panel(names: list[str], grid: Grid, index: RowIndex, x: np.ndarray, y: np.ndarray) -> Panel:
    order = np.array(sorted(range(len(names)), key=names.__getitem__))
    segments, starts = np.unique(index.segment, return_index=True)
    store = LongStore([x.T], np.zeros(len(names), dtype=np.int64), order, None)
    stamps, offsets = grid.timeline.stamps[: grid.end + 1], np.append(starts, len(y))
    return Panel(sorted(names), grid.segments[segments], offsets, y, store, stamps, index.tick, threads=thread_count())


def _filler(feature: Feature, values: np.ndarray) -> float:
    """A forecast that is missing says what the reference level says; anything else takes its usual value."""
    present = values[np.isfinite(values)][::7] if feature.unit is Unit.OWN else ()
    return float(np.median(present)) if len(present) else 0.0


def _names(features: Sequence[Feature], keys: Keys) -> list[str]:
    """The user's own columns keep their names, and whatever else wants a name that is taken gets a number."""
    taken = {STEP, LEVEL, SIZE, *map(str, keys.names), *(name for names in USUAL_KEYS.values() for name in names)}
    names = {}
    for at, feature in sorted(
        enumerate(features),
        key=lambda it: not isinstance(it[1], KnownInput | Static) or it[1].name not in it[1].columns,
    ):
        names[at], number = feature.name, 1
        while names[at] in taken:
            number += 1
            names[at] = f"{feature.name}_{number}"
        taken.add(names[at])
    return [names[at] for at in range(len(features))]


def _zone(grid: Grid) -> str | None:
    zone = getattr(grid.timeline.stamps, "tz", None)
    return getattr(zone, "key", None) or getattr(zone, "zone", None)


def _sampling_note(is_sampled: bool, rows: int, segments: int, all_segments: int) -> str:
    if not is_sampled and segments == all_segments:
        return ""
    return f"The search used a sample: {rows:,} rows from {segments:,} of {all_segments:,} segments."
