"""The default forecaster, and Chronos-2 as its authors run it, as models that fev can evaluate."""

from math import ceil

import datasets
import fev
import numpy as np
import pandas as pd
from fev_tasks import JOIN
from scipy.special import ndtri

import tsselect

KEYS = ["segment", "timestamp"]
_FITTED_ROWS = 100_000  # a task is fitted as often as this allows, but at least twice


class TsselectModel(fev.ForecastingModel):
    """Every task gets the same settings. Between fits, the forecaster is given the newer history as it is."""

    def __init__(self, blend_with=()):
        super().__init__()
        self.blend_with = list(blend_with)

    def _fit_predict(self, task):
        predictions, gaps, forecaster = [], [], None
        windows_per_fit = _windows_per_fit(task)
        for number, window in enumerate(task.iter_windows(num_proc=1)):
            history, future = frames(task, window)
            seen = pd.concat([history, future], ignore_index=True)
            try:
                if number % windows_per_fit == 0 or forecaster is None:
                    with self._record_training_time():
                        forecaster = self._forecaster(task).fit(seen)
                with self._record_inference_time():
                    values = _quantiles(forecaster, seen, future, task)
            except ValueError as error:  # such as too little history, or a blank in a known input
                print(f"{task.task_name}: window {number} is forecast as seasonal naive. {error}")
                values = np.full((len(future), len(_shares(task))), np.nan)
            is_gap = np.isnan(values).any(axis=1)
            if is_gap.any():
                values[is_gap] = _seasonal_naive(history, task)[is_gap]
            gaps.append(is_gap.mean())
            predictions.append(_predictions(values, task))
        self.naive_share = float(np.mean(gaps))
        return predictions

    def _forecaster(self, task):
        search = tsselect.FeatureSearch(task.horizon, known_future=task.known_dynamic_columns, metric="MAE")
        return tsselect.DirectForecaster(search, level=80, blend_with=self.blend_with)


class ChronosAloneModel(fev.ForecastingModel):
    def __init__(self):
        from chronos import BaseChronosPipeline

        super().__init__()
        self.pipeline = BaseChronosPipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
        self.naive_share = 0.0

    def _fit_predict(self, task):
        predictions, self.inference_time = self.pipeline.predict_fev(task, batch_size=100, cross_learning=True)
        return predictions


def frames(task, window):
    """The history and the future rows, with a segment for each target of each series, one target after another."""
    past, future, static = fev.convert_input_data(window, "pandas")
    names = {task.id_column: "segment", task.timestamp_column: "timestamp"}
    if static is not None:
        past, future = (frame.merge(static, on=task.id_column, how="left") for frame in (past, future))
    past, future = past.rename(columns=names), future.rename(columns=names)
    _align_ends(past, future, task.freq)
    histories, futures = [], []
    for target in task.target_columns:
        suffix = f"{JOIN}{target}" if task.is_multivariate else ""
        history = past.drop(columns=task.target_columns).assign(target=past[target].astype(float))
        histories.append(history.assign(segment=past["segment"] + suffix))
        futures.append(future.assign(segment=future["segment"] + suffix))
    return pd.concat(histories, ignore_index=True), pd.concat(futures, ignore_index=True)


def _align_ends(past, future, freq):
    """Where series end at different times, move each to end with the latest, so that none sees another's future."""
    ends = future.groupby("segment")["timestamp"].max()
    if ends.nunique() == 1:
        return
    future_back = future.groupby("segment").cumcount(ascending=False)
    past_back = past.groupby("segment").cumcount(ascending=False) + future_back.max() + 1
    stamps = pd.date_range(end=ends.max(), periods=past_back.max() + 1, freq=freq, unit="s")[::-1]
    past["timestamp"], future["timestamp"] = stamps[past_back], stamps[future_back]


def _windows_per_fit(task):
    stamps = task.load_full_dataset(num_proc=1).data.table[task.timestamp_column]
    rows = len(stamps.combine_chunks().flatten()) * len(task.target_columns)
    return ceil(task.num_windows / max(2, _FITTED_ROWS // rows))


def _shares(task):
    """The median, which is the point forecast, and then the task's quantiles."""
    return [0.5, *task.quantile_levels]


def _quantiles(forecaster, seen, future, task):
    """Future rows x `_shares`; NaN where there is no forecast."""
    forecast = forecaster.predict(seen, quantiles=sorted(set(_shares(task))))
    forecast = future[KEYS].merge(forecast, on=KEYS, how="left")
    return forecast[[f"q{share}" for share in _shares(task)]].to_numpy(dtype=float, copy=True)


def _seasonal_naive(history, task):
    """Future rows x `_shares`, with normal errors."""
    steps, parts = np.arange(task.horizon), []
    for _, values in history.groupby("segment", sort=False)["target"]:
        values = values.ffill().fillna(0).to_numpy()
        period = task.seasonality if len(values) > task.seasonality else 1
        changes = values[period:] - values[:-period]
        variance = np.mean(changes**2) if len(changes) else 0.0
        spread = np.sqrt(variance * (1 + steps // period))
        parts.append(values[-period:][steps % period, None] + np.outer(spread, ndtri(_shares(task))))
    return np.concatenate(parts)


def _predictions(values, task):
    names = ["predictions", *map(str, task.quantile_levels)]
    by_target = values.reshape(len(task.target_columns), -1, task.horizon, len(names))
    return datasets.DatasetDict(
        {
            target: datasets.Dataset.from_dict({name: block[..., at] for at, name in enumerate(names)})
            for target, block in zip(task.target_columns, by_target, strict=True)
        }
    )
