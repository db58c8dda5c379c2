"""Made-up series to forecast, and plans that hold every kind of feature."""

from functools import cache

import numpy as np
import pandas as pd

import tsselect as ts

HORIZON, KNOWN = 7, ["price", "promo", "plan"]
QUICK = {"n_estimators": 40, "learning_rate": 0.3}


def shops(segments=4, steps=150, freq="D", seed=0, start="2022-01-03", period=7):
    """Growth, a season, a promotion and a price; `rain` is known only afterwards, and `kind` never changes."""
    random, names = np.random.default_rng(seed), [f"shop{number}" for number in range(segments)]
    stamps = pd.date_range(start, periods=steps, freq=freq) if freq else range(steps)
    frame = pd.MultiIndex.from_product([names, stamps], names=["segment", "timestamp"]).to_frame(index=False)
    number, step = np.divmod(np.arange(len(frame)), steps)
    frame["promo"], frame["price"] = (random.random(len(frame)) < 0.2) * 1.0, random.uniform(9, 11, len(frame))
    frame["rain"], frame["kind"] = random.random(len(frame)), np.where(number % 2, "mall", "street")
    expected = (
        10
        * 3.0**number
        * (1 + step / 300)
        * (1 + 0.3 * (step % period == 2))
        * (1 + 0.4 * frame.promo)
        * 10
        / frame.price
    )
    frame["plan"] = expected * random.normal(1, 0.1, len(frame))
    return frame.assign(target=expected * random.normal(1, 0.02, len(frame)))


def blanked(frame, steps=HORIZON):
    """With the last steps as the future."""
    return frame.assign(target=frame.target.mask(frame.timestamp >= sorted(set(frame.timestamp))[-steps]))


def share_missed(forecast, frame):
    both = forecast.merge(frame, on=["timestamp", "segment"])
    assert len(both) == len(forecast)
    return (abs(both.forecast - both.target) / both.target.abs().groupby(both.segment).transform("mean")).mean(
        skipna=False
    )


def search(**options):
    return ts.FeatureSearch(HORIZON, **{"known_future": ["price", "promo"]} | options)


def forecaster(**options):
    return ts.DirectForecaster(search(**options), QUICK)


@cache
def rich():
    """Three years with zeros, gaps and a late start, and the plan of all its candidates."""
    frame = shops(3, 1100)
    random = np.random.default_rng(1)
    frame["target"] *= 1 + 0.5 * frame.groupby("segment").rain.shift(9).fillna(0)
    frame["target"] = frame.target.mask(random.random(len(frame)) < 0.03, 0).mask(random.random(len(frame)) < 0.02)
    frame = frame.iloc[30:].reset_index(drop=True)
    return frame, search(known_future=KNOWN, holidays=["US"], selector="passthrough").fit(frame).plan_
