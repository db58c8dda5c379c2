"""All candidates on a sample of the data, under the reference level that validation chose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from tsselect._utils.names import listed
from tsselect._utils.threads import thread_count
from tsselect.features.base import Feature, Unit
from tsselect.features.blends import recent_blend
from tsselect.features.bounds import Bounds
from tsselect.features.encoding import describe_inputs, encoded
from tsselect.features.families import propose_features
from tsselect.features.inputs import KnownInput, plain_feature
from tsselect.features.newcomers import find_newcomers
from tsselect.features.origins import RowIndex
from tsselect.features.plan import LEVEL, SIZE, STEP, FeaturePlan
from tsselect.features.profile import Profile
from tsselect.features.sample import Column, Sample
from tsselect.features.static import Static
from tsselect.panel.frames import USUAL_KEYS, Keys
from tsselect.panel.grid import Grid
from tsselect.panel.panel import Panel
from tsselect.panel.regular_axis import regular_axis
from tsselect.panel.stores import LongStore
from tsselect.panel.week_stamps import with_week_stamps
from tsselect.search.metric_choice import AUTO, choose_metric
from tsselect.search.reference_choice import choose_references, reference_options
from tsselect.search.screening import Screening, screen

MOST_ROWS, _MOST_VALUES = 30_000, 10_000_000
_MOST_CELLS, _LEAST_SEGMENTS = 400_000, 200
_DESCRIBED_CELLS = 10_000_000
_LEAST_ROWS, _LEAST_SAMPLED_ROWS = 4, 2_000
_UNUSABLE = "it never changes in the history, or is a different text in nearly every row"
_LARGEST = 30  # sizes of the series


@dataclass
class Pool:
    plan: FeaturePlan  # of every candidate
    panel: Panel  # their table, as selectors read it
    doubted: dict[str, str] = field(default_factory=dict)  # the candidates that are kept only if asked for, and why

    def keeping(self, plan: FeaturePlan) -> "Pool":
        names, store = sorted(plan.features), cast(LongStore, self.panel.store)
        rows = store.row[self.panel.positions(names)]
        panel = replace(self.panel, features=names, store=LongStore(store.matrices, np.zeros_like(rows), rows, None))
        return Pool(plan, panel, {name: reason for name, reason in self.doubted.items() if name in names})


@dataclass
class Task:
    """What a search is asked for, checked."""

    horizon: int
    known: Sequence[str]
    countries: tuple[str, ...]
    metric: str
    signs: Mapping[str, int]
    own_features: Sequence[Feature]
    cv: Any
    bounds: Bounds


def build_pool(grid: Grid, keys: Keys, task: Task) -> Pool:
    _check_history(grid, task)
    grid = with_week_stamps(grid, task.countries)
    inputs = describe_inputs(grid.sample(_DESCRIBED_CELLS), task.known)
    if labelled := [column.name for column in inputs if column.name in task.signs and column.labels]:
        raise ValueError(f"signs names {listed(labelled)}, which holds labels. Only a number or a flag can rise.")
    part = grid.sample(_MOST_CELLS, _LEAST_SEGMENTS).as_of(grid.end, 0, ())
    n_segments = np.count_nonzero(grid.observed[0] >= 0)
    axis = regular_axis(grid.timeline, grid.timeline.frequency)
    profile = Profile(axis.grid(encoded(part, inputs)), task.horizon, inputs, task.countries, n_segments)
    screening = screen(profile, grid, task.signs)
    plan = _unfitted_plan(grid, keys, task, screening)
    most = min(MOST_ROWS, max(_LEAST_SAMPLED_ROWS, _MOST_VALUES // len(plan.columns)))
    index = plan.training_rows(part, most=most)
    plan = replace(plan, note=_sampling_note(len(index) == most, len(index), len(part.segments), n_segments))
    if len(index) < 2:  # next to nothing but zeros, so the reference level is all that can be known
        plan = replace(plan, references=plan.references[:1]).keeping(plan.features[:1])
        return Pool(plan, _panel(plan.features, part, index, np.zeros((len(index), 1)), np.zeros(len(index))))
    # A model that saw an input with a sign could go against it, so that is no candidate even on request.
    on_request = [it for it in inputs if it.name in screening.doubted and it.name not in task.signs]
    doubted = {plain_feature(column): screening.doubted[column.name] for column in on_request}
    with np.errstate(all="ignore"):
        sample = _fitted_sample(plan, plan.sample(part, index, plan.peers(grid)))
        plan = replace(plan, columns=_columns(sample.candidates, keys, sample))
        if task.metric == AUTO:
            plan = _with_metric(plan, sample, screening.profile, task)
        return _fitted_pool(plan, doubted, part, sample, task.cv)


def _check_history(grid: Grid, task: Task) -> None:
    horizon = task.horizon
    length = grid.longest_history
    if length <= max(horizon, _LEAST_ROWS):
        raise ValueError(
            f"There is too little history: the longest series has {length} steps, and a horizon of {horizon} needs "
            f"at least {max(horizon, _LEAST_ROWS) + 1}."
        )
    if task.countries and grid.timeline.frequency.days is None:
        raise ValueError("Holidays need dates, but the timestamps are whole numbers.")


def _unfitted_plan(grid: Grid, keys: Keys, task: Task, screening: Screening) -> FeaturePlan:
    profile = screening.profile
    features = list(dict.fromkeys([*propose_features(profile), *task.own_features]))
    metric = "MAE" if task.metric == AUTO else task.metric  # until the sample has been read
    described = [column.name for column in profile.inputs]
    unusable = {name: _UNUSABLE for name in sorted(grid.inputs) if name not in described}
    return FeaturePlan(
        horizon=task.horizon,
        frequency=grid.timeline.frequency,
        zone=grid.timeline.zone,
        keys=keys,
        columns=tuple(map(Column, _names(features, keys), features)),
        references=tuple(reference_options(profile, metric, task.own_features)),
        encodings=tuple(profile.inputs),
        size_window=profile.size_window,
        warm_up=max(1, min(profile.cycle, (profile.length - task.horizon) // 4)),
        usual_level=float(np.nan_to_num(np.median(profile.levels[np.isfinite(profile.levels)]))),
        never_negative=not (grid.target < 0).any(),
        metric=metric,
        bounds=task.bounds,
        causes=screening.effects,
        signs=tuple(task.signs.items()),
        left_out=tuple((screening.doubted | unusable).items()),
        newcomers=find_newcomers(profile),
        draws_by="launch",
        holds_lately_flat=False,
    )


def _fitted_sample(plan: FeaturePlan, sample: Sample) -> Sample:
    """With the plan's features, fitted to it, as its candidates."""
    features = [column.feature for column in plan.columns]
    sample.read_ahead(features)
    # One mistyped value must not set the weights of the combination, nor the scale of every other row.
    sample.actual = np.clip(sample.actual, -_LARGEST * sample.size, _LARGEST * sample.size)
    sample.candidates = [feature.fit(sample) for feature in features]
    return sample


def _with_metric(plan: FeaturePlan, sample: Sample, profile: Profile, task: Task) -> FeaturePlan:
    metric, why = choose_metric(sample, plan.columns, recent_blend(profile))
    options = reference_options(profile, metric, task.own_features)
    return replace(plan, metric=metric, references=tuple(options), note=f"{why} {plan.note}".strip())


def _fitted_pool(plan: FeaturePlan, doubted: dict[Feature, str], grid: Grid, sample: Sample, cv: Any) -> Pool:
    """With the plan's reference level chosen."""
    features = list(sample.candidates)
    rows = _panel([], grid, sample.index, np.empty((len(sample), 0)), sample.actual)
    references, fitted_levels = choose_references(plan.references, sample, plan.columns, rows, plan.horizon, cv)
    features = [*features, *(level for level in fitted_levels if level != references[0].level)]
    doubted = {feature: reason for feature, reason in doubted.items() if feature not in features}
    plan = replace(plan, columns=_columns([*features, *doubted], plan.keys, sample), references=references)
    table = sample.table(references[0], plan.columns)
    reasons = {column.name: doubted[column.feature] for column in plan.columns if column.feature in doubted}
    return Pool(plan, _panel(plan.features, grid, sample.index, table.x, table.y), reasons)


def plan_pool(plan: FeaturePlan, grid: Grid) -> Pool:
    """The features of a plan as candidates."""
    index = plan.training_rows(grid, most=MOST_ROWS)
    (table,) = plan.tables(grid, index, plan.references[:1])
    return Pool(plan, _panel(plan.features, grid, index, table.x, table.y))


def _columns(features: Sequence[Feature], keys: Keys, sample: Sample) -> tuple[Column, ...]:
    fillers = [_filler(feature, sample) for feature in features]
    return tuple(map(Column, _names(features, keys), features, fillers))


def _filler(feature: Feature, sample: Sample) -> float:
    """A forecast that is missing says what the reference level says; anything else takes its usual value."""
    if feature.unit is not Unit.OWN:
        return 0.0
    values = sample.values(feature)
    present = values[np.isfinite(values)]
    return float(np.median(present)) if len(present) else 0.0


def _panel(names: list[str], grid: Grid, index: RowIndex, x: np.ndarray, y: np.ndarray) -> Panel:
    order = np.array(sorted(range(len(names)), key=names.__getitem__), dtype=np.int64)
    segments, starts = np.unique(index.segment, return_index=True)
    store = LongStore([x.T], np.zeros(len(names), dtype=np.int64), order, None)
    stamps, offsets = grid.timeline.stamps[: grid.end + 1], np.append(starts, len(y))
    return Panel(sorted(names), grid.segments[segments], offsets, y, store, stamps, index.tick, threads=thread_count())


def _names(features: Sequence[Feature], keys: Keys) -> list[str]:
    """The user's own columns keep their names, and whatever else wants a name that is taken gets a number."""
    taken = {STEP, LEVEL, SIZE, *map(str, keys.names), *(name for names in USUAL_KEYS.values() for name in names)}
    names = {}
    for at in sorted(range(len(features)), key=lambda at: not _is_users_column(features[at])):
        feature = features[at]
        names[at], number = feature.name, 1
        while names[at] in taken:
            number += 1
            names[at] = f"{feature.name}_{number}"
        taken.add(names[at])
    return [names[at] for at in range(len(features))]


def _is_users_column(feature: Feature) -> bool:
    return isinstance(feature, KnownInput | Static) and feature.name in feature.columns


def _sampling_note(is_sampled: bool, rows: int, segments: int, all_segments: int) -> str:
    if not is_sampled and segments == all_segments:
        return ""
    return f"The search used a sample: {rows:,} rows from {segments:,} of {all_segments:,} segments."
