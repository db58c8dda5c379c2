"""The arguments of a selector that validates on later blocks of time."""

from dataclasses import dataclass

import numpy as np

from tsselect._utils.checks import check_count
from tsselect.kernels.least_squares import Grams, fold_grams
from tsselect.models.design import MAX_ROWS, Design
from tsselect.models.validation import N_FOLDS, Fold, require_folds, time_blocks, time_folds
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.base import Selector


@dataclass(eq=False, repr=False, kw_only=True)
class ValidatedSelector(Selector):
    """Up to `n_folds` blocks, each a whole number of `horizon` steps. `top_k=None` lets the method choose."""

    horizon: int = 1
    top_k: int | None = None
    n_folds: int = N_FOLDS
    max_rows: int | None = MAX_ROWS
    random_state: int | None = 0

    def check_params(self) -> None:
        check_count(self.horizon, "horizon", least=1)
        check_count(self.top_k, "top_k", optional=True)
        check_count(self.n_folds, "n_folds", least=1)
        check_count(self.max_rows, "max_rows", least=100, optional=True)

    def _design(self, candidates: Candidates, linear: bool) -> Design:
        """The candidates, then the forced ones, which belong in every model that is tried."""
        features = np.concatenate([candidates.features, candidates.forced])
        return candidates.design(features, linear=linear, max_rows=self.max_rows, random_state=self.random_state)

    def _folds(self, design: Design) -> list[Fold]:
        folds = time_folds(design, self.horizon, self.n_folds)
        require_folds(folds, self.horizon)
        return folds

    def _grams(self, x: np.ndarray, design: Design) -> list[Grams]:
        blocks = time_blocks(design.time, self.horizon, self.n_folds)
        require_folds(blocks, self.horizon)
        return fold_grams(x, design.y, design.time, blocks)


def with_forced(columns: np.ndarray, candidates: Candidates) -> np.ndarray:
    """Columns of a `_design`."""
    return np.concatenate([columns, len(candidates.features) + np.arange(len(candidates.forced))])
