"""Panels whose right forecast is known."""

import numpy as np
import pandas as pd

import tsselect as ts

QUICK = {"n_estimators": 40}


def panel(make, length, horizon, freq="D", segments=3, start="2019-01-01", noise=0.04, seed=0):
    """`make(dates, random, number)` gives a segment's expected target as `truth`, and its inputs."""
    random, dates = np.random.default_rng(seed), pd.date_range(start, periods=length + horizon, freq=freq)
    parts = []
    for number in range(segments):
        part = pd.DataFrame({"timestamp": dates, "segment": f"s{number}", **make(dates, random, number)})
        target = part.truth * (1 + noise * random.normal(size=len(dates)))
        parts.append(part.assign(target=target.where(np.arange(len(dates)) < length)))
    return pd.concat(parts, ignore_index=True)


def given(frame):
    return frame.drop(columns="truth")


def plan_of(frame, horizon, **options):
    return ts.FeatureSearch(horizon, **options).fit(given(frame)).plan_


def fitted(frame, horizon, model=QUICK, **options):
    return ts.DirectForecaster(ts.FeatureSearch(horizon, **options), model).fit(given(frame))


def forecast(frame, horizon, **options):
    return fitted(frame, horizon, **options).predict(given(frame)).merge(frame)


def flag(dates, random, share):
    return (random.random(len(dates)) < share).astype(float)
