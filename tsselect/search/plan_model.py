"""A model fitted to a plan's table, that answers in the target's own units."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tsselect._utils.threads import thread_count, thread_map
from tsselect.features.origins import RowIndex, training_rows
from tsselect.features.plan import Column, FeaturePlan
from tsselect.features.reference import Scale
from tsselect.features.tables import Table, find_peers
from tsselect.models.booster import boost
from tsselect.models.user_models import needs_positive_target, prepared_copy
from tsselect.panel.grid import Grid

_WANTED_ROWS, _MOST_DRAWS = 30_000, 3  # a short history is seen from several origins
_ROUNDS = 250
_SETTINGS = {"n_estimators": _ROUNDS, "num_leaves": 31, "colsample_bytree": 0.6}
_RANDOM_SPLITS = {"extra_trees": True, "num_leaves": 63}
_LOSSES: dict[str, dict[str, Any]] = {
    "MAE": {"objective": "huber", "alpha": 0.3, "learning_rate": 0.15},
    "RMSE": {"learning_rate": 0.04},
}


class PlanModel:
    def __init__(self, plan: FeaturePlan, model: Any, grid: Grid, max_rows: int | None):
        self.is_default = model is None or isinstance(model, dict)
        self.plan = plan = _with_levels(plan) if self.is_default else plan
        if needs_positive_target(model):
            raise ValueError(
                "The model's loss needs a positive target, but a plan's is a departure from the reference level, which "
                "already allows for counts. Use a squared or absolute loss."
            )
        if (grid.observed[1] - grid.observed[0]).max() <= plan.warm_up:
            raise ValueError(f"There is too little history: the plan needs over {plan.warm_up + 1} steps.")
        # The default model is a mean of boosters, which differ in their reference level, their trees and their origins.
        self.references = [plan.references[0], *plan.references] if self.is_default else [plan.references[0]]
        wanted = min(_WANTED_ROWS, max_rows or _WANTED_ROWS) // max(1, np.count_nonzero(grid.has_row))
        draws = int(np.clip(wanted, 1, min(_MOST_DRAWS, plan.horizon)))
        peers = find_peers(grid, plan.encodings, plan.all_features, plan.size_window)

        def fit(number: int) -> tuple[Any, tuple[float, float], int]:
            index = training_rows(grid, plan.horizon, plan.warm_up, draws, max_rows, seed=number)
            (table,) = plan.tables(grid, index, self.references[number : number + 1], peers=peers)
            y, rows, threads = table.y, len(index) // draws, thread_count()
            if rows < 2 or not np.ptp(y):  # there is nothing to learn, and CatBoost would refuse
                return None, (0, 0), rows
            if not self.is_default:
                return prepared_copy(model, threads, 0).fit(self._inputs(table), y), (y.min(), y.max()), rows
            settings = _SETTINGS | _LOSSES[plan.metric] | (_RANDOM_SPLITS if number else {})
            settings |= {"random_state": number, "min_child_samples": draws * int(np.clip(rows // 100, 2, 20))}
            # Fewer rounds must each go further.
            settings["learning_rate"] *= np.clip(_ROUNDS / (model or {}).get("n_estimators", _ROUNDS), 1, 3)
            return boost(table.x, y, threads, settings | (model or {})), (y.min(), y.max()), rows

        # A model that extrapolates is held to the range that it has seen, since the way back is exponential.
        self.models, self.ranges, (self.rows, *_) = zip(
            *thread_map(fit, range(len(self.references)), thread_count()), strict=True
        )

    def predict(self, grid: Grid, index: RowIndex, peers: Grid | None = None) -> tuple[np.ndarray, Scale]:
        """The forecasts, and the first reference at their rows."""
        tables = self.plan.tables(grid, index, self.references, is_future=True, peers=peers)
        each = [
            table.scale.to_target(np.clip(self._predict(model, table), *bounds))
            for model, table, bounds in zip(self.models, tables, self.ranges, strict=True)
        ]
        return np.maximum(np.mean(each, axis=0), lower_bounds(grid)[index.segment]), tables[0].scale

    def _predict(self, model: Any, table: Table) -> np.ndarray:
        if model is None or not len(table.index):
            return np.zeros(len(table.index))
        if self.is_default:
            return model.predict(table.x, num_threads=thread_count())
        return np.ravel(model.predict(self._inputs(table)))

    def _inputs(self, table: Table) -> pd.DataFrame:
        """With the features' names, less the characters that boosting libraries refuse."""
        names = pd.Index(self.plan.features).str.replace(r'[\[\]{}<>":,\s]', "_", regex=True)
        return pd.DataFrame(table.x, columns=names if names.is_unique else None, dtype=float)


def _with_levels(plan: FeaturePlan) -> FeaturePlan:
    """The features were chosen to correct the first reference level. A model on another needs to see that level too."""
    present = [column.feature for column in plan.columns]
    levels = [Column(f"level {at}", it.level) for at, it in enumerate(plan.references) if it.level not in present]
    return replace(plan, columns=(*plan.columns, *levels))


def lower_bounds(grid: Grid) -> np.ndarray:
    """Per segment: 0 if it has never been negative."""
    return np.where(grid.extent(grid.target < 0)[0] < 0, 0, -np.inf)
