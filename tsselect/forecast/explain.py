"""A forecast as a sum: its base, a part for each input, the calendar's occasions, and the model's correction."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tsselect._utils.names import require_names
from tsselect.effects.causes import Closure, Labels, Number, segment_means
from tsselect.features.encoding import Input
from tsselect.features.origins import RowIndex
from tsselect.features.plan import FeaturePlan
from tsselect.panel.grid import Grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PLOTTED_SEGMENTS = 4
FORECAST, BASE, CALENDAR, CORRECTION, BLEND = "forecast", "base", "calendar", "correction", "blend"
OWN_PARTS = (FORECAST, BASE, CALENDAR, CORRECTION, BLEND)
Forecasting = Callable[[Grid], np.ndarray]


def explanation(
    plan: FeaturePlan, grid: Grid, index: RowIndex, forecast: Forecasting, peers: Grid | None = None
) -> dict[str, np.ndarray]:
    """The forecasts of these rows, and then their parts. It works for any model, since it only asks for forecasts.

    An input's part is what the forecast loses when the input is put at its usual value. Effects multiply, so that
    depends on which inputs went before it; the mean of two opposite orders is taken.
    """
    inputs = [column for column in plan.encodings if column.role != "static"]
    usual = {column.name: _at_usual_value(plan, grid, index, column) for column in inputs}
    forecasts: dict[frozenset[str], np.ndarray] = {}

    def with_usual(names: Sequence[str]) -> Grid:
        return replace(grid, inputs=grid.inputs | {name: usual[name] for name in names})

    def without(names: Sequence[str]) -> np.ndarray:
        if frozenset(names) not in forecasts:
            forecasts[frozenset(names)] = forecast(with_usual(names))
        return forecasts[frozenset(names)]

    names = list(usual)
    parts = {name: np.zeros(len(index)) for name in (*names, *(name for name, _ in plan.left_out))}
    for order in (names, names[::-1]):
        for at, name in enumerate(order):
            parts[name] += (without(order[:at]) - without(order[: at + 1])) / 2

    plain = with_usual(names)
    (table,) = replace(plan, columns=()).tables(plain, index, plan.references[:1], is_future=True, peers=peers)
    base = _base(plan, plain, index, peers)
    found = {FORECAST: without([]), BASE: base}
    found |= {f"{name}_input" if name in OWN_PARTS else name: part for name, part in parts.items()}
    return found | {CALENDAR: table.scale.level - base, CORRECTION: without(names) - table.scale.level}


def _base(plan: FeaturePlan, grid: Grid, index: RowIndex, peers: Grid | None) -> np.ndarray:
    """The reference level on a day without an occasion, with every input as usual."""
    sample = plan.sample(grid, index, peers)
    level = sample.scale(plan.references[0], is_future=True).level
    return replace(plan, causes=replace(plan.causes, occasions=())).adjustment(grid, index).put_back(level)


def _at_usual_value(plan: FeaturePlan, grid: Grid, index: RowIndex, column: Input) -> np.ndarray:
    """The input's cells as the grid holds them: usual over the horizon or, if it is known only afterwards, always."""
    values = grid.inputs[column.name].astype(float)
    usual = _as_given(_usual_values(plan, grid, column), column, grid)
    if column.role == "past_only":
        return np.where(np.isnan(values), np.nan, usual[grid.segment_of])
    values[grid.cells(index.segment, index.tick)] = usual[index.segment]
    return values


def _usual_values(plan: FeaturePlan, grid: Grid, column: Input) -> np.ndarray:
    """By segment, as the plan's numbers."""
    causes = [cause for cause in plan.causes.inputs if cause.column == column.name]
    for cause in causes:
        if isinstance(cause, Number):
            return cause.usual_values(grid.segments)
        if isinstance(cause, Labels):
            return np.full(len(grid.segments), cause.usual)
    values = column.encode(grid)
    closed = [effect.value for cause in causes if isinstance(cause, Closure) for effect in cause.effects]
    values = np.where(np.isin(values, closed), np.nan, values)
    seen, counts = np.unique(values[~np.isnan(values + grid.target)], return_counts=True)
    if not len(seen):
        return np.full(len(grid.segments), np.nan)
    if column.labels or len(seen) <= 2 or 2 * counts.max() >= counts.sum():
        return np.full(len(grid.segments), seen[counts.argmax()])
    return np.nan_to_num(segment_means(grid, values), nan=float(np.median(seen)))


def _as_given(numbers: np.ndarray, column: Input, grid: Grid) -> np.ndarray:
    """From the plan's numbers to the grid's values, which differ for labels; blank where the grid lacks the label."""
    if column.labels is None and column.name not in grid.labels:
        return numbers
    own, cells = np.unique(column.encode(grid), return_index=True)
    matches = numbers[:, None] == own
    return np.where(matches.any(axis=1), grid.inputs[column.name][cells][matches.argmax(axis=1)], np.nan)


def plot_parts(
    grid: Grid, index: RowIndex, parts: dict[str, np.ndarray], segments: Sequence[Hashable] | None
) -> "Figure":
    """By default, for the segments with the largest forecasts."""
    from tsselect.report.effect_plots import forecast_parts

    frame = pd.DataFrame(parts, grid.timeline.stamps.take(index.tick))
    groups = dict(list(frame.groupby(np.asarray(grid.segments.take(index.segment)))))
    if segments is None:
        segments = sorted(groups, key=lambda name: -groups[name][FORECAST].abs().sum())[:_PLOTTED_SEGMENTS]
    require_names(segments, groups, "segments")
    if not len(segments):
        raise ValueError("There is no forecast to draw.")
    return forecast_parts({name: groups[name] for name in segments})
