"""How often 80% intervals hold, for all rows and for the hard ones; and whether slow sellers' forecasts add up."""

import numpy as np
import pandas as pd
from common import publish, run_parts, scored_folds
from windows import load

import tsselect

KEYS = ["segment", "timestamp"]
FOLDS = 2
MOST_ORIGINS = 4  # of each window
LEAST_ROWS = 20  # for a dataset to count in a kind of row
NEW_AGE = 3  # steps of history
YEAR_OF_WINDOWS = 13


def _forecaster(data):
    search = tsselect.FeatureSearch(data.horizon, known_future=data.known, holidays=data.holidays)
    return tsselect.DirectForecaster(search, level=80)


def _rows(data, forecaster, origin, history):
    """Each kind of row, with its bounds and its actual value."""
    seen = data.before(origin, data.horizon)
    found = forecaster.predict(seen).merge(data.frame, on=KEYS)
    step = data.stamps.get_indexer(found.timestamp) - origin + 1
    kinds = {
        "all rows": found,
        "first step": found[step == 1],
        "last quarter of the horizon": found[step > 0.75 * data.horizon],
    }

    inputs = history[data.known].select_dtypes("number")
    flags = [
        name for name in inputs if inputs[name].nunique() == 2 and (inputs[name] > inputs[name].min()).mean() < 0.3
    ]
    numbers = [name for name in inputs if inputs[name].nunique() > 2]
    kinds["a promotion or other flag is on"] = found[(found[flags] > inputs[flags].min()).any(axis=1)]
    kinds["a known number is in its top 2%"] = found[(found[numbers] > inputs[numbers].quantile(0.98)).any(axis=1)]

    actual = found.dropna(subset="target")
    whole = actual.groupby("segment").filter(lambda rows: len(rows) == data.horizon)
    totals = forecaster.predict_total(seen, by="segment", per="horizon")
    kinds["a segment's total over the horizon"] = totals.merge(whole.groupby("segment", as_index=False).target.sum())

    segments = found.segment.unique()
    if len(segments) > 2:
        whole = actual.groupby("timestamp").filter(lambda rows: len(rows) == len(segments))
        sums = whole.groupby("timestamp", as_index=False).target.sum()
        kinds["the total of all segments"] = forecaster.predict_total(seen).merge(sums)
        new = np.random.default_rng(origin).choice(segments, 1 + len(segments) // 10, replace=False)
        is_forgotten = seen.segment.isin(new) & (seen.timestamp < data.stamps[origin - NEW_AGE])
        young = forecaster.predict(seen[~is_forgotten]).merge(data.frame, on=KEYS)
        kinds[f"a segment with {NEW_AGE} steps of history"] = young[young.segment.isin(new)]
    return kinds


def _coverage(data, fold):
    start = data.start(fold)
    history = data.before(start)
    forecaster = _forecaster(data).fit(history)
    origins = range(start, start + data.window, data.horizon)
    found = [_rows(data, forecaster, origin, history) for origin in origins[:: -(-len(origins) // MOST_ORIGINS)]]
    scores = {}
    for kind in found[0]:
        rows = pd.concat([kinds[kind][["lower", "upper", "target"]] for kinds in found]).dropna()
        scores[kind] = {"inside": rows.target.between(rows.lower, rows.upper).sum(), "rows": len(rows)}
    return scores


def intervals(folder):
    found = scored_folds(folder, _coverage, folds=FOLDS)
    totals = found.groupby(["arm", "dataset"], sort=False)[["inside", "rows"]].sum().query("rows >= @LEAST_ROWS")
    shares = (totals["inside"] / totals["rows"]).groupby("arm", sort=False)
    print((totals["inside"] / totals["rows"]).unstack("arm").round(2).to_string())
    table = {
        "datasets": shares.size(),
        "inside an 80% interval": shares.apply(lambda it: f"{it.mean():.0%} ± {100 * it.sem():.1f}"),
        "least": shares.min().map("{:.0%}".format),
        "most": shares.max().map("{:.0%}".format),
        "datasets within 70 to 90%": shares.apply(lambda it: f"{it.between(0.7, 0.9).mean():.0%}"),
    }
    publish("coverage", pd.DataFrame(table).rename_axis("rows"))


def slow_sellers(folder):
    data = load(folder, "m5_foods")
    origins = len(data.stamps) - data.horizon * np.arange(YEAR_OF_WINDOWS, 0, -1)
    table = {}
    for metric in ("auto", "MAE"):
        search = tsselect.FeatureSearch(data.horizon, known_future=data.known, holidays=data.holidays, metric=metric)
        rows = []
        for number, origin in enumerate(origins):
            if number % 4 == 0:
                forecaster = tsselect.DirectForecaster(search).fit(data.before(origin))
            seen = data.before(origin, data.horizon)
            found = forecaster.predict(seen).merge(data.frame, on=KEYS)
            total = forecaster.predict_total(seen, per="horizon").forecast.sum()
            rows.append(
                {"sum of the forecasts": found.forecast.sum(), "predict_total": total, "actual": found.target.sum()}
            )
        sums = pd.DataFrame(rows)
        actual = sums.pop("actual")
        misses = sums.sub(actual, axis=0) / actual.mean()
        table[f'metric="{metric}"'] = {name: f"{it.mean():+.1%} ± {100 * it.sem():.1f}" for name, it in misses.items()}
    publish("slow-sellers", pd.DataFrame(table).T)


if __name__ == "__main__":
    run_parts(__doc__, [intervals, slow_sellers], data=True)
