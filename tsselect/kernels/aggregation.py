"""One number from the segments' numbers."""

from typing import Any

import numpy as np

MODES = ("mean", "median", "min", "max")


def aggregation_mode(mode: Any, argument: str) -> str:
    name = getattr(mode, "value", mode)  # ETNA passes an enum
    if name not in MODES:
        raise ValueError(f"{argument} must be one of {', '.join(MODES)}; got {mode!r}.")
    return str(name)


def aggregate(values: np.ndarray, mode: str) -> np.ndarray:
    """Over the first axis, skipping NaN; NaN, and no warning, where nothing is left."""
    if not len(values):
        return np.full(values.shape[1:], np.nan)
    if mode == "max":
        return np.fmax.reduce(values)
    if mode == "min":
        return np.fmin.reduce(values)
    present = ~np.isnan(values)
    count = present.sum(axis=0)
    if mode == "mean":
        return values.sum(axis=0, where=present) / np.where(count, count, np.nan)
    middle = np.stack([np.maximum(count - 1, 0) // 2, count // 2])
    return np.take_along_axis(np.sort(values, axis=0), middle, axis=0).mean(axis=0)
