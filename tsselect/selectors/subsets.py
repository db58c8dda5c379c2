"""How many of the ranked features later blocks of time support."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from tqdm import tqdm

from tsselect._utils.threads import thread_map
from tsselect.models.design import Design
from tsselect.models.validation import Predictor, TrainTest, is_clearly_better, permutation_losses, standard_error
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.ranking import best_first
from tsselect.selectors.validated import with_forced

_USUAL_SHARE = 0.25  # the most that is kept unless more is clearly better: the curve is too noisy to follow further
_MARGIN = 0.02  # of the error; a smaller difference is never clear, however steady
_CLEAR = 2.0  # standard errors


@dataclass
class Choice:
    """Among groups of features."""

    worth: np.ndarray  # of each group
    groups: np.ndarray  # those to keep, best first
    note: str
    steps: dict[str, list] = field(default_factory=dict)  # the validation curve
    like_noise: list[int] = field(default_factory=list)  # the groups that gained no more than noise


@dataclass
class SubsetTrial:
    """Sets of groups, tried on the folds. The last column of their designs is the time."""

    fit: Callable[[Design, int], Predictor]  # of training rows and a fold's number
    candidates: Candidates
    folds: list[TrainTest]
    groups: list[np.ndarray]
    top_k: int | None
    seed: int
    bar: tqdm

    def run(self, gains: np.ndarray, beats_noise: np.ndarray, needs_proof: np.ndarray) -> Choice:
        """A group that `needs_proof` could owe its gain to chance, so it must also clearly help on later data."""
        count = len(self.groups)
        numbers = range(len(self.folds))
        threads = self.candidates.blocks.threads
        is_capped = False
        most_finalists = count // 2
        if self.top_k is not None and 2 * self.top_k < count:
            is_capped = True
            most_finalists = 2 * self.top_k
        finalists = best_first(gains)[: min(beats_noise.sum(), max(2, most_finalists))]
        fits = thread_map(partial(self._fit, finalists), numbers, threads)
        first_errors = np.array([_error_of(model, fold) for model, fold, _ in fits])
        rises = np.zeros((len(fits), count))
        rises[:, finalists] = self._rises(fits, [self.groups[at] for at in finalists])
        # What helps in one season is not made useless by another; and gain speaks for events that no block holds.
        helps = np.maximum(rises, 0)
        worth = (helps / (helps.mean(axis=0).sum() or 1) + gains) / 2
        is_finalist = np.isin(np.arange(count), finalists)
        is_supported = is_finalist & (~needs_proof | (rises.mean(axis=0) > _CLEAR * standard_error(rises)))
        if not is_supported.any():
            is_supported = gains == gains.max()
        if is_capped:
            order = best_first(worth.mean(axis=0))
            note = f"Ranked on {len(self.folds)} later blocks of time."
            return Choice(worth.mean(axis=0), order[is_supported[order]], note)

        # In order of preference: each is taken unless another is clearly better.
        usual = min(math.ceil(_USUAL_SHARE * count), is_supported.sum())
        fewer = math.ceil(usual / 2)
        sets = [(is_supported, size) for size in (usual, fewer, is_supported.sum())]
        sets += [(is_finalist, len(finalists)), (np.ones(count, dtype=bool), count)]
        ranked = [best_first(np.where(allowed, worth.mean(axis=0), -1))[:size] for allowed, size in sets]
        errors = {frozenset(finalists.tolist()): first_errors}
        for (allowed, size), members in zip(sets, ranked, strict=True):
            if frozenset(members.tolist()) not in errors:
                found = thread_map(partial(self._error, worth, allowed, size), numbers, threads)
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
        steps: dict[str, list] = {
            "k": widths,
            "error": [float(by_width[width].mean()) for width in widths],
            "standard_error": [float(standard_error(by_width[width] - tried[-1])) for width in widths],
        }
        return Choice(worth.mean(axis=0), ranked[at], self._note(tried[at], tried[-1], is_useful), steps)

    def _note(self, errors: np.ndarray, with_all: np.ndarray, is_useful: bool) -> str:
        if errors is with_all:
            return "Validation on later data does not support dropping features."
        change = errors.mean() / with_all.mean() - 1
        note = f"On {len(self.folds)} later blocks of time, the error changed by {change:+.1%} against all features."
        if not is_useful:
            note += " No set of features beat a constant there."
        return note

    def _fit(self, chosen: np.ndarray, number: int) -> tuple[Predictor, TrainTest, np.ndarray]:
        own = np.array(sorted(member for at in chosen for member in self.groups[at]), dtype=int)
        fold = self.folds[number].columns(np.append(with_forced(own, self.candidates), -1))
        self.bar.update()
        return self.fit(fold.train, number), fold, own

    def _rises(self, fits: list[tuple[Predictor, TrainTest, np.ndarray]], groups: list[np.ndarray]) -> np.ndarray:
        """Folds x groups: the share by which the error rises when a group's values come from other times."""

        def in_fold(number: int) -> np.ndarray:
            model, fold, own = fits[number]
            random = np.random.default_rng([self.seed, number])
            columns = [own.searchsorted(group) for group in groups]
            error, rises = permutation_losses(model, fold.test, columns, random, fold.train)
            return rises / max(error, 1e-12)

        return np.array(thread_map(in_fold, range(len(fits)), self.candidates.blocks.threads))

    def _error(self, worth: np.ndarray, allowed: np.ndarray, size: int, number: int) -> float:
        # Ranked by the other folds alone, or every subset would look better than it is.
        others = np.delete(worth, number, axis=0) if len(worth) > 1 else worth
        model, fold, _ = self._fit(best_first(np.where(allowed, others.sum(axis=0), -1))[:size], number)
        return _error_of(model, fold)


def _error_of(model: Predictor, fold: TrainTest) -> float:
    return max(fold.test.error(model.predict(fold.test)), 1e-12)
