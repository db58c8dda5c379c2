"""Holidays and dates, on series whose right answer is known."""

import holidays
import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter
from known import forecast, panel, plan_of

EASTERS = pd.DatetimeIndex([easter(year) for year in range(2000, 2030)])


def on(dates, month, day):
    return (dates.month == month) & (dates.day == day)


def worst_miss(found):
    return ((found.forecast - found.truth).abs() / found.truth.groupby(found.segment).transform("max")).max()


@pytest.mark.parametrize("countries", [["DE"], []])
def test_only_the_shops_that_close_at_christmas_are_forecast_to(countries):
    def make(dates, random, number):
        return {"truth": 100.0 * (1 + 0.2 * (dates.dayofweek > 4)) * ~(on(dates, 12, 25) & (number < 2))}

    found = forecast(panel(make, 1812, 14, segments=4), 14, holidays=countries)
    assert (found.truth == 0).sum() == 2
    assert (found.forecast[found.truth == 0] == 0).all()
    assert worst_miss(found) < 0.06


def test_the_days_around_a_moving_holiday():
    def make(dates, random, number):
        lift = 0.5 * dates.isin(EASTERS - pd.Timedelta(days=3)) - 0.6 * dates.isin(EASTERS - pd.Timedelta(days=2))
        return {"truth": 50 * (1 + number) * (1 + lift)}

    found = forecast(panel(make, 1546, 14), 14, holidays=["DE"])
    assert found.truth.nunique() > 3
    assert worst_miss(found) < 0.05


def test_a_day_off_takes_nothing_more_from_a_weekend():
    days_off = pd.DatetimeIndex(list(holidays.country_holidays("DE", years=range(2015, 2024))))

    def make(dates, random, number):
        return {"truth": np.where((dates.dayofweek > 4) | dates.isin(days_off), 40.0, 100.0)}

    found = forecast(panel(make, 2545, 14, start="2015-01-01"), 14, holidays=["DE"])  # Christmas is a Saturday
    assert found.timestamp.eq("2021-12-25").any()
    assert worst_miss(found) < 0.06


@pytest.mark.parametrize(("freq", "length", "horizon"), [("W-MON", 478, 12), ("W-SAT", 478, 12), ("MS", 109, 6)])
def test_easter_in_longer_steps(freq, length, horizon):
    def make(dates, random, number):
        friday = EASTERS - pd.Timedelta(days=2)
        step = dates.searchsorted(friday) if freq == "W-SAT" else dates.searchsorted(friday, "right") - 1
        is_inside = (friday > dates[0]) & (friday < dates[-1])
        return {"truth": 100.0 + 50 * np.isin(np.arange(len(dates)), step[is_inside])}

    found = forecast(panel(make, length, horizon, freq, 1, "2015-01-01", 0.02), horizon, holidays=["DE"])
    assert found.truth.max() == 150
    assert worst_miss(found) < 0.08


def test_a_holiday_in_hours():
    def make(dates, random, number):
        return {"truth": (100 + 50 * np.sin(dates.hour / 4)) * np.where(on(dates, 7, 4), 0.3, 1)}

    frame = panel(make, 24 * 745, 48, "h", 1, "2019-06-19")
    found = forecast(frame, 48, holidays=["US"])
    assert on(found.timestamp.dt, 7, 4).any()
    assert worst_miss(found) < 0.08


@pytest.mark.parametrize(
    ("is_on", "name"),
    [
        (lambda dates: dates.is_month_end, "the month's last day"),
        (lambda dates: on(dates, 2, 14), "14 February"),
        (lambda dates: dates.isin(pd.date_range("2019", "2024", freq="BME")), "the month's last working day"),
        (lambda dates: (dates.month == 2) & (dates.dayofweek == 6) & (dates.day < 8), "the first Sunday of February"),
    ],
)
def test_what_the_calendar_repeats_needs_no_holidays(is_on, name):
    frame = panel(lambda dates, random, number: {"truth": 100 + 300.0 * is_on(dates)}, 1492, 28, segments=2)
    assert plan_of(frame, 28).effects().query("size > 2").effect.tolist() == [name]
    assert worst_miss(forecast(frame, 28)) < 0.06


def test_a_peak_that_all_shops_had_once_and_not_again_is_no_occasion():
    frame = panel(lambda dates, random, number: {"truth": 100 + 150.0 * (dates == "2020-03-12")}, 1160, 14)
    assert plan_of(frame, 14).effects().empty


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["noise", "walk", "counts", "spikes"])
def test_series_without_occasions_show_next_to_none(kind):
    def make(dates, random, number):
        draws = {
            "noise": lambda: 100 + 20 * np.sin(dates.dayofyear / 58),
            "walk": lambda: 100 * np.exp(np.cumsum(random.normal(0, 0.02, len(dates)))),
            "counts": lambda: random.poisson(0.4, len(dates)),
            "spikes": lambda: 10 + random.pareto(2, len(dates)),
        }
        return {"truth": np.asarray(draws[kind](), dtype=float)}

    frames = [panel(make, 1100, 7, segments=4, seed=seed) for seed in range(6)]
    found = [len(plan_of(frame, 7, holidays=["US"], selector="passthrough").effects()) for frame in frames]
    assert np.mean(found) <= 1.5


def test_a_holiday_that_fell_on_a_weekend_last_year():
    days_off = pd.DatetimeIndex(list(holidays.country_holidays("US", years=range(2015, 2017))))

    def make(dates, random, number):
        return {"truth": np.where((dates.dayofweek > 4) | dates.isin(days_off), 40.0, 100.0)}

    found = forecast(panel(make, 545, 14, start="2015-01-01"), 14, holidays=["US"])
    assert found.forecast[found.timestamp == "2016-07-04"].to_numpy() == pytest.approx(40, rel=0.1)


@pytest.mark.parametrize(("freq", "length", "horizon"), [("D", 875, 28), ("W", 122, 10), ("MS", 39, 6)])
def test_a_seasonal_business_opens_as_in_earlier_years(freq, length, horizon):
    def make(dates, random, number):
        return {"truth": 100.0 * (np.isin(dates.month, [6, 7, 8]) | (number == 0))}

    found = forecast(panel(make, length, horizon, freq), horizon)
    assert found.truth.nunique() == 2
    assert ((found.forecast - found.truth).abs() > 12).sum() <= 2 * (freq == "W")  # a week may lie on both sides


def test_times_out_of_stock_that_overlap_are_no_off_season():
    def make(dates, random, number):
        is_out = dates.isin(pd.date_range("2019-03-01", "2019-06-30")) | dates.isin(
            pd.date_range("2020-05-01", "2020-09-30")
        )
        return {"truth": 100.0 * ~is_out}

    assert "off season" not in plan_of(panel(make, 800, 7), 7).effects().kind.tolist()
