"""The effects of occasions, estimated a day at a time."""

from dataclasses import replace

import numpy as np

from tsselect.effects.baseline import Smoother
from tsselect.effects.causes import OTHER_HOLIDAY, Effect, Occasions
from tsselect.effects.evidence import Noise, Occurrences, Standard, estimate, pooled_sizes
from tsselect.effects.history import TargetWindow
from tsselect.effects.occasions import BRIDGE_DAY, HOLIDAY, HOLIDAY_WEEK, KINDS, NEAR_HOLIDAY, Dates

_SWEEPS = 2
_LARGE = 3.0  # deviations of the noise
_MOST_LEFT_OUT = 0.25  # of the days
_WHOLE_DAY = 0.8  # of a day's steps, that must have a value for their mean to stand for it
_WEEKEND_SHARES = (1.0, 0.75, 0.5, 0.25, 0.0)  # the first wins a tie
_CLEARLY_BETTER = 4.0  # in squares of the noise
# The user has named the holidays. Any other date is one of hundreds that were tried, and must have recurred.
_STANDARDS = {
    HOLIDAY: Standard(0.2, has_common_size=True),
    BRIDGE_DAY: Standard(0.05),
    NEAR_HOLIDAY: Standard(0.1),
    HOLIDAY_WEEK: Standard(0.02, least_count=2),
}
_UNNAMED = Standard(0.01, least_count=2, least_size=0.5)


def fit_occasions(history: TargetWindow, dates: Dates, start: int) -> tuple[Occasions, ...]:
    """The history's first step is the tick `start` of the dates' timeline."""
    place = dates.of_tick[start : start + len(history.target)]
    span = slice(place[0], place[-1] + 1)
    days = _by_day(history, place - place[0], dates)
    search = _Search(days, dates, span)
    for sweep in range(_SWEEPS):
        search.sweep(is_first=sweep == 0)
        if not search.found:
            break
    return tuple(search.found[kind] for kind in KINDS if kind in search.found)


class _Search:
    """Each kind of occasion is estimated in turn, with the others taken out."""

    def __init__(self, days: TargetWindow, dates: Dates, span: slice):
        self.days, self.dates, self.span = days, dates, span
        self.names = {kind: dates.names(kind)[span] for kind in KINDS}
        self.noise: Noise
        self.found: dict[str, Occasions] = {}
        self.changes: dict[str, np.ndarray] = {}

    def sweep(self, is_first: bool) -> None:
        self.is_unusual = self.names[HOLIDAY] != ""
        if is_first and self.dates.length == 1:  # their effects are not yet known, and would spoil the baseline
            self.is_unusual |= self.names[NEAR_HOLIDAY] != ""
        self._measure_ordinary_days()
        for kind in _STANDARDS:
            self._keep(kind, self._estimate(kind))
        # The last day of a month is often its last working day too, so the kind with the clearest effect goes first.
        waiting = [kind for kind in KINDS if kind not in _STANDARDS]
        while waiting:
            tried = {kind: self._estimate(kind) for kind in waiting}
            clearest = max(waiting, key=lambda kind: _clearness(tried[kind]))
            for kind in waiting:
                if kind == clearest or not tried[kind]:
                    self._keep(kind, tried[kind])
            waiting = [kind for kind in waiting if kind != clearest and tried[kind]]

    def _without(self, spared: str | None = None) -> np.ndarray:
        return self.days.without([(change, True) for kind, change in self.changes.items() if kind != spared])

    def _measure_ordinary_days(self) -> None:
        ordinary = np.where(self.is_unusual[:, None], np.nan, self._without())
        if self.changes:  # a large effect that is a little off would still put its neighbours off
            is_large = sum(map(abs, self.changes.values())) > _LARGE * np.sqrt(self.noise.own)
            if is_large.mean() < _MOST_LEFT_OUT:
                ordinary[is_large] = np.nan
        self.baseline = self.days.smoother.baseline(ordinary)
        self.noise = self.days.noise(ordinary, self.baseline)

    def _estimate(self, kind: str) -> tuple[Effect, ...]:
        if (self.names[kind] == "").all():
            return ()
        is_weekend = self.dates.is_weekend[self.span]
        target = self._without(kind)
        effects = _effects(self.days, kind, self.names[kind], is_weekend, target, self.baseline, self.noise)
        return self._with_weekdays(effects) if kind == HOLIDAY else effects

    def _with_weekdays(self, effects: tuple[Effect, ...]) -> tuple[Effect, ...]:
        """A holiday that has so far fallen on weekends alone will on a weekday do at least what the others do."""
        common = next((effect for effect in effects if effect.value == OTHER_HOLIDAY), None)
        if common is None:
            return effects
        seen_on_weekdays = set(self.names[HOLIDAY][~self.dates.is_weekend[self.span]])
        to_come = self.dates.weekday_holidays - seen_on_weekdays
        found = []
        for effect in effects:
            share = max(0.0, effect.size / common.size)
            if effect.value in to_come and share < 1:
                effect = replace(common, value=effect.value, seen=effect.seen, on_weekends=round(share, 2))
            found.append(effect)
        return tuple(found)

    def _keep(self, kind: str, effects: tuple[Effect, ...]) -> None:
        self.found.pop(kind, None)
        self.changes.pop(kind, None)
        if effects:
            self.found[kind] = occasions = Occasions(kind, effects)
            codes, is_weekend = occasions.codes(self.dates)[self.span], self.dates.is_weekend[self.span]
            self.changes[kind] = occasions.changes(codes, is_weekend, self.days.segments)
            if kind != HOLIDAY:  # which the baseline never sees
                self._measure_ordinary_days()


def _clearness(effects: tuple[Effect, ...]) -> float:
    return max((abs(effect.size) / (effect.error or np.inf) for effect in effects), default=-1)


def _by_day(history: TargetWindow, day: np.ndarray, dates: Dates) -> TargetWindow:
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
    days: TargetWindow,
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
