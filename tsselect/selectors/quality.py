"""Selection that only removes broken columns."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tsselect._utils.checks import check_number
from tsselect._utils.docs import documented
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.base import Selector
from tsselect.selectors.column_faults import MAX_DOMINANCE, MAX_MISSING, Quality
from tsselect.selectors.ranking import Ranking, all_but


@documented
@dataclass(eq=False, repr=False, kw_only=True)
class QualitySelector(Selector):
    """Drop constant, nearly constant, mostly missing and duplicate columns. The target plays no part.

    Parameters
    ----------
    max_missing : float, default 0.5
        The largest share of missing values.
    max_dominance : float, default 0.995
        The largest share that one value may fill, unless the column is a flag.
    min_variance : float, default 0
        Whatever varies no more than this goes, flags included.
    {selector_parameters}

    Attributes
    ----------
    {selector_attributes}

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.QualitySelector().fit(X.assign(twin=X["noise"])).selection_.reasons["twin"]
    'duplicate of noise'
    """

    _needs_target: ClassVar[bool] = False

    max_missing: float = MAX_MISSING
    max_dominance: float = MAX_DOMINANCE
    min_variance: float = 0.0

    def check_params(self) -> None:
        check_number(self.max_missing, "max_missing", 0, 1)
        check_number(self.max_dominance, "max_dominance", 0.5, 1)
        check_number(self.min_variance, "min_variance", 0, np.inf)

    def rank(self, candidates: Candidates) -> Ranking:
        quality = Quality(candidates.blocks, candidates.features)
        filled = candidates.rows[candidates.segment_rows > 0].sum(axis=0) / candidates.segment_rows.sum()
        is_flat = (quality.squares / quality.present <= self.min_variance) & (candidates.labels <= 2).all(axis=0)
        reasons = dict.fromkeys(np.flatnonzero(is_flat).tolist(), f"variance of at most {self.min_variance:g}")
        reasons |= quality.faults(1 - filled, self.max_missing, self.max_dominance)
        return Ranking(all_but(np.arange(len(filled)), reasons), filled, "share of values present", "", reasons)
