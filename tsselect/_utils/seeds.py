"""Seeds, in any form that scikit-learn takes."""

from copy import deepcopy
from typing import Any

import numpy as np


def as_seed(random_state: Any) -> int | None:
    """A generator is drawn from as a copy, so that a second fit repeats the first."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int(deepcopy(random_state).random() * 2**30)
    if random_state is not None and (not isinstance(random_state, int | np.integer) or random_state < 0):
        raise ValueError(f"random_state must be None, a whole number from 0 or a RandomState; got {random_state!r}.")
    return None if random_state is None else int(random_state)
