"""Selection by recursive elimination on a model's importances."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from tsselect._utils.checks import check_number
from tsselect._utils.docs import documented
from tsselect._utils.threads import model_map, thread_count
from tsselect.models.design import Design
from tsselect.models.estimators import check_model, design_options, fit_model
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.elimination import Stage, eliminate, last_scores, shrinking_sizes
from tsselect.selectors.ranking import Ranking
from tsselect.selectors.validated import ValidatedSelector, with_forced


@documented
@dataclass(eq=False, repr=False)
class RecursiveSelector(ValidatedSelector):
    """Refit a model and drop its least important features, again and again.

    Parameters
    ----------
    top_k : int, optional
        Where to stop. Without it, at the size with the least error when the same is done inside each fold.
    {model}
    step : float, default 0.25
        How many features go each time; below 1, that share of those that are left.
    {validation_parameters}
    {selector_parameters}

    Attributes
    ----------
    {selector_attributes}

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.RecursiveSelector(2).fit(X, y).selection_.features
    ['promotion', 'weekend']
    """

    top_k: int | None = None
    _: KW_ONLY
    model: Any = None
    step: float = 0.25

    def check_params(self) -> None:
        super().check_params()
        check_number(self.step, "step", 0.001, np.inf)
        check_model(self.model)

    def rank(self, candidates: Candidates) -> Ranking:
        design = self._design(candidates, **design_options(self.model))
        n = len(candidates.features)
        top_k = self.top_k
        steps = {}
        if top_k is None:
            sizes = shrinking_sizes(n, 1, self.step)
            by_fold = model_map(
                lambda fold: self._eliminate(candidates, sizes, fold.train, fold.test)[1],
                self._folds(candidates, design)[::-1],  # the longest first, so that the threads end together
                candidates.blocks.threads,
            )
            errors = np.mean(by_fold, axis=0)
            top_k = sizes[::-1][np.argmin(errors[::-1])]
            steps = {"k": sizes, "error": errors.tolist()}
        stages, _ = self._eliminate(candidates, shrinking_sizes(n, max(1, top_k), self.step), design, None)
        return Ranking(
            stages[-1].members[:top_k], last_scores(stages), "importance when last fitted", "eliminated", steps=steps
        )

    def _eliminate(
        self, candidates: Candidates, sizes: list[int], train: Design, test: Design | None
    ) -> tuple[list[Stage], list[float]]:
        errors = []

        def importances(members: np.ndarray) -> np.ndarray:
            columns = with_forced(members, candidates)
            model = fit_model(self.model, train.columns(columns), thread_count(self.n_jobs), self.random_state)
            if test is not None:
                errors.append(test.error(model.predict(test.columns(columns)), model.quantile))
            return model.importances()[: len(members)]

        return eliminate(sizes, importances), errors
