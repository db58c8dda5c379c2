"""Whether a feature made from the target's past forecasts later blocks of time better than the mean does."""

from itertools import pairwise

import numpy as np
from scipy import fft, special

from tsselect.kernels.autoregression import CLIP

_BLOCKS = 10  # of equal length; the first is only trained on
_LEAST_TRAINING_ROWS = 8
_LONGEST_MEMORY = 0.25  # of the rows; further autocovariances rest on too few pairs


def forecast_p(x: np.ndarray, y: np.ndarray, delay: int) -> float:
    """Clark and West's one-sided test of a straight line in `x` against the mean, each fitted to all earlier blocks.

    `x` knows the target up to `delay` steps back, so errors that are closer together than that may be alike even if it
    is useless. A line that does not lower the squared error is never significant.
    """
    forecast, actual = _later_blocks(_clipped(x), _clipped(y))
    terms = forecast * actual
    if not terms.any():
        return np.nan
    lags = int(np.clip(delay, 1, max(1, _LONGEST_MEMORY * len(terms))))
    shared = _lagged_products(forecast, lags) * _lagged_products(actual, lags) / len(terms)
    variance = max(shared[0], terms @ terms) + 2 * max(shared[1:].sum(), 0)
    p = float(special.ndtr(-terms.sum() / np.sqrt(variance)))
    is_better = np.sum((actual - forecast) ** 2) < np.sum(actual**2)
    return p if is_better else max(p, 0.5)


def _later_blocks(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The line's forecasts and the actual values, both less the mean of the blocks before theirs."""
    first = max(_LEAST_TRAINING_ROWS, len(y) // _BLOCKS)
    forecasts, actuals = [], []
    for start, stop in pairwise(np.linspace(first, len(y), _BLOCKS).astype(int)):
        own, target = x[:stop] - x[:start].mean(), y[:stop] - y[:start].mean()
        spread = own[:start] @ own[:start]
        slope = own[:start] @ target[:start] / spread if np.ptp(x[:start]) else 0.0
        # No further than the target has been, as in a tree: a slope from a quiet start would else swamp the rest.
        forecasts.append(np.clip(slope * own[start:], target[:start].min(), target[:start].max()))
        actuals.append(target[start:])
    return np.concatenate(forecasts), np.concatenate(actuals)


def _clipped(values: np.ndarray) -> np.ndarray:
    """Standardised, so that one spike which meets another proves nothing."""
    centred = values - values.mean()
    return np.clip(centred / (centred.std() or 1), -CLIP, CLIP)


def _lagged_products(values: np.ndarray, lags: int) -> np.ndarray:
    size = fft.next_fast_len(2 * len(values), real=True)
    return fft.irfft(abs(fft.rfft(values, size)) ** 2, size)[:lags]
