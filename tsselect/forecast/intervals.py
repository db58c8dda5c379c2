"""Prediction intervals from the errors of a backtest."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tsselect.features.origins import RowIndex
from tsselect.features.plan import FeaturePlan
from tsselect.features.reference import Scale
from tsselect.forecast.models import Model
from tsselect.forecast.plan_model import PlanModel
from tsselect.panel.grid import Grid, label_text

_TESTED_SHARE = 0.25
_FITTED_ROWS, _TESTED_ROWS = 50_000, 300_000
_PRIOR_ROWS = 10  # of the usual error, that a segment's own errors are mixed with
_QUANTILES = np.linspace(0, 1, 1001)


def check_level(level: Any) -> None:
    if level is not None and (not isinstance(level, Real) or not 1 <= float(level) < 100):
        raise ValueError(f"level must be a percentage from 1 to below 100, such as 80; got {level!r}.")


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
        unit = _unit(forecast, scale) * factors[index.segment] * self.by_step[index.step - 1]
        return forecast + np.interp(shares, _QUANTILES, self.quantiles)[:, None] * np.nan_to_num(unit)


def backtest_intervals(plan: FeaturePlan, model: Model, grid: Grid, max_rows: int | None) -> Intervals:
    """From a model that has not seen the latest part of the history, forecasting from every origin in it."""
    first = grid.observed[0][grid.observed[0] >= 0]
    origin = grid.end - max(1, int(_TESTED_SHARE * (grid.end - np.median(first) + 1)))
    earlier = grid.as_of(origin, 0, ())
    fitted = PlanModel.fit(plan, model, earlier, min(max_rows or _FITTED_ROWS, _FITTED_ROWS))
    del earlier
    index = plan.training_rows(grid, most=_TESTED_ROWS, after=origin)
    forecast, scale = fitted.predict(grid, index)
    errors = (grid.target[grid.cells(index.segment, index.tick)] - forecast) / _unit(forecast, scale)
    index, errors = index[~np.isnan(errors)], errors[~np.isnan(errors)]
    if not errors.any():
        return Intervals(np.zeros(len(_QUANTILES)), np.ones(plan.horizon), {})
    sizes = np.sqrt(abs(errors))  # a root, so that one spike does not widen a segment's intervals
    totals, counts = (np.bincount(index.segment, terms, len(grid.segments)) for terms in (sizes / sizes.mean(), None))
    factors = ((totals + _PRIOR_ROWS) / (counts + _PRIOR_ROWS)) ** 2
    # Each error is set against the other errors of its segment, as a new one will be.
    errors /= (
        (totals[index.segment] - sizes / sizes.mean() + _PRIOR_ROWS) / (counts[index.segment] - 1 + _PRIOR_ROWS)
    ) ** 2
    by_step = _growth(index.step, np.sqrt(abs(errors)), plan.horizon) ** 2
    quantiles = np.quantile(errors / by_step[index.step - 1], _QUANTILES, method="weibull")
    return Intervals(quantiles, by_step, dict(zip(map(label_text, grid.segments), factors.tolist(), strict=True)))


def _unit(forecast: np.ndarray, scale: Scale) -> np.ndarray:
    """Errors grow with the forecast where it is large for its series; NaN for a series that never moves."""
    return np.where(scale.size > 0, np.sqrt(scale.size * (abs(forecast) + 0.1 * scale.size)), np.nan)


def _growth(step: np.ndarray, sizes: np.ndarray, horizon: int) -> np.ndarray:
    """For each step, a straight line in its logarithm that never falls."""
    steps = pd.Series(np.log(step))
    slope = max(0.0, np.nan_to_num(steps.cov(pd.Series(sizes)) / steps.var())) if steps.nunique() > 1 else 0.0
    line = 1 + slope / sizes.mean() * (np.log(np.arange(1, horizon + 1)) - steps.mean())
    return np.maximum(line, 0.2)
