"""A model fitted to a plan's tables, that answers in the target's own units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tsselect._utils.threads import thread_count, thread_map
from tsselect.features.origins import RowIndex
from tsselect.features.plan import FeaturePlan
from tsselect.features.reference import Reference, Scale
from tsselect.features.sample import ModelTable
from tsselect.forecast.freaks import without_freaks
from tsselect.forecast.linear import Linear
from tsselect.forecast.models import BoosterEnsemble, Model
from tsselect.forecast.trust import Trust, last_year_column, level_offset, validated_trust
from tsselect.panel.grid import Grid

_WANTED_ROWS, _MOST_DRAWS = 30_000, 3  # a short history is seen from several origins
_DEALT_CELLS = 20  # for each row, from which reading the history costs more than all else
_SMOOTH = 0.3  # of the usual change


@dataclass
class Member:
    reference: Reference
    fitted: Any  # None for a constant: 0, or the nearest to it in `seen`
    seen: tuple[float, float]  # the range of its target, to which it is held, since the way back is exponential
    rows: int
    weight: float = 1.0


@dataclass
class PlanModel:
    plan: FeaturePlan  # with the columns that the model sees
    model: Model
    members: list[Member]

    @classmethod
    def fit(cls, plan: FeaturePlan, model: Model, grid: Grid, max_rows: int | None) -> "PlanModel":
        if grid.longest_history <= plan.warm_up + 1:
            raise ValueError(f"There is too little history: the plan needs over {plan.warm_up + 1} steps.")
        plan = replace(plan, columns=model.columns(plan))
        references, peers = model.references(plan), plan.peers(grid)
        wanted = min(_WANTED_ROWS, max_rows or _WANTED_ROWS) // max(1, np.count_nonzero(grid.has_row))
        draws = int(np.clip(wanted, 1, min(_MOST_DRAWS, plan.horizon)))

        dealt = None
        if max_rows is not None and len(grid.target) > _DEALT_CELLS * max_rows:
            dealt = _dealt_tables(plan, grid, plan.training_rows(grid, draws, len(references) * max_rows), references)

        def fit_member(number: int) -> tuple[Member, ModelTable | None]:
            reference = references[number]
            if dealt is None:
                index = plan.training_rows(grid, draws, max_rows, seed=number)
                (table,) = plan.tables(grid, index, [reference], peers=peers)
            else:
                table = dealt[number]
            y, rows = table.y, len(table.index) // draws
            if rows < 2 or not np.ptp(y):  # CatBoost would refuse
                return Member(reference, None, (0, 0), rows), None
            if plan.metric == "RMSE" or isinstance(model, BoosterEnsemble):  # whose leaves may hold just a few rows
                y = without_freaks(y, rows)
                table = replace(table, actual=table.scale.to_target(y))
            fitted = model.fit_member(plan, number, table.x, y, draws)
            return Member(reference, fitted, (y.min(), y.max()), rows), None if number else table

        members, tables = zip(*thread_map(fit_member, range(len(references)), thread_count()), strict=True)
        if isinstance(model, BoosterEnsemble) and model.has_our_aim and tables[0] is not None:
            trust = validated_trust(plan, model, tables[0], draws)
            return cls(plan, model, _hedged(plan, members, tables[0], trust))
        return cls(plan, model, list(members))

    @property
    def rows(self) -> int:
        """The times that it was fitted on."""
        return self.members[0].rows

    def predict(self, grid: Grid, index: RowIndex, peers: Grid | None = None) -> tuple[np.ndarray, Scale]:
        """The forecasts, and the first reference at their rows."""
        references = list(dict.fromkeys(member.reference for member in self.members))
        tables = self.plan.tables(grid, index, references, is_future=True, peers=peers)
        each = [self._forecast(member, tables[references.index(member.reference)]) for member in self.members]
        suits = _suitability([table.scale for table in tables])
        weights = [member.weight * suits[references.index(member.reference)] for member in self.members]
        return np.average(each, axis=0, weights=weights), tables[0].scale

    def _forecast(self, member: Member, table: ModelTable) -> np.ndarray:
        if member.fitted is None or not len(table.index):
            departures = np.zeros(len(table.index))
        elif isinstance(member.fitted, Linear):
            departures = member.fitted.predict(table.x)
        else:
            departures = self.model.predict_member(self.plan, member.fitted, table.x)
        return table.scale.to_target(np.clip(departures, *member.seen))


def _dealt_tables(plan: FeaturePlan, grid: Grid, index: RowIndex, references: Sequence[Reference]) -> list[ModelTable]:
    """The rows, dealt out in turn among the references, from one pass over the history."""
    dealt = []
    for number, table in enumerate(plan.tables(grid, index, references)):
        own = slice(number, None, len(references))
        scale = table.scale.reference.at(table.scale.level[own], table.scale.size[own])
        dealt.append(ModelTable(index[own], np.asfortranarray(table.x[own]), table.actual[own], scale))
    return dealt


def _suitability(scales: Sequence[Scale]) -> np.ndarray:
    """References x rows. One that goes by a series' size would give the others' noise to a far smoother series."""
    suits = np.ones((len(scales), len(scales[0].size)))
    own = next((scale for scale in scales if scale.reference.usual_change is not None), None)
    for into, scale in zip(suits, scales, strict=True):
        if own is not None and scale.reference.usual_change is None:
            np.divide(own.size, _SMOOTH * scale.size, out=into, where=scale.size > 0)
    return np.minimum(suits, 1) ** 2


def _hedged(plan: FeaturePlan, boosters: Sequence[Member], table: ModelTable, trust: Trust) -> list[Member]:
    """The boosters, and the plainer forecasts that take the weight which validation denies them."""
    first = boosters[0]
    rest = 1 - trust.last_year
    offset = level_offset(plan, table.y)
    members = [
        *(replace(booster, weight=rest * trust.boosters / len(boosters)) for booster in boosters),
        replace(first, fitted=Linear.fit(table.x, table.y, plan.metric), weight=rest * trust.linear),
        replace(first, fitted=None, seen=(offset, offset), weight=rest * trust.level),
    ]
    column = last_year_column(plan)
    if column is not None:
        members.append(
            replace(first, fitted=Linear.of_column(column, len(plan.columns), first.seen), weight=trust.last_year)
        )
    return members
