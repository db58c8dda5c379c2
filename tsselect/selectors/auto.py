"""Selection that chooses the features and their number by error on later blocks of time."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial

import numpy as np
from tqdm import tqdm

from tsselect._utils.docs import documented
from tsselect._utils.threads import thread_map
from tsselect.kernels.chance import NEAR_COPY
from tsselect.kernels.correlation import Series
from tsselect.models.booster import Booster, column_share
from tsselect.models.design import Design
from tsselect.models.validation import Fold, as_folds, is_clearly_better, permutation_losses, standard_error
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.elimination import shrinking_sizes
from tsselect.selectors.groups import fitting, named_groups, one_hot_sets, partition
from tsselect.selectors.ranking import Ranking, best_first
from tsselect.selectors.validated import ValidatedSelector, with_forced

_USUAL_SHARE = 0.25  # the most that is kept unless more is clearly better: the curve is too noisy to follow further
_MARGIN = 0.02  # of the error; a smaller difference is never clear, however steady
_CLEAR = 2.0  # standard errors
_SPIKE = 3.0  # deviations at which the target is clipped, so that a few spikes do not choose the features
_COLUMN_SHARE = 0.3
_SHADOWS = 30
_SLOW = 0.95  # the correlation of neighbouring values from which a feature can pass for a clock


@documented
@dataclass(eq=False, repr=False)
class AutoSelector(ValidatedSelector):
    """Keep the features that beat noise in a small booster, and as many as later blocks of time support.

    `selection_.note` says what the validation found. One-hot columns of one variable go in or out together.

    Parameters
    ----------
    {auto_parameters}
    {selector_parameters}

    Attributes
    ----------
    {selector_attributes}

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.AutoSelector(horizon=7).fit(X, y).selection_.features[:2]
    ['promotion', 'weekend']
    """

    horizon: int = 1
    top_k: int | None = None
    _: KW_ONLY
    n_folds: int = 8
    max_rows: int | None = 20_000
    progress: bool = True

    def rank(self, candidates: Candidates) -> Ranking:
        design, names = self._design(candidates), candidates.names
        named = named_groups(self.groups, candidates.blocks.features)
        groups = partition(names, [*one_hot_sets(candidates, design), *named])
        # Given the time itself, a model has no use for features that merely drift with it.
        timed = design.beside(((design.time - design.time.mean()) / (design.time.std() or 1))[:, None])
        splits = self._splits(candidates, design)[::-1]  # the longest first, so that threads end together
        gains, noise = self._screen(timed, groups, candidates.blocks.threads)
        beats_noise = (gains > noise) | (gains == gains.max())
        worth, reasons, steps = gains, {}, {}
        if len(splits) < (2 if self.cv is None else 1):
            chosen, note = (
                best_first(gains),
                f"The history is too short to validate on two blocks of {self.horizon} steps.",
            )
        else:
            folds = [fold.rescaled(np.flatnonzero(~design.is_code)) for fold in as_folds(timed, splits)]
            with tqdm(
                desc="auto selection", unit="fit", delay=1, disable=None if self.progress else True, leave=False
            ) as bar:
                trial = _Trial(self, candidates, folds, groups, bar)
                worth, chosen, note, steps = trial.run(
                    gains, beats_noise, _is_slow(design, groups) | (gains < 2 * noise)
                )
            reasons = {
                member: "no better than noise" for at in np.flatnonzero(~beats_noise) for member in groups[at].tolist()
            }
        kept = fitting((groups[at] for at in chosen), self.top_k)
        capped = [feature for at in chosen for feature in groups[at].tolist() if feature not in kept]
        note += (
            f" top_k={self.top_k} removed {len(capped)} more."
            if capped
            else " All are kept." * (len(kept) == len(names))
        )
        scores = np.zeros(len(names))
        for group, value in zip(groups, worth, strict=True):
            scores[group] = value
        stand_ins = _stand_ins(design, kept, names, candidates.min_rows)
        reasons |= {
            names.index(other): f"stand-in for {name}" for name, others in stand_ins.items() for other in others
        }
        reasons |= dict.fromkeys(capped, f"not in the top {self.top_k}") | dict.fromkeys(kept, "selected")
        why_not = "validation is as good without it"
        return Ranking(np.array(kept, dtype=int), scores, "importance", why_not, reasons, None, note, steps, stand_ins)

    def _fit(self, train: Design, number: int, threads: int = 1) -> Booster:
        settings = {"colsample_bytree": column_share(train, _COLUMN_SHARE), "max_bin": 31}
        clipped = replace(train, y=np.clip(train.y, -_SPIKE, _SPIKE))
        return Booster(clipped, threads, (self.random_state or 0) + number, settings)

    def _screen(self, design: Design, groups: list[np.ndarray], threads: int) -> tuple[np.ndarray, float]:
        """Each group's share of the gain, and the most that any column of pure noise gets."""
        noise = np.random.default_rng(self.random_state).random((_SHADOWS, len(design.y)), dtype=np.float32)
        gain = self._fit(design.beside(noise.T), 0, threads).importances()
        gains = np.array([gain[group].sum() for group in groups])
        return gains / (gains.sum() or 1), gain[-_SHADOWS:].max() / (gains.sum() or 1)


@dataclass
class _Trial:
    """Sets of groups, tried on the folds. The last column of their designs is the time."""

    selector: AutoSelector
    candidates: Candidates
    folds: list[Fold]
    groups: list[np.ndarray]
    bar: tqdm

    def run(
        self, gains: np.ndarray, beats_noise: np.ndarray, needs_proof: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, str, dict[str, list]]:
        """Each group's worth, the groups to keep, a note and the validation curve.

        A group that `needs_proof` could owe its gain to chance, so it must also clearly help on later data.
        """
        count, top_k, numbers = len(self.groups), self.selector.top_k, range(len(self.folds))
        usual = math.ceil(_USUAL_SHARE * count)
        is_capped = top_k is not None and 2 * top_k < count
        finalists = best_first(gains)[
            : min(beats_noise.sum(), max(2, 2 * top_k if top_k and is_capped else count // 2))
        ]
        measured = thread_map(partial(self._measure, finalists), numbers, self.candidates.blocks.threads)
        first_errors, rises = map(np.array, zip(*measured, strict=True))
        # What helps in one season is not made useless by another; and gain speaks for events that no block holds.
        helps = np.maximum(rises, 0)
        worth = (helps / (helps.mean(axis=0).sum() or 1) + gains) / 2
        is_finalist = np.isin(np.arange(count), finalists)
        is_supported = is_finalist & (~needs_proof | (rises.mean(axis=0) > _CLEAR * standard_error(rises)))
        is_supported = is_supported if is_supported.any() else gains == gains.max()
        if is_capped:
            order = best_first(worth.mean(axis=0))
            note = f"Ranked on {len(self.folds)} later blocks of time."
            return worth.mean(axis=0), order[is_supported[order]], note, {}

        # In order of preference: each is taken unless another is clearly better.
        sizes = dict.fromkeys(
            [min(usual, is_supported.sum()), *shrinking_sizes(min(usual, is_supported.sum()), 1, 0.5)[1:2]]
        )
        sets = [(is_supported, size) for size in [*sizes, is_supported.sum()]]
        sets += [(is_finalist, len(finalists)), (np.ones(count, dtype=bool), count)]
        ranked = [best_first(np.where(allowed, worth.mean(axis=0), -1))[:size] for allowed, size in sets]
        errors = {frozenset(finalists.tolist()): first_errors}
        for (allowed, size), members in zip(sets, ranked, strict=True):
            if frozenset(members.tolist()) not in errors:
                found = thread_map(partial(self._error, worth, allowed, size), numbers, self.candidates.blocks.threads)
                errors[frozenset(members.tolist())] = np.array(found)
        tried = [errors[frozenset(members.tolist())] for members in ranked]
        best = min(tried, key=np.mean)
        constant = np.array([max(fold.test.error(fold.train.y.mean()), 1e-12) for fold in self.folds])
        is_useful = best.mean() < (1 - _MARGIN) * constant.mean()
        at = next(
            at for at, each in enumerate(tried) if not (is_useful and is_clearly_better(best, each, _CLEAR, _MARGIN))
        )
        by_width = {
            sum(len(self.groups[group]) for group in members): each for members, each in zip(ranked, tried, strict=True)
        }
        widths = sorted(by_width, reverse=True)
        steps = {
            "k": widths,
            "error": [float(by_width[width].mean()) for width in widths],
            "standard_error": [float(standard_error(by_width[width] - tried[-1])) for width in widths],
        }
        return worth.mean(axis=0), ranked[at], self._note(tried[at], tried[-1], is_useful), steps

    def _note(self, errors: np.ndarray, with_all: np.ndarray, is_useful: bool) -> str:
        if errors is with_all:
            return "Validation on later data does not support dropping features."
        change = errors.mean() / with_all.mean() - 1
        note = f"On {len(self.folds)} later blocks of time, the error changed by {change:+.1%} against all features."
        return note + " No set of features beat a constant there." * (not is_useful)

    def _fit(self, chosen: np.ndarray, number: int) -> tuple[Booster, Fold, np.ndarray]:
        own = np.sort(np.concatenate([self.groups[at] for at in chosen]))
        fold = self.folds[number].columns(np.append(with_forced(own, self.candidates), -1))
        self.bar.update()
        return self.selector._fit(fold.train, number), fold, own

    def _measure(self, finalists: np.ndarray, number: int) -> tuple[float, np.ndarray]:
        """A fold's error, and the share by which it rises when a group's values come from other times."""
        model, fold, own = self._fit(finalists, number)
        error, rises = max(fold.test.error(model.predict(fold.test)), 1e-12), np.zeros(len(self.groups))
        random = np.random.default_rng([self.selector.random_state or 0, number])
        columns = [own.searchsorted(self.groups[at]) for at in finalists]
        rises[finalists] = permutation_losses(model, fold.test, columns, random, fold.train)[1] / error
        return error, rises

    def _error(self, worth: np.ndarray, allowed: np.ndarray, size: int, number: int) -> float:
        # Ranked by the other folds alone, or every subset would look better than it is.
        others = np.delete(worth, number, axis=0) if len(worth) > 1 else worth
        model, fold, _ = self._fit(best_first(np.where(allowed, others.sum(axis=0), -1))[:size], number)
        return max(fold.test.error(model.predict(fold.test)), 1e-12)


def _is_slow(design: Design, groups: list[np.ndarray]) -> np.ndarray:
    """Whether a group moves so little from row to row that a model can fit chance to it, which noise cannot match."""
    moves = np.nan_to_num(np.diff(design.x, axis=0)[np.diff(design.segment) == 0]) ** 2
    is_slow = moves.sum(axis=0) < 2 * (1 - _SLOW) * np.nansum(design.x**2, axis=0)
    is_slow &= (moves > 0).mean(axis=0) > 0.5 if len(moves) else False  # a flag that is on for a while is an event
    return np.array([(is_slow & ~design.is_code)[group].all() for group in groups])


def _stand_ins(design: Design, kept: list[int], names: list[str], min_rows: int) -> dict[str, list[str]]:
    """For each kept feature, the dropped ones that are nearly the same, the closest first."""
    numbers = np.flatnonzero(~design.is_code[: len(names)])
    own, others = numbers[np.isin(numbers, kept)], numbers[~np.isin(numbers, kept)]
    found: dict[str, list[str]] = {names[feature]: [] for feature in kept}
    if len(own) and len(others):
        sizes = np.nan_to_num(abs(Series(design.x.T[own]).correlations(Series(design.x.T[others]), min_rows)))
        for feature, row in zip(own, sizes, strict=True):
            found[names[feature]] = [names[others[at]] for at in best_first(row) if row[at] >= NEAR_COPY]
    return found
