"""What comes back a year later: a peak does, and a mistyped value does not."""

import numpy as np
import pandas as pd
import pytest

import tsselect
from tsselect.features.anniversaries import Anniversary
from tsselect.features.rows import Rows
from tsselect.features.seasons import SeasonalGrowth, SeasonalLag
from tsselect.panel.frames import Keys, LongFrame
from tsselect.panel.grid import read_grid

YEARS = {"D": 364, "W": 52, "MS": 12}
WINDOWS = {"D": 196, "W": 156, "MS": 36}


def seasonal(freq, years):
    """At its lowest at the start of each year."""
    steps = np.arange(int(years * YEARS[freq]))
    return 100 - 40 * np.cos(2 * np.pi * steps / YEARS[freq]) + np.random.default_rng(0).normal(0, 1, len(steps))


def frame_of(freq, values):
    return pd.DataFrame({"ds": pd.date_range("2015-01-01", periods=len(values), freq=freq), "y": values})


def next_row(freq, values):
    grid = read_grid(LongFrame(frame_of(freq, values), Keys()), 1, None)
    return Rows(grid, np.array([0]), np.array([len(values)]), np.array([1]), WINDOWS[freq])


@pytest.mark.parametrize("freq", YEARS)
@pytest.mark.parametrize(("years", "factor"), [(3, 100), (3, 10), (3, 0.01), (3, 0), (1.95, 100)])
def test_a_mistyped_value_is_not_last_years(freq, years, factor):
    values, year = seasonal(freq, years), YEARS[freq]
    right = values[-year]
    values[-year] *= factor
    for feature in (SeasonalLag(year), SeasonalGrowth(year, 3)):
        assert feature.values(next_row(freq, values)) == pytest.approx(right, rel=0.3)


@pytest.mark.parametrize("freq", YEARS)
@pytest.mark.parametrize(("years", "factor"), [(3, 50), (3, 0), (1.95, 9), (1.95, 0)])
def test_a_peak_that_nothing_contradicts_is_last_years(freq, years, factor):
    values, year = seasonal(freq, years), YEARS[freq]
    values[-year::-year] *= factor
    assert SeasonalLag(year).values(next_row(freq, values)) == values[-year]


def test_a_peak_that_moves_as_easter_does_is_kept():
    values = seasonal("D", 3)
    values[[-364, -2 * 364 + 20]] *= 30
    assert SeasonalLag(364).values(next_row("D", values)) == values[-364]


def test_an_anniversary_leaves_a_mistyped_value_out():
    values = seasonal("D", 3)
    values[-365] *= 100
    with np.errstate(all="ignore"):
        assert Anniversary(7, 1).values(next_row("D", values)) == pytest.approx(60, rel=0.1)


@pytest.mark.parametrize("freq", YEARS)
def test_no_value_is_judged_by_a_later_one(freq):
    random = np.random.default_rng(1)
    values = seasonal(freq, 6)
    values[random.choice(len(values), 8)] *= random.choice([0, 0.01, 8, 100], 8)
    whole = next_row(freq, values)
    for stop in random.integers(5, len(values), 10):
        part = next_row(freq, values[:stop])
        np.testing.assert_array_equal(part.column()[:stop], whole.column()[:stop])
        np.testing.assert_array_equal(part.with_peaks(YEARS[freq])[:stop], whole.with_peaks(YEARS[freq])[:stop])


@pytest.mark.slow
@pytest.mark.parametrize("freq", YEARS)
def test_a_mistyped_value_does_not_come_back_in_the_forecast(freq):
    right, year = seasonal(freq, 5), YEARS[freq]
    values = right[: 4 * year - 2].copy()
    values[3 * year] *= 100
    frame = frame_of(freq, values)
    found = tsselect.DirectForecaster(tsselect.FeatureSearch(6)).fit(frame).predict(frame)
    np.testing.assert_allclose(found["forecast"], right[len(values) :][:6], rtol=0.15)
