"""Selection against features that repeat each other."""

from dataclasses import dataclass

import numpy as np

from tsselect._utils.checks import check_number
from tsselect._utils.docs import documented
from tsselect.kernels.correlation import CentredRows
from tsselect.kernels.least_squares import drop_inflated
from tsselect.relevance.candidates import Candidates
from tsselect.relevance.linear import FStatisticRelevanceTable
from tsselect.selectors.base import Selector
from tsselect.selectors.ranking import Ranking, all_but, best_first


@documented
@dataclass(eq=False, repr=False)
class CollinearitySelector(Selector):
    """Drop features that repeat each other. Correlations are taken within segments.

    Parameters
    ----------
    max_correlation : float or None, default 0.9
        Of two features with a larger |r|, the more relevant stays.
    max_vif : float or None, default 10
        Then the most inflated feature goes, until no variance inflation factor is above this.
    {selector_parameters}

    Attributes
    ----------
    {selector_attributes}

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.CollinearitySelector().fit(X.assign(twin=2 * X["weekend"]), y).transform(X.assign(twin=0)).shape[1]
    3
    """

    max_correlation: float | None = 0.9
    max_vif: float | None = 10

    def check_params(self) -> None:
        check_number(self.max_correlation, "max_correlation", 0, 1, optional=True)
        check_number(self.max_vif, "max_vif", 1, np.inf, optional=True)

    def rank(self, candidates: Candidates) -> Ranking:
        relevance = FStatisticRelevanceTable().measure(candidates)
        scores = relevance.aggregate()
        order = best_first(scores)
        n_forced = len(candidates.forced)
        features = np.concatenate([candidates.forced, candidates.features[order]])
        reasons = self._correlated(candidates, features)
        left = all_but(np.arange(n_forced, len(features)), reasons)
        steps = {}
        if self.max_vif is not None and len(left):
            series = CentredRows(candidates.design(features[left], linear=True, scale=False).without_gaps().T)
            correlation = np.nan_to_num(series.correlations(series, 2))
            np.fill_diagonal(correlation, 1)
            inflated, factors = drop_inflated(correlation, self.max_vif)
            reasons |= {
                left[at]: "a combination of other features" if np.isinf(vif) else f"variance inflation of {vif:.3g}"
                for at, vif in inflated.items()
            }
            kept = ~np.isnan(factors)
            steps = {
                "feature": [candidates.blocks.features[at] for at in features[left[kept]]],
                "vif": list(factors[kept]),
            }
        dropped = {int(order[column - n_forced]): reason for column, reason in reasons.items()}
        return Ranking(all_but(order, dropped), scores, relevance.unit, "", dropped, relevance, steps=steps)

    def _correlated(self, candidates: Candidates, features: np.ndarray) -> dict[int, str]:
        if self.max_correlation is None:
            return {}
        names = [candidates.blocks.features[at] for at in features]
        n_forced = len(candidates.forced)
        series = CentredRows(candidates.design(features, linear=True).x.T)
        sizes = np.nan_to_num(abs(series.correlations(series, candidates.min_rows)))
        kept = np.arange(len(names)) < n_forced
        reasons = {}
        for column in range(n_forced, len(names)):
            closest = int(np.argmax(np.where(kept, sizes[column], 0)))
            if kept[closest] and sizes[column, closest] > self.max_correlation:
                reasons[column] = f"correlates at {sizes[column, closest]:.2f} with {names[closest]}"
            else:
                kept[column] = True
        return reasons
