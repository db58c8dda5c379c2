"""All candidates on a sample of the data, under the reference level that validation chose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from tsselect._utils.threads import thread_count
from tsselect.features.base import Feature
from tsselect.features.blends import Blend
from tsselect.features.encoding import describe_inputs, encoded
from tsselect.features.inputs import KnownInput
from tsselect.features.origins import RowIndex, training_rows
from tsselect.features.plan import LEVEL, SIZE, STEP, Column, FeaturePlan
from tsselect.features.static import Static
from tsselect.features.tables import find_peers
from tsselect.panel.frames import USUAL_KEYS, Keys
from tsselect.panel.grid import Grid
from tsselect.panel.panel import Panel
from tsselect.panel.stores import LongStore
from tsselect.search.candidates import Menu
from tsselect.search.reference_choice import choose_references
from tsselect.search.sample import Sample
from tsselect.search.seasons import find_seasons

MOST_ROWS, _MOST_VALUES = 30_000, 10_000_000
_MOST_CELLS, _LEAST_SEGMENTS = 400_000, 200
_DESCRIBED_CELLS = 10_000_000
_LEAST_ROWS = 4


@dataclass
class Pool:
    plan: FeaturePlan  # of every candidate
    panel: Panel  # their table, as selectors read it

    def keeping(self, plan: FeaturePlan) -> "Pool":
        names, store = sorted(plan.features), cast(LongStore, self.panel.store)
        rows = store.row[self.panel.positions(names)]
        return Pool(plan, replace(self.panel, features=names, store=LongStore(store.matrices, 0 * rows, rows, None)))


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
    if len(index) < 2:  # next to nothing but zeros, so the reference level is all that can be known
        plan = replace(plan, references=plan.references[:1]).keeping(plan.features[:1])
        return Pool(plan, _panel(plan.features, part, index, np.zeros((len(index), 1)), np.zeros(len(index))))
    sample = Sample(plan, part, index, find_peers(grid, inputs, features, menu.size_window))
    base = next(feature for feature in features if isinstance(feature, Blend))
    with np.errstate(all="ignore"):
        references, combination = choose_references(
            sample, base, _panel([], part, index, np.empty((len(index), 0)), sample.actual), cv
        )
        sample.add(combination)
        table = sample.table(references[0])
    columns = tuple(map(Column, _names(sample.features, keys), sample.features, sample.fillers))
    plan = replace(plan, columns=columns, references=references)
    return Pool(plan, _panel(plan.features, part, index, table.x, table.y))


def plan_pool(plan: FeaturePlan, grid: Grid) -> Pool:
    """The features of a plan as candidates."""
    index = training_rows(grid, plan.horizon, plan.warm_up, most=MOST_ROWS)
    (table,) = plan.tables(grid, index, plan.references[:1])
    return Pool(plan, _panel(plan.features, grid, index, table.x, table.y))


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
