"""Whether one arm is better than another, given that folds are few and alike, and that several arms had a try.

A small gain is proved by folds that agree on its size. A large one varies too much from fold to fold for that, and is
proved by the parts of the horizons, provided that nearly every forecast won. The interval is what both allow.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

MIN_FOLDS = 3
PARTS = 4  # of a horizon, that are scored apart

ERROR_RATE = 0.05
_LARGEST_LOG = 50
# The correlation that shocks are taken to give two folds a horizon apart. Only many folds can show that it is more.
_SHARED_SHOCKS, _MEASURABLE = 0.3, 10
_LASTING_LUCK = 0.08  # the deviation of a fold's error ratio between equals, which its parts share and so cannot show
_LUCKY_RUN = 0.02  # the chance that an equal wins from enough origins, were they independent

StepScores = Mapping[int, np.ndarray]  # by origin, the metric at each step


class Verdict(Enum):
    """Each value is the wording that users see."""

    BETTER = "better"
    WORSE = "worse"
    UNCLEAR = "no clear difference"
    TOO_FEW = "too few folds"
    BASELINE = "baseline"
    NO_BASELINE = "no baseline"
    FAILED = "failed"


@dataclass(frozen=True)
class Change:
    verdict: Verdict
    mean: float = np.nan
    low: float = np.nan
    high: float = np.nan


def paired_change(
    scores: StepScores, than: StepScores, origins: Sequence[int], n_arms: int, greater_is_better: bool | None = False
) -> Change:
    """The mean is over the folds' `origins`. Other origins that both arms have only add to the evidence.

    Scores are means over segments, which share shocks and so are no evidence of their own.
    """
    shared = [at for at in sorted(scores.keys() & than.keys()) if not np.isnan(scores[at] - than[at]).all()]
    if not shared:
        return Change(Verdict.TOO_FEW)
    own, other = np.array([scores[at] for at in shared]), np.array([than[at] for at in shared])
    is_fold = np.isin(shared, origins)
    folds, horizon = np.array(shared)[is_fold], own.shape[1]
    errors, others = np.nanmean(own[is_fold], axis=1), np.nanmean(other[is_fold], axis=1)
    rate = ERROR_RATE / max(1, n_arms)
    if len(folds) < MIN_FOLDS or not _are_errors(errors, others, greater_is_better):
        return change_by_folds(errors, others, folds, horizon, rate, greater_is_better)
    by_folds = change_by_folds(errors, others, folds, horizon, rate / 2)  # half is left for the parts' mistakes
    least, most = others.mean() * (_ratio_by_parts(own, other, np.array(shared), folds, rate) - 1)
    return _around(by_folds.mean, max(least, by_folds.low), min(most, by_folds.high))


def change_by_folds(
    errors: np.ndarray,
    than: np.ndarray,
    origins: np.ndarray,
    horizon: int,
    error_rate: float = ERROR_RATE,
    greater_is_better: bool | None = False,
) -> Change:
    """From one score for each fold."""
    is_scored = ~np.isnan(errors - than)
    errors, than, origins = errors[is_scored], than[is_scored], origins[is_scored]
    changes = errors - than
    if len(changes) < MIN_FOLDS:
        return Change(Verdict.TOO_FEW, float(changes.mean()) if len(changes) else np.nan)
    if _are_errors(errors, than, greater_is_better):
        # A hard fold multiplies every arm's error, so ratios are steadier than differences.
        logs = np.minimum(_interval(np.log(errors / than), origins, horizon, error_rate), _LARGEST_LOG)
        return _around(changes.mean(), *(than.mean() * np.expm1(logs)))
    losses = {False: changes, True: -changes, None: abs(errors) - abs(than)}[greater_is_better]
    verdict = _verdict(*_interval(losses, origins, horizon, error_rate))
    return Change(verdict, float(changes.mean()), *_interval(changes, origins, horizon, error_rate))


def _are_errors(scores: np.ndarray, than: np.ndarray, greater_is_better: bool | None) -> bool:
    """Whether their ratios mean something."""
    return greater_is_better is False and min(scores.min(), than.min()) > 0


def _around(mean: float, least: float, most: float) -> Change:
    """The interval is widened to hold the change that was seen, so that a verdict never contradicts it."""
    low, high = float(min(least, mean)), float(max(most, mean))
    return Change(_verdict(low, high), float(mean), low, high)


def _verdict(least: float, most: float) -> Verdict:
    if most < 0:
        return Verdict.BETTER
    return Verdict.WORSE if least > 0 else Verdict.UNCLEAR


def _interval(values: np.ndarray, origins: np.ndarray, horizon: int, error_rate: float) -> tuple[float, float]:
    """A t-interval for the mean of correlated folds."""
    from scipy import stats

    n, centred = len(values), values - values.mean()
    if not centred.any():
        return float(values.mean()), float(values.mean())
    shocks = _SHARED_SHOCKS
    if n >= _MEASURABLE:
        seen = centred[1:] @ centred[:-1] / (centred @ centred)  # between neighbours, partly through their overlap
        apart = np.diff(origins) / horizon
        overlap = np.maximum(1 - apart, 0).mean()
        shocks = max(shocks, np.clip((seen - overlap) / (1 - overlap), 0, 0.9) ** (1 / apart.mean()))
    correlation = _correlation(origins, horizon, shocks)
    residual = correlation - correlation.mean(axis=0)
    # Correlated folds make their mean less sure and their scatter smaller; the degrees of freedom are Satterthwaite's.
    variance = centred @ centred / np.trace(residual) * correlation.mean()
    degrees = min(n - 1, np.trace(residual) ** 2 / np.trace(residual @ residual))
    low, high = stats.t.interval(1 - error_rate, degrees, values.mean(), np.sqrt(variance))
    return float(low), float(high)


def _correlation(origins: np.ndarray, horizon: int, shocks: float) -> np.ndarray:
    distance = abs(origins[:, None] - origins) / horizon
    overlap = np.maximum(1 - distance, 0)
    return overlap + (1 - overlap) * shocks**distance


def _ratio_by_parts(
    own: np.ndarray, other: np.ndarray, origins: np.ndarray, folds: np.ndarray, error_rate: float
) -> np.ndarray:
    """An interval for the ratio of two arms' errors, from origins x steps."""
    from scipy import stats

    horizon = own.shape[1]
    usual = np.nanmean(own + other, axis=1, keepdims=True) / 2
    changes = (own - other) / np.where(usual > 0, usual, 1)  # an origin's mean lies between -2 and 2

    parts = _by_part(changes, origins)
    if len(parts) < MIN_FOLDS:  # the folds overlap in nearly all of their targets
        return np.array([0, np.inf])
    seen = parts.var(ddof=1) / len(parts)
    variance = seen + _LASTING_LUCK**2 * _correlation(folds, horizon, _SHARED_SHOCKS).mean()
    degrees = (len(parts) - 1) * (variance / seen) ** 2 if seen > 0 else np.inf
    reach = stats.t.isf(error_rate / 2, degrees) * np.sqrt(variance)

    least, most = _by_whole_forecasts(np.nanmean(changes, axis=1), error_rate)
    bounded = np.clip([min(parts.mean() - reach, least), max(parts.mean() + reach, most)], -2, 2 - 1e-9)
    return (2 + bounded) / (2 - bounded)


def _by_whole_forecasts(changes: np.ndarray, error_rate: float) -> tuple[float, float]:
    """One bad start spoils every part of a forecast, so a sign test and a one-sided t-test over them must agree."""
    from scipy import stats

    ranked = np.sort(changes)
    spared = max(0, int(stats.binom.ppf(_LUCKY_RUN, len(ranked), 0.5)) - 1)
    reach = stats.t.isf(error_rate, len(ranked) - 1) * stats.sem(ranked)
    return min(ranked[spared], ranked.mean() - reach), max(ranked[-1 - spared], ranked.mean() + reach)


def _by_part(changes: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """Means over stretches of time. Forecasts of the same time share its surprise, so they count as one."""
    horizon, is_scored = changes.shape[1], ~np.isnan(changes)
    times = origins[:, None] + np.arange(horizon)
    position = np.unique(times[is_scored], return_inverse=True)[1]
    by_time = np.bincount(position, changes[is_scored]) / np.bincount(position)
    count = min(len(by_time), max(MIN_FOLDS, round(PARTS * len(by_time) / horizon)))
    return np.array([part.mean() for part in np.array_split(by_time, count)])
