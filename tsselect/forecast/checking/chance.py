"""How far a mean over some time strays by chance, judged by the stretches of that length in the history."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

_STRETCHES = 8  # that the history is cut into at least, if a horizon allows
_OVERLAP_GAIN = 1.5  # in degrees of freedom, of sliding stretches over separate ones


def margin(before: np.ndarray, length: int, horizon: int, risk: float) -> float:
    """The mean of `length` more values exceeds that of `before` by this much with the chance `risk`."""
    stretch = min(length, max(len(before) // _STRETCHES, min(horizon, len(before) // 3), 1))
    count = len(before) / stretch
    means = pd.Series(before).rolling(stretch).mean()
    variance = means.var(ddof=0) * count / (count - 1) * (stretch / length + 1 / count)
    return float(stdtrit(_OVERLAP_GAIN * (count - 1), 1 - risk) * np.sqrt(variance))


def level_changes(table: np.ndarray, seen: int, risk: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each series' level at the fit and now, and whether it has moved as it never used to.

    `table` is times x series, and the fit has seen the first `seen` times.
    Changes are set against earlier changes, so a trend or a wandering level that carries on is no drift.
    """
    before, since = table[:seen], table[seen:]
    stretch = max(1, min(len(since), len(before) // _STRETCHES))
    levels = pd.DataFrame(before).rolling(stretch, min_periods=1).mean()
    changes = levels.diff(stretch).iloc[2 * stretch - 1 :]
    then, now = levels.iloc[-1], pd.DataFrame(since[-stretch:]).mean()
    stretches = len(since) / stretch
    freedom = np.maximum(changes.count() / stretch, 1)
    by_chance = stdtrit(freedom, 1 - risk / 2 / len(then)) * changes.std() * np.sqrt(stretches)
    surprise = abs(now - then - stretches * changes.mean())
    matters = abs(now - then) > pd.DataFrame(before).std()
    return then.to_numpy(), now.to_numpy(), ((surprise > by_chance) & matters).to_numpy()
