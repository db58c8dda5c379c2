"""The public datasets, cut to the segments and rolling test windows that every accuracy figure uses."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

MOST_FOLDS, MOST_CELLS = 5, 16_000
# For datasets whose catalog entry names no country, as their segments lie in several.
COUNTRIES = {"nordic_merch_sales": "SE", "epf_prices": "DE"}


def catalog(folder):
    entries = json.loads((Path(folder) / "catalog.json").read_text(encoding="utf-8"))
    return {name: entry for name, entry in entries.items() if "horizon" in entry}


@dataclass
class Dataset:
    name: str
    frame: pd.DataFrame  # long, with a row for every segment and timestamp
    stamps: pd.DatetimeIndex
    freq: str
    horizon: int
    window: int  # the steps of a test window, a whole number of horizons
    n_folds: int
    known: list
    past: list
    holidays: list

    @property
    def days(self):
        return (self.stamps[-1] - self.stamps[0]) / pd.Timedelta(days=len(self.stamps) - 1)

    def wide(self, column="target"):
        return self.frame.pivot(index="timestamp", columns="segment", values=column)

    def start(self, fold):
        """The position of the window's first timestamp; fold 0 is the latest."""
        return len(self.stamps) - (fold + 1) * self.window

    def before(self, position, ahead=0):
        """What is known before a position, with so many future rows."""
        frame = self.frame[self.frame.timestamp <= self.stamps[position - 1 + ahead]].copy()
        frame.loc[frame.timestamp >= self.stamps[position], ["target", *self.past]] = np.nan
        return frame

    def errors(self, fold, forecast):
        """From a window's time x segments, in units of each segment's mean absolute value before it."""
        start, wide = self.start(fold), self.wide()
        actual, size = wide.iloc[start : start + self.window], wide.iloc[:start].abs().mean().replace(0, 1).fillna(1)
        errors = pd.Series(((np.asarray(forecast) - actual) / size).to_numpy().ravel())
        total = np.nanmean(actual / size)
        return {"MAE": errors.abs().mean(), "RMSE": (errors**2).mean() ** 0.5, "bias": errors.mean() / total}


def load(folder, name):
    """The latest 6,000 steps within a day or 1,800 of longer ones, of evenly spaced segments."""
    entry = catalog(folder)[name]
    frame, freq, horizon = (
        pd.read_csv(Path(folder) / entry["file"], parse_dates=["timestamp"]),
        entry["freq"],
        entry["horizon"],
    )
    stamps = pd.date_range(frame.timestamp.min(), frame.timestamp.max(), freq=freq)
    stamps = stamps[-(6000 if stamps[1] - stamps[0] < pd.Timedelta(days=1) else 1800) :]
    wanted = 7 * horizon if freq.endswith("min") else {"h": 168, "D": 56}.get(freq, 0)
    horizons = max(1, min(round(wanted / horizon), len(stamps) // (2 * MOST_FOLDS * horizon)))
    n_folds = int(np.clip(0.4 * len(stamps) // (horizons * horizon), 2, MOST_FOLDS))
    segments, most = sorted(frame.segment.unique()), max(3, MOST_CELLS // len(stamps))
    keys = pd.MultiIndex.from_product(
        [segments[:: max(1, len(segments) // most)][:most], stamps], names=["segment", "timestamp"]
    )
    known, past, country = entry["known_future"], entry["past_only"], entry.get("country") or COUNTRIES.get(name)
    frame = frame.set_index(keys.names).reindex(keys)[["target", *known, *past]].reset_index()
    return Dataset(
        name, frame, stamps, freq, horizon, horizons * horizon, n_folds, known, past, [country] * bool(country)
    )
