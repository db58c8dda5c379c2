"""The effects of occasions, estimated a day at a time."""

from dataclasses import replace

import numpy as np

from tsselect.effects.baseline import Smoother
from tsselect.effects.causes import OTHER_HOLIDAY, Effect, Occasions
from tsselect.effects.evidence import Noise, Occurrences, Standard, estimate, pooled_sizes
from tsselect.effects.history import History
from tsselect.effects.occasions import HOLIDAY, KINDS, NEAR_HOLIDAY, Dates

_SWEEPS = 2
_WHOLE_DAY = 0.8  # of a day's steps, that must have a value for their mean to stand for it
_WEEKEND_SHARES = (1.0, 0.75, 0.5, 0.25, 0.0)  # the first wins a tie
_CLEARLY_BETTER = 4.0  # in squares of the noise
# The user has named the holidays. Any other date is one of hundreds that were tried, and must have recurred.
_STANDARDS = {
    HOLIDAY: Standard(0.2, has_common_size=True),
    NEAR_HOLIDAY: Standard(0.1),
    "bridge day": Standard(0.05),
}
_UNNAMED = Standard(0.01, least_count=2, least_size=0.5)


def fit_occasions(history: History, dates: Dates, start: int) -> tuple[Occasions, ...]:
    """The history's first step is the tick `start` of the dates' timeline."""
    place = dates.of_tick[start : start + len(history.target)]
    span = slice(place[0], place[-1] + 1)
    days = _by_day(history, place - place[0], dates)
    names = {kind: dates.names(kind)[span] for kind in KINDS}
    names = {kind: own for kind, own in names.items() if (own != "").any()}
    is_holiday = names.get(HOLIDAY, dates.blank()[span]) != ""
    is_near = (names.get(NEAR_HOLIDAY, dates.blank()[span]) != "") & (dates.length == 1)

    found: dict[str, Occasions] = {}
    changes: dict[str, np.ndarray] = {}
    for sweep in range(_SWEEPS):
        is_unusual = is_holiday | is_near if sweep == 0 else is_holiday
        baseline = None
        for kind, own in names.items():
            if baseline is None:
                ordinary = np.where(is_unusual[:, None], np.nan, days.without([(it, True) for it in changes.values()]))
                baseline = days.smoother.baseline(ordinary)
                noise = days.noise(ordinary, baseline)
            target = days.without([(change, True) for other, change in changes.items() if other != kind])
            effects = _effects(days, kind, own, dates.is_weekend[span], target, baseline, noise)
            found.pop(kind, None)
            changes.pop(kind, None)
            if effects:
                found[kind] = Occasions(kind, effects)
                changes[kind] = found[kind].changes(
                    found[kind].codes(dates)[span], dates.is_weekend[span], days.segments
                )
                baseline = baseline if kind == HOLIDAY else None  # no holiday is part of it
        if not found:
            break
    return tuple(found[kind] for kind in KINDS if kind in found)


def _by_day(history: History, day: np.ndarray, dates: Dates) -> History:
    if day[-1] + 1 == len(day):
        return history
    starts, has_value = np.flatnonzero(np.diff(day, prepend=-1)), ~np.isnan(history.target)
    totals = np.add.reduceat(np.where(has_value, history.target, 0), starts, axis=0)
    counts = np.add.reduceat(has_value, starts, axis=0, dtype=float)
    is_whole = counts >= _WHOLE_DAY * np.bincount(day)[:, None]
    is_whole[[0, -1]] &= counts[[0, -1]] >= _WHOLE_DAY * np.median(np.bincount(day))  # the history may cut them
    week = len(np.unique(dates.first % 7))
    smoother = Smoother.of(week, week, history.smoother.multiplicative)
    return replace(history, target=np.where(is_whole, totals / np.maximum(counts, 1), np.nan), smoother=smoother)


def _effects(
    days: History,
    kind: str,
    names: np.ndarray,
    is_weekend: np.ndarray,
    target: np.ndarray,
    baseline: np.ndarray,
    noise: Noise,
) -> tuple[Effect, ...]:
    excess, exposure = days.excess_and_exposure(target, baseline)
    steps = np.flatnonzero((names != "") & exposure.any(axis=1))
    if not len(steps):
        return ()
    labels, label = np.unique(names[steps].astype(str), return_inverse=True)
    order = np.argsort(label, kind="stable")
    steps = steps[order]
    found = Occurrences(label[order], excess[steps], exposure[steps])
    standard = replace(_STANDARDS.get(kind, _UNNAMED), can_close=days.units is None)
    has_weekdays = found.totals(~is_weekend[steps]) > 0
    is_lessened = is_weekend[steps] & has_weekdays[found.label]
    share = _weekend_share(found, is_lessened, noise) if kind in _STANDARDS else 1.0
    estimates = estimate(_lessened(found, is_lessened, share), noise, standard)
    seen = np.bincount(found.label)
    effects = [
        days.effect(estimates, at, str(labels[at]), seen[at], share if has_weekdays[at] else 1.0)
        for at in estimates.found
    ]
    if estimates.common:
        scatter = float(np.std(estimates.size))
        effects.append(Effect(OTHER_HOLIDAY, round(estimates.common, 5), round(scatter, 5), len(steps), {}, share))
    return tuple(effects)


def _weekend_share(found: Occurrences, is_weekend: np.ndarray, noise: Noise) -> float:
    """How much of these effects is left on a weekend, when people are off work anyway."""
    if not is_weekend.any():
        return 1.0
    weights, misfits = noise.weights, []
    variance = noise.variances(found.exposure) @ weights**2 + noise.shared * (found.exposure @ weights) ** 2
    for share in _WEEKEND_SHARES:
        sizes = pooled_sizes(_lessened(found, is_weekend, share), noise).size[found.label]
        expected = np.where(is_weekend, share, 1.0) * sizes
        misses = (found.excess - expected[:, None] * found.exposure) @ weights
        misfits.append((misses**2 / np.maximum(variance, 1e-24)).sum())
    best = int(np.argmin(misfits))
    return _WEEKEND_SHARES[best] if misfits[0] - misfits[best] > _CLEARLY_BETTER else 1.0


def _lessened(found: Occurrences, is_weekend: np.ndarray, share: float) -> Occurrences:
    """Weighted as least squares would, if only this share of each size is left on weekends."""
    if share == 1:
        return found
    weights = np.where(is_weekend, share, 1.0)[:, None]
    return Occurrences(found.label, found.excess * weights, found.exposure * weights**2)
