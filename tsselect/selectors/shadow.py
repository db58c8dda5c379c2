"""Selection of whatever beats scrambled copies of the features."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tsselect._utils.checks import check_count, check_number
from tsselect._utils.docs import documented
from tsselect._utils.threads import model_map, thread_count
from tsselect.models.design import Design
from tsselect.models.estimators import check_model, design_options, fit_model
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.base import Selector
from tsselect.selectors.ranking import Ranking, best_first

_LEAST_SHADOWS = 30
_PIECES = 8


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class ShadowSelector(Selector):
    """Keep the features that are more important than every shadow, which may be none.

    A shadow is a feature rebuilt from long pieces of itself taken at random places. That keeps its autocorrelation,
    which shuffling would lose, and breaks a seasonal phase, which shifting would keep.

    Parameters
    ----------
    {model}
    n_rounds : int, default 10
        How many models to fit, each with new shadows.
    min_wins : float, default 0.9
        The share of those that a feature must win.
    {max_rows}
    {random_state}
    {selector_parameters}

    Attributes
    ----------
    {selector_attributes}

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.ShadowSelector().fit(X, y).selection_.features
    ['promotion', 'weekend']
    """

    model: Any = None
    n_rounds: int = 10
    min_wins: float = 0.9
    max_rows: int | None = 20_000
    random_state: int | None = 0

    def check_params(self) -> None:
        check_model(self.model)
        check_count(self.n_rounds, "n_rounds", least=1)
        check_number(self.min_wins, "min_wins", 0, 1)
        check_count(self.max_rows, "max_rows", least=100, optional=True)

    def rank(self, candidates: Candidates) -> Ranking:
        design = candidates.design(
            max_rows=self.max_rows,
            random_state=self.random_state,
            **design_options(self.model),
        )
        n = len(candidates.features)

        def contend(seed: np.random.SeedSequence) -> tuple[np.ndarray, np.ndarray]:
            shadowed = _with_shadows(design, np.random.default_rng(seed))
            importances = fit_model(self.model, shadowed, thread_count(self.n_jobs), self.random_state).importances()
            return importances[:n], importances[:n] > importances[n:].max()

        seeds = np.random.SeedSequence(self.random_state).spawn(self.n_rounds)
        importance, wins = np.mean(model_map(contend, seeds, candidates.blocks.threads), axis=0)
        order = best_first(importance)
        reasons = {at: f"beat every shadow in {share:.0%} of the rounds" for at, share in enumerate(wins)}
        return Ranking(order[wins[order] >= self.min_wins], importance, "importance", "", reasons)


def _with_shadows(design: Design, random: np.random.Generator) -> Design:
    """Segments of one length are cut alike, so that a feature that they share has a shared shadow."""
    copies = math.ceil(_LEAST_SHADOWS / design.x.shape[1])
    blocks = []
    for jumps in random.random((copies, _PIECES)):
        source = []
        for span in design.spans:
            length = span.stop - span.start
            rows = np.arange(length)
            source.append(span.start + (rows + (jumps[rows * _PIECES // length] * length).astype(int)) % length)
        blocks.append(design.x.T[:, np.concatenate(source)])
    return design.beside(np.concatenate(blocks).T, np.tile(np.arange(design.x.shape[1]), copies))
