"""The weights of a blend, from its members' errors at a few origins.

The best weights on so little evidence would be noise. So every way of sharing out the weight counts, as far as it is
likely: this is the posterior mean under a flat prior. It stays near an even mean while the members are hard to tell
apart, and it gives nothing to one whose errors would spoil any blend.
"""

from collections.abc import Callable
from itertools import combinations_with_replacement
from math import comb

import numpy as np
from scipy.special import softmax

_FINEST_PARTS, _MOST_MIXTURES = 20, 2000
_DECIMALS = 2  # so that a member that counts for nothing is not run


def likely_weights(loss: Callable[[np.ndarray], float], members: int, evidence: float) -> np.ndarray:
    """`loss` is the mean size of a mixture's errors, and `evidence` the number of independent errors behind it."""
    mixtures = _mixtures(members)
    losses = np.array([loss(weights) for weights in mixtures])
    # The likelihood of n errors whose scale is unknown is their mean size to the power of -n.
    likelihoods = softmax(-evidence * np.log(np.maximum(losses, np.finfo(float).tiny)))
    weights = np.round(likelihoods @ mixtures, _DECIMALS)
    return weights / weights.sum()


def _mixtures(members: int) -> np.ndarray:
    """Every way to deal equal parts of the weight to the members; with many of them, the parts are larger."""
    parts = _FINEST_PARTS
    while parts > 1 and comb(parts + members - 1, parts) > _MOST_MIXTURES:
        parts -= 1
    deals = combinations_with_replacement(range(members), parts)
    return np.array([np.bincount(deal, minlength=members) for deal in deals]) / parts
