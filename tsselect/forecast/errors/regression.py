"""Two ridge regressions: of the logarithm of a size, and of the log odds of an event."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

_PENALTY = 30  # independent rows that agree with the beliefs
_ROUNDS = 8
_LARGEST = 12  # times its expected size, that one row counts for
_MARGIN = 1.0  # beyond the range that a clue has had, how far it is still followed

# From the scores to the slope and the curvature of each row's log likelihood.
Likelihood = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray | float]]


@dataclass
class LinearScore:
    """A missing value counts as the usual one."""

    means: np.ndarray
    least: np.ndarray
    most: np.ndarray
    slopes: np.ndarray
    intercept: float

    def scores(self, x: np.ndarray) -> np.ndarray:
        centred = np.nan_to_num(np.clip(x, self.least, self.most) - self.means)
        return np.einsum("rc,c->r", centred, self.slopes) + self.intercept


def fit_sizes(x: np.ndarray, sizes: np.ndarray, weights: np.ndarray, beliefs: np.ndarray) -> LinearScore:
    """A gamma regression. `weights` add up to the number of independent rows."""

    def likelihood(scores: np.ndarray) -> tuple[np.ndarray, float]:
        return np.minimum(sizes / np.exp(scores), _LARGEST) - 1, 1.0

    return _fit(x, weights, likelihood, float(np.log(np.average(sizes, weights=weights))), beliefs)


def fit_chances(x: np.ndarray, happened: np.ndarray, weights: np.ndarray) -> LinearScore:
    """A logistic regression. The event must have happened in some rows, and not in all."""

    def likelihood(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = expit(scores)
        return happened - chances, np.maximum(chances * (1 - chances), 0.01)

    # A row tells far less about a chance than about a size, so it needs more weight against the same penalty.
    start = float(logit(np.average(happened, weights=weights)))
    return _fit(x, _PENALTY * weights, likelihood, start, np.zeros(x.shape[1]))


def _fit(x: np.ndarray, weights: np.ndarray, likelihood: Likelihood, start: float, beliefs: np.ndarray) -> LinearScore:
    is_known = np.isfinite(x)
    means = x.sum(axis=0, where=is_known) / np.maximum(is_known.sum(axis=0), 1)
    x = np.where(is_known, x, means)
    design = np.column_stack([x - means, np.ones(len(x))])
    penalties = np.append(np.full(len(beliefs), _PENALTY), 0)
    believed = np.append(beliefs, start)
    found = believed.copy()
    for _ in range(_ROUNDS):
        slope, curvature = likelihood(design @ found)
        gradient = design.T @ (weights * slope) - penalties * (found - believed)
        found += np.linalg.solve((design.T * (weights * curvature)) @ design + np.diag(penalties), gradient)
    return LinearScore(means, x.min(axis=0) - _MARGIN, x.max(axis=0) + _MARGIN, found[:-1], float(found[-1]))
