"""Columns that only tell segments apart. No segment can score one, but many segments together can."""

import numpy as np
from scipy import special

from tsselect.kernels import scan
from tsselect.kernels.aggregation import aggregate
from tsselect.relevance.candidates import Candidates
from tsselect.relevance.exclusion import Exclusion

_LEAST_SEGMENTS = 20
_DRIVERS = 3
_ALPHA = 0.05


def useless_static_columns(candidates: Candidates, uses_target: bool) -> dict[str, str]:
    """Why each goes: it repeats another, or neither the segments' levels nor their main effects vary with it."""
    if Exclusion.STATIC not in candidates.excluded.values():
        return {}
    blocks = candidates.blocks
    has_rows = candidates.scanned.target_rows > 0
    static = [at for at, name in enumerate(blocks.features) if candidates.excluded.get(name) is Exclusion.STATIC]
    strongest = np.argsort(-np.nan_to_num(aggregate(candidates.r**2, "mean")), kind="stable")[:_DRIVERS]
    traits = [candidates.scanned.target_mean[has_rows], *candidates.r[has_rows][:, strongest].T]
    first: dict[tuple[bool, bytes], str] = {}
    reasons = {}
    for feature in static:
        name, values = blocks.features[feature], candidates.scanned.layers[scan.CONSTANT, has_rows, feature]
        is_category = bool((candidates.scanned.layers[scan.LABELS, :, feature] == 1).any())
        original = first.setdefault((is_category, values.tobytes()), name)
        is_identifier = len(np.unique(values)) == len(values) and not (values % 1).any()
        if original != name:
            reasons[name] = f"duplicate of {original}"
        elif uses_target and not is_identifier and np.isfinite(values).sum() >= _LEAST_SEGMENTS:
            p = np.array([_p_value(values, trait, is_category) for trait in traits])
            if (p * len(traits) > _ALPHA).all():
                reasons[name] = Exclusion.STATIC_AND_UNRELATED.value
    return reasons


def _p_value(values: np.ndarray, trait: np.ndarray, is_category: bool) -> float:
    """An F test on ranks: of the labels' means where labels recur, else of a parabola."""
    from scipy.stats import rankdata

    is_pair = np.isfinite(values + trait)
    y = rankdata(trait[is_pair])
    found, label = np.unique(values[is_pair], return_inverse=True)
    if len(found) < 2 or not np.ptp(y):
        return 1.0
    if is_category or len(found) <= np.sqrt(len(y)):
        fitted = (np.bincount(label, y) / np.bincount(label))[label]
        terms = len(found)
    else:
        x = np.vander(rankdata(label) / len(y), 3)
        fitted = x @ np.linalg.lstsq(x, y, rcond=None)[0]
        terms = 3
    unexplained = min(1.0, np.var(y - fitted) / np.var(y))
    return float(special.betainc((len(y) - terms) / 2, (terms - 1) / 2, unexplained)) if len(y) > terms else 0.0
