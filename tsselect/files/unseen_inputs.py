"""The inputs of a date that has no row, because nothing was sold on it.

Whatever marks such a date gives its zero away: a blank, or the same value as the day before. So an input is taken
from rows that must share it, and is otherwise drawn so that it moves as it does between the rows that there are.
Each function gives, for every cell, the row whose value it takes, or -1. `values` are the rows' codes, in sorted order.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

_CHUNK_CELLS = 1_000_000
_MOST_CORRELATION = 0.999


def rows_in_same_group(
    rows: np.ndarray, values: np.ndarray, groupings: Sequence[np.ndarray], is_past: np.ndarray
) -> np.ndarray:
    """From a row of the same group, under each grouping in whose groups the past rows all agree."""
    found = rows.copy()
    has_row = rows >= 0
    evidence = np.flatnonzero(has_row & is_past)
    for groups in groupings:
        if found.min() >= 0:
            break
        groups = groups - groups.min()
        member = np.full(groups.max() + 1, -1)
        member[groups[has_row]] = rows[has_row]
        member[groups[evidence]] = rows[evidence]
        fellows = member[groups[evidence]]
        is_tested = (fellows != rows[evidence]).any()
        if is_tested and (values[fellows] == values[rows[evidence]]).all():
            found = np.where(found < 0, member[groups], found)
    return found


def drawn_rows(rows: np.ndarray, values: np.ndarray, segments: np.ndarray, is_ordered: bool, seed: int) -> np.ndarray:
    """From the segment's own rows. Its cells are in time order, and the first of them has a row."""
    random = np.random.default_rng(seed)
    starts = np.flatnonzero(np.diff(segments, prepend=-1))
    cuts = starts[np.diff(starts // _CHUNK_CELLS, prepend=-1) > 0]
    found = rows.copy()
    for start, stop in pairwise([*cuts, len(rows)]):
        own = rows[start:stop]
        gaps = _Gaps(np.where(own < 0, -1, values[own]), pd.factorize(segments[start:stop])[0])
        wanders = is_ordered and gaps.share_unchanged() < 0.5
        cells = _wandering(gaps, random) if wanders else _jumping(gaps, random)
        found[start:stop] = np.where(own < 0, own[cells], own)
    return found


class _Gaps:
    """Cells of which only some are known, each with the known ones before and after it in its segment."""

    def __init__(self, values: np.ndarray, segments: np.ndarray):
        self.values = values
        self.segments = segments
        self.cells = np.arange(len(values))
        is_known = values >= 0
        self.before = np.maximum.accumulate(np.where(is_known, self.cells, 0))
        after = np.minimum.accumulate(np.where(is_known, self.cells, len(values) - 1)[::-1])[::-1]
        self.has_after = is_known[after] & (segments[after] == segments)
        self.after = np.where(self.has_after, after, self.before)
        known = np.flatnonzero(is_known)
        is_pair = segments[known[1:]] == segments[known[:-1]]
        self.earlier, self.later = known[:-1][is_pair], known[1:][is_pair]
        self.by_value = known[np.lexsort((values[known], segments[known]))]
        self.counts = np.bincount(segments[known])

    def share_unchanged(self) -> float:
        return float(np.mean(self.values[self.earlier] == self.values[self.later])) if len(self.later) else 1.0

    def per_step(self, likeness: np.ndarray) -> float:
        """The rate whose powers, by the steps between known neighbours, add up to their likeness."""
        steps = np.bincount(self.later - self.earlier)
        rates = 1 - np.geomspace(1, 1 - _MOST_CORRELATION, 400)
        expected = rates[:, None] ** np.flatnonzero(steps) @ steps[steps > 0]
        return float(rates[np.abs(expected - likeness.sum()).argmin()])

    def at_quantile(self, quantiles: np.ndarray) -> np.ndarray:
        """For each cell, the known one of its segment whose value has this rank."""
        counts = self.counts[self.segments]
        firsts = (np.cumsum(self.counts) - self.counts)[self.segments]
        return self.by_value[firsts + np.minimum(quantiles * counts, counts - 1).astype(np.int64)]


def _jumping(gaps: _Gaps, random: np.random.Generator) -> np.ndarray:
    """For a price, a flag or a label: it holds for a while, and is then drawn anew."""
    size = len(gaps.cells)
    fresh = gaps.at_quantile(random.random(size))
    by_chance = np.mean(gaps.values[fresh] == gaps.values[gaps.before])
    if by_chance == 1:
        return gaps.before
    is_same = gaps.values[gaps.earlier] == gaps.values[gaps.later]
    is_renewed = random.random(size) > gaps.per_step((is_same - by_chance) / (1 - by_chance))
    # Between neighbours that differ it has changed at least once, on any of the days.
    earlier, later = gaps.earlier[~is_same], gaps.later[~is_same]
    is_renewed[random.integers(earlier + 1, later + 1)] = True
    spell_start = np.maximum.accumulate(np.where(is_renewed, gaps.cells, 0))
    holds_from_before = spell_start <= gaps.before
    holds_to_after = gaps.has_after & (spell_start[gaps.after] == spell_start)
    return np.select([holds_from_before, holds_to_after], [gaps.before, gaps.after], fresh[spell_start])


def _wandering(gaps: _Gaps, random: np.random.Generator) -> np.ndarray:
    """For a measurement: an autoregression of its normal scores, tied to the known values on either side."""
    from scipy.special import ndtr, ndtri

    known = pd.Series(gaps.values).where(gaps.values >= 0)
    ranks = known.groupby(gaps.segments).rank().to_numpy()
    scores = ndtri((ranks - 0.5) / gaps.counts[gaps.segments])
    rate = gaps.per_step(1 - (scores[gaps.earlier] - scores[gaps.later]) ** 2 / 2)
    shocks = random.normal(size=len(scores)) * np.sqrt(1 - rate**2) / (1 - rate)
    shocks[0] = random.normal()
    free = pd.Series(shocks).ewm(alpha=1 - rate, adjust=False).mean().to_numpy()
    misses = scores - free
    left = rate ** (gaps.cells - gaps.before)
    right = np.where(gaps.has_after, rate ** abs(gaps.after - gaps.cells), 0)
    pulled = left * (1 - right**2) * misses[gaps.before] + right * (1 - left**2) * misses[gaps.after]
    return gaps.at_quantile(ndtr(free + pulled / np.maximum(1 - (left * right) ** 2, 1e-12)))
