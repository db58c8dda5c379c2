"""The data that speed is measured on."""

from pathlib import Path

import numpy as np
import pandas as pd

HORIZON = 60
KEYS = {"segment_col": "segment", "time_col": "timestamp"}


def tutorial_task(folder):
    """The dataset and the 126 features of ETNA's feature-selection example."""
    from etna import transforms as etna
    from etna.datasets import TSDataset

    ts = TSDataset(pd.read_csv(Path(folder) / "nordic_merch_sales.csv.gz"), "D")
    return ts, [
        etna.TrendTransform("target", out_column="trend"),
        etna.LagTransform("target", list(range(HORIZON, 100)), "lag"),
        etna.DateFlagsTransform(day_number_in_week=False, is_weekend=False, out_column="date"),
        etna.MeanTransform(f"lag_{HORIZON}", window=12, seasonality=7, out_column="mean"),
        etna.FourierTransform(365, order=30, out_column="year"),
        etna.FourierTransform(30.4, order=10, out_column="month"),
        *(etna.HolidayTransform(code, out_column=code) for code in ("SWE", "NOR", "FIN")),
    ]


def tutorial_training_set(folder):
    ts, features = tutorial_task(folder)
    train = ts.train_test_split(test_size=HORIZON)[0]
    train.fit_transform(features)
    return train


def long_frame(segments, days, features, seed=0, dtype=float, first_segment=0):
    """X and y. Features share eight factors, and every fifth of the first hundred drives the target."""
    random, rows = np.random.default_rng(seed), segments * days
    loadings = np.random.default_rng(0).normal(size=(features, 8)) / 3
    factors, values = random.standard_normal((8, rows)), np.empty((features, rows), dtype)
    for row, loading in zip(values, loadings, strict=True):
        row[:] = loading @ factors + random.standard_normal(rows)
    drivers = values[:100:5]
    y = np.linspace(1, 0.1, len(drivers), dtype=dtype) @ drivers + 2 * random.standard_normal(rows)
    x = pd.DataFrame(values.T, columns=[f"f{number:04}" for number in range(features)], copy=False)
    x["segment"] = np.array([f"s{first_segment + number:05}" for number in range(segments)], dtype=object).repeat(days)
    x["timestamp"] = np.tile(pd.date_range("2000-01-01", periods=days), segments)
    return x, y


def with_mess(x, y, gaps=0.005, categories=4, labels=12):
    """Scattered gaps, ragged starts, and some columns as categories."""
    random, names = np.random.default_rng(1), [name for name in x if name.startswith("f")]
    changed = {name: x[name].mask(random.random(len(x)) < gaps) for name in names[categories:]}
    changed |= {name: pd.qcut(x[name], labels, labels=False).astype("category") for name in names[:categories]}
    day = x.groupby("segment").cumcount()
    start = pd.factorize(x.segment)[0] % 4 * day.max() // 8
    return pd.DataFrame(changed).join(x[["segment", "timestamp"]]), np.where(day >= start, y, np.nan)


def as_dataset(x, y, lags=0):
    from etna.datasets import TSDataset
    from etna.transforms import LagTransform

    ts = TSDataset(x[["timestamp", "segment"]].assign(target=y), "D", x)
    ts.regressors.extend(name for name in ts.features if name != "target")
    if lags:
        ts.fit_transform([LagTransform("target", list(range(14, 14 + lags)), "lag")])
    return ts


def retail(segments, days, sparse=True, future=0):
    """Counts with a week, a year and a price, in segments of very different sizes."""
    random, day = np.random.default_rng(0), np.arange(days + future)
    price = random.choice(np.float32([1, 1, 1, 0.8]), (segments, len(day) // 7 + 1)).repeat(7, axis=1)[:, : len(day)]
    season = np.float32((1 + 0.3 * (day % 7 > 4)) * (1 + 0.2 * np.sin(day / 58.1)))
    rate = np.float32(random.lognormal(0 if sparse else 4, 1.2, (segments, 1))) * season / price**2
    target = random.poisson(rate).astype(np.float32)
    target[:, days:] = np.nan
    names = pd.Categorical.from_codes(
        np.arange(segments, dtype=np.int32).repeat(len(day)), [f"item_{at:05}" for at in range(segments)]
    )
    stamps = np.tile(pd.date_range("2011-01-29", periods=len(day)), segments)
    return pd.DataFrame(
        {"segment": names, "timestamp": stamps, "target": target.ravel(), "price": price.ravel()}, copy=False
    )
