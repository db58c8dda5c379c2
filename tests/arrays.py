"""Long frames from arrays of segments x times."""

import numpy as np
import pandas as pd

import tsselect as ts

QUICK = {"n_estimators": 40}
WEEK = np.array([1.0, 0.9, 0.9, 1.0, 1.3, 1.6, 1.4])


def long_frame(target, freq="D", start="2020-01-06", **inputs):
    names = [f"s{number:02}" for number in range(len(target))]
    stamps = pd.date_range(start, periods=target.shape[1], freq=freq) if freq else range(target.shape[1])
    frame = pd.MultiIndex.from_product([names, stamps], names=["segment", "timestamp"]).to_frame(index=False)
    columns = {name: np.broadcast_to(values, target.shape).ravel() for name, values in inputs.items()}
    return frame.assign(target=target.ravel().astype(float), **columns)


def weekly(segments, steps, noise=0.05, seed=0):
    random = np.random.default_rng(seed)
    sizes = random.uniform(50, 500, (segments, 1))
    return sizes * np.resize(WEEK, steps) * random.lognormal(0, noise, (segments, steps))


def steps_of(frame):
    return frame.groupby("segment").cumcount()


def known_at(frame, origin, horizon=0):
    """The first `origin` steps, and `horizon` more with a blank target."""
    step = steps_of(frame)
    return frame.assign(target=frame.target.where(step < origin))[step < origin + horizon]


def fit(data, horizon, model=QUICK, level=None, bounds="auto", **search):
    return ts.DirectForecaster(ts.FeatureSearch(horizon, **search), model, level=level, bounds=bounds).fit(data)


def inside(found):
    return found.target.between(found.lower, found.upper).mean()
