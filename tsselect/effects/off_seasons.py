"""The part of the year in which a segment has always been closed, as a ski lift is in summer."""

import numpy as np
import pandas as pd

from tsselect.effects.causes import CLOSED, Effect, Occasions, by_segment
from tsselect.effects.occasions import DATES_OF_YEAR, OFF_SEASON, Dates, date_name, is_between

_SHORTEST = 28  # days; a shorter closure is found date by date
_LEAST_YEARS = 1.5  # for which it has been seen
_EDGE = 21  # days
_SHARP = 0.7  # of the open season's share of values, that its edges must have: stock-outs may overlap by chance
_CHANCE = 1e-4


def find_off_seasons(target: np.ndarray, segments: pd.Index, dates: Dates, start: int) -> tuple[Occasions, ...]:
    """`target` is steps x segments, from the tick `start`."""
    day = dates.day_of_year[dates.of_tick[start : start + len(target)]]
    days_per_step = dates.timeline.frequency.days or 1
    closed: dict[tuple[int, int], np.ndarray] = {}
    for segment in np.flatnonzero((target == 0).sum(axis=0) * days_per_step >= _LEAST_YEARS * _SHORTEST):
        has_value = ~np.isnan(target[:, segment])
        days = _off_season(day[has_value], target[has_value, segment] != 0, dates.length, days_per_step)
        if days is not None:
            closed.setdefault(days, np.zeros(len(segments)))[segment] = CLOSED
    found = []
    for (first, last), sizes in closed.items():
        size = CLOSED if sizes.all() else 0.0
        seen = np.count_nonzero(np.diff(is_between(day, first, last).astype(int), prepend=0) > 0)
        effect = Effect(f"{date_name(first)} to {date_name(last)}", size, 0.0, seen, by_segment(segments, sizes, size))
        found.append(Occasions(OFF_SEASON, (effect,), first, last))
    return tuple(found)


def _off_season(day: np.ndarray, is_open: np.ndarray, step: int, days_per_step: float) -> tuple[int, int] | None:
    """The first and the last day of the longest stretch of the year without a value other than 0."""
    open_days = np.unique(day[is_open])
    if not len(open_days):
        return None
    gaps = np.diff(open_days, append=open_days[0] + DATES_OF_YEAR)
    margin = step // 2 + 1
    first, length = int(open_days[gaps.argmax()]) + margin, int(gaps.max()) - 2 * margin + 1
    if length < _SHORTEST:
        return None
    last = first + length - 1
    is_off = is_between(day, first, last)
    edge = max(_EDGE, step)
    edges = [is_between(day, first - edge, first - 1), is_between(day, last + 1, last + edge)]
    share = is_open[~is_off].mean()
    has_recurred = is_off.sum() * days_per_step >= _LEAST_YEARS * length
    is_sharp = share >= 0.5 and all(is_open[edge].mean() >= _SHARP * share for edge in edges)
    is_chance = (1 - is_open[~is_off].sum() / (1 + (~is_off).sum())) ** is_off.sum() >= _CHANCE
    return (first % DATES_OF_YEAR, last % DATES_OF_YEAR) if has_recurred and is_sharp and not is_chance else None
