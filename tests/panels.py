"""Made-up data whose right answer is known."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

KEYS = {"segment_col": "segment", "time_col": "timestamp"}
NOISE = ["a1", "a2", "a3"]
SIGNAL = {"s1", "s2"}


def base(segments=3, days=200, seed=0, noise=NOISE):
    """target = 50 + 5 s1 + 3 s2 + noise, beside noise columns whose names sort first."""
    random = np.random.default_rng(seed)
    keys = pd.MultiIndex.from_product(
        [[f"seg{number}" for number in range(segments)], pd.date_range("2021-01-01", periods=days)],
        names=["segment", "timestamp"],
    )
    frame = keys.to_frame(index=False)
    frame = frame.join(pd.DataFrame({name: random.normal(size=len(frame)) for name in [*noise, "s1", "s2"]}))
    return frame.assign(target=50 + 5 * frame.s1 + 3 * frame.s2 + random.normal(size=len(frame)))


def fit(selector, frame):
    return selector.set_params(**KEYS).fit(frame.drop(columns="target"), frame["target"])


def picks(selector, frame):
    return fit(selector, frame).selection_.features


def wide(frame):
    """The target and the features as ETNA holds them."""
    table = frame.pivot(index="timestamp", columns="segment").swaplevel(axis=1).sort_index(axis=1)
    table.columns.names = ["segment", "feature"]
    is_target = table.columns.get_level_values("feature") == "target"
    return table.loc[:, is_target], table.loc[:, ~is_target]


def autoregressive(random, memory, shape):
    *rest, length = np.atleast_1d(shape)
    return lfilter([1], [1, -memory], random.normal(size=(*rest, length + 200)))[..., 200:]


def correlated(seed, rows=300, features=12):
    """A plain matrix whose columns share a few factors, and a target that depends on half of them."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, features)) + random.normal(size=(rows, 3)) @ random.normal(size=(3, features))
    y = x[:, ::2] @ random.normal(size=len(x.T[::2])) + random.normal(size=rows)
    return pd.DataFrame(x, columns=[f"f{number:02}" for number in range(features)]), y


def correlated_panel(seed, segments=3, days=60, features=12):
    x, y = correlated(seed, segments * days, features)
    return pd.concat([base(segments, days)[["segment", "timestamp"]], x], axis=1).assign(target=y)
