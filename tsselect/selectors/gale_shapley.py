"""Selection by stable matching, so that every segment gets a say."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

from tsselect._utils.checks import check_count
from tsselect.kernels.matching import matching_rounds
from tsselect.relevance.candidates import Candidates
from tsselect.relevance.rank_tests import StatisticsRelevanceTable
from tsselect.relevance.table import RelevanceTable
from tsselect.selectors.base import Ranking
from tsselect.selectors.with_table import TableSelector


@dataclass(eq=False, repr=False)
class GaleShapleySelector(TableSelector):
    """Match segments to features in rounds until `top_k` are kept. The default table is of rank-test p-values.

    With `use_rank`, a feature prefers the segment that ranks it highest, whatever the size of its relevance.
    """

    _default_table: ClassVar[type[RelevanceTable]] = StatisticsRelevanceTable

    top_k: int = 20
    _: KW_ONLY
    use_rank: bool = False

    def check_params(self) -> None:
        super().check_params()
        check_count(self.top_k, "top_k")

    def _rank(self, candidates: Candidates) -> Ranking:
        relevance = self._table().measure(candidates)
        features, segments, rounds = matching_rounds(relevance.scores, int(self.top_k), bool(self.use_rank)).T
        names, partners, numbers = (
            candidates.names,
            candidates.blocks.segments[segments].tolist(),
            (rounds + 1).tolist(),
        )
        return Ranking(
            features,
            relevance.aggregate(),
            relevance.unit,
            f"not among the first {self.top_k} matches",
            {
                feature: f"matched to segment {partner} in round {number}"
                for feature, partner, number in zip(features.tolist(), partners, numbers, strict=True)
            },
            relevance,
            steps={"feature": [names[at] for at in features], "segment": partners, "round": numbers},
        )
