"""The feature search against the usual recipe and a seasonal naive forecast, on the public datasets."""

from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from common import arguments, publish, scored_folds, with_error
from recipe import fixed_model, recipe_forecasts, seasonal_naive

import tsselect


def rolled(data, fold, forecaster):
    """Fitted once before the window, and asked again at the start of each of its horizons."""
    start = data.start(fold)
    forecaster.fit(data.before(start))
    origins = range(start, start + data.window, data.horizon)
    forecast = pd.concat([forecaster.predict(data.before(origin, data.horizon)) for origin in origins])
    return forecast.pivot(index="timestamp", columns="segment").reindex(data.stamps[start : start + data.window])


def score(data, fold):
    rows = {"seasonal naive": data.errors(fold, seasonal_naive(data, fold))}
    rows["recipe"] = data.errors(fold, recipe_forecasts(data, fold, {"": None})[""][0])
    for metric in ("MAE", "RMSE"):
        began = process_time()
        search = tsselect.FeatureSearch(data.horizon, known_future=data.known, holidays=data.holidays, metric=metric)
        plan = search.fit(data.before(data.start(fold))).plan_
        searching = process_time() - began
        for name, model in {"fixed model": fixed_model(), "default model": None}.items():
            began = process_time()
            forecast = rolled(data, fold, tsselect.DirectForecaster(plan, model))["forecast"]
            seconds = searching + process_time() - began
            row = data.errors(fold, forecast.reindex(columns=data.wide().columns))
            rows[f"{name}, {metric}"] = row | {"seconds": seconds, "features": len(plan.features)}
    return rows


def _headline(mae, cpu_seconds):
    names = {
        "seasonal naive": "Seasonal naive",
        "Chronos-2": "Chronos-2, pretrained",
        "fixed model, MAE": "The search's features, in the recipe's LightGBM",
        "default model, MAE": "The search, in its default model",
    }
    seconds = cpu_seconds.dropna().map("{:.1f}".format)
    table = pd.DataFrame({"Error": mae.apply(with_error), "CPU seconds to search, fit and forecast": seconds})
    return table.reindex(list(names)).rename(names).fillna("").rename_axis(None)


def main():
    given = arguments(__doc__, data=True)
    rows = scored_folds(given.data, score, given.parts)
    mae, rmse = (rows.pivot_table(metric, "dataset", "arm", sort=False) for metric in ("MAE", "RMSE"))
    mae["Chronos-2"] = pd.read_csv(Path(__file__).parent / "published" / "chronos_2.csv", comment="#", index_col=0)[
        "Chronos-2"
    ]
    mae, rmse = mae.div(mae["recipe"], axis=0), rmse.div(rmse["recipe"], axis=0)
    arms = list(mae)
    means = rows.groupby("arm")[["bias", "seconds", "features"]].mean()
    summary = {
        "MAE": mae[arms].apply(with_error),
        "worst dataset": mae[arms].max().map("{:.2f}".format),
        "RMSE": rmse.filter(arms).apply(with_error),
        "bias": means["bias"].map("{:+.1%}".format),
        "CPU seconds": means["seconds"].dropna().map("{:.1f}".format),
    }
    publish("search", pd.DataFrame(summary).reindex(arms).fillna("").rename_axis("arm"))
    publish("headline", _headline(mae, means["seconds"]))
    shown = [arm for arm in arms if "RMSE" not in arm and arm != "recipe"]
    publish("search by dataset", mae[shown].map("{:.2f}".format))
    print("default model against Chronos-2:", with_error(mae["default model, MAE"] / mae["Chronos-2"]))
    print("most against seasonal naive:", np.max(mae["fixed model, MAE"] / mae["seasonal naive"]))


if __name__ == "__main__":
    main()
