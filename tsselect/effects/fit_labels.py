"""The effects of flags and categories, and the values of an input at which the target is zero."""

from dataclasses import dataclass, replace

import numpy as np

from tsselect.effects.causes import CLOSED, Closure, Effect, Labels
from tsselect.effects.evidence import Estimates, Noise, Occurrences, Standard, estimate, pooled_sizes
from tsselect.effects.history import TargetWindow, block_sums

_STANDARD = Standard(0.004)  # a dozen useless inputs should seldom show one effect among them
_WITH_SIGN = Standard(0.2)  # the user has said that there is one
_MOST_LABELS = 40
_CLOSED_SHARE = 0.95  # of zeros; a few records may be wrong
_CHANCE_CLOSURE = 1e-4
_PLACEBO_SHIFTS = (-7, -5, -3, -2, 2, 3, 5, 7)
_BEYOND_PLACEBO = 3.5
_BASE_SHARE = 0.2  # of the rows, that the usual label needs to give the baseline alone


def find_closure(column: str, values: np.ndarray, tried: np.ndarray, target: np.ndarray, sign: int) -> Closure | None:
    """Which of the `tried` values come with zeros that the same segments' other times make unlikely."""
    has_target, is_zero, effects = ~np.isnan(target), target == 0, []
    for value in tried[:_MOST_LABELS].tolist():
        is_on = has_target & (values == value)
        is_other = has_target & ~is_on
        zeros = (is_on & is_zero).sum(axis=0)
        if not is_on.any() or zeros.sum() < _CLOSED_SHARE * is_on.sum():
            continue
        usual_share = ((is_other & is_zero).sum(axis=0) + 1) / (is_other.sum(axis=0) + 1)
        # Zeros come in runs, so a run counts once, and again only as often as its length doubles.
        runs = (is_on[1:] & ~is_on[:-1]).sum(axis=0) + is_on[0]
        evidence = runs * (1 + np.log2(np.maximum(zeros, 1) / np.maximum(runs, 1)))
        breaks_sign = (sign * values[is_other] < sign * value).any()
        if evidence @ np.log(usual_share) < np.log(_CHANCE_CLOSURE) and not breaks_sign:
            effects.append(Effect(value, CLOSED, 0.0, int(is_on.sum())))
    return Closure(column, tuple(effects)) if effects else None


def fit_labels(
    history: TargetWindow, column: str, values: np.ndarray, target: np.ndarray, so_far: np.ndarray, sign: int, day: int
) -> Labels | None:
    """`target` is without the other effects, and `so_far` without this input's too, as far as they are known."""
    values = np.where(np.isnan(target), np.nan, values)
    seen, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(seen) < 2:
        return None
    usual = 0.0 if set(seen.tolist()) == {0, 1} and counts[0] >= _BASE_SHARE * counts.sum() else seen[counts.argmax()]
    labels = [value for value in seen[np.argsort(-counts, kind="stable")[:_MOST_LABELS]].tolist() if value != usual]
    is_enough = counts[seen == usual].sum() >= _BASE_SHARE * counts.sum()
    run = _run_length(np.where(values == usual, np.nan, values))
    trial = _Trial(
        history, usual, block=max(day, min(run, history.smoother.reach)), stand_in=None if is_enough else so_far
    )
    labels, found, noise = trial.occurrences(values, labels, target)
    if not labels:
        return None
    standard = replace(_WITH_SIGN if sign else _STANDARD, can_close=history.units is None)
    estimates = estimate(found, noise, standard)
    is_false = np.zeros(len(labels), dtype=bool)
    if run > day and len(estimates.found):
        is_false = abs(estimates.size) <= _BEYOND_PLACEBO * trial.placebo_size(values, labels, target, estimates)
    directions = sign * np.sign(np.array(labels) - usual)
    estimates.size[is_false | (estimates.size * directions < 0)] = 0
    estimates.by_segment[is_false[:, None] | (estimates.by_segment * directions[:, None] < 0)] = 0
    effects = [history.effect(estimates, at, labels[at], (values == labels[at]).sum()) for at in estimates.found]
    return Labels(column, tuple(effects), float(usual), tuple(seen.tolist())) if effects else None


@dataclass
class _Trial:
    """Sets the times with each label against the usual times around them."""

    history: TargetWindow
    usual: float
    block: int  # the steps of one occurrence
    stand_in: np.ndarray | None  # for the other times' targets, if the usual ones are too few to give a baseline

    def occurrences(
        self, values: np.ndarray, labels: list[float], target: np.ndarray
    ) -> tuple[list[float], Occurrences, Noise]:
        """With those of the labels that occur."""
        history, is_usual = self.history, values == self.usual
        ordinary = np.where(is_usual, target, np.nan if self.stand_in is None else self.stand_in)
        baseline = history.smoother.baseline(ordinary, needs_season=True)
        if np.isnan(baseline[~is_usual & ~np.isnan(values)]).all():  # it is the season, such as a flag for weekends
            baseline = history.smoother.baseline(ordinary)
        # To judge a run of the label, see how well as long a run of ordinary times is told from those around it.
        hole = self.block // 2
        noise = history.noise(ordinary, history.smoother.baseline(ordinary, hole) if hole else baseline, self.block)
        # Deep in a long run, the series may have drifted by anything.
        is_near = history.smoother.is_near(~np.isnan(ordinary))
        excess, exposure = history.excess_and_exposure(np.where(is_near, target, np.nan), baseline)
        labels = [value for value in labels if exposure[values == value].any()]
        return labels, _occurrences([values == value for value in labels], excess, exposure, self.block), noise

    def placebo_size(self, values: np.ndarray, labels: list[float], target: np.ndarray, found: Estimates) -> float:
        """What the same runs seem to do at other times, as they will where a series trends or wanders."""
        change = np.zeros(values.shape)
        for label, sizes in zip(labels, found.by_segment, strict=True):
            change += (values == label) * sizes
        target = replace(self.history, target=target).without([(change, True)])
        steps, sizes = np.arange(len(values)), []
        for reaches in _PLACEBO_SHIFTS:
            moved = values[np.clip(steps + reaches * self.history.smoother.reach, 0, len(values) - 1)]
            moved_labels, occurrences, noise = self.occurrences(moved, labels, target)
            if moved_labels:
                sizes.extend(pooled_sizes(occurrences, noise).size)
        return float(np.sqrt(np.mean(np.square(sizes)))) if sizes else 0.0


def _run_length(values: np.ndarray) -> int:
    """For how many steps a value that is not NaN lasts, on average over its steps."""
    flat = np.vstack([values, np.full(values.shape[1], np.nan)]).T.ravel()
    starts = np.flatnonzero(np.append(True, flat[1:] != flat[:-1]))
    lengths = np.diff(starts, append=len(flat))[~np.isnan(flat[starts])]
    return max(1, round((lengths**2).sum() / max(lengths.sum(), 1)))


def _occurrences(masks: list[np.ndarray], excess: np.ndarray, exposure: np.ndarray, block: int) -> Occurrences:
    """A block of time is one occurrence, however many segments and steps of it have the label."""
    labels, excesses, exposures = [np.empty(0, dtype=int)], [excess[:0]], [exposure[:0]]
    for label, mask in enumerate(masks):
        own = block_sums(np.where(mask, exposure, 0), block)
        has_label = own.any(axis=1)
        labels.append(np.full(has_label.sum(), label))
        excesses.append(block_sums(np.where(mask, excess, 0), block)[has_label])
        exposures.append(own[has_label])
    return Occurrences(np.concatenate(labels), np.concatenate(excesses), np.concatenate(exposures))
