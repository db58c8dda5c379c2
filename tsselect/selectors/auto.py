"""Selection that chooses the features and their number by error on later blocks of time."""

from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
from tqdm import tqdm

from tsselect._utils.docs import documented
from tsselect.kernels.chance import NEAR_COPY
from tsselect.kernels.correlation import CentredRows
from tsselect.models.booster import column_share
from tsselect.models.design import Design
from tsselect.models.estimators import fit_model
from tsselect.models.validation import Predictor, as_folds
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.groups import fitting, named_groups, one_hot_sets, partition
from tsselect.selectors.ranking import Ranking, best_first
from tsselect.selectors.subsets import Choice, SubsetTrial
from tsselect.selectors.validated import ValidatedSelector

_SPIKE = 3.0  # deviations at which the target is clipped, so that a few spikes do not choose the features
_COLUMN_SHARE = 0.3
_SHADOWS = 30
_SMOOTH = 0.75  # the share of moves that go the way of the last: a half in a random walk, nearly all in a wave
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
        design = self._design(candidates)
        names = candidates.names
        named = named_groups(self.groups, candidates.blocks.features)
        one_hot = one_hot_sets(candidates, design)
        groups = partition(names, [*one_hot, *named])
        choice = self._choose(candidates, design, groups)
        kept = fitting((groups[at] for at in choice.groups), self.top_k)
        capped = [feature for at in choice.groups for feature in groups[at].tolist() if feature not in kept]
        note = choice.note
        if capped:
            note += f" top_k={self.top_k} removed {len(capped)} more."
        elif len(kept) == len(names):
            note += " All are kept."
        scores = np.zeros(len(names))
        for group, worth in zip(groups, choice.worth, strict=True):
            scores[group] = worth
        stand_ins = _stand_ins(design, kept, names, candidates.min_rows)
        reasons = {member: "no better than noise" for at in choice.like_noise for member in groups[at].tolist()}
        for name, others in stand_ins.items():
            reasons |= {names.index(other): f"stand-in for {name}" for other in others}
        reasons |= dict.fromkeys(capped, f"not in the top {self.top_k}") | dict.fromkeys(kept, "selected")
        return Ranking(
            np.array(kept, dtype=int),
            scores,
            "importance",
            "validation is as good without it",
            reasons,
            note=note,
            steps=choice.steps,
            stand_ins=stand_ins,
            together=one_hot,
        )

    def _choose(self, candidates: Candidates, design: Design, groups: list[np.ndarray]) -> Choice:
        # Given the time itself, a model has no use for features that merely drift with it.
        timed = design.beside(((design.time - design.time.mean()) / (design.time.std() or 1))[:, None])
        splits = self._splits(candidates, design)[::-1]  # the longest first, so that threads end together
        gains, noise = self._screen(timed, groups, candidates.blocks.threads)
        least_splits = 2 if self.cv is None else 1
        if len(splits) < least_splits:
            note = f"The history is too short to validate on two blocks of {self.horizon} steps."
            return Choice(gains, best_first(gains), note)
        beats_noise = (gains > noise) | (gains == gains.max())
        needs_proof = (gains < 2 * noise) | _wanders(design, groups)
        folds = [fold.rescaled(np.flatnonzero(~design.is_code)) for fold in as_folds(timed, splits)]
        is_hidden = None if self.progress else True  # None shows it in a terminal only
        with tqdm(desc="auto selection", unit="fit", delay=1, disable=is_hidden, leave=False) as bar:
            trial = SubsetTrial(self._fit, candidates, folds, groups, self.top_k, self.random_state or 0, bar)
            choice = trial.run(gains, beats_noise, needs_proof)
        return replace(choice, like_noise=np.flatnonzero(~beats_noise).tolist())

    def _fit(self, train: Design, number: int, threads: int = 1) -> Predictor:
        settings = {"colsample_bytree": column_share(train, _COLUMN_SHARE), "max_bin": 31}
        clipped = np.clip(train.y, -_SPIKE, _SPIKE)
        if train.is_event is not None:  # an event explains these spikes
            clipped[train.is_event] = train.y[train.is_event]
        return fit_model(settings, replace(train, y=clipped), threads, (self.random_state or 0) + number)

    def _screen(self, design: Design, groups: list[np.ndarray], threads: int) -> tuple[np.ndarray, float]:
        """Each group's share of the gain, and the most that any column of pure noise gets."""
        noise = np.random.default_rng(self.random_state).random((_SHADOWS, len(design.y)), dtype=np.float32)
        gain = self._fit(design.beside(noise.T), 0, threads).importances()
        gains = np.array([gain[group].sum() for group in groups])
        return gains / (gains.sum() or 1), gain[-_SHADOWS:].max() / (gains.sum() or 1)


def _wanders(design: Design, groups: list[np.ndarray]) -> np.ndarray:
    """Whether a group drifts like a random walk, to which a model can fit chance in a way that noise cannot match."""
    moves = np.nan_to_num(np.diff(design.x, axis=0)[np.diff(design.segment) == 0])
    wanders = ((moves**2).sum(axis=0) < 2 * (1 - _SLOW) * np.nansum(design.x**2, axis=0)) & ~design.is_code
    wanders &= np.count_nonzero(moves, axis=0) > len(moves) / 2  # a flag that is on for a while is an event
    wanders &= np.count_nonzero(moves[1:] * moves[:-1] > 0, axis=0) < _SMOOTH * len(moves)
    return np.array([wanders[group].all() for group in groups])


def _stand_ins(design: Design, kept: list[int], names: list[str], min_rows: int) -> dict[str, list[str]]:
    """For each kept feature, the dropped ones that are nearly the same, the closest first."""
    numbers = np.flatnonzero(~design.is_code[: len(names)])
    own, others = numbers[np.isin(numbers, kept)], numbers[~np.isin(numbers, kept)]
    found: dict[str, list[str]] = {names[feature]: [] for feature in kept}
    if len(own) and len(others):
        sizes = np.nan_to_num(abs(CentredRows(design.x.T[own]).correlations(CentredRows(design.x.T[others]), min_rows)))
        for feature, row in zip(own, sizes, strict=True):
            found[names[feature]] = [names[others[at]] for at in best_first(row) if row[at] >= NEAR_COPY]
    return found
