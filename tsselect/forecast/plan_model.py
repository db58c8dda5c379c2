"""A model fitted to a plan's tables, that answers in the target's own units."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tsselect._utils.threads import thread_count, thread_map
from tsselect.features.origins import RowIndex
from tsselect.features.plan import FeaturePlan
from tsselect.features.reference import Reference, Scale
from tsselect.features.sample import ModelTable
from tsselect.forecast.models import Model
from tsselect.panel.grid import Grid

_WANTED_ROWS, _MOST_DRAWS = 30_000, 3  # a short history is seen from several origins


@dataclass
class Member:
    reference: Reference
    fitted: Any  # None if there was nothing to learn
    seen: tuple[float, float]  # the range of its target, to which it is held, since the way back is exponential
    rows: int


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

        def fit_member(number: int) -> Member:
            reference = references[number]
            index = plan.training_rows(grid, draws, max_rows, seed=number)
            (table,) = plan.tables(grid, index, [reference], peers=peers)
            y, rows = table.y, len(index) // draws
            if rows < 2 or not np.ptp(y):  # CatBoost would refuse
                return Member(reference, None, (0, 0), rows)
            return Member(reference, model.fit_member(plan, number, table.x, y, draws), (y.min(), y.max()), rows)

        return cls(plan, model, thread_map(fit_member, range(len(references)), thread_count()))

    @property
    def rows(self) -> int:
        """The times that it was fitted on."""
        return self.members[0].rows

    def predict(self, grid: Grid, index: RowIndex, peers: Grid | None = None) -> tuple[np.ndarray, Scale]:
        """The forecasts, and the first reference at their rows."""
        references = [member.reference for member in self.members]
        tables = self.plan.tables(grid, index, references, is_future=True, peers=peers)
        each = [self._forecast(member, table) for member, table in zip(self.members, tables, strict=True)]
        return np.maximum(np.mean(each, axis=0), lower_bounds(grid)[index.segment]), tables[0].scale

    def _forecast(self, member: Member, table: ModelTable) -> np.ndarray:
        departures = np.zeros(len(table.index))
        if member.fitted is not None and len(departures):
            departures = self.model.predict_member(self.plan, member.fitted, table.x)
        return table.scale.to_target(np.clip(departures, *member.seen))


def lower_bounds(grid: Grid) -> np.ndarray:
    """Per segment: 0 if it has never been negative."""
    return np.where(grid.extent(grid.target < 0)[0] < 0, 0, -np.inf)
