"""Selection by stable matching, so that every segment gets a say."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

from tsselect.kernels.matching import matching_rounds
from tsselect.relevance.contest import Contest
from tsselect.relevance.rank_tests import StatisticsRelevanceTable
from tsselect.relevance.table import RelevanceTable
from tsselect.selectors.base import Picks
from tsselect.selectors.checks import check_count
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

    def _pick(self, contest: Contest) -> Picks:
        relevance = self._table().measure(contest)
        features, segments, rounds = matching_rounds(relevance.strength, int(self.top_k), bool(self.use_rank)).T
        names, partners, numbers = contest.names, contest.blocks.segments[segments].tolist(), (rounds + 1).tolist()
        return Picks(
            features,
            relevance.score(),
            relevance.unit,
            f"not among the first {self.top_k} matches",
            {
                feature: f"matched to segment {partner} in round {number}"
                for feature, partner, number in zip(features.tolist(), partners, numbers, strict=True)
            },
            relevance,
            steps={"feature": [names[at] for at in features], "segment": partners, "round": numbers},
        )
