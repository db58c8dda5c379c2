"""Selection by stable matching, so that every segment gets a say."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

from tsselect._utils.checks import check_count
from tsselect._utils.docs import documented
from tsselect.kernels.matching import matching_rounds
from tsselect.relevance.candidates import Candidates
from tsselect.relevance.rank_tests import StatisticsRelevanceTable
from tsselect.relevance.table import RelevanceTable
from tsselect.selectors.base import TOP_K
from tsselect.selectors.ranking import Ranking
from tsselect.selectors.redundancy import copies_last
from tsselect.selectors.with_table import TableSelector

_SPARE = 5  # matches made for each one wanted, since some may be copies


@documented
@dataclass(eq=False, repr=False)
class GaleShapleySelector(TableSelector):
    """Match segments to features in rounds, so that every segment has a say. The default table is of rank tests.

    Parameters
    ----------
    {top_k}
    {use_rank}
    {table_parameters}
    {selector_parameters}

    Attributes
    ----------
    {selector_attributes}

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.GaleShapleySelector(2).fit(X, y).get_feature_names_out().tolist()
    ['promotion', 'weekend']
    """

    _default_table: ClassVar[type[RelevanceTable]] = StatisticsRelevanceTable

    top_k: int = TOP_K
    _: KW_ONLY
    use_rank: bool = False

    def check_params(self) -> None:
        super().check_params()
        check_count(self.top_k, "top_k")

    def rank(self, candidates: Candidates) -> Ranking:
        relevance = self._relevance(candidates)
        matches = matching_rounds(relevance.scores, _SPARE * int(self.top_k), bool(self.use_rank))
        order, copies = copies_last(candidates, matches[:, 0], int(self.top_k))
        place = {feature: at for at, feature in enumerate(matches[:, 0].tolist())}
        _, segments, rounds = matches[[place[feature] for feature in order.tolist()]].T
        names = candidates.names
        partners = candidates.blocks.segments[segments].tolist()
        numbers = (rounds + 1).tolist()
        reasons = {
            feature: f"matched to segment {partner} in round {number}"
            for feature, partner, number in zip(order.tolist(), partners, numbers, strict=True)
        }
        steps = {"feature": [names[at] for at in order], "segment": partners, "round": numbers}
        why_not = f"not among the first {self.top_k} matches"
        return Ranking(order, relevance.aggregate(), relevance.unit, why_not, copies | reasons, relevance, steps=steps)
