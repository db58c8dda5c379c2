"""The model of the errors: a row's quantile is its forecast, plus its expected error times a shape."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from tsselect._utils.threads import thread_count, thread_map
from tsselect.features.origins import RowIndex
from tsselect.features.peers import peer_grid
from tsselect.features.plan import FeaturePlan
from tsselect.forecast.errors.clues import ClueReader, Clues, movements_of
from tsselect.forecast.errors.regression import LinearScore, fit_chances, fit_sizes
from tsselect.forecast.errors.shapes import Shapes, fit_shapes, prior_shapes
from tsselect.forecast.errors.validation import HeldOut, Validation, validate
from tsselect.forecast.errors.youth import newborns, young_ages
from tsselect.forecast.models import Model
from tsselect.forecast.plan_model import PlanModel
from tsselect.panel.grid import Grid
from tsselect.panel.regular_axis import regular_axis

_MOST_CELLS, _LEAST_SEGMENTS = 400_000, 200
_RECENCY = 2.0  # a segment's latest errors weigh e to this power more than its first
_LARGEST = 100  # usual changes, that one error counts for
_COMMON_ZEROS = 0.01
_MEAN_SIZE = 0.8  # of a normal error, in standard deviations
_MATCHED_SHARE = 0.8  # young segments' errors are matched to the others' at this quantile of their size
_LEAST_YOUNG_ERRORS = 10


@dataclass
class ErrorModel:
    validation: Validation
    reader: ClueReader
    sizes: LinearScore | None  # None if no error could be seen; the series' usual change then stands in
    shapes: Shapes
    zeros: LinearScore | None  # the chance of a value of 0 or less, if zeros are common
    ages: np.ndarray
    by_age: np.ndarray  # how much larger the errors of a young segment are

    def quantiles(
        self,
        plan: FeaturePlan,
        grid: Grid,
        index: RowIndex,
        forecast: np.ndarray,
        shares: Sequence[float],
        peers: Grid | None = None,
    ) -> np.ndarray:
        """Shares x rows, not yet within the bounds."""
        found = np.empty((len(shares), len(index)))
        from_effects = _MEAN_SIZE * plan.effect_uncertainty(grid, index, forecast)

        def fill(chunk: tuple[slice, slice, RowIndex]) -> None:
            _, span, rows = chunk
            with np.errstate(all="ignore"):  # what cannot be told is NaN
                clues = self.clues(plan, grid, rows, forecast[span], peers)
                found[:, span] = self._around(forecast[span], clues, from_effects[span], shares)

        thread_map(fill, index.by_chunk(grid), thread_count())
        return found

    def clues(self, plan: FeaturePlan, grid: Grid, index: RowIndex, forecast: np.ndarray, peers: Grid | None) -> Clues:
        sample = plan.sample(grid, index, peers)
        return self.reader.read(plan, sample, movements_of(plan, sample), forecast)

    def _around(
        self, forecast: np.ndarray, clues: Clues, from_effects: np.ndarray, shares: Sequence[float]
    ) -> np.ndarray:
        spread = self.spread(clues)
        height = _height(forecast, spread)
        spread = np.hypot(spread * np.interp(clues.age, self.ages, self.by_age), from_effects)
        found = forecast + spread * self.shapes.at(height, shares)
        if self.zeros is None:
            return found
        chance = expit(self.zeros.scores(np.column_stack([clues.x, height])))
        return np.where(np.array(shares)[:, None] < chance, np.minimum(found, 0), found)

    def spread(self, clues: Clues) -> np.ndarray:
        if self.sizes is None:
            return clues.unit * np.exp(clues.named["distance"] / 2)
        return clues.unit * np.exp(self.sizes.scores(clues.x))


def fit_errors(plan: FeaturePlan, model: Model, fitted: PlanModel, grid: Grid) -> ErrorModel:
    """`fitted` is `model` as it was fitted to the whole grid."""
    grid = grid.sample(_MOST_CELLS, _LEAST_SEGMENTS)
    peers = _peers(plan, grid)
    validation, held = validate(plan, model, grid, peers)
    with np.errstate(all="ignore"):
        errors = _learnt(plan, grid, validation, held)
        return errors if errors.sizes is None else _with_youth(errors, plan, fitted, grid, peers)


def _learnt(plan: FeaturePlan, grid: Grid, validation: Validation, held: HeldOut) -> ErrorModel:
    errors = ErrorModel(validation, ClueReader(), None, prior_shapes(), None, np.zeros(1), np.ones(1))
    if not len(held.sample):
        return errors

    movements, forecast = movements_of(plan, held.sample), held.forecast
    errors.reader = ClueReader.fit(plan, held.sample, movements, held.actual - forecast)
    clues = errors.reader.read(plan, held.sample, movements, forecast)
    rows = np.flatnonzero((clues.unit > 0) & ~held.is_exact)
    if not len(rows):
        return errors
    x, unit, forecast, actual = clues.x[rows], clues.unit[rows], forecast[rows], held.actual[rows]
    weights = _weights(held, rows, grid, plan.horizon)
    misses = np.clip(actual - forecast, -_LARGEST * unit, _LARGEST * unit)

    errors.sizes = fit_sizes(x, np.maximum(abs(misses) / unit, 1e-9), weights, clues.beliefs)
    spread = errors.spread(clues)[rows]
    height = _height(forecast, spread)
    errors.shapes = fit_shapes(misses / spread, height, weights, is_centred=plan.metric == "MAE")
    if np.mean(actual == 0) > _COMMON_ZEROS and (actual > 0).any():
        errors.zeros = fit_chances(np.column_stack([x, height]), actual <= 0, weights)
    return errors


def _peers(plan: FeaturePlan, grid: Grid) -> Grid | None:
    """Also where only a new segment would read them."""
    inputs = plan.peer_inputs
    if inputs is None:
        return None
    return peer_grid(regular_axis(grid.timeline, plan.frequency).timeline, inputs, plan.peer_sums(grid, inputs))


def _height(forecast: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """How far a forecast lies above zero, beside its expected error."""
    return np.arcsinh(10 * np.nan_to_num(forecast / spread))


def _weights(held: HeldOut, rows: np.ndarray, grid: Grid, horizon: int) -> np.ndarray:
    """They add up to the number of independent errors: those of times within a horizon share some of their causes."""
    index = held.sample.index[rows]
    first, last = grid.observed[:, index.segment]
    weights = np.exp(_RECENCY * (index.tick - first) / np.maximum(last - first, 1))
    values = len(np.unique(grid.cells(index.segment, index.tick)))
    return weights * (values / np.sqrt(horizon) / weights.sum())


def _with_youth(errors: ErrorModel, plan: FeaturePlan, fitted: PlanModel, grid: Grid, peers: Grid | None) -> ErrorModel:
    """With the factors by which the real model's errors grow when it is given only a few steps of history."""
    ages = young_ages(plan)
    young = newborns(plan, grid, ages[:-1])
    if not len(young.index):
        return errors
    forecast = fitted.predict(young.grid, young.index, peers)[0]
    forecast = plan.bounds.clip(forecast, young.grid, young.index.segment)
    clues = errors.clues(plan, young.grid, young.index, forecast, peers)
    tails = [(1 - _MATCHED_SHARE) / 2, (1 + _MATCHED_SHARE) / 2]
    spread = errors.spread(clues)
    lower, upper = spread * errors.shapes.at(_height(forecast, spread), tails)
    misses = young.actual - forecast
    needed = misses / np.where(misses > 0, upper, lower)  # the factor at which the interval would just hold
    factors = np.ones(len(ages))
    for at, age in enumerate(ages[:-1]):
        found = needed[(young.age == age) & np.isfinite(needed)]
        if len(found) >= _LEAST_YOUNG_ERRORS:
            factors[at] = max(1.0, np.quantile(found, _MATCHED_SHARE))
    return replace(errors, ages=ages.astype(float), by_age=factors)
