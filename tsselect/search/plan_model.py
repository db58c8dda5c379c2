"""A model fitted to a plan's table, that answers in the target's own units."""

from typing import Any

import numpy as np
import pandas as pd

from tsselect._utils.threads import thread_count
from tsselect.features.origins import RowIndex, training_rows
from tsselect.features.plan import FeaturePlan
from tsselect.features.reference import Scale
from tsselect.features.tables import Table
from tsselect.models.booster import boost
from tsselect.models.user_models import needs_positive_target, prepared_copy
from tsselect.panel.grid import Grid

_WANTED_ROWS, _MOST_DRAWS = 40_000, 4  # a short history is seen from several origins
_SETTINGS = {"n_estimators": 250, "num_leaves": 31, "colsample_bytree": 0.6}
_LOSSES = {"MAE": {"objective": "huber", "alpha": 0.3, "learning_rate": 0.15}, "RMSE": {"learning_rate": 0.04}}


class PlanModel:
    def __init__(self, plan: FeaturePlan, model: Any, grid: Grid, max_rows: int | None):
        self.plan, self.is_default = plan, model is None or isinstance(model, dict)
        if needs_positive_target(model):
            raise ValueError(
                "The model's loss needs a positive target, but a plan's is a departure from the reference level, which "
                "already allows for counts. Use a squared or absolute loss."
            )
        draws = int(
            np.clip(
                min(_WANTED_ROWS, max_rows or np.inf) // max(1, np.count_nonzero(grid.has_row)),
                1,
                min(_MOST_DRAWS, plan.horizon),
            )
        )
        index = training_rows(grid, plan.horizon, plan.warm_up, draws, max_rows)
        if len(index) < 2 * draws:
            raise ValueError(
                f"There is too little history: the plan needs over {plan.warm_up + 1} steps that are not zero."
            )
        self.references = plan.references if self.is_default else plan.references[:1]
        self.rows, tables = len(index) // draws, plan.tables(grid, index, self.references)
        # A model that extrapolates is held to what it has seen, since the way back is exponential.
        self.ranges = [(table.y.min(), table.y.max()) for table in tables]
        if self.is_default:
            leaf = draws * int(np.clip(self.rows // 100, 2, 20))
            settings = _SETTINGS | _LOSSES[plan.metric] | {"min_child_samples": leaf} | (model or {})
            threads = thread_count()
            self.models = [
                boost(table.x, table.y, threads, {"random_state": at} | settings) for at, table in enumerate(tables)
            ]
        elif self.ranges[0][0] == self.ranges[0][1]:  # CatBoost refuses a constant
            self.models = [None]
        else:
            self.models = [prepared_copy(model, thread_count(), 0).fit(self._inputs(tables[0]), tables[0].y)]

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
        return pd.DataFrame(table.x, columns=names if names.is_unique else None, copy=False)


def lower_bounds(grid: Grid) -> np.ndarray:
    """Per segment: 0 if it has never been negative."""
    return np.where(grid.extent(grid.target < 0)[0] < 0, 0, -np.inf)
