"""A mean or a small leaf follows every value, however mistyped, so the very largest are cut before learning."""

import numpy as np

_FREAKS = 3  # the largest values
_FACTOR = 3  # times the next one, that they may be


def without_freaks(values: np.ndarray, count: float) -> np.ndarray:
    """`values` lie around 0, and `count` of them are independent. A tail that thins out evenly is left as it is."""
    largest = _FACTOR * np.quantile(abs(values), max(0.5, 1 - _FREAKS / count))
    return np.clip(values, -largest, largest) if largest else values
