"""Selection by adding or removing one feature at a time."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from tsselect._utils.checks import check_choice, check_number
from tsselect._utils.docs import documented
from tsselect._utils.threads import model_map
from tsselect.kernels.least_squares import Adding, Removing
from tsselect.models.estimators import check_model, design_options, fit_model
from tsselect.models.user_models import quantile_of
from tsselect.models.validation import TrainTest
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.ranking import Ranking, best_first
from tsselect.selectors.validated import ValidatedSelector


@documented
@dataclass(eq=False, repr=False)
class SequentialSelector(ValidatedSelector):
    """Add or remove, one at a time, the feature that gives the least squared error on later blocks of time.

    Parameters
    ----------
    direction : {"forward", "backward"}, default "forward"
        Whether to start from no features or from all.
    top_k : int, optional
        Where to stop. Without it, `tol` decides.
    model : regressor, optional
        By default least squares, which is updated rather than refitted.
    tol : float, default 0.005
        The share of the error that a feature must be worth.
    {validation_parameters}
    {selector_parameters}

    Attributes
    ----------
    {selector_attributes}

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.SequentialSelector(top_k=2).fit(X, y).selection_.features
    ['promotion', 'weekend']
    """

    direction: str = "forward"
    _: KW_ONLY
    model: Any = None
    tol: float = 0.005

    def check_params(self) -> None:
        super().check_params()
        check_choice(self.direction, "direction", ("forward", "backward"))
        check_number(self.tol, "tol", 0, 1)
        check_model(self.model)

    def rank(self, candidates: Candidates) -> Ranking:
        forward = self.direction == "forward"
        n = len(candidates.features)
        searches = self._searches(candidates, forward)
        error = np.mean([search.error() for search in searches])
        left = np.arange(n)
        worth = np.zeros(n)
        moved: list[int] = []
        errors: list[float] = []
        while len(left):
            after = np.mean([search.errors_after(left) for search in searches], axis=0)
            # Of equals, the first name joins first and leaves last.
            if forward:
                worth[left] = error - after
                best = int(np.argmin(after))
            else:
                worth[left] = after - error
                best = len(left) - 1 - int(np.argmin(after[::-1]))
            if self._stops(len(moved), len(left), is_worth_keeping=worth[left[best]] > self.tol * error):
                break
            for search in searches:
                search.apply(left[best])
            moved.append(left[best])
            left = np.delete(left, best)
            error = after[best]
            errors.append(float(error))
        if forward:
            order = np.array(moved, dtype=int)
            sizes = range(1, len(moved) + 1)
            why_not = "adds too little"
        else:
            order = left[best_first(worth[left])]
            sizes = range(n - 1, n - 1 - len(moved), -1)
            why_not = "removed as the least useful"
        names = candidates.names
        steps: dict[str, list] = {"k": list(sizes), "feature": [names[at] for at in moved], "error": errors}
        return Ranking(order, worth, "fall in validation error", why_not, steps=steps if moved else {})

    def _stops(self, n_moved: int, n_left: int, is_worth_keeping: bool) -> bool:
        """Whether the next step is not taken. Without a `top_k`, at least one feature is kept."""
        if self.direction == "forward":
            if self.top_k is not None:
                return n_moved >= self.top_k
            return n_moved > 0 and not is_worth_keeping
        if self.top_k is not None:
            return n_left <= self.top_k
        return n_left == 1 or is_worth_keeping

    def _searches(self, candidates: Candidates, forward: bool) -> list[Any]:
        searches: list[Any]
        if self.model is None:
            design = self._design(candidates, linear=True)
            folds, _ = self._grams(candidates, design)
            searches = [Adding(grams) if forward else Removing(grams) for grams in folds]
        else:
            design = self._design(candidates, **design_options(self.model))
            threads = candidates.blocks.threads
            searches = [_Refitting(self, fold, forward, threads) for fold in self._folds(candidates, design)]
        if forward:  # the forced features are in from the start
            for forced in range(len(candidates.features), design.x.shape[1]):
                for search in searches:
                    search.apply(forced)
        return searches


class _Refitting:
    """The same steps as `Adding` and `Removing`, for any model."""

    def __init__(self, selector: SequentialSelector, fold: TrainTest, forward: bool, threads: int):
        self.selector = selector
        self.fold = fold
        self.threads = threads
        self.inside = np.full(fold.train.x.shape[1], not forward)

    def error(self, flipped: int | None = None) -> float:
        inside = self.inside.copy()
        if flipped is not None:
            inside[flipped] = not inside[flipped]
        fold = self.fold.columns(np.flatnonzero(inside))
        predicted = fold.train.y.mean()
        if fold.train.x.size:
            predicted = fit_model(self.selector.model, fold.train, 1, self.selector.random_state).predict(fold.test)
        if (quantile := quantile_of(self.selector.model)) is not None:
            return fold.test.error(predicted, quantile)
        return float(np.average((predicted - fold.test.y) ** 2, weights=fold.test.weights))

    def errors_after(self, features: np.ndarray) -> np.ndarray:
        return np.array(model_map(self.error, features.tolist(), self.threads))

    def apply(self, feature: int) -> None:
        self.inside[feature] = not self.inside[feature]
