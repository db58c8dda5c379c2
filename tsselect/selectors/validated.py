"""The arguments of a selector that validates on later blocks of time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tsselect._utils.checks import check_count
from tsselect.kernels.least_squares import Grams, fold_grams
from tsselect.models.design import MAX_ROWS, Design
from tsselect.models.validation import N_FOLDS, Split, TrainTest, as_folds, require_folds, time_splits, user_splits
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.base import Selector
from tsselect.selectors.redundancy import without_copies_of_forced


@dataclass(eq=False, repr=False, kw_only=True)
class ValidatedSelector(Selector):
    """Up to `n_folds` blocks, each a whole number of `horizon` steps. `top_k=None` lets the method choose."""

    horizon: int = 1
    top_k: int | None = None
    n_folds: int = N_FOLDS
    cv: Any = None
    max_rows: int | None = MAX_ROWS
    random_state: int | None = 0

    def check_params(self) -> None:
        check_count(self.horizon, "horizon", least=1)
        check_count(self.top_k, "top_k", optional=True)
        check_count(self.n_folds, "n_folds", least=1)
        check_count(self.max_rows, "max_rows", least=100, optional=True)

    def _competing(self, candidates: Candidates) -> Candidates:
        """A model would share a forced feature's effect with its copy, and so rank the copy high."""
        return without_copies_of_forced(candidates)

    def _design(self, candidates: Candidates, **options: bool) -> Design:
        """The candidates, then the forced features, which belong in every model that is tried."""
        features = np.concatenate([candidates.features, candidates.forced])
        return candidates.design(features, max_rows=self.max_rows, random_state=self.random_state, **options)

    def _splits(self, candidates: Candidates, design: Design) -> list[Split]:
        return (
            time_splits(design, self.horizon, self.n_folds)
            if self.cv is None
            else user_splits(self.cv, design, candidates.panel)
        )

    def _folds(self, candidates: Candidates, design: Design) -> list[TrainTest]:
        return as_folds(design, require_folds(self._splits(candidates, design), self.horizon))

    def _grams(self, candidates: Candidates, design: Design) -> tuple[list[Grams], list[Grams]]:
        """Those of the folds, and those of all rows; of each, one for every column of y."""
        splits = self._splits(candidates, design)
        folds = []
        wholes = []
        for rows in design.outputs().values():
            part = design if rows.all() else design.rows(rows)
            own = [(train[rows], test[rows]) for train, test in splits if train[rows].any() and test[rows].any()]
            *found, whole = fold_grams(part.filled(), part.y, part.weights, own)
            folds += found
            wholes.append(whole)
        return require_folds(folds, self.horizon), wholes


def with_forced(columns: np.ndarray, candidates: Candidates) -> np.ndarray:
    """Columns of a `_design`."""
    return np.concatenate([columns, len(candidates.features) + np.arange(len(candidates.forced))])
