"""Where a backtest stands: each fold's origin is the last tick that it may train on."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from tsselect._utils.checks import check_count
from tsselect.panel.timeline import YEAR_DAYS, Timeline

_ORIGINS_PER_HORIZON, _MOST_ORIGINS = 4, 8  # from which one fit forecasts


@dataclass(frozen=True)
class Cutoff:
    """Where a fold's model is fitted, and the later origins from which the same fit also forecasts."""

    origin: int
    later: tuple[int, ...] = ()
    is_last: bool = False

    @property
    def latest(self) -> int:
        return max((self.origin, *self.later))


def plain_cutoffs(origins: list[int]) -> list[Cutoff]:
    return [Cutoff(origin, is_last=origin == origins[-1]) for origin in origins]


def cutoffs_in_use(origins: list[int], horizon: int) -> list[Cutoff]:
    """Each fit stays in use until the next one, as it would in practice."""
    cutoffs = []
    for origin, following in pairwise(origins):
        spacing = ceil(max(horizon / _ORIGINS_PER_HORIZON, (following - origin) / _MOST_ORIGINS))
        cutoffs.append(Cutoff(origin, tuple(range(origin + spacing, following, spacing))))
    return [*cutoffs, Cutoff(origins[-1], is_last=True)]


def are_own_folds(n_folds: Any) -> bool:
    return isinstance(n_folds, Iterable) and not isinstance(n_folds, str)


def fold_origins(
    timeline: Timeline, end: int, horizon: int, n_folds: Any, stride: int | None, span: int | str | None
) -> list[int]:
    """Oldest first. Unless the folds are the user's own, the last one ends at the tick `end`."""
    if are_own_folds(n_folds):
        if stride is not None or span is not None:
            raise ValueError("Folds of your own cannot go with stride or span.")
        return _own_origins(timeline, end, horizon, list(n_folds))
    check_count(n_folds, "n_folds", least=1)
    check_count(stride, "stride", least=1, optional=True)
    reach = (n_folds - 1) * (stride or horizon)
    if span is not None:
        if stride is not None:
            raise ValueError("Give stride or span, not both.")
        if span == "year" and timeline.frequency.days:
            span = max(horizon + n_folds - 1, round(YEAR_DAYS / timeline.frequency.days))
        check_count(span, "span, if it is not 'year' on dates,", least=horizon + n_folds - 1)
        reach = int(span) - horizon if n_folds > 1 else 0
    if reach + horizon > end:
        raise ValueError(
            f"{n_folds} folds test on the last {reach + horizon} timestamps, which leaves none of {end + 1} "
            "to train on. Use fewer folds, or a shorter horizon or span."
        )
    return (end - horizon - np.linspace(reach, 0, n_folds).round().astype(int)).tolist()


def _own_origins(timeline: Timeline, end: int, horizon: int, folds: list[Any]) -> list[int]:
    stamps, times = timeline.stamps, [getattr(fold, "last_train_timestamp", fold) for fold in folds]
    wanted = pd.DatetimeIndex(times) if timeline.frequency.days else pd.Index(times)
    if getattr(stamps, "tz", None) is not None and wanted.tz is None:
        wanted = wanted.tz_localize(stamps.tz)
    origins = stamps.get_indexer(wanted)
    for time, origin in zip(times, origins, strict=True):
        if not 0 <= origin <= end - horizon:
            raise ValueError(
                f"A fold cannot train up to {time}: that must be a timestamp of the data, "
                f"at least {horizon} steps before its last, {stamps[end]}."
            )
    if not len(origins) or len(set(origins)) < len(origins):
        raise ValueError("Folds of your own must be a list of different timestamps, each the last one to train on.")
    return sorted(origins.tolist())
