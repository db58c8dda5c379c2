"""Forecasts of the history by models that have not seen it.

The history is cut into blocks of time. Each is forecast by a small model, and by fitted features, that learnt from the
other blocks alone. So errors come from every season and every segment, for a fraction of the cost of the real fit.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tsselect._utils.threads import model_map, thread_count
from tsselect.features.base import Feature, Unit
from tsselect.features.origins import RowIndex
from tsselect.features.plan import FeaturePlan
from tsselect.features.reference import Scale
from tsselect.features.sample import Sample
from tsselect.forecast.models import BoosterEnsemble, Model
from tsselect.models.booster import canonical_settings
from tsselect.panel.grid import Grid

_ROWS, _LEARNT_ROWS, _MOST_DRAWS = 24_000, 12_000, 4
_BLOCKS, _REGRESSOR_BLOCKS = 3, 2  # a user's regressor may be slow
_QUICK = {"n_estimators": 40, "num_leaves": 15, "max_bin": 31, "colsample_bytree": 0.5}
_LARGEST = 30  # sizes of the series: a mistyped value must not set the weights


@dataclass
class HeldOut:
    """Rows, as the models that had not seen them forecast them."""

    sample: Sample
    block: np.ndarray
    scale: Scale  # of the plan's first reference
    departures: np.ndarray  # from it, in the model's units

    @property
    def forecast(self) -> np.ndarray:
        return self.scale.to_target(self.departures)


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

    def forecast(self, grid: Grid, index: RowIndex, peers: Grid | None = None) -> HeldOut:
        """Any rows, each by the model that has not seen its time."""
        return self.held_out(grid, self.blocks[0].plan.sample(grid, index, peers))

    def held_out(self, grid: Grid, sample: Sample) -> HeldOut:
        block = _block_of(grid, sample.index, self.edges)
        level, size, departures = np.zeros((3, len(sample)))
        for number in np.unique(block):
            rows, model = block == number, self.blocks[number]
            table = sample[rows].table(model.plan.references[0], model.plan.columns)
            level[rows], size[rows] = table.scale.level, table.scale.size
            if model.fitted is not None:
                departures[rows] = np.clip(self.model.predict_member(model.plan, model.fitted, table.x), *model.seen)
        return HeldOut(sample, block, self.blocks[0].plan.references[0].at(level, size), departures)


def validate(plan: FeaturePlan, model: Model, grid: Grid) -> tuple[Validation, HeldOut]:
    """The blocks' models, and what they forecast for a sample of the history."""
    count = _REGRESSOR_BLOCKS
    if isinstance(model, BoosterEnsemble):
        model, count = BoosterEnsemble(canonical_settings(model.settings) | _QUICK), _BLOCKS
    draws = int(np.clip(_ROWS // np.count_nonzero(grid.has_row), 1, min(_MOST_DRAWS, plan.horizon)))
    sample = plan.sample(grid, plan.training_rows(grid, draws, _ROWS))
    sample.candidates = _forecasts_in(plan)
    times = np.sort(grid.timeline.numbers[sample.index.tick])
    edges = np.unique(times[np.arange(1, count) * len(times) // count]) if len(times) else times
    block = _block_of(grid, sample.index, edges)

    def fit_block(number: int) -> BlockModel:
        others = np.flatnonzero(block != number)
        rows = np.sort(np.random.default_rng(number).permutation(others)[:_LEARNT_ROWS])
        return _fit_block(plan, model, sample[rows], draws)

    validation = Validation(model, edges, model_map(fit_block, range(len(edges) + 1), thread_count()))
    return validation, validation.held_out(grid, sample)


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
    return BlockModel(plan, model.fit_member(plan, 0, x, y, draws), (float(y.min()), float(y.max())))


def _forecasts_in(plan: FeaturePlan) -> list[Feature]:
    """What a combination may be fitted from: the plan's simple forecasts, and the parts of those that have weights."""
    found: list[Feature] = []
    for feature in plan.all_features:
        found += getattr(feature, "parts", ()) if hasattr(feature, "weights") else [feature]
    return [feature for feature in dict.fromkeys(found) if feature.unit is Unit.LEVEL]
