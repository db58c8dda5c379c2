"""Forecasts of the history by models that have not seen it.

The history is cut into blocks of time. Each is forecast by a small model, and by fitted features, that learnt from the
other blocks alone. So errors come from every season and every segment, for a fraction of the cost of the real fit.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tsselect._utils.threads import model_map, thread_count
from tsselect.features.origins import RowIndex
from tsselect.features.plan import FeaturePlan
from tsselect.features.reference import Scale
from tsselect.features.sample import Sample
from tsselect.forecast.errors.clues import simple_forecasts
from tsselect.forecast.freaks import without_freaks
from tsselect.forecast.models import BoosterEnsemble, Model
from tsselect.panel.grid import Grid

_ROWS, _LEARNT_ROWS, _MOST_DRAWS = 24_000, 12_000, 4
_BLOCKS, _REGRESSOR_BLOCKS = 3, 2  # a user's regressor may be slow
_QUICK = {"n_estimators": 40, "num_leaves": 15, "max_bin": 31, "colsample_bytree": 0.5}
_TRUSTS = (1.0, 0.75, 0.5, 0.25)
_LARGEST = 30  # sizes of the series: a mistyped value must not set the weights


@dataclass
class HeldOut:
    """Rows, as the models that had not seen them forecast them."""

    sample: Sample
    actual: np.ndarray
    forecast: np.ndarray
    is_exact: np.ndarray  # whether the row is closed, or its series has never moved


@dataclass
class BlockModel:
    plan: FeaturePlan  # with its features fitted again
    fitted: Any  # None if there was nothing to learn
    seen: tuple[float, float]  # the range of its target


@dataclass
class Validation:
    model: Model
    edges: np.ndarray  # the first time of each block but the first, as `Timeline.numbers`
    blocks: list[BlockModel]
    trust: float = 1.0  # the share of their departures from the reference that is kept

    def forecast(self, grid: Grid, index: RowIndex, peers: Grid | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Any rows, each by the model that has not seen its time; and which of those forecasts are exact."""
        plan = self.blocks[0].plan
        peers = peers or plan.peers(grid)
        forecast, is_exact = np.zeros(len(index)), np.zeros(len(index), dtype=bool)
        for _, span, rows in index.by_chunk(grid):
            scale, departures = self.departures(grid, plan.sample(grid, rows, peers))
            forecast[span], is_exact[span] = scale.to_target(self.trust * departures), scale.size == 0
        return plan.bounds.clip(forecast, grid, index.segment), is_exact

    def departures(self, grid: Grid, sample: Sample) -> tuple[Scale, np.ndarray]:
        """The reference at the sample's rows, and the models' departures from it."""
        block = _block_of(grid, sample.index, self.edges)
        level, size, departures = np.zeros((3, len(sample)))
        for number in np.unique(block):
            rows, model = block == number, self.blocks[number]
            table = sample[rows].table(model.plan.references[0], model.plan.columns, is_future=True)
            level[rows], size[rows] = table.scale.level, table.scale.size
            if model.fitted is not None:
                departures[rows] = np.clip(self.model.predict_member(model.plan, model.fitted, table.x), *model.seen)
        return self.blocks[0].plan.references[0].at(level, size), departures


def validate(plan: FeaturePlan, model: Model, grid: Grid, peers: Grid | None = None) -> tuple[Validation, HeldOut]:
    """The blocks' models, and what they forecast for a sample of the history."""
    count = _REGRESSOR_BLOCKS
    if isinstance(model, BoosterEnsemble):
        model, count = model.overridden(_QUICK), _BLOCKS
    draws = int(np.clip(_ROWS // np.count_nonzero(grid.has_row), 1, min(_MOST_DRAWS, plan.horizon)))
    sample = plan.sample(grid, plan.training_rows(grid, draws, _ROWS), peers)
    sample.candidates = simple_forecasts(plan)
    times = np.sort(grid.timeline.numbers[sample.index.tick])
    edges = np.unique(times[np.arange(1, count) * len(times) // count]) if len(times) else times
    block = _block_of(grid, sample.index, edges)

    def fit_block(number: int) -> BlockModel:
        others = np.flatnonzero(block != number)
        rows = np.sort(np.random.default_rng(number).permutation(others)[:_LEARNT_ROWS])
        return _fit_block(plan, model, sample[rows], draws)

    validation = Validation(model, edges, model_map(fit_block, range(len(edges) + 1), thread_count()))
    scale, departures = validation.departures(grid, sample)
    actual = sample.index.targets(grid)
    if isinstance(model, BoosterEnsemble) and model.has_our_aim:
        validation.trust = _best_trust(departures, scale.to_model(actual), plan.metric)
    forecast = plan.bounds.clip(scale.to_target(validation.trust * departures), grid, sample.index.segment)
    return validation, HeldOut(sample, actual, forecast, scale.size == 0)


def _best_trust(departures: np.ndarray, actual: np.ndarray, metric: str) -> float:
    """The real model trusts its boosters only as far as they help, so those that stand in for it must do the same."""
    misses = np.clip(actual, -_LARGEST, _LARGEST) - np.outer(_TRUSTS, departures)
    losses = np.nansum(abs(misses) if metric == "MAE" else misses**2, axis=1)
    return float(_TRUSTS[losses.argmin()])


def _block_of(grid: Grid, index: RowIndex, edges: np.ndarray) -> np.ndarray:
    return edges.searchsorted(grid.timeline.numbers[index.tick], side="right")


def _fit_block(plan: FeaturePlan, model: Model, sample: Sample, draws: int) -> BlockModel:
    plan = replace(plan, references=plan.references[:1])
    if len(sample) < 2 * draws:
        return BlockModel(plan, None, (0, 0))
    sample.actual = np.clip(sample.actual, -_LARGEST * sample.size, _LARGEST * sample.size)
    with np.errstate(all="ignore"):
        fitted = {feature: feature.fit(sample) for feature in dict.fromkeys(plan.all_features)}
    columns = tuple(replace(column, feature=fitted[column.feature]) for column in plan.columns)
    reference = replace(plan.references[0], level=fitted[plan.references[0].level])
    plan = replace(plan, columns=columns, references=(reference,))
    table = sample.table(reference, columns)
    is_usable = np.isfinite(table.y)
    x, y = table.x[is_usable], table.y[is_usable]
    if len(y) < 2 * draws or not np.ptp(y):
        return BlockModel(plan, None, (0, 0))
    if plan.metric == "RMSE":
        y = without_freaks(y, len(y) / draws)
    return BlockModel(plan, model.fit_member(plan, 0, x, y, draws), (float(y.min()), float(y.max())))
