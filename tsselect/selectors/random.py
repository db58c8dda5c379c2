"""Selection by chance."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from tsselect._utils.checks import check_count
from tsselect._utils.docs import documented
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.base import TOP_K, Selector
from tsselect.selectors.ranking import Ranking, best_first


@documented
@dataclass(eq=False, repr=False)
class RandomSelector(Selector):
    """Keep features at random: the control arm that a real method must beat.

    Parameters
    ----------
    {top_k}
    {random_state}
    {selector_parameters}

    Attributes
    ----------
    {selector_attributes}

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.RandomSelector(2).fit_transform(X).shape[1]
    2
    """

    _needs_target: ClassVar[bool] = False

    top_k: int = TOP_K
    _: KW_ONLY
    random_state: int | None = 0

    def check_params(self) -> None:
        check_count(self.top_k, "top_k")

    def rank(self, candidates: Candidates) -> Ranking:
        draws = np.random.default_rng(self.random_state).random(len(candidates.features))
        return Ranking(best_first(draws)[: self.top_k], draws, "random draw", "not drawn")
