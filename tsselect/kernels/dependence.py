"""Tests of dependence between time series, and ways to combine their p-values."""

from typing import Any

import numpy as np
from scipy import fft, signal, special

from tsselect.kernels.whitening import CLIP, MIN_ROWS, autoregression, innovations, whitening_filter

MAX_LABELS = 200
_OTHER_FILTER_PENALTY = 1e6


def correlation_p(r: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """From the layers that `whitened_correlations` gives."""
    p = special.betainc(np.maximum(rows - 2, 1) / 2, 0.5, np.maximum(1 - r**2, 0))
    return _of_filters(p[0], np.fmin(p[1], p[2]))


def _of_filters(by_target: Any, by_others: Any) -> Any:
    """The target's own filter holds the test's level, but also removes a strong seasonal signal or a lag's.
    The others keep those but flatter some features, so they count only when overwhelming.
    """
    return np.fmin(by_target, np.minimum(by_others * _OTHER_FILTER_PENALTY, 1))


def labels_p(codes: np.ndarray, target: np.ndarray) -> float:
    """The F test of a category's indicator columns, after filtering them and the target alike."""
    present = np.isfinite(codes) & np.isfinite(target)
    labels, label = np.unique(codes[present], return_inverse=True)
    if len(label) < MIN_ROWS or not 2 <= len(labels) <= min(MAX_LABELS, len(label) / 4):
        return np.nan
    y = target[present] - target[present].mean()
    residuals = y - (np.bincount(label, y) / np.bincount(label))[label]
    indicators = np.eye(len(labels))[1:, label]
    by_target = _f_test_p(indicators, y, whitening_filter(y, y @ y, 0))
    if np.mean(label[1:] == label[:-1]) > 0.5:  # long runs of one label absorb any drift, and leave false residuals
        return by_target
    return _of_filters(by_target, _f_test_p(indicators, y, whitening_filter(residuals, y @ y, 1)))


def _f_test_p(indicators: np.ndarray, y: np.ndarray, coefficients: np.ndarray) -> float:
    u = innovations(y, coefficients, CLIP)
    filtered = signal.lfilter(np.append(1, -coefficients), 1, indicators)[:, len(coefficients) :]
    filtered -= filtered.mean(axis=1, keepdims=True)
    weights, _, rank, _ = np.linalg.lstsq(filtered @ filtered.T, filtered @ u, rcond=1e-10)
    if not rank or not u.any():
        return np.nan
    unexplained = max(0.0, 1 - weights @ (filtered @ u) / (u @ u))
    return float(special.betainc((len(u) - rank - 1) / 2, rank / 2, min(1.0, unexplained)))


def mean_p(terms: np.ndarray) -> np.ndarray:
    """Per column of time x features, a t test that the terms average zero, with a Bartlett long-run variance."""
    active = terms != 0
    n = np.maximum(active.sum(axis=0), 1)
    mean = terms.sum(axis=0) / n
    centred = np.where(active, terms - mean, 0)
    width = max(1, int(np.sqrt(len(terms))))
    running = np.cumsum(np.pad(centred, ((width, width), (0, 0))), axis=0)
    long_run = ((running[width:] - running[:-width]) ** 2).sum(axis=0) / width
    variance = np.maximum(long_run, (centred**2).sum(axis=0))
    t = mean * n / np.sqrt(np.where(variance > 0, variance, np.nan))
    return 2 * special.stdtr(np.maximum(1.5 * n / width, 1), -abs(t))


def combine_p(p: np.ndarray) -> np.ndarray:
    """Cauchy combination over the first axis, which holds its level however the tests are correlated."""
    count = (~np.isnan(p)).sum(axis=0)
    # The upper bound keeps one p near 1 from cancelling the others' evidence.
    total = np.nansum(1 / np.tan(np.pi * np.clip(p, 1e-300, 0.999)), axis=0)
    return np.arctan2(1, total / np.where(count, count, np.nan)) / np.pi


def false_discovery_q(p: np.ndarray) -> np.ndarray:
    """Benjamini-Hochberg, over the p-values that are not NaN."""
    tested = np.flatnonzero(~np.isnan(p))
    worst_first = tested[np.argsort(-p[tested])]
    q = np.full(len(p), np.nan)
    q[worst_first] = np.minimum.accumulate(p[worst_first] * len(tested) / np.arange(len(tested), 0, -1))
    return q


def echo_of_target(features: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Per row of `features`, how strongly its surprises repeat the target's earlier ones, as a z-score.

    Lags and rolling means repeat the surprises themselves; rolling deviations repeat their size; rolling extremes
    take the target's very values.
    0 if the target has no memory, as then nothing made from its past can be useful.
    """
    own = _surprises(target)
    present = target[np.isfinite(target)]
    if len(present) < MIN_ROWS or not _has_memory(present - present.mean()):
        return np.zeros(len(features))
    theirs = np.array([_surprises(row) for row in features]).reshape(len(features), len(target))
    size = fft.next_fast_len(2 * len(target), real=True)
    overlap = np.arange(len(target) - 1, len(target) // 4, -1)
    distinct = [np.unique(row[np.isfinite(row)]) for row in features]
    best = np.array(
        [np.inf if len(seen) > 4 and np.isin(seen, present).mean() > 0.8 else 0 for seen in distinct], float
    )
    for x, y in ((theirs, own), (abs(theirs), abs(own))):
        cross = fft.irfft(fft.rfft(_unit(x), size) * fft.rfft(_unit(y), size).conj(), size)
        best = np.maximum(best, (abs(cross[:, 1 : len(overlap) + 1]) / np.sqrt(overlap)).max(axis=1))
    return best


def _has_memory(centred: np.ndarray) -> bool:
    """Whether any autocorrelation, up to the longest lag that could be of use, stands out from chance."""
    covariance = signal.fftconvolve(centred, centred[::-1])[len(centred) - 1 :][: 3 * len(centred) // 4]
    z = covariance[1:] / (covariance[0] or 1) * len(centred) / np.sqrt(len(centred) - np.arange(1, len(covariance)))
    return bool(abs(z).max() > 3.5)


def _surprises(series: np.ndarray) -> np.ndarray:
    out = np.full(len(series), np.nan)
    rows = np.flatnonzero(np.isfinite(series))
    if len(rows) >= MIN_ROWS:
        centred = series[rows] - series[rows].mean()
        coefficients = autoregression(centred)
        out[rows[len(coefficients) :]] = innovations(centred, coefficients, CLIP)
    return out


def _unit(values: np.ndarray) -> np.ndarray:
    """Standardised along the last axis, with 0 for what is missing."""
    present = ~np.isnan(values)
    count = np.maximum(present.sum(axis=-1, keepdims=True), 1)
    centred = np.where(present, values - np.nansum(values, axis=-1, keepdims=True) / count, 0)
    return centred / np.maximum(np.sqrt((centred**2).sum(axis=-1, keepdims=True) / count), 1e-9)
