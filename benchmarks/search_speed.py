"""The search beside AutoMLForecast, a plan beside `MLForecast.preprocess`, and both as the data grows."""

import tracemalloc
from time import perf_counter

import optuna
import pandas as pd
from common import best_seconds, publish, run_parts, seconds, times
from mlforecast import MLForecast
from mlforecast import lag_transforms as lag
from mlforecast.auto import AutoMLForecast, AutoModel
from recipe import fixed_model
from shapes import retail
from windows import load

import tsselect

NIXTLA = {"timestamp": "ds", "segment": "unique_id", "target": "y"}


def _once(function):
    start = perf_counter()
    function()
    return perf_counter() - start


def against_auto(folder):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    rows = {}
    for name, season in {"nordic_merch_sales": 7, "melbourne_pedestrians": 24, "aus_accommodation": 4}.items():
        data = load(folder, name)
        frame = data.frame[list(NIXTLA)].rename(columns=NIXTLA)
        ours = tsselect.DirectForecaster(tsselect.FeatureSearch(data.horizon, holidays=data.holidays))
        theirs = AutoMLForecast(
            {"model": AutoModel(fixed_model().set_params(n_jobs=2), lambda trial: {})}, data.freq, season
        )
        own = best_seconds(lambda ours=ours, frame=frame: ours.fit(frame), budget=4)
        peer = _once(
            lambda theirs=theirs, frame=frame, data=data: theirs.fit(
                frame, 3, data.horizon, 30, optimize_kwargs={"catch": (Exception,)}
            )
        )
        rows[name] = {
            "AutoMLForecast": seconds(peer),
            "search and default model": seconds(own),
            "ratio (2x)": times(peer / own),
        }
    publish("auto", pd.DataFrame(rows).T)


def against_preprocess(_):
    rows = {}
    for segments in (20, 1000):
        frame = retail(segments, 1000, sparse=False)[list(NIXTLA)].rename(columns=NIXTLA)
        plan = tsselect.FeatureSearch(28, selector=tsselect.TreeSelector(25)).fit(frame).plan_
        windows = [
            kind(size) for size in (7, 28) for kind in (lag.RollingMean, lag.RollingStd, lag.RollingMin, lag.RollingMax)
        ]
        windows += [lag.RollingQuantile(0.5, 28), lag.SeasonalRollingMean(7, 4), lag.SeasonalRollingMean(7, 12)]
        windows += [lag.SeasonalRollingQuantile(0.5, 7, 4), *map(lag.ExponentiallyWeightedMean, (0.1, 0.3))]
        host = MLForecast([], "D", range(28, 36), {28: windows}, ["dayofweek", "month", "dayofyear"], num_threads=2)
        own = best_seconds(lambda plan=plan, frame=frame: plan.training_table(frame), budget=3) / len(plan.features)
        peer = best_seconds(lambda host=host, frame=frame: host.preprocess(frame, static_features=[]), budget=3) / len(
            host.ts.features
        )
        rows[f"{segments:,} x 1,000"] = {
            "preprocess": seconds(peer),
            "a plan": seconds(own),
            "ratio (2x)": times(peer / own),
        }
    publish("preprocess", pd.DataFrame(rows).T.rename_axis("per feature"))


def growth(_):
    rows = {}
    for segments, days in ((500, 1000), (5000, 1000), (30_000, 170)):
        frame, search = retail(segments, days), tsselect.FeatureSearch(28, known_future=["price"])
        took = best_seconds(lambda search=search, frame=frame: search.fit(frame))
        tracemalloc.start()
        search.fit(frame)
        rows[f"{segments:,} x {days:,}"] = {
            "search": seconds(took),
            "peak extra memory": f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB",
        }
        tracemalloc.stop()
    publish("search growth", pd.DataFrame(rows).T.rename_axis("segments x days"))


if __name__ == "__main__":
    run_parts(__doc__, [against_auto, against_preprocess, growth], data=True)
