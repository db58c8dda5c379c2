"""What swapping ETNA's Tree transform for a selector of ours costs, when the target is not scaled."""

import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from common import CACHE, arguments, publish, with_error
from joblib import Memory
from sklearn.tree import DecisionTreeRegressor
from windows import catalog

import tsselect

KEYS = ["segment", "timestamp"]
FOLDS, SIZES = 3, (5, 10)
LEAST_SEGMENTS, MOST_SEGMENTS, MOST_STEPS = 5, 15, 600
YEAR = 365.25
# What does not depend on tsselect is kept between runs.
cached = Memory(CACHE / "pooled", verbose=0).cache


def selectors(top_k, horizon):
    return {
        "Tree": tsselect.TreeSelector(top_k),
        "MRMR": tsselect.MRMRSelector(top_k),
        "Gale-Shapley": tsselect.GaleShapleySelector(top_k),
        "Auto": tsselect.AutoSelector(horizon, top_k, progress=False),
    }


def datasets(folder):
    """Those with several segments, and steps of a day or more."""
    return {
        name: entry
        for name, entry in catalog(folder).items()
        if entry["segments"] >= LEAST_SEGMENTS and entry["freq"][0] in "DWM"
    }


def with_features(series, entry):
    """One segment's lags, windows, calendar and known numbers."""
    horizon, stamps = entry["horizon"], series.timestamp.dt
    table = series[[*KEYS, "target"]].astype({"target": float})
    for lag in range(horizon, horizon + 14):
        table[f"lag_{lag}"] = table.target.shift(lag)
    for width in (7, 28):
        window = table[f"lag_{horizon}"].rolling(width, min_periods=2)
        table[f"mean_{width}"] = window.mean()
        table[f"std_{width}"] = window.std()
    calendar, harmonics = {"month": stamps.month, "week": stamps.isocalendar().week}, {YEAR: 5}
    if entry["freq"] == "D":
        calendar |= {"weekday": stamps.day_of_week, "day": stamps.day}
        harmonics[7] = 3
    days = (series.timestamp - pd.Timestamp("2000")).dt.days
    for period, count in harmonics.items():
        for order in range(1, count + 1):
            calendar[f"sin_{period}_{order}"] = np.sin(2 * np.pi * order * days / period)
            calendar[f"cos_{period}_{order}"] = np.cos(2 * np.pi * order * days / period)
    known = series[entry["known_future"]].select_dtypes(exclude=object).add_prefix("known_")
    return table.join(pd.DataFrame(calendar).astype(float)).join(known.astype(float)).dropna().tail(MOST_STEPS)


@cached
def feature_table(folder, name):
    entry = catalog(folder)[name]
    everyone = list(pd.read_csv(folder / entry["file"], parse_dates=["timestamp"]).groupby("segment"))
    chosen = everyone[:: max(1, len(everyone) // MOST_SEGMENTS)][:MOST_SEGMENTS]
    return pd.concat([with_features(series, entry) for _, series in chosen], ignore_index=True)


def split(folder, name, fold):
    """The rows to train on and the next horizon; fold 0 is the latest."""
    table, horizon = feature_table(folder, name), catalog(folder)[name]["horizon"]
    age = table.timestamp.rank(method="dense", ascending=False) - fold * horizon
    return table[age > horizon], table[age.between(1, horizon)]


@cached
def etna_picks(folder, name, fold, top_k):
    from etna.datasets import TSDataset
    from etna.transforms import TreeFeatureSelectionTransform

    train, _ = split(folder, name, fold)
    ts = TSDataset(train[[*KEYS, "target"]], catalog(folder)[name]["freq"], train.drop(columns="target"))
    transform = TreeFeatureSelectionTransform(DecisionTreeRegressor(max_depth=12, random_state=0), top_k)
    return sorted(transform.fit(ts).selected_features)


def catboost(rounds, **settings):
    return CatBoostRegressor(
        rounds, border_count=48, thread_count=1, silent=True, allow_writing_files=False, **settings
    )


def scaled_error(train, test, forecast):
    sizes = train.target.abs().groupby(train.segment).mean()
    return ((forecast - test.target).abs() / test.segment.map(sizes)).mean()


@cached
def pooled_error(folder, name, fold, columns, seed=0):
    """Of one model for all segments, which knows the segment as `SegmentEncoderTransform` gives it."""
    train, test = split(folder, name, fold)
    columns = [*columns, "segment"]
    model = catboost(150, learning_rate=0.1, depth=5, cat_features=["segment"], random_seed=seed).fit(
        train[columns], train.target
    )
    return scaled_error(train, test, model.predict(test[columns]))


@cached
def per_segment_error(folder, name, fold, columns):
    train, test = split(folder, name, fold)
    forecast = pd.Series(np.nan, test.index)
    for segment, rows in test.groupby("segment"):
        own = train[train.segment == segment]
        if own.target.nunique() > 1 and own[columns].nunique().max() > 1:
            model = catboost(60, learning_rate=0.15, depth=4).fit(own[columns], own.target)
            forecast[rows.index] = model.predict(rows[columns])
        else:
            forecast[rows.index] = own.target.mean()
    return scaled_error(train, test, forecast)


def picks(selector, train, y):
    return sorted(selector.fit(train.drop(columns="target").set_index(KEYS), y.to_numpy()).selection_.kept)


def scores(folder, name, fold):
    train, _ = split(folder, name, fold)
    # A target that is centred in each segment has no level to keep, and is the same in all else to a selector.
    centred = train.target - train.groupby("segment").target.transform("mean")
    for top_k in SIZES:
        theirs = etna_picks(folder, name, fold, top_k)
        etna = pooled_error(folder, name, fold, theirs)
        reseeded = pooled_error(folder, name, fold, theirs, seed=1)
        yield {
            "arm": f"ETNA's Tree with another CatBoost seed, {top_k}",
            "dataset": name,
            "ETNA": etna,
            "pooled": reseeded,
        }
        for arm, selector in selectors(top_k, catalog(folder)[name]["horizon"]).items():
            kept, without = picks(selector, train, train.target), picks(selector, train, centred)
            yield {
                "arm": f"{arm}, {top_k}",
                "dataset": name,
                "ETNA": etna,
                "pooled": pooled_error(folder, name, fold, kept),
                "pooled, no level": pooled_error(folder, name, fold, without),
                "per segment": per_segment_error(folder, name, fold, kept),
                "per segment, no level": per_segment_error(folder, name, fold, without),
            }


def main():
    given = arguments(__doc__, data=True)
    names = given.parts or datasets(given.data)
    rows = pd.DataFrame([row for name in names for fold in range(FOLDS) for row in scores(given.data, name, fold)])
    rows.to_csv(CACHE / "pooled.csv", index=False)
    errors = rows.groupby(["arm", "dataset"], sort=False).mean()
    ours, without, per_segment = (
        (errors[one] / errors[other]).groupby("arm", sort=False)
        for one, other in (("pooled", "ETNA"), ("pooled, no level", "ETNA"), ("per segment", "per segment, no level"))
    )
    table = {
        "one model, over ETNA's Tree": ours.apply(with_error),
        "worst dataset": ours.max().map("{:.2f}".format),
        "median": ours.median().map("{:.2f}".format),
        "without the level": without.apply(with_error),
        "its worst dataset": without.max().map("{:.2f}".format),
        "a model per segment, with the level over without": per_segment.apply(with_error),
    }
    publish("pooled", pd.DataFrame(table).replace(r"^nan.*", "", regex=True).rename_axis("selector, top_k"))


if __name__ == "__main__":
    main()
