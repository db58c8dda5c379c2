"""Relevance as the error that a model gains, on later data, when a feature is shuffled."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from tsselect._utils.docs import documented
from tsselect._utils.seeds import as_seed
from tsselect.models.design import Design
from tsselect.models.estimators import fit_model
from tsselect.models.validation import (
    as_folds,
    permutation_losses,
    require_folds,
    time_blocks,
    time_splits,
    user_splits,
)
from tsselect.panel.panel import Panel
from tsselect.relevance.candidates import Candidates
from tsselect.relevance.model import score_each_segment
from tsselect.relevance.table import Relevance, RelevanceTable


@documented
@dataclass(eq=False, repr=False)
class PermutationRelevanceTable(RelevanceTable):
    """Per segment, how far the error on later blocks of time rises when a feature is shuffled.

    Parameters
    ----------
    {model}
    {horizon}
    n_folds : int, default 2
        The most blocks to validate on.
    {cv}
    {random_state}

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.RelevanceSelector(tsselect.PermutationRelevanceTable(horizon=7), top_k=1).fit(X, y).selection_.features
    ['promotion']
    """

    model: Any = None
    _: KW_ONLY
    horizon: int = 1
    n_folds: int = 2
    cv: Any = None
    random_state: int | None = 0

    def measure(self, candidates: Candidates) -> Relevance:
        if self.cv is None:
            require_folds(time_blocks(np.arange(candidates.blocks.n_times), self.horizon, self.n_folds), self.horizon)
        values = score_each_segment(candidates, self._losses, self.model, as_seed(self.random_state))
        return Relevance(values, values, "rise in error when shuffled")

    def _losses(self, design: Design, panel: Panel, threads: int) -> np.ndarray:
        seed = as_seed(self.random_state)
        each = list(np.arange(design.x.shape[1])[:, None])
        splits = (
            time_splits(design, self.horizon, self.n_folds) if self.cv is None else user_splits(self.cv, design, panel)
        )
        random = np.random.default_rng(seed)
        rises = [
            permutation_losses(fit_model(self.model, fold.train, threads, seed), fold.test, each, random)[1]
            for fold in as_folds(design, splits)
        ]
        return np.mean(rises, axis=0) if rises else np.full(len(each), np.nan)
