"""The search's own selector: another selector's picks, within the search's budget."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tsselect._utils.names import listed
from tsselect.panel.panel import Panel
from tsselect.selectors.base import Selector
from tsselect.selectors.fixed import FixedSelector
from tsselect.selectors.selection import Selection

_STATIC_SHARE = 0.2  # of the slots, the most that columns which only tell segments apart may take from the picks
_LEAST_ROWS = 3


@dataclass
class Shortlist:
    selector: Selector
    top_k: int | None
    simplest: str  # the candidate to keep if nothing tells them apart
    companions: Sequence[str] = ()  # they fill what room is left
    note: str = ""

    def select(self, panel: Panel) -> Selection:
        selector = self.selector
        if not isinstance(selector, FixedSelector) and not _target_varies(panel):
            selector = FixedSelector([self.simplest])
        found = selector.select(panel)
        room = self.top_k or len(found.kept)
        static = found.passed_through[: max(int(_STATIC_SHARE * room), room - len(found.features))]
        picks = found.features[: room - len(static)]
        companions = [name for name in self.companions if name not in picks]
        companions = companions[: room - len(static) - len(picks)]
        features = [*picks, *companions, *static]
        if not features:
            raise ValueError(f"{selector!r} kept no feature, so there is nothing for a model to learn from.")
        reasons = found.reasons | dict.fromkeys(companions, "the reference level uses it")
        reasons |= dict.fromkeys(set(found.kept) - set(features), f"not in the top {self.top_k}")
        note = f"{found.note} {self.note}".strip()
        return replace(found, features=features, passed_through=[], reasons=reasons, note=note)


def _target_varies(panel: Panel) -> bool:
    if not len(panel.target):
        return False
    starts = panel.offsets[:-1]
    spread = np.maximum.reduceat(panel.target, starts) - np.minimum.reduceat(panel.target, starts)
    return bool(spread[np.diff(panel.offsets) >= _LEAST_ROWS].any())


def with_left_out(selection: Selection, doubted: Mapping[str, str], inputs: Mapping[str, str]) -> Selection:
    """With the candidates that did not compete and the inputs that the plan does not read, each with its reason."""
    no_evidence = np.full((len(selection.segments), len(doubted)), np.nan)
    note = f"{selection.note} Left out: {listed(inputs)}." if inputs else selection.note
    return replace(
        selection,
        candidates=[*selection.candidates, *doubted],
        table=np.hstack([selection.table, no_evidence]),
        segment_scores=np.hstack([selection.segment_scores, no_evidence]),
        scores=np.append(selection.scores, np.zeros(len(doubted))),
        reasons={**inputs, **selection.reasons, **doubted},
        note=note,
    )
