"""Whether an input tells anything about the target that the target's own past does not.

Both are reduced to their surprises, and these are correlated at every delay. The delays that no feature would use show
what chance gives, whatever the segments share and however the series wander.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d
from scipy.special import gammaincc, ndtr

from tsselect.effects.history import without_outages
from tsselect.features.encoding import Input
from tsselect.panel.grid import Grid

_CELLS, _MOST_STEPS = 60_000, 20_000
_FALSE_SHARE = 0.05  # at most, of useless inputs that pass, over all the forms and delays that each is tried in
_CLEAR = 1e-4  # a p-value
_MEMORY = 3  # steps that a surprise is measured against, beside those a season ago
_SPIKE = 2.0  # root mean squares; so that a few large values do not decide, nor hide the rest
_LEAST_DAYS = 30
_VARIANCE_STEPS = 51
_MOST_LABELS = 4
_LEAST_CHANCE_DELAYS = 8


@dataclass
class Relation:
    p_value: float  # allowing for every try
    is_immediate: bool  # whether the target clearly moves with the input at the same time
    lead: int | None  # the delay at which it clearly leads the target most

    @property
    def is_real(self) -> bool:
        return self.p_value < _FALSE_SHARE


def find_relations(
    grid: Grid, inputs: Sequence[Input], periods: Sequence[int], longest_delay: int
) -> dict[str, Relation]:
    """An input that is known only afterwards must lead the target; any other may also move with it."""
    if not inputs:
        return {}
    grid = grid.sample(_CELLS)
    start = max(int(grid.observed[0].min()), grid.end + 1 - _MOST_STEPS)
    day = grid.timeline.frequency.steps_in(1) or 1
    with np.errstate(all="ignore"):
        target = without_outages(grid.window(start, grid.end + 1).astype(float))
        by_step = _Correlations(target, periods, longest_delay)
        by_day = None
        if day > 1 and len(target) >= _LEAST_DAYS * day:  # hour by hour, a slow effect is lost in the noise
            weeks = [period // day for period in periods if period > day and period % day == 0]
            by_day = _Correlations(_block_means(target, day), weeks, 1)
        found = {}
        for column in inputs:
            forms = list(_forms(grid.window(start, grid.end + 1, column.name).astype(float), column))
            by_delay = np.min([by_step.p_values(form) for form in forms], axis=0)
            first_delay = int(column.role == "past_only")
            if by_day is not None:
                daily = min(by_day.p_values(_block_means(form, day))[first_delay] for form in forms)
                by_delay[first_delay] = 2 * min(by_delay[first_delay], daily)
            found[column.name] = _relation(by_delay * len(forms), first_delay)
    return found


def _block_means(values: np.ndarray, block: int) -> np.ndarray:
    blocks = values[len(values) % block :].reshape(-1, block, values.shape[1])
    return _means(blocks.swapaxes(0, 1))


def _relation(by_delay: np.ndarray, first_delay: int) -> Relation:
    """Half of the allowance for chance goes to the shortest delay that can be used, and half to all the others."""
    tries = np.full(len(by_delay), 2.0 * len(by_delay))
    tries[first_delay] = 2
    allowed = by_delay * tries
    best = first_delay + int(allowed[first_delay:].argmin())
    lead = 1 + int(allowed[1:].argmin())
    # A strong relation at the same time leaves faint echoes at other delays.
    is_echo = np.log(allowed[lead]) > np.log(allowed[0]) / 2
    has_lead = allowed[lead] < _CLEAR and not is_echo
    return Relation(float(allowed[best]), bool(allowed[0] < _FALSE_SHARE), lead if has_lead else None)


def _forms(values: np.ndarray, column: Input) -> Iterator[np.ndarray]:
    """The labels that are seen most; or a number, and its distance from the middle, for effects shaped like a U."""
    seen, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if column.labels and len(seen) > 2:
        for label in seen[np.argsort(-counts, kind="stable")[:_MOST_LABELS]]:
            yield np.where(np.isnan(values), np.nan, values == label)
        return
    if len(seen) <= 2:
        yield values
        return
    departures = values - _means(values)
    departures = np.arcsinh(departures / _means(abs(departures)))  # the first millimetre of rain counts most
    yield departures
    yield abs(departures)


def _surprises(values: np.ndarray, periods: Sequence[int]) -> np.ndarray:
    """Steps x segments: what the season and the latest values do not foretell, in deviations; 0 where unknown."""
    values = values - _means(values)
    spread = np.sqrt(_means(values**2))
    season = max((period for period in periods if len(values) >= 4 * period), default=1)
    padded = np.vstack([values, np.full((-len(values) % season, values.shape[1]), np.nan)])
    cycles = padded.reshape(-1, season, values.shape[1])
    values = (cycles - _means(cycles)).reshape(padded.shape)[: len(values)] / spread

    lags = {*range(1, _MEMORY + 1), *periods, *(period + 1 for period in periods)}
    lags = {lag for lag in lags if 3 * lag <= len(values)} | {1}
    earlier = np.full((len(lags), *values.shape), np.nan)
    for into, lag in zip(earlier, sorted(lags), strict=True):
        into[lag:] = values[:-lag]
    is_known = ~np.isnan(values + earlier[0])
    x = np.where(np.isnan(earlier), earlier[0], earlier)[:, is_known]
    weights = np.linalg.lstsq(x @ x.T, x @ values[is_known], rcond=1e-10)[0]
    surprises = np.full(values.shape, np.nan)
    surprises[is_known] = values[is_known] - weights @ x
    surprises -= _means(surprises)
    deviation = np.sqrt(_means(surprises**2))
    surprises = np.where(deviation > 1e-7, np.clip(surprises / deviation, -_SPIKE, _SPIKE), np.nan)  # beyond rounding
    surprises -= _means(surprises)
    return np.nan_to_num(surprises / np.sqrt(_means(surprises**2)))


def _means(values: np.ndarray) -> np.ndarray:
    return np.nansum(values, axis=0) / np.count_nonzero(~np.isnan(values), axis=0)


class _Correlations:
    """Of the target's surprises with an input's, at every delay around the circle of time."""

    def __init__(self, target: np.ndarray, periods: Sequence[int], longest_delay: int):
        self.periods = periods
        target = _surprises(target, periods)
        self.size = fft.next_fast_len(len(target), real=True)
        self.longest_delay = max(1, longest_delay)
        # A step's variance is that of the steps around it. Its own square would let no rare event count for much.
        is_known = (target != 0).astype(float)
        squares, counts = (uniform_filter1d(it, _VARIANCE_STEPS, axis=0) for it in (target**2, is_known))
        self.target = self._spectrum(target)
        self.squares = self._spectrum(np.where(is_known, squares / counts, 0))

    def p_values(self, values: np.ndarray) -> np.ndarray:
        """By delay from 0: of an effect that the segments share, or of one that differs among them."""
        surprises = _surprises(values, self.periods)
        sums = fft.irfft(self.target * self._spectrum(surprises).conj(), self.size, axis=0)
        variances = fft.irfft(self.squares * self._spectrum(surprises**2).conj(), self.size, axis=0)
        has_rows = variances > 1e-6
        shared = np.nan_to_num(sums.sum(axis=1) / np.sqrt(variances.sum(axis=1, where=has_rows)))
        counts = np.maximum(has_rows.sum(axis=1), 1)
        differing = (sums**2 / variances).sum(axis=1, where=has_rows) / counts

        tried = slice(self.longest_delay + 1)
        by_chance = slice(self.longest_delay + 1, self.size - _MEMORY)
        shared_variance, mean, variance = 1.0, 1.0, 2 / counts[tried]
        if len(shared[by_chance]) >= _LEAST_CHANCE_DELAYS:
            shared_variance = max(shared_variance, np.mean(shared[by_chance] ** 2))
            mean = max(mean, differing[by_chance].mean())
            variance = np.maximum(variance * mean**2, differing[by_chance].var())
        shared_p = 2 * ndtr(-abs(shared[tried]) / np.sqrt(shared_variance))
        # Where segments share their shocks, its tail is as long as that of one square with all of the variance.
        differing_p = np.maximum(
            gammaincc(mean**2 / variance, differing[tried] * mean / variance),
            2 * ndtr(-np.sqrt(np.maximum(1 + (differing[tried] - mean) / np.sqrt(variance / 2), 0))),
        )
        return np.maximum(2 * np.minimum(shared_p, differing_p), 1e-300)

    def _spectrum(self, values: np.ndarray) -> np.ndarray:
        return fft.rfft(values, self.size, axis=0)
