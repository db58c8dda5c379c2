"""How far to trust the boosters, by how they forecast the latest part of the history from the rest."""

from dataclasses import dataclass

import numpy as np

from tsselect.features.plan import FeaturePlan
from tsselect.features.sample import ModelTable
from tsselect.forecast.linear import Linear
from tsselect.forecast.models import BoosterEnsemble

_LEARNT_SHARE = 0.7
_MOST_ROWS, _LEAST_ROWS = 30_000, 3
_SHARPNESS = 20  # 3.5% more error halves a weight
_QUICK = {"n_estimators": 50, "num_leaves": 31, "max_bin": 31}


@dataclass(frozen=True)
class Trust:
    """Weights in the forecast. The defaults are those without any evidence."""

    boosters: float = 0.6
    linear: float = 0.2
    level: float = 0.2  # the reference level as it is


def validated_trust(plan: FeaturePlan, model: BoosterEnsemble, table: ModelTable, draws: int) -> Trust:
    prior = Trust() if plan.metric == "MAE" else Trust(level=0)  # the level aims at the median
    rows = np.sort(np.random.default_rng(0).permutation(len(table.index))[:_MOST_ROWS])
    x, y, tick = table.x[rows], table.y[rows], table.index.tick[rows]
    is_early = tick <= np.quantile(tick, _LEARNT_SHARE)
    if min(is_early.sum(), (~is_early).sum()) < _LEAST_ROWS or not np.ptp(y[is_early]):
        return prior

    def error(predictions: np.ndarray | float) -> float:
        misses = y[~is_early] - predictions
        return float(np.mean(abs(misses)) if plan.metric == "MAE" else np.sqrt(np.mean(misses**2)))

    booster = model.overridden(_QUICK).fit_member(plan, 1, x[is_early], y[is_early], draws)
    linear = Linear.fit(x[is_early], y[is_early], plan.metric)
    errors = np.array(
        [error(model.predict_member(plan, booster, x[~is_early])), error(linear.predict(x[~is_early])), error(0)]
    )
    errors += 1e-9  # a forecast may be exact
    weights = np.array([prior.boosters, prior.linear, prior.level]) * (errors.min() / errors) ** _SHARPNESS
    return Trust(*(weights / weights.sum()).tolist())
