"""Intervals by their level, such as 80, and the quantiles at their ends."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from tsselect.adapters.histories import MEDIAN
from tsselect.forecast.quantiles import Asked

_DIGITS = 10  # so that the lower end of the level 80 is the quantile 0.1


def wanted_quantiles(level: Any, quantiles: Any) -> tuple[float, ...]:
    """Sorted. Each argument is None, a number or several."""
    return tuple(sorted({round(share, _DIGITS) for share in Asked.of(level, quantiles).shares}))


def interval_ends(level: float) -> tuple[float, float]:
    return round((1 - level / 100) / 2, _DIGITS), round((1 + level / 100) / 2, _DIGITS)


def level_of(quantile: float) -> float:
    """Of the interval that ends at this quantile."""
    return round(100 * abs(2 * quantile - 1), _DIGITS - 2)


def whole_intervals(quantiles: Sequence[float]) -> list[float]:
    """The levels that have both ends among the quantiles."""
    levels = [level_of(q) for q in quantiles if q > MEDIAN]
    return [level for level in levels if interval_ends(level)[0] in quantiles]


def quantiles_from_intervals(
    quantiles: Sequence[float], point: pd.DataFrame, interval: Callable[[float], tuple[pd.DataFrame, pd.DataFrame]]
) -> dict[float, pd.DataFrame]:
    """For a forecaster that gives only the lower and upper bounds of a level. Its point stands for the median."""
    found = {MEDIAN: point}
    for level in {level_of(q) for q in quantiles if q != MEDIAN}:
        found.update(zip(interval_ends(level), interval(level), strict=True))
    return {q: found[q] for q in quantiles}
