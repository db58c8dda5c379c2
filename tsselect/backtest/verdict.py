"""Whether one arm is better than another, given that folds are few and alike, and that several arms had a try."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

MIN_FOLDS = 3
# The correlation that shocks are taken to give two folds a horizon apart. Only many folds can show that it is more.
_SHARED_SHOCKS, _MEASURABLE = 0.3, 10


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
    errors: np.ndarray,
    than: np.ndarray,
    origins: np.ndarray,
    horizon: int,
    n_arms: int,
    greater_is_better: bool | None = False,
) -> Change:
    """From each fold's mean over segments, which share shocks and so are no evidence of their own."""
    is_scored = ~np.isnan(errors - than)
    errors, than, origins = errors[is_scored], than[is_scored], origins[is_scored]
    changes = errors - than
    if len(changes) < MIN_FOLDS:
        return Change(Verdict.TOO_FEW, float(changes.mean()) if len(changes) else np.nan)
    if greater_is_better is False and min(errors.min(), than.min()) > 0:
        # A hard fold multiplies every arm's error, so ratios are steadier than differences.
        least, most = than.mean() * np.expm1(np.minimum(interval(np.log(errors / than), origins, horizon, n_arms), 50))
        low, high = min(least, changes.mean()), max(most, changes.mean())
        return Change(_verdict(low, high), float(changes.mean()), float(low), float(high))
    losses = {False: changes, True: -changes, None: abs(errors) - abs(than)}[greater_is_better]
    verdict = _verdict(*interval(losses, origins, horizon, n_arms))
    return Change(verdict, float(changes.mean()), *interval(changes, origins, horizon, n_arms))


def _verdict(least: float, most: float) -> Verdict:
    return Verdict.BETTER if most < 0 else Verdict.WORSE if least > 0 else Verdict.UNCLEAR


def interval(values: np.ndarray, origins: np.ndarray, horizon: int, n_arms: int) -> tuple[float, float]:
    """A 95% t-interval for the mean of correlated folds that holds for `n_arms` at once (Bonferroni)."""
    from scipy import stats

    n, centred = len(values), values - values.mean()
    if not centred.any():
        return float(values.mean()), float(values.mean())
    distance = abs(origins[:, None] - origins) / horizon
    overlap = np.maximum(1 - distance, 0)
    seen = centred[1:] @ centred[:-1] / (centred @ centred)  # between neighbours, part of it through their overlap
    apart, shared = np.diagonal(distance, 1).mean(), np.diagonal(overlap, 1).mean()
    seen = seen if n >= _MEASURABLE else 0
    shocks = max(_SHARED_SHOCKS, np.clip((seen - shared) / (1 - shared), 0, 0.9) ** (1 / apart))
    correlation = overlap + (1 - overlap) * shocks**distance
    residual = correlation - correlation.mean(axis=0)
    # Correlated folds make their mean less sure and their scatter smaller; the degrees of freedom are Satterthwaite's.
    variance = centred @ centred / np.trace(residual) * correlation.mean()
    degrees = min(n - 1, np.trace(residual) ** 2 / np.trace(residual @ residual))
    low, high = stats.t.interval(1 - 0.05 / max(1, n_arms), degrees, values.mean(), np.sqrt(variance))
    return float(low), float(high)
