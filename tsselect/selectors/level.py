"""Keep a feature that tells a model of all segments how large each one is.

Every method judges features within segments, where that knowledge is worth nothing.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from tsselect.kernels import scan
from tsselect.relevance.candidates import Candidates
from tsselect.selectors.groups import partition
from tsselect.selectors.ranking import Ranking

TELLS_LEVEL = "tells a model of all segments the level of each"

_MOST_SEGMENTS = 200
_LEVELS_DIFFER = 0.1  # the levels' variance, over that within the median segment
_FOLLOWS = 0.8  # how closely a feature's means must follow the levels: in value, or in rank
_CHANCE = 0.01  # that any unrelated feature's means follow them so well
_LEAST_RANKED = 5  # segments; fewer fall into the right order by chance more often than that
_LEAST_SHARE = 0.05  # of the levels' variance, that one value of the feature tells
_CLEARLY_STEADIER = 0.8  # times the variance that the best kept feature leaves untold
_SLOTS_TO_SPARE = 4  # the top_k from which a steadier level is worth a slot of its own


def with_level(
    ranking: Ranking, candidates: Candidates, staying: Collection[str], groups: Sequence[list[str]], top_k: int | None
) -> Ranking:
    """Bring in the steadiest measure of the level, unless the picks or the `staying` columns hold one as good."""
    told = level_shares(candidates)
    if not told[candidates.features].any():
        return ranking
    units = partition(candidates.names, [*groups, *ranking.together])
    unit_of = {member: unit.tolist() for unit in units for member in unit.tolist()}
    offered = told[candidates.features]
    if top_k is not None:
        offered[[member for member, unit in unit_of.items() if len(unit) > top_k]] = 0
    best = int(offered.argmax())
    picks = np.asarray(ranking.order).tolist()
    stays = [at for at, name in enumerate(candidates.blocks.features) if name in staying]
    already = told[[*candidates.features[picks], *stays]].max(initial=0)
    if not _is_worth_a_slot(offered[best], already, top_k):
        return ranking

    newcomers = unit_of[best]
    kept = picks
    while top_k is not None and len(kept) + len(newcomers) > top_k:
        kept = [pick for pick in kept if pick not in unit_of[kept[-1]]]
    name = candidates.names[best]
    reasons = dict.fromkeys(set(picks) - set(kept), f"made room for {name}, which tells the level")
    reasons |= dict.fromkeys(newcomers, "kept with its group") | {best: TELLS_LEVEL}
    note = f"The segments differ in level, so {name} is kept for a model of them all."
    return replace(
        ranking,
        order=np.array([*kept, *newcomers], dtype=int),
        reasons=ranking.reasons | reasons,
        note=f"{ranking.note} {note}".strip(),
        stand_ins=_without_stale_stand_ins(ranking.stand_ins, {candidates.names[at] for at in [*kept, *newcomers]}),
    )


def _is_worth_a_slot(offered: float, already: float, top_k: int | None) -> bool:
    if not already:
        return offered > 0
    has_slots_to_spare = top_k is not None and top_k >= _SLOTS_TO_SPARE
    return has_slots_to_spare and 1 - offered < _CLEARLY_STEADIER * (1 - already)


def _without_stale_stand_ins(stand_ins: dict[str, list[str]], kept: set[str]) -> dict[str, list[str]]:
    return {name: [it for it in others if it not in kept] for name, others in stand_ins.items() if name in kept}


def level_shares(candidates: Candidates) -> np.ndarray:
    """For each of the panel's features, the share of the variance of the segments' levels that one value of it tells.

    That is r squared, over all rows, between the feature and the mean target of the row's segment, times the share of
    rows that have a value. It is 0 if the levels hardly differ, or the feature may follow them by chance.
    """
    scanned = candidates.scanned
    shares = np.zeros(len(candidates.blocks.features))
    if np.count_nonzero(candidates.segment_rows) < 2:
        return shares
    chosen = np.flatnonzero(candidates.spread(_MOST_SEGMENTS))
    levels = scanned.target_mean[chosen]
    variances = scanned.target_variance[chosen]
    rows = scanned.target_rows[chosen]
    with np.errstate(all="ignore"):  # a constant or a category gives NaN, which fails every test below
        if not levels.var() - np.mean(variances / rows) > _LEVELS_DIFFER * np.median(variances):
            return shares
        means, spreads, filled = (scanned.layers[layer][chosen] for layer in (scan.MEAN, scan.VARIANCE, scan.ROWS))
        # Where a feature is absent, it tells nothing.
        is_absent = np.isnan(means)
        means = np.where(is_absent, np.nansum(means, axis=0) / (~is_absent).sum(axis=0), means)
        r = _correlations(means, levels)
        steadiness = means.var(axis=0) / (means.var(axis=0) + np.nan_to_num(spreads).mean(axis=0))
        shares = r**2 * steadiness * filled.sum(axis=0) / rows.sum()
        follows = _equal_levels(means, levels) | _rise_with_levels(means, levels, r)
        return np.where(follows & (shares >= _LEAST_SHARE), shares, 0)


def _equal_levels(means: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """As the target's lags and windows do, which two segments are enough to show."""
    return ((means - levels[:, None]) ** 2).mean(axis=0) < (1 - _FOLLOWS) ** 2 * levels.var()


def _rise_with_levels(means: np.ndarray, levels: np.ndarray, r: np.ndarray) -> np.ndarray:
    """As sums, or lags in other units, do. The ranks keep one giant segment from deciding."""
    p = special.betainc((len(levels) - 2) / 2, 0.5, np.clip(1 - r**2, 0, 1))
    rank_r = _correlations(means.argsort(axis=0).argsort(axis=0), levels.argsort().argsort())
    return (len(levels) >= _LEAST_RANKED) & (p * len(p) < _CHANCE) & (rank_r >= _FOLLOWS)


def _correlations(columns: np.ndarray, values: np.ndarray) -> np.ndarray:
    covariances = (values - values.mean()) @ (columns - columns.mean(axis=0)) / len(values)
    return covariances / (values.std() * columns.std(axis=0))
