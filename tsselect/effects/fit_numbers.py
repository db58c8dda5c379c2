"""Elasticities and slopes, from how the target and the numbers depart from their own baselines.

Only departures count, so a number that merely drifts with the target has no effect.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tsselect.effects.causes import Effect, Number
from tsselect.effects.evidence import Estimates, Noise, Occurrences, Standard, estimate
from tsselect.effects.history import TargetWindow, block_sums, without_outages

_STANDARD = Standard(0.004)
_WITH_SIGN = Standard(0.2)
_BLOCKS = 16  # of time; an effect that does not hold from one to the next is not believed
_STEPS = 4  # of Newton's method
_OUTLIER = 4.0  # deviations
_CLEARLY_BETTER, _NOTABLE_SHARE = 10.0, 0.01  # in deviance, and in deviance for each value
_MOST_DRIFT = 0.3  # of an effect's size, by which it may differ from one block of time to another
_RIDGE = 1e-3
_LEAST_FACTOR = 0.05
_TINY = 1e-12


@dataclass
class _Term:
    """One number, while its pooled size is being fitted."""

    number: Number
    values: np.ndarray
    distance: np.ndarray
    departure: np.ndarray  # of the distance, from its own baseline
    size: float = 0.0

    def change(self) -> np.ndarray:
        linear = self.size * self.distance
        return np.expm1(np.clip(linear, -30, 30)) if self.number.is_elasticity else linear


@dataclass
class _Fit:
    residual: np.ndarray  # as a share of the baseline, or in the segment's unit; 0 where unknown
    weight: np.ndarray
    slopes: list[np.ndarray]  # of the residual, with each term's size
    deviance: float  # twice the negative log likelihood, but for a constant


def fit_numbers(
    history: TargetWindow,
    numbers: Sequence[Number],
    inputs: Mapping[str, np.ndarray],
    flags: Sequence[np.ndarray],
    signs: Mapping[str, int],
) -> list[Number]:
    """Those of `numbers` that have an effect. They are fitted together, beside `flags` that may come with them."""
    history = replace(history, target=without_outages(history.target))
    terms = [_term(history, number, inputs[number.column]) for number in numbers]
    others = [_departure(history, flag.astype(float)) for flag in flags]
    # Numbers that go together share their credit, so once the weakest has gone, the others are fitted again.
    while terms:
        fit = _fitted(history, terms, others)
        estimates = _estimates(terms, fit, others, signs)
        if all(len(each.found) for each in estimates):
            break
        clearness = [np.inf if len(it.found) else abs(it.pooled.size[0]) / it.pooled.error[0] for it in estimates]
        del terms[int(np.argmin(clearness))]
    for at, term in enumerate(terms):
        if history.units is None and not (term.values <= 0).any():
            tried = [replace(each) for each in terms]
            tried[at] = _term(history, replace(term.number, is_elasticity=not term.number.is_elasticity), term.values)
            other = _fitted(history, tried, others)
            if fit.deviance - other.deviance > max(_CLEARLY_BETTER, _NOTABLE_SHARE * np.count_nonzero(fit.weight)):
                terms[:], fit = tried, other
                estimates = _estimates(terms, fit, others, signs)
    found = []
    for at, term in enumerate(terms):
        if len(estimates[at].found):
            seen = np.count_nonzero(~np.isnan(term.values + history.target))
            found.append(replace(term.number, effects=(history.effect(estimates[at], 0, None, seen),)))
    return found


def unfitted(column: str, is_elasticity: bool, usual: float, usual_by_segment: dict[str, float]) -> Number:
    return Number(column, (Effect(None, 0.0, 0.0, 0),), is_elasticity, usual, usual_by_segment)


def _term(history: TargetWindow, number: Number, values: np.ndarray) -> _Term:
    distance = number.distance(values, number.usual_values(history.segments))
    return _Term(number, values, distance, _departure(history, np.where(np.isnan(values), np.nan, distance)))


def _departure(history: TargetWindow, values: np.ndarray) -> np.ndarray:
    values = np.where(np.isnan(history.target), np.nan, values)
    departure = np.nan_to_num(values - replace(history.smoother, multiplicative=False).baseline(values))
    return np.where(abs(departure) > 1e-9 * np.nanmax(abs(values), initial=0), departure, 0)  # beyond rounding


def _fitted(history: TargetWindow, terms: list[_Term], others: list[np.ndarray]) -> _Fit:
    """The terms get their sizes. The residual is what they and the `others` leave."""
    for _ in range(_STEPS if history.units is None else 2):
        fit = _linearised(history, terms)
        steps = _least_squares([*fit.slopes, *others], fit.residual, fit.weight)
        for term, step in zip(terms, steps.tolist(), strict=False):
            term.size += step
    fit = _linearised(history, terms)
    return replace(fit, residual=_beyond(fit.residual, others, fit.weight))


def _linearised(history: TargetWindow, terms: list[_Term]) -> _Fit:
    changes = [term.change() for term in terms]
    if history.units is None:
        changes = [np.maximum(change, _LEAST_FACTOR - 1) for change in changes]
    target = history.without([(change, False) for change in changes])
    excess, exposure = history.excess_and_exposure(target, history.smoother.baseline(target))
    counts = np.maximum(np.count_nonzero(exposure, axis=0), 1)
    usual = np.maximum(exposure.sum(axis=0) / counts, _TINY)
    weight = np.minimum(exposure / usual, 1)  # a low time's share is noisier, as with counts
    residual = excess / np.maximum(exposure, _TINY * usual) * (exposure > 0)
    variance = np.maximum((weight * residual**2).sum(axis=0) / counts, _TINY)
    limit = _OUTLIER * np.sqrt(variance / np.maximum(weight, _TINY))
    slopes = []
    for term, change in zip(terms, changes, strict=True):
        is_straight_share = history.units is None and not term.number.is_elasticity
        slopes.append(term.departure / (1 + change) if is_straight_share else term.departure)
    weight = weight / np.maximum(variance, np.median(variance) / 4)
    return _Fit(np.clip(residual, -limit, limit), weight, slopes, float(counts @ np.log(variance)))


def _least_squares(columns: list[np.ndarray], values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    x = np.array([column.ravel() for column in columns])
    weighted = x * weight.ravel()
    gram = weighted @ x.T
    gram[np.diag_indices_from(gram)] *= 1 + _RIDGE
    gram[np.diag_indices_from(gram)] += gram.diagonal() == 0
    return np.linalg.solve(gram, weighted @ values.ravel())


def _beyond(values: np.ndarray, rest: list[np.ndarray], weight: np.ndarray) -> np.ndarray:
    """What the other inputs do not explain of these values."""
    if not rest:
        return values
    return values - np.tensordot(_least_squares(rest, values, weight), rest, 1)


def _estimates(terms: list[_Term], fit: _Fit, others: list[np.ndarray], signs: Mapping[str, int]) -> list[Estimates]:
    found = []
    for at, term in enumerate(terms):
        rest = [*fit.slopes[:at], *fit.slopes[at + 1 :], *others]
        found.append(_estimate(term, fit, _beyond(fit.slopes[at], rest, fit.weight), signs.get(term.number.column, 0)))
    return found


def _estimate(term: _Term, fit: _Fit, slope: np.ndarray, sign: int) -> Estimates:
    block = max(1, len(slope) // _BLOCKS)
    exposure = block_sums(fit.weight * slope**2, block)
    excess = block_sums(fit.weight * slope * fit.residual, block) + term.size * exposure
    # The weights are inverse variances, so the excess has the exposure as its variance, and segments simply add up.
    largest = max(exposure.max(), _TINY)
    noise = Noise(np.full(slope.shape[1], largest), np.full(slope.shape[1], 1 / largest), 0.0)
    found = Occurrences(np.zeros(len(excess), dtype=int), excess, exposure)
    estimates = estimate(found, noise, _WITH_SIGN if sign else _STANDARD)
    if sign:
        estimates.size[estimates.size * sign < 0] = 0
        estimates.by_segment[estimates.by_segment * sign < 0] = 0
    elif not _is_steady(found, estimates):
        estimates.size[:], estimates.by_segment[:] = 0, 0
    return estimates


def _is_steady(found: Occurrences, estimates: Estimates) -> bool:
    """An effect that changes over time, as that of the weather does, is left to the features, which follow it."""
    sizes = estimates.by_segment[0]
    exposure = found.exposure @ sizes**2
    blocks = np.flatnonzero(exposure > 0)
    if len(blocks) < 2:
        return True
    shares, weights = (found.excess @ sizes)[blocks] / exposure[blocks], exposure[blocks]
    scatter = weights @ (shares - np.average(shares, weights=weights)) ** 2
    by_chance = len(blocks) - 1 + 2 * np.sqrt(2 * (len(blocks) - 1))
    return bool((scatter - by_chance) / weights.sum() < _MOST_DRIFT**2)
