"""Relevance as the error that a model gains, on later data, when a feature is shuffled."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from tsselect.models.design import Design
from tsselect.models.estimators import fit_model
from tsselect.models.validation import permutation_losses, require_folds, time_blocks, time_folds
from tsselect.relevance.candidates import Candidates
from tsselect.relevance.model import score_each_segment
from tsselect.relevance.table import Relevance, RelevanceTable


@dataclass(eq=False, repr=False)
class PermutationRelevanceTable(RelevanceTable):
    """The rise in mean absolute error, in deviations of the segment's target, over `n_folds` later blocks of time."""

    model: Any = None
    _: KW_ONLY
    horizon: int = 1
    n_folds: int = 2
    random_state: int | None = 0

    def measure(self, candidates: Candidates) -> Relevance:
        require_folds(time_blocks(np.arange(candidates.blocks.n_times), self.horizon, self.n_folds), self.horizon)
        values = score_each_segment(candidates, self._losses, self.model, self.random_state)
        return Relevance(values, values, "rise in error when shuffled")

    def _losses(self, design: Design, threads: int) -> np.ndarray:
        random, each = np.random.default_rng(self.random_state), list(np.arange(design.x.shape[1])[:, None])
        rises = [
            permutation_losses(fit_model(self.model, fold.train, threads, self.random_state), fold.test, each, random)[
                1
            ]
            for fold in time_folds(design, self.horizon, self.n_folds)
        ]
        return np.mean(rises, axis=0) if rises else np.full(len(each), np.nan)
