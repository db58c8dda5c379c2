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
        forward, n = self.direction == "forward", len(candidates.features)
        searches, names = self._searches(candidates, forward), candidates.names
        error = np.mean([search.error() for search in searches])
        left, errors, worth = np.arange(n), [], np.zeros(n)
        moved: list[int] = []
        most = n - (not forward) if self.top_k is None else min(n, self.top_k) if forward else n - min(n, self.top_k)
        while len(left):
            after = np.mean([search.errors_after(left) for search in searches], axis=0)
            worth[left] = error - after if forward else after - error
            # Of equals, the first name joins first and leaves last.
            best = int(np.argmin(after)) if forward else len(left) - 1 - int(np.argmin(after[::-1]))
            is_worth_keeping = worth[left[best]] > self.tol * error or (forward and not moved)
            if len(moved) == most or (self.top_k is None and is_worth_keeping != forward):
                break
            for search in searches:
                search.apply(left[best])
            moved.append(left[best])
            error, left = after[best], np.delete(left, best)
            errors.append(float(error))
        sizes = [step + 1 if forward else n - step - 1 for step in range(len(moved))]
        return Ranking(
            np.array(moved, dtype=int) if forward else left[best_first(worth[left])],
            worth,
            "fall in validation error",
            "adds too little" if forward else "removed as the least useful",
            steps={"k": sizes, "feature": [names[at] for at in moved], "error": errors} if moved else {},
        )

    def _searches(self, candidates: Candidates, forward: bool) -> list[Any]:
        design = self._design(candidates, **({"linear": True} if self.model is None else design_options(self.model)))
        searches: list[Any]
        if self.model is None:
            folds = self._grams(candidates, design)[0]
            searches = [(Adding if forward else Removing)(grams) for grams in folds]
        else:
            searches = [
                _Refitting(self, fold, forward, candidates.blocks.threads) for fold in self._folds(candidates, design)
            ]
        for forced in range(len(candidates.features), design.x.shape[1] if forward else 0):
            for search in searches:
                search.apply(forced)
        return searches


class _Refitting:
    """The same steps as `Adding` and `Removing`, for any model."""

    def __init__(self, selector: SequentialSelector, fold: TrainTest, forward: bool, threads: int):
        self.selector, self.fold, self.threads = selector, fold, threads
        self.inside = np.full(fold.train.x.shape[1], not forward)

    def error(self, flipped: int = -1) -> float:
        fold = self.fold.columns(np.flatnonzero(self.inside ^ (np.arange(len(self.inside)) == flipped)))
        predicted = fold.train.y.mean()
        if fold.train.x.size:
            predicted = fit_model(self.selector.model, fold.train, 1, self.selector.random_state).predict(fold.test)
        if (quantile := quantile_of(self.selector.model)) is not None:
            return fold.test.error(predicted, quantile)
        return float(np.average((predicted - fold.test.y) ** 2, weights=fold.test.weights))

    def errors_after(self, features: np.ndarray) -> np.ndarray:
        return np.array(model_map(self.error, features.tolist(), self.threads))

    def apply(self, feature: int) -> None:
        self.inside[feature] ^= True
