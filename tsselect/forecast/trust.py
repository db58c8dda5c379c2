"""How far to trust the boosters, by how they forecast the latest part of the history from the rest."""

from dataclasses import dataclass, replace

import numpy as np

from tsselect.features.blends import Combination
from tsselect.features.last_year import LastYear
from tsselect.features.plan import FeaturePlan
from tsselect.features.sample import ModelTable
from tsselect.forecast.blend_weights import likely_weights
from tsselect.forecast.linear import Linear
from tsselect.forecast.models import BoosterEnsemble

_LEARNT_SHARE = 0.7
_MOST_ROWS, _LEAST_ROWS = 30_000, 3
_SHARPNESS = {"MAE": 20, "RMSE": 10}  # 3.5% or 7% more error halves a weight; a few rows decide a sum of squares
_MOST_EVIDENCE = 40  # rows
_QUICK = {"n_estimators": 50, "num_leaves": 31, "max_bin": 31}
_LEARNING_LAST_YEAR = (0.4, 0.5)  # shares of the rows; from a half, the reference level may lean on it
_TINY = 1e-9  # added to an error, since a forecast may be exact


@dataclass(frozen=True)
class Trust:
    """Weights in the forecast. The defaults are those without any evidence."""

    boosters: float = 0.6
    linear: float = 0.2
    level: float = 0.2  # the reference level, with no model
    last_year: float = 0.0  # taken from all of those together, where there is a last year


_SLOW_SELLERS_PRIOR = Trust(boosters=0.3, linear=0.1, level=0.6)  # their noise hides how much a booster overfits


def validated_trust(plan: FeaturePlan, model: BoosterEnsemble, table: ModelTable, draws: int) -> Trust:
    prior = _SLOW_SELLERS_PRIOR if _level_is_mean(plan) else Trust()
    rows = np.sort(np.random.default_rng(0).permutation(len(table.index))[:_MOST_ROWS])
    x, y, tick = table.x[rows], table.y[rows], table.index.tick[rows]
    is_early = tick <= np.quantile(tick, _LEARNT_SHARE)
    if min(is_early.sum(), (~is_early).sum()) < _LEAST_ROWS or not np.ptp(y[is_early]):
        return prior

    booster = model.overridden(_QUICK).fit_member(plan, 1, x[is_early], y[is_early], draws)
    linear = Linear.fit(x[is_early], y[is_early], plan.metric)
    offset = level_offset(plan, y[is_early])
    x, y = x[~is_early], y[~is_early]
    forecasts = np.array([model.predict_member(plan, booster, x), linear.predict(x), np.full(len(y), offset)])
    errors = np.array([_error(y - forecast, plan.metric) for forecast in forecasts])
    weights = np.array([prior.boosters, prior.linear, prior.level]) * (errors.min() / errors) ** _SHARPNESS[plan.metric]
    weights /= weights.sum()
    trust = Trust(*weights.tolist())

    column = last_year_column(plan)
    if column is None:
        return trust
    # The more rows have a last year, the more the final boosters learn from it that the quick one could not.
    unlearnt = np.interp(np.mean(table.x[:, column] != 0), _LEARNING_LAST_YEAR, [1, 0])
    weight = _last_years_weight(x[:, column], weights @ forecasts, y, draws, plan.metric)
    return replace(trust, last_year=float(unlearnt * weight))


def level_offset(plan: FeaturePlan, y: np.ndarray) -> float:
    """What a level that was fitted to be a median needs, in the model's units, to be a mean."""
    if plan.metric == "MAE" or _level_is_mean(plan):
        return 0.0
    return float(y.mean())


def _level_is_mean(plan: FeaturePlan) -> bool:
    level = plan.references[0].level
    return isinstance(level, Combination) and level.aims_at_mean


def last_year_column(plan: FeaturePlan) -> int | None:
    return next((at for at, column in enumerate(plan.columns) if isinstance(column.feature, LastYear)), None)


def _last_years_weight(last_year: np.ndarray, others: np.ndarray, y: np.ndarray, draws: int, metric: str) -> float:
    """By the few rows that have a last year; in a table, the rest are 0."""
    has_value = last_year != 0
    if not has_value.any():
        return 0.0
    forecasts, y = np.array([last_year, others])[:, has_value], y[has_value]
    evidence = min(_MOST_EVIDENCE, 2 * len(y) / draws)
    return float(likely_weights(lambda weights: _error(y - weights @ forecasts, metric), 2, evidence)[0])


def _error(misses: np.ndarray, metric: str) -> float:
    return float(np.mean(abs(misses)) if metric == "MAE" else np.sqrt(np.mean(misses**2))) + _TINY
