"""Principal components of data with gaps. Arrays are features x rows."""

import numpy as np

_STEADYING = 0.01  # keeps a component that only missing inputs carry near its mean


def principal_axes(values: np.ndarray, standardise: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Means, scales, the axes as rows, and each axis's share of the variance. `values` is overwritten.

    Only complete rows are used if they are the majority; otherwise gaps count as the mean.
    """
    present = np.isfinite(values)
    complete = present.all(axis=0)
    if complete.mean() > 0.5:
        values = values if complete.all() else values.compress(complete, axis=1)
        mean = values.mean(axis=1)
        values -= mean[:, None]
    else:
        mean = values.mean(axis=1, where=present)
        values -= mean[:, None]
        values[~present] = 0
    covariance = values @ values.T / values.shape[1]
    deviation = np.sqrt(covariance.diagonal())
    scale = np.where(standardise & (deviation > 1e-14 * abs(mean)), deviation, 1)
    variances, vectors = np.linalg.eigh(covariance / np.outer(scale, scale))
    axes = vectors.T[::-1]
    signs = np.sign(axes[np.arange(len(axes)), abs(axes).argmax(axis=1)])
    return mean, scale, axes * signs[:, None], np.maximum(variances[::-1], 0) / (variances.sum() or 1)


def project(scaled: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Components x rows. A row with gaps gets the components that best fit what it has; NaN if that is under half."""
    missing = ~np.isfinite(scaled)
    components = axes @ np.where(missing, 0, scaled)
    too_gappy = missing.mean(axis=0) > 0.5
    components[:, too_gappy] = np.nan
    rows_by_gaps: dict[bytes, list[int]] = {}
    for row in np.flatnonzero(missing.any(axis=0) & ~too_gappy).tolist():
        rows_by_gaps.setdefault(missing[:, row].tobytes(), []).append(row)
    for rows in rows_by_gaps.values():
        lost = axes[:, missing[:, rows[0]]]
        overlap = np.eye(len(axes)) - (1 - _STEADYING) * lost @ lost.T
        components[:, rows] = np.linalg.solve(overlap, components[:, rows])
    return components
