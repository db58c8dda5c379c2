"""Our forecasts, mixed with those of other libraries' forecasters as far as validation supports."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tsselect._utils.warn import warn
from tsselect.adapters.histories import MEDIAN, adapter_rows
from tsselect.adapters.protocol import Adapter, NoForecastError
from tsselect.adapters.registry import adapter_from, find_adapter
from tsselect.effects.causes import Number
from tsselect.features.encoding import Input
from tsselect.features.future import horizon_rows
from tsselect.features.origins import RowIndex
from tsselect.features.plan import FeaturePlan
from tsselect.forecast.blend_weights import likely_weights
from tsselect.panel.grid import Grid

# From rows and quantiles to the forecasts, and quantiles x rows.
Forecast = Callable[[RowIndex, Sequence[float]], tuple[np.ndarray, np.ndarray]]

OURS = "tsselect"
_MOST_SEGMENTS, _LEAST_ORIGINS, _MOST_ORIGINS = 36, 3, 12  # a member may take a second for each pair of the two
_TESTED_SHARE = 1 / 3  # of a segment's history, at most
_SCORED_QUANTILES = (0.1, 0.3, 0.7, 0.9)


@dataclass
class Opinions:
    """What each member says of the same rows. The first axis is the member, and ours comes first."""

    points: np.ndarray
    medians: np.ndarray
    spreads: np.ndarray  # members x quantiles x rows, as distances from the member's own median

    @classmethod
    def of(cls, answers: Sequence[tuple[np.ndarray, np.ndarray]]) -> "Opinions":
        """From forecasts, and quantiles that end with the median. Where a member has no answer, it takes ours."""
        points = np.array([point for point, _ in answers])
        quantiles = np.array([found for _, found in answers])
        medians, spreads = quantiles[:, -1], quantiles[:, :-1] - quantiles[:, -1:]
        return cls(*(np.where(np.isnan(values), values[0], values) for values in (points, medians, spreads)))

    def quantiles(self, weights: Any, spread_weights: Any) -> np.ndarray:
        return np.dot(weights, self.medians) + np.tensordot(spread_weights, self.spreads, 1)


@dataclass(frozen=True)
class FittedBlend:
    """Each tuple of numbers has ours first, and then one for each member."""

    members: tuple[Adapter, ...]
    weights: tuple[float, ...]  # of the forecasts, and of the medians
    spread_weights: tuple[float, ...]  # of the quantiles' distances from the median
    errors: tuple[float, ...]  # in validation, as a share of ours

    def __post_init__(self) -> None:
        if {len(self.weights), len(self.spread_weights), len(self.errors)} != {len(self.members) + 1}:
            raise ValueError("A blend needs a weight for each of its members.")
        for weights in (self.weights, self.spread_weights):
            if min(weights) < 0 or not np.isclose(sum(weights), 1):
                raise ValueError(f"A blend's weights must be shares that add up to 1; got {weights}.")

    def mix(
        self, plan: FeaturePlan, grid: Grid, index: RowIndex, quantiles: Sequence[float], own: Forecast
    ) -> tuple[np.ndarray, np.ndarray]:
        """The blended forecasts, and quantiles x rows. `own` gives ours."""
        shares = [*quantiles, MEDIAN] if len(quantiles) else []
        answers = [own(index, shares)]
        for member, weight in zip(self.members, self.weights[1:], strict=True):
            answer = answers[0]
            if weight:
                try:
                    answer = _member_rows(member, plan, grid, index, shares)
                except NoForecastError as error:
                    warn(f"{error} Its weight goes to our own forecast.")
            answers.append(answer)
        if not shares:
            answers = [(point, point[None]) for point, _ in answers]
        opinions = Opinions.of(answers)
        return np.dot(self.weights, opinions.points), opinions.quantiles(self.weights, self.spread_weights)

    def describe(self) -> pd.DataFrame:
        """A row per member: its weight in the forecast and in the quantiles' spread, and its error beside ours."""
        names = pd.Index([OURS, *(member.name for member in self.members)], name="member", dtype=object)
        return pd.DataFrame({"weight": self.weights, "spread_weight": self.spread_weights, "error": self.errors}, names)

    def sentence(self) -> str:
        parts = [f"{weight:.0%} {name}" for name, weight in self.describe()["weight"].items()]
        return f"The forecast is a blend, weighted by the latest errors: {', '.join(parts)}."

    def to_dict(self) -> dict[str, Any] | None:
        """Plain data for `from_dict`; None if only a pickle can keep some member."""
        members = [member.to_dict() for member in self.members]
        return None if None in members else vars(self) | {"members": members}

    @classmethod
    def from_dict(cls, document: dict[str, Any]) -> "FittedBlend":
        numbers = {name: tuple(map(float, values)) for name, values in document.items() if name != "members"}
        return cls(tuple(map(adapter_from, document["members"])), **numbers)


def blend_members(blend_with: Any) -> list[Adapter]:
    """The adapters for a forecaster's `blend_with`."""
    rule = "blend_with must be a list of forecasters, such as [tsselect.Chronos()] or statsforecast's [AutoETS()]"
    if not isinstance(blend_with, list | tuple):
        raise TypeError(f"{rule}; got {blend_with!r}.")
    members = []
    for thing in blend_with:
        member = find_adapter(thing)
        if member is None:
            raise TypeError(f"{rule}; it holds {thing!r}.")
        members.append(member)
    return members


def fit_blend(members: Sequence[Adapter], plan: FeaturePlan, grid: Grid, own: Forecast) -> FittedBlend:
    """`own` must give our forecasts of the history from models that have not seen it."""
    index = _validation_rows(grid, plan.horizon)
    shares = [*_SCORED_QUANTILES, MEDIAN]
    answers = [own(index, shares), *(_member_rows(member, plan, grid, index, shares) for member in members)]
    opinions, actual = Opinions.of(answers), index.targets(grid)
    scale = _usual_errors(opinions.points - actual, index.segment)
    is_scored = ~np.isnan(actual) & (scale > 0)
    count = len(answers)
    if not is_scored.any():  # too short a history to tell the members apart
        return FittedBlend(tuple(members), (1 / count,) * count, (1 / count,) * count, (1.0,) * count)

    def loss(weights: np.ndarray) -> float:
        misses = (actual - weights @ opinions.points)[is_scored] / scale[is_scored]
        return float(abs(misses).mean() if plan.metric == "MAE" else np.sqrt((misses**2).mean()))

    evidence = _independent_errors(grid, index[is_scored])
    weights = likely_weights(loss, count, evidence)

    # A member whose forecasts count for nothing is not run for its spread alone.
    candidates = np.eye(count)[np.union1d([0], np.flatnonzero(weights))]

    def pinball_loss(mixture: np.ndarray) -> float:
        misses = (actual - opinions.quantiles(weights, mixture @ candidates))[:, is_scored] / scale[is_scored]
        share = np.array(_SCORED_QUANTILES)[:, None]
        return float(np.maximum(share * misses, (share - 1) * misses).mean())

    spread_weights = likely_weights(pinball_loss, len(candidates), evidence) @ candidates
    losses = np.array([loss(alone) for alone in np.eye(count)]) + np.finfo(float).eps
    errors = losses / losses[0]
    return FittedBlend(tuple(members), tuple(weights.tolist()), tuple(spread_weights.tolist()), tuple(errors.tolist()))


def _member_rows(
    member: Adapter, plan: FeaturePlan, grid: Grid, index: RowIndex, quantiles: Sequence[float]
) -> tuple[np.ndarray, np.ndarray]:
    """It forecasts the history without the plan's effects, which are then put back, so closures and signs hold."""
    if member.reads_inputs:
        plan = _with_numbers_left_in(plan)
    inputs = _inputs_to_read(plan)
    forecast, found = adapter_rows(member, plan.without_effects(grid), index, inputs, quantiles, plan.metric)
    answers = plan.adjustment(grid, index).put_back(np.vstack([forecast, found]))
    answers = plan.bounds.clip(answers, grid, index.segment)
    return answers[0], answers[1:]


def _with_numbers_left_in(plan: FeaturePlan) -> FeaturePlan:
    """Each series shows enough of a number for a member to judge it, and a second opinion is what a blend is for."""
    signs = dict(plan.signs)
    causes = tuple(cause for cause in plan.causes.inputs if cause.column in signs or not isinstance(cause, Number))
    return replace(plan, causes=replace(plan.causes, inputs=causes))


def _inputs_to_read(plan: FeaturePlan) -> list[Input]:
    """Those that the search kept, unless they have a sign, or an effect that is taken out says all there is."""
    in_features = {name for feature in plan.all_features for name in feature.columns}
    withheld = {*dict(plan.signs), *(name for name in plan.causes.columns if name not in in_features)}
    return [column for column in plan.encodings if column.name not in withheld]


def _validation_rows(grid: Grid, horizon: int) -> RowIndex:
    """The latest horizons of some segments: more of them if there are few segments, and overlapping if need be."""
    first, last = grid.observed
    reach = ((last - first + 1) * _TESTED_SHARE).astype(np.int64)
    segments = np.flatnonzero(reach > 0)
    segments = np.sort(np.random.default_rng(0).permutation(segments)[:_MOST_SEGMENTS])
    count = int(np.clip(_MOST_SEGMENTS // max(1, len(segments)), _LEAST_ORIGINS, _MOST_ORIGINS))
    back = np.ceil(np.outer(np.minimum(reach[segments], count * horizon), np.arange(1, count + 1)) / count)
    origins = (last[segments, None] - back).astype(np.int64)
    segments, origins = np.unique([np.repeat(segments, count), origins.ravel()], axis=1)
    index = horizon_rows(segments, origins, horizon)
    return index[index.tick <= last[index.segment]]


def _usual_errors(misses: np.ndarray, segment: np.ndarray) -> np.ndarray:
    """For each row, the members' mean error in its segment, so that every segment has the same say."""
    return pd.Series(abs(misses).mean(axis=0)).groupby(segment).transform("mean").to_numpy()


def _independent_errors(grid: Grid, index: RowIndex) -> float:
    """Errors from one origin share their causes, so n of them count as the root of n."""
    values = len(np.unique(grid.cells(index.segment, index.tick)))
    forecasts = np.unique([index.segment, index.tick - index.step], axis=1).shape[1]
    origins = forecasts / len(np.unique(index.segment))
    return float(np.sqrt(values * origins))
