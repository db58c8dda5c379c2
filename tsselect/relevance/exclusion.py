"""Why a column does not compete."""

from enum import Enum


class Exclusion(Enum):
    """Each value is the wording that users see."""

    DATES = "dates or durations"
    EMPTY = "all missing"
    TOO_FEW = "too few values"
    CONSTANT = "constant"
    STATIC = "constant within each segment"
    STATIC_AND_UNRELATED = "constant within each segment, and unrelated across them"
    UNIQUE_LABELS = "a different label in every row"
    NO_OVERLAP = "varies only where the target does not"
    OUTSIDE = "outside features_to_use"
    REPEATS_OUTSIDE = "repeats a column outside features_to_use"
    NOT_KNOWN = "not known in advance"
