"""The usual recipe: about 100 lags and windows shifted by the whole horizon, and a calendar."""

from time import process_time

import holidays
import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor


def fixed_model():
    return LGBMRegressor(n_estimators=150, learning_rate=0.07, max_bin=63, colsample_bytree=0.8, n_jobs=1, verbose=-1)


def periods(data):
    """The seasons shorter than a year (or the year, if there are none below a month), and the year."""
    year = round((364 if data.days < 20 else 365.25) / data.days)
    short = [round(days / data.days) for days in (1, 7) if days / data.days > 1.1]
    return [year] if data.days >= 20 else short, year


def seasonal_naive(data, fold):
    (seasons, year), start = periods(data), data.start(fold)
    period = seasons[-1] if seasons else year if year < start else 1
    step = np.arange(data.window) % data.horizon + 1
    return data.wide().ffill().to_numpy()[start + np.arange(data.window) - np.ceil(step / period).astype(int) * period]


def in_target_units(data):
    y, horizon, (seasons, year) = data.wide(), data.horizon, periods(data)
    base = seasons[0] if seasons else 4
    count = int(np.clip(len(y) // 10, 24, 48)) if base <= 24 else 24
    features = {f"lag_{lag}": y.shift(lag) for lag in range(horizon, horizon + count)}
    for window in {3, base, 2 * base, 4 * base, 8 * base}:
        rolling = y.shift(horizon).rolling(window, min_periods=1)
        features |= {f"{name}_{window}": rolling.agg(name) for name in ("mean", "std", "min", "max")}
    for period in {*seasons, year}:
        for number, share in enumerate((0.6, 0.35, 0.35)):
            if (number + 1) * period < share * len(y):
                features[f"season_{period}_{number}"] = y.shift((int(np.ceil(horizon / period)) + number) * period)
    return features


def calendar(data):
    stamps, columns = data.stamps, {"month": data.stamps.month}
    if data.days < 6:
        columns |= {"weekday": stamps.day_of_week, "day": stamps.day, "weekend": stamps.day_of_week > 4}
    if data.days < 1:
        columns["hour"] = stamps.hour + stamps.minute / 60
    elapsed = (stamps - pd.Timestamp(2000, 1, 1)) / pd.Timedelta(days=1)
    for days, most in ({1: 10, 7: 10} if data.days < 1 else {7: 3, 30.44: 4, 365.25: 10}).items():
        for order in range(1, 1 + min(most, int(days / data.days / 2 + 0.01))):
            angle = 2 * np.pi * order * elapsed / days
            columns |= {f"sin_{order}_of_{int(days)}": np.sin(angle), f"cos_{order}_of_{int(days)}": np.cos(angle)}
    for country in data.holidays * (data.days < 20):
        off, width = holidays.country_holidays(country), 1 if data.days < 6 else 7
        columns["public_holiday_flag"] = [
            any(day + pd.Timedelta(days=on) in off for on in range(width)) for day in stamps
        ]
    return pd.DataFrame(columns, stamps, dtype=float)


def recipe_table(data, fold):
    """X and y by (segment, timestamp), and each row's size, by which the target and its features are divided."""
    size = data.wide().iloc[: data.start(fold)].abs().mean().replace(0, 1).fillna(1)
    features = {name: values / size for name, values in in_target_units(data).items()}
    features |= {f"known_{name}": data.wide(name) for name in data.known}
    features |= {f"{name}_lag_{lag}": data.wide(name).shift(data.horizon + lag) for name in data.past for lag in (0, 1)}
    index = pd.MultiIndex.from_product([size.index, data.stamps], names=["segment", "timestamp"])
    y = pd.Series((data.wide() / size).to_numpy().ravel("F"), index)
    x = pd.DataFrame({name: values.to_numpy().ravel("F") for name, values in features.items()}, y.index)
    x = x.join(calendar(data), on="timestamp")
    x["segment_code"] = x.index.codes[0]
    return x, y, size


def recipe_forecasts(data, fold, selectors):
    """By name, a window's time x segments from what each selector keeps, or None from all; and what that took."""
    (x, y, size), start = recipe_table(data, fold), data.start(fold)
    position = data.stamps.get_indexer(x.index.get_level_values("timestamp"))
    train = (position >= data.horizon + (periods(data)[0] or [4])[0]) & (position < start) & y.notna()
    test, found = (position >= start) & (position < start + data.window), {}
    for name, selector in selectors.items():
        began = process_time()
        own = x if selector is None else selector.fit(x[train], y[train]).transform(x)
        seconds, own = process_time() - began, own if own.shape[1] else x
        values = pd.Series(fixed_model().fit(own[train], y[train]).predict(own[test]), x.index[test])
        found[name] = values.unstack("segment") * size, {"kept": own.shape[1] / x.shape[1], "seconds": seconds}
    return found
