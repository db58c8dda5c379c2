"""Features that go in or out together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from tsselect._utils.names import require_names
from tsselect.models.design import Design
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.column_faults import Quality

Groups = Mapping[str, Iterable[str]] | Iterable[Iterable[str]]


def find_groups(candidates: Candidates, design: Design, named: Groups | None) -> list[np.ndarray]:
    """Every feature in exactly one group. Groups that overlap are merged."""
    position = {name: at for at, name in enumerate(candidates.names)}
    group_of = np.arange(len(position))
    for names in [*_one_hot_sets(candidates, design), *_as_lists(named)]:
        require_names(names, candidates.blocks.features, "groups")
        joined = group_of[[position[name] for name in names if name in position]]
        group_of[np.isin(group_of, joined)] = joined.min(initial=len(position))
    order = np.argsort(group_of, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(group_of[order])) + 1)


def _as_lists(named: Groups | None) -> list[list[str]]:
    groups = [] if named is None else list(named.values() if isinstance(named, Mapping) else named)
    if any(isinstance(group, str) for group in groups):
        raise ValueError(f"groups must be a list of lists of names, or a dict of them; got {named!r}.")
    return [list(group) for group in groups]


def _one_hot_sets(candidates: Candidates, design: Design) -> list[list[str]]:
    """Flags whose names start alike, and of which no two are ever on together."""
    names, by_prefix = candidates.names, defaultdict(list)
    for flag in np.flatnonzero(Quality(candidates.blocks, candidates.features).is_two_valued).tolist():
        for end in [0, *(mark.end() for mark in re.finditer(r"[_=\[]", names[flag]))]:
            by_prefix[names[flag][:end]].append(flag)
    sets = []
    for prefix, flags in by_prefix.items():
        on = (design.x[:, flags] > 0).sum(axis=1)  # standardised, a flag's higher value is above zero
        # Rare flags never meet by chance alone, so with no name in common they must also cover most rows.
        if len(flags) > 1 and on.max() <= 1 and (prefix or on.mean() > 0.5):
            sets.append([names[flag] for flag in flags])
    return sets
