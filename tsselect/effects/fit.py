"""All effects of a panel. Each is estimated with the others taken out, in two rounds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tsselect.effects.baseline import Smoother, longest_season
from tsselect.effects.causes import Closure, InputCause, Labels, Number, Occasions, by_segment, looked_up, segment_means
from tsselect.effects.effects import Effects
from tsselect.effects.fit_labels import find_closure, fit_labels
from tsselect.effects.fit_numbers import fit_numbers, unfitted
from tsselect.effects.fit_occasions import fit_occasions
from tsselect.effects.history import TargetWindow, cleaned
from tsselect.effects.occasions import Dates
from tsselect.effects.off_seasons import find_off_seasons
from tsselect.panel.grid import Grid

_MOST_CELLS = 600_000
_MOST_STEPS = 60_000
_LEAST_STEPS = 12
_NEAR_ZERO = 0.3  # of a number's usual value
_SELDOM = 0.02  # of the rows
_MOST_CODE = 7  # whole numbers from 0 to this are taken for labels


@dataclass(frozen=True)
class KnownColumn:
    """An input that is known in advance, and may have an effect."""

    name: str
    is_text: bool
    is_related: bool  # whether the target moves with it; a rare flag can have an effect even if that does not show
    sign: int = 0


def fit_effects(
    grid: Grid, whole: Grid, columns: Sequence[KnownColumn], countries: tuple[str, ...], periods: tuple[int, ...]
) -> Effects:
    """From `grid`, a sample of the history with its inputs as numbers. `whole` gives every segment's usual values."""
    effects = Effects(countries=countries)
    start = max(int(grid.observed[0].min()), grid.end + 1 - _MOST_STEPS)
    if grid.end + 1 - start < _LEAST_STEPS:
        return effects
    most = max(1, _MOST_CELLS // (grid.end + 1 - start))
    grid = grid.take(np.sort(np.random.default_rng(0).permutation(len(grid.segments))[:most]))
    if (whole.target < 0).any():
        effects = _with_units(effects, whole)
    with np.errstate(all="ignore"):
        return _Rounds(grid, whole, columns, start, effects, periods).run()


class _Rounds:
    def __init__(
        self,
        grid: Grid,
        whole: Grid,
        columns: Sequence[KnownColumn],
        start: int,
        empty: Effects,
        periods: tuple[int, ...],
    ):
        frequency = grid.timeline.frequency
        self.grid, self.whole, self.columns, self.start, self.empty = grid, whole, columns, start, empty
        self.inputs = {column.name: self._window(grid.inputs[column.name]) for column in columns}
        self.day = frequency.steps_in(1) or 1
        units = None if empty.unit is None else looked_up(empty.unit_by_segment, grid.segments, empty.unit)
        smoother = Smoother.of(longest_season(frequency, periods), frequency.steps_in(7), units is None)
        target = cleaned(self._window(grid.target), self._is_flagged())
        self.history = TargetWindow(target, grid.segments, smoother, units)
        self.dates = Dates(grid.timeline, empty.countries) if frequency.days else None

    def run(self) -> Effects:
        closures = self._closures()
        for closure in closures:
            is_closed = np.isin(self.inputs[closure.column], [effect.value for effect in closure.effects])
            self.history.target[is_closed] = np.nan
        off_seasons = self._off_seasons()
        labelled = [column for column in self.columns if self._has_labels(column)]
        numbers = [self._number(it) for it in self.columns if it not in labelled and (it.is_related or it.sign)]

        causes = self._labels(self.history, labelled, [])
        if numbers:
            causes = self._labels(self.history, labelled, self._numbers(self.history, numbers, labelled, causes))
        effects = replace(self.empty, inputs=tuple(causes))
        if self.dates is not None:
            without_inputs = replace(self.history, target=self._without(self.history, causes))
            effects = replace(effects, occasions=fit_occasions(without_inputs, self.dates, self.start))
        if len(causes) > 1 or (causes and effects.occasions):
            adjustment = replace(effects, inputs=()).on(self.grid, {})
            without_occasions = self._window(adjustment.take_out(self.grid.target))
            history = replace(self.history, target=np.where(np.isnan(self.history.target), np.nan, without_occasions))
            numbers = [number for number in numbers if number.column in effects.columns]
            causes = self._numbers(history, numbers, labelled, causes)
            causes = self._labels(history, [it for it in labelled if it.name in effects.columns], causes)
        return replace(effects, inputs=(*closures, *causes), occasions=(*off_seasons, *effects.occasions))

    def _numbers(
        self, history: TargetWindow, numbers: list[Number], labelled: list[KnownColumn], causes: list[InputCause]
    ) -> list[InputCause]:
        """`causes`, with its numbers estimated anew."""
        labels: list[InputCause] = [cause for cause in causes if isinstance(cause, Labels)]
        if not numbers:
            return labels
        flags = [self.inputs[it.name] > np.nanmin(self.inputs[it.name]) for it in labelled if it.is_related]
        signs = {column.name: column.sign for column in self.columns}
        without_labels = replace(history, target=self._without(history, labels))
        return [*labels, *fit_numbers(without_labels, numbers, self.inputs, flags, signs)]

    def _labels(self, history: TargetWindow, labelled: list[KnownColumn], causes: list[InputCause]) -> list[InputCause]:
        """`causes`, with these inputs estimated anew."""
        for column in labelled:
            so_far = self._without(history, causes)
            causes = [cause for cause in causes if cause.column != column.name]
            target = self._without(history, causes)
            found = fit_labels(history, column.name, self.inputs[column.name], target, so_far, column.sign, self.day)
            if found is not None:
                causes.append(found)
        return causes

    def _closures(self) -> list[Closure]:
        target = self.history.target
        if not (target == 0).any():
            return []
        found = []
        for column in self.columns:
            values = self.inputs[column.name]
            tried = np.unique(values[target == 0]) if self._has_labels(column) else np.zeros(1)
            found.append(find_closure(column.name, values, tried, target, column.sign))
        return [closure for closure in found if closure is not None]

    def _off_seasons(self) -> tuple[Occasions, ...]:
        """They are also taken out of the history."""
        if self.dates is None or self.history.units is not None:
            return ()
        found = find_off_seasons(self.history.target, self.history.segments, self.dates, self.start)
        if found:
            factor = replace(self.empty, occasions=found).on(self.grid, {}).factor
            self.history.target[self._window(factor) == 0] = np.nan
        return found

    def _is_flagged(self) -> np.ndarray:
        """Where some input has a label that it seldom has, which may account for any value."""
        found = np.zeros((self.grid.end + 1 - self.start, len(self.grid.segments)), dtype=bool)
        for column in filter(self._has_labels, self.columns):
            seen, counts = np.unique(self.inputs[column.name], return_counts=True)
            found |= np.isin(self.inputs[column.name], seen[counts < _SELDOM * counts.sum()])
        return found

    def _has_labels(self, column: KnownColumn) -> bool:
        values = self.inputs[column.name]
        values = values[~np.isnan(values)]
        if column.is_text or not len(values):
            return True
        least, most = values.min(), values.max()
        if least <= 0 and ((values == least) | (values == most)).all():
            return True
        return not column.sign and least == 0 and most <= _MOST_CODE and not (values % 1).any()

    def _number(self, column: KnownColumn) -> Number:
        values = self.inputs[column.name][~np.isnan(self.history.target)]
        if len(values) and np.median(values) == values.min() <= 0:  # mostly off, like a discount
            return unfitted(column.name, False, float(values.min()), {})
        usual = _rounded(segment_means(self.whole, self.whole.inputs[column.name]))
        if not (values <= 0).any():  # so an elasticity may be tried
            usual[usual <= 0] = np.nan
        common = float(np.nanmedian(usual)) if np.isfinite(usual).any() else 1.0
        number = unfitted(column.name, False, common, by_segment(self.whole.segments, usual, common))
        # A price stays well above zero. What comes near it, as a temperature does, is first tried as a straight line.
        ratios = self.inputs[column.name] / number.usual_values(self.history.segments)
        stays_positive = not (values <= 0).any() and np.nanquantile(ratios, 0.01) > _NEAR_ZERO
        return replace(number, is_elasticity=bool(stays_positive) and self.history.units is None)

    def _without(self, history: TargetWindow, causes: list[InputCause]) -> np.ndarray:
        segment, segments = np.arange(len(history.segments)), history.segments
        changes = [(it.change(self.inputs[it.column], segment, segments), isinstance(it, Labels)) for it in causes]
        return history.without(changes)

    def _window(self, values: np.ndarray) -> np.ndarray:
        return replace(self.grid, target=values).window(self.start, self.grid.end + 1).astype(float)


def _with_units(effects: Effects, grid: Grid) -> Effects:
    """Effects that are added are pooled in units of each segment's mean change from step to step."""
    changes = abs(np.diff(grid.target, prepend=np.nan))
    changes[grid.offsets[:-1]] = np.nan
    units = _rounded(segment_means(grid, changes))
    units[units == 0] = np.nan
    unit = float(np.nanmedian(units)) if np.isfinite(units).any() else 1.0
    return replace(effects, unit=unit, unit_by_segment=by_segment(grid.segments, units, unit))


def _rounded(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32).astype(str).astype(float)
