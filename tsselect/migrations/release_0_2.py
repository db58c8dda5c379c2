"""The parts of a forecaster that 0.2.0 pickled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tsselect.features.origins import RowIndex
from tsselect.features.reference import Scale
from tsselect.forecast import plan_model
from tsselect.forecast.models import BoosterEnsemble, Regressor
from tsselect.panel.grid import Grid, label_text

_QUANTILES = np.linspace(0, 1, 1001)


@dataclass
class Intervals:
    """An error is a draw from `quantiles`, times its segment's factor, its step's, and the reference's own unit."""

    quantiles: np.ndarray
    by_step: np.ndarray
    by_segment: dict[str, float]

    def around(
        self, forecast: np.ndarray, scale: Scale, grid: Grid, index: RowIndex, shares: Sequence[float]
    ) -> np.ndarray:
        """Quantiles x rows."""
        factors = np.array([self.by_segment.get(label_text(name), 1.0) for name in grid.segments])
        unit = np.where(scale.size > 0, np.sqrt(scale.size * (abs(forecast) + 0.1 * scale.size)), 0)
        unit *= factors[index.segment] * self.by_step[index.step - 1]
        return forecast + np.interp(shares, _QUANTILES, self.quantiles)[:, None] * np.nan_to_num(unit)


class PlanModel:
    """Becomes today's as it is read."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        parts = zip(state["references"], state["models"], state["ranges"], strict=True)
        members = [plan_model.Member(reference, fitted, seen, state["rows"]) for reference, fitted, seen in parts]
        model = BoosterEnsemble({}) if state["is_default"] else Regressor(None)
        current = plan_model.PlanModel(state["plan"], model, members)
        self.__class__ = plan_model.PlanModel  # type: ignore[assignment]
        vars(self).update(vars(current))
