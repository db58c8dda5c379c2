"""Every family of features. Importing this file also makes their kinds known to a plan that is being loaded."""

from tsselect.features import (
    anniversaries,
    blends,
    calendar,
    inputs,
    lags,
    last_year,
    peers,
    seasons,
    smoothing,
    static,
    trends,
    windows,
)
from tsselect.features.base import Feature
from tsselect.features.profile import Profile

FAMILIES = (
    lags,
    windows,
    smoothing,
    trends,
    seasons,
    anniversaries,
    last_year,
    calendar,
    inputs,
    static,
    peers,
    blends,
)


def propose_features(profile: Profile) -> list[Feature]:
    proposed = (feature for family in FAMILIES for feature in family.propose(profile))
    return list(dict.fromkeys(proposed))
