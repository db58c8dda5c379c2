"""How often `check` raises a false alarm, and how often it catches errors that have doubled."""

import numpy as np
import pandas as pd
from common import publish, run_parts
from joblib import Parallel, delayed
from scipy.signal import lfilter

import tsselect

SEEDS = 20
LATER = (1, 4, 12)  # horizons after the fit, at which an unchanged process is checked
DOUBLED_FOR = 4  # horizons


def _season(shape, period=7):
    return 1 + 0.3 * np.sin(2 * np.pi * np.arange(shape[1]) / period)


# Each takes a generator and segments x times of the noise's scale, and gives the series.
def steady(random, scale):
    return 100 * _season(scale.shape) + 5 * scale * random.normal(size=scale.shape)


def walk(random, scale):
    return 1000 + np.cumsum(5 * scale * random.normal(size=scale.shape), axis=1)


def shared_shocks(random, scale):
    shared = lfilter([1], [1, -0.8], scale[0] * random.normal(size=scale.shape[1]))
    sizes = 20 * (1 + np.arange(len(scale)))[:, None]
    return sizes * _season(scale.shape) * np.exp(0.04 * shared + 0.05 * scale * random.normal(size=scale.shape))


def growth(random, scale):
    trend = 100 * np.exp(0.003 * np.arange(scale.shape[1]))
    return trend * _season(scale.shape) * (1 + 0.05 * scale * random.normal(size=scale.shape))


def heavy_tails(random, scale):
    return 100 * _season(scale.shape) + 3 * scale * random.standard_t(3, size=scale.shape)


def slow_sellers(random, scale):
    """Where the noise doubles, so does every sale."""
    return scale * random.poisson(np.linspace(0.1, 2, len(scale))[:, None], scale.shape)


def months(random, scale):
    trend = 100 + 0.5 * np.arange(scale.shape[1])
    return trend * _season(scale.shape, 12) + 4 * scale * random.normal(size=scale.shape)


# The process, its segments, the steps that are fitted, the horizon and the frequency.
CASES = {
    "one daily series": (steady, 1, 400, 7, "D"),
    "one random walk": (walk, 1, 400, 14, "D"),
    "10 series with shared shocks": (shared_shocks, 10, 300, 7, "D"),
    "3 series that triple in a year": (growth, 3, 300, 14, "D"),
    "3 series with heavy tails": (heavy_tails, 3, 300, 7, "D"),
    "12 slow sellers": (slow_sellers, 12, 250, 7, "D"),
    "5 monthly series of 5 years": (months, 5, 60, 6, "MS"),
}


def _frame(values, freq):
    stamps = pd.date_range("2015-01-01", periods=values.shape[1], freq=freq)
    keys = pd.MultiIndex.from_product([range(len(values)), stamps], names=["segment", "timestamp"])
    return pd.DataFrame({"target": values.ravel()}, keys).reset_index()


def _trial(name, seed):
    process, segments, length, horizon, freq = CASES[name]

    def data(horizons, doubled_from=np.inf):
        """The same draws each time."""
        times = np.arange(length + max(LATER) * horizon)
        scale = np.tile(np.where(times >= length + doubled_from * horizon, 2.0, 1.0), (segments, 1))
        return _frame(process(np.random.default_rng(seed), scale)[:, : length + horizons * horizon], freq)

    forecaster = tsselect.DirectForecaster(tsselect.FeatureSearch(horizon)).fit(data(0))
    unchanged = [forecaster.check(data(horizons)) for horizons in LATER]
    return {
        "process": name,
        "unchanged, called stale": np.mean([check.is_stale for check in unchanged]),
        "unchanged, a segment named": np.mean([(check.findings.finding == "segment").any() for check in unchanged]),
        "doubled after the fit, caught": forecaster.check(data(DOUBLED_FOR, 0)).is_stale,
        "doubled after 8 good horizons, caught": forecaster.check(data(max(LATER), max(LATER) - DOUBLED_FOR)).is_stale,
    }


def rates(_):
    trials = pd.DataFrame(Parallel(-1)(delayed(_trial)(name, seed) for name in CASES for seed in range(SEEDS)))
    trials = trials.set_index("process").astype(float)
    table = trials.groupby("process", sort=False).mean().map("{:.0%}".format)
    table.loc["all"] = [f"{column.mean():.1%} ± {100 * column.sem():.1f}" for _, column in trials.items()]
    publish("check-rates", table)


if __name__ == "__main__":
    run_parts(__doc__, [rates])
