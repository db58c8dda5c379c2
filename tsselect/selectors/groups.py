"""Features that go in or out together."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tsselect._utils.names import require_names
from tsselect.models.design import Design
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.column_faults import Quality
from tsselect.selectors.ranking import Ranking, all_but, best_first

Groups = Mapping[str, Iterable[str]] | Iterable[Iterable[str]]


def named_groups(groups: Groups | None, features: Collection[str]) -> list[list[str]]:
    if groups is None:
        return []
    given = list(groups.values() if isinstance(groups, Mapping) else groups)
    if any(isinstance(group, str) or not isinstance(group, Iterable) for group in given):
        raise ValueError(f"groups must be a list of lists of names, or a dict of them; got {groups!r}.")
    lists = [list(group) for group in given]
    require_names([name for group in lists for name in group], features, "groups")
    return lists


def partition(names: Sequence[str], groups: Iterable[Sequence[str]]) -> list[np.ndarray]:
    """Every one of `names`, by number, in exactly one group. Groups that overlap are merged."""
    position = {name: at for at, name in enumerate(names)}
    group_of = np.arange(len(position))
    for group in groups:
        joined = group_of[[position[name] for name in group if name in position]]
        group_of[np.isin(group_of, joined)] = joined.min(initial=len(position))
    order = np.argsort(group_of, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(group_of[order])) + 1)


def fitting(groups: Iterable[np.ndarray], top_k: int | None) -> list[int]:
    """The members of each group in turn for which there is still room."""
    kept: list[int] = []
    for group in groups:
        if top_k is None or len(kept) + len(group) <= top_k:
            kept += group.tolist()
    return kept


def with_whole_groups(ranking: Ranking, names: Sequence[str], groups: list[list[str]], top_k: int | None) -> Ranking:
    """A group comes in with its best member. Slots that are too few for it go to the next features in line."""
    if not groups or not len(ranking.order):
        return ranking
    group_of = {member: tuple(group.tolist()) for group in partition(names, groups) for member in group.tolist()}
    picks = np.asarray(ranking.order).tolist()
    in_line = list(picks)
    if len(picks) == top_k:
        in_line += all_but(best_first(ranking.scores), picks).tolist()
    kept = fitting(map(np.array, dict.fromkeys(group_of[member] for member in in_line)), top_k)
    changed = {at: "kept with its group" if len(group_of[at]) > 1 else "selected" for at in set(kept) - set(picks)}
    changed |= dict.fromkeys(set(picks) - set(kept), f"whole groups leave no room for it in the top {top_k}")
    return replace(ranking, order=np.array(kept, dtype=int), reasons=ranking.reasons | changed)


def one_hot_sets(candidates: Candidates, design: Design) -> list[list[str]]:
    """Flags whose names start alike, of which no two are ever on together, and one is on in most rows."""
    names = candidates.names
    by_prefix = defaultdict(list)
    for flag in np.flatnonzero(Quality(candidates.blocks, candidates.features).is_two_valued).tolist():
        for end in [0, *(mark.end() for mark in re.finditer(r"[_=\[]", names[flag]))]:
            by_prefix[names[flag][:end]].append(flag)
    sets = []
    for flags in by_prefix.values():
        on = (design.x[:, flags] > 0).sum(axis=1)  # standardised, a flag's higher value is above zero
        if len(flags) > 1 and on.max() <= 1 and on.mean() > 0.5:
            sets.append([names[flag] for flag in flags])
    return sets
