"""Selection that chooses the features and their number by error on later blocks of time."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial

import numpy as np
from tqdm import tqdm

from tsselect._utils.threads import thread_map
from tsselect.kernels.correlation import Series
from tsselect.models.booster import Booster
from tsselect.models.design import Design
from tsselect.models.validation import Fold, permutation_losses, time_folds
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.base import Ranking, best_first
from tsselect.selectors.elimination import shrinking_sizes
from tsselect.selectors.groups import Groups, find_groups
from tsselect.selectors.validated import ValidatedSelector, with_forced

_USUAL_SHARE = 0.25  # kept unless another size is clearly better: the curve is too noisy to follow to its minimum
_MARGIN = 0.02  # of the error; a smaller difference is never clear, however steady
_SPIKE = 3.0  # deviations at which the target is clipped, so that a few spikes do not choose the features
_COLUMN_SHARE, _LEAST_COLUMNS = 0.3, 6  # per tree, so that correlated features all get their turn
_GAIN_WEIGHT = 0.25  # gain speaks for rare events that no block contains, and for features that cover for each other
_STAND_IN = 0.9


@dataclass(eq=False, repr=False)
class AutoSelector(ValidatedSelector):
    """Rank features by how much shuffling them hurts a small booster on later blocks of time, and keep as many as
    that validation supports: all of them, if it supports no dropping. `selection_.note` says which it was.

    `top_k` is an optional cap. One-hot columns of one variable, and each of `groups`, go in or out together.
    """

    horizon: int = 1
    top_k: int | None = None
    _: KW_ONLY
    groups: Groups | None = None
    n_folds: int = 8
    max_rows: int | None = 20_000
    progress: bool = True

    def _rank(self, candidates: Candidates) -> Ranking:
        design = self._design(candidates, linear=False)
        design = replace(design, y=np.clip(design.y, -_SPIKE, _SPIKE))
        groups = find_groups(candidates, design, self.groups)
        folds = time_folds(design, self.horizon, self.n_folds)[::-1]  # the longest first, so that threads end together
        steps: dict[str, list] = {}
        if len(folds) < 2:
            gain = self._fit(design, 0).importances()
            worth, size = np.array([gain[group].sum() for group in groups]), len(groups)
            note = f"The history is too short to validate on two blocks of {self.horizon} steps."
        else:
            with tqdm(desc="auto selection", unit="fit", delay=1, disable=not self.progress, leave=False) as bar:
                worth, errors = self._validate(candidates, folds, groups, bar.update)
            size, note = _choose(errors, folds)
            widths = np.cumsum([len(groups[at]) for at in best_first(worth)])
            steps = {
                "k": [int(widths[count - 1]) for count in errors],
                "error": [float(each.mean()) for each in errors.values()],
                "standard_error": [_standard_error(each - errors[len(groups)]) for each in errors.values()],
            }
        chosen = [groups[at] for at in best_first(worth)[:size]]
        kept: list[int] = []
        for group in chosen:
            kept += group.tolist() if self.top_k is None or len(kept) + len(group) <= self.top_k else []
        capped = [feature for group in chosen for feature in group.tolist() if feature not in kept]
        note += (
            f" top_k={self.top_k} removed {len(capped)} more." if capped else " All are kept." * (size == len(groups))
        )

        scores, names = np.zeros(len(candidates.features)), candidates.names
        for group, value in zip(groups, worth, strict=True):
            scores[group] = value
        stand_ins = _stand_ins(design, kept, names, candidates.min_rows)
        reasons = {names.index(other): f"stand-in for {name}" for name, others in stand_ins.items() for other in others}
        reasons |= dict.fromkeys(capped, f"not in the top {self.top_k}")
        order = np.array(kept, dtype=int)
        return Ranking(
            order, scores, "importance", "validation is as good without it", reasons, None, note, steps, stand_ins
        )

    def _fit(self, train: Design, number: int) -> Booster:
        share = min(1, max(_COLUMN_SHARE, _LEAST_COLUMNS / train.x.shape[1]))
        return Booster(train, 1, (self.random_state or 0) + number, {"colsample_bytree": share})

    def _validate(
        self, candidates: Candidates, folds: list[Fold], groups: list[np.ndarray], tick: Callable[[], object]
    ) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        """Each group's worth, and each fold's error by the number of groups kept."""

        def fit(number: int, fold: Fold) -> tuple[Booster, float]:
            model = self._fit(fold.train, number)
            tick()
            return model, max(float(abs(model.predict(fold.test) - fold.test.y).mean()), 1e-12)

        def measure(number: int) -> tuple[float, np.ndarray, np.ndarray]:
            model, error = fit(number, folds[number])
            gain = model.importances()
            gains = np.array([gain[group].sum() for group in groups])
            used, rises = np.flatnonzero(gains), np.zeros(len(groups))
            random = np.random.default_rng([self.random_state or 0, number])
            rises[used] = permutation_losses(model, folds[number].test, [groups[at] for at in used], random)[1] / error
            return error, np.maximum(rises, 0), gains  # what helps in one season is not made useless by another

        def error_of(number: int, size: int) -> float:
            # Ranked by the other folds alone, or every subset would look better than it is.
            best = best_first(np.delete(worth, number, axis=0).sum(axis=0))[:size]
            columns = with_forced(np.sort(np.concatenate([groups[at] for at in best])), candidates)
            return fit(number, folds[number].columns(columns))[1]

        numbers, threads = range(len(folds)), candidates.blocks.threads
        full, rises, gains = map(np.array, zip(*thread_map(measure, numbers, threads), strict=True))
        worth = (1 - _GAIN_WEIGHT) * rises / (rises.mean(axis=0).sum() or 1) + _GAIN_WEIGHT * gains
        errors = {len(groups): full}
        for size in _sizes(len(groups)):
            errors[size] = np.array(thread_map(partial(error_of, size=size), numbers, threads))
            if size <= _usual_size(len(groups)) and _is_clearly_better(min(errors.values(), key=np.mean), errors[size]):
                break
        return worth.mean(axis=0), errors


def _usual_size(count: int) -> int:
    return math.ceil(_USUAL_SHARE * count)


def _sizes(count: int) -> list[int]:
    """Every size of a small set; of a large one, half, the usual share, and on down."""
    return list(range(count - 1, 0, -1)) if count <= 12 else [count // 2, *shrinking_sizes(_usual_size(count), 1, 0.4)]


def _standard_error(values: np.ndarray) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))


def _is_clearly_better(errors: np.ndarray, than: np.ndarray) -> bool:
    gains = np.log(than / errors)
    return bool(gains.mean() > max(2 * _standard_error(gains), _MARGIN))


def _choose(errors: dict[int, np.ndarray], folds: list[Fold]) -> tuple[int, str]:
    """The size nearest the usual one that no other clearly beats."""
    everything, best = max(errors), min(errors.values(), key=np.mean)
    plausible = [size for size in errors if not _is_clearly_better(best, errors[size])]
    size = min(plausible, key=lambda size: abs(math.log(size / _usual_size(everything))))
    if size == everything:
        return size, "Validation on later data does not support dropping features."
    change = errors[size].mean() / errors[everything].mean() - 1
    note = f"On {len(folds)} later blocks of time, the error changed by {change:+.1%} against all features."
    constant = np.mean([abs(fold.test.y - fold.train.y.mean()).mean() for fold in folds])
    return size, note + " No set of features beat a constant there." * bool(best.mean() >= constant)


def _stand_ins(design: Design, kept: list[int], names: list[str], min_rows: int) -> dict[str, list[str]]:
    """For each kept feature, the dropped ones that are nearly the same, the closest first."""
    numbers = np.flatnonzero(~design.is_code[: len(names)])
    own, others = numbers[np.isin(numbers, kept)], numbers[~np.isin(numbers, kept)]
    found: dict[str, list[str]] = {names[feature]: [] for feature in kept}
    if len(own) and len(others):
        sizes = np.nan_to_num(abs(Series(design.x.T[own]).correlations(Series(design.x.T[others]), min_rows)))
        for feature, row in zip(own, sizes, strict=True):
            found[names[feature]] = [names[others[at]] for at in best_first(row) if row[at] >= _STAND_IN]
    return found
