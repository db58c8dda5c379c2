import holidays
import numpy as np
import pandas as pd
import pytest

import tsselect
from tsselect.features.anniversaries import _year_before
from tsselect.features.calendar import Holiday
from tsselect.panel.frames import Keys, LongFrame
from tsselect.panel.grid import read_grid
from tsselect.panel.occasions import check_countries, holiday_table, is_day_off, step_days, weekend_days
from tsselect.panel.timeline import Frequency, place_times
from tsselect.panel.week_stamps import with_week_stamps


def timeline(times):
    return read_grid(LongFrame(pd.DataFrame({"ds": times, "y": 1.0}), Keys()), 0, None).timeline


def days(first, last):
    return timeline(pd.date_range(first, last))


def dates(numbers):
    return pd.DatetimeIndex(np.asarray(numbers).astype("datetime64[D]"))


@pytest.mark.parametrize(
    ("freq", "period"),
    [
        ("MS", "M"),
        ("ME", "M"),
        ("BME", "M"),
        ("QS", "Q"),
        ("QE", "Q"),
        ("YE", "Y"),
        ("W-SUN", "W-SUN"),
        ("W-FRI", "W-FRI"),
        ("W-MON", "W-SUN"),
        ("B", "D"),
    ],
)
def test_a_step_counts_the_holidays_of_its_own_period(freq, period):
    times = pd.date_range("2015-01-01", "2023-12-31", freq=freq)
    periods = pd.to_datetime(list(holidays.country_holidays("DE", years=range(2014, 2025)))).to_period(period)
    expected = periods.value_counts().reindex(times.to_period(period), fill_value=0).tolist()
    assert Holiday("DE").on(timeline(times)).tolist() == expected
    if freq != "B":
        assert Holiday("DE").on(timeline(times.to_period(period))).tolist() == expected


@pytest.mark.parametrize("freq", ["SMS", "SME", "2W-MON", "2MS", "10D"])
def test_steps_cover_each_day_once(freq):
    first, last = step_days(timeline(pd.date_range("2023-01-01", periods=30, freq=freq)))
    np.testing.assert_array_equal(first[1:], last[:-1] + 1)


def test_a_plan_that_does_not_say_takes_a_week_to_start_at_its_stamp():
    times = pd.date_range("2023-01-01", periods=9, freq="W-SUN")
    assert dates(step_days(place_times(times, Frequency.from_plain("W-SUN"), 0)[0])[0]).tolist() == list(times)


def test_an_occasion_keeps_its_name():
    table = holiday_table(days("2020-01-01", "2034-12-31"), ["TR"])
    assert not table["occasion"].str.contains("estimated|;").any()
    eid = table[table["occasion"] == "Eid al-Fitr"]
    assert eid["part"].tolist() == [0, 1, 2] * (len(eid) // 3)
    assert len(eid) >= 3 * 17


def test_one_name_in_two_countries_is_two_occasions_unless_they_share_the_day():
    table = holiday_table(days("2023-01-01", "2023-12-31"), ["US", "DE"])
    names = table["occasion"][dates(table["day"]).year == 2023]
    assert names[names.str.contains("Labor|: Christmas Day")].tolist() == [
        "DE: Labor Day",
        "US: Labor Day",
        "US: Christmas Day",
    ]


@pytest.mark.parametrize(
    ("country", "day", "before"),
    [
        ("DE", "2009-05-21", "2008-05-01"),  # Ascension Day had fallen on Labor Day
        ("TR", "2023-04-22", "2022-05-03"),  # the second of three days
        ("TR", "2023-04-24", "2022-05-05"),  # the day after them
        ("US", "2020-07-03", "2019-07-04"),  # the day off for a Saturday
        ("US", "2023-08-15", "2022-08-15"),
    ],
)
def test_the_same_occasion_a_year_before(country, day, before):
    line = days(pd.Timestamp(day) - pd.Timedelta(days=500), day)
    assert line.stamps[_year_before(line, (country,))[-2]] == pd.Timestamp(before)


def test_the_weekend_is_the_countrys_at_the_time():
    assert (weekend_days(["SA"]), weekend_days([])) == ((4, 5), (5, 6))
    for first, weekend in (("2021-03-01", [4, 5]), ("2022-03-07", [5, 6])):
        week = timeline(pd.date_range(first, periods=7))
        assert np.flatnonzero(is_day_off(week, ["AE"])).tolist() == weekend


def test_years_without_a_calendar_are_named():
    with pytest.warns(tsselect.TSSelectWarning, match="of DE in 1980 to 19"):
        holiday_table(days("1980-01-01", "1995-01-01"), ["DE"])
    with pytest.warns(tsselect.TSSelectWarning, match="of IN in 1999 to 2000,"):
        holiday_table(days("1999-01-01", "2003-01-01"), ["IN"])


@pytest.mark.filterwarnings("error")
def test_years_that_the_data_lacks_give_no_warning():
    assert len(holiday_table(days("2001-01-01", "2001-12-31"), ["IN-KA"]))


def test_a_region_is_named_in_any_case():
    check_countries(["DE-Augsburg", "de-augsburg", "us-ca", "US-California"])
    with pytest.raises(ValueError, match="unknown country 'DE-Atlantis'"):
        check_countries(["DE-Atlantis"])


def sundays(days_before, seed, lift=60):
    """Weeks that begin `days_before` their stamp, with a peak in that of Christmas."""
    times = pd.date_range("2018-01-07", "2022-11-27", freq="W-SUN")
    first = times - pd.Timedelta(days=days_before)
    has_christmas = (first.month == 12) & (first.day > 18) & (first.day <= 25)
    target = 100 + lift * has_christmas + np.random.default_rng(seed).normal(0, 3, len(times))
    return pd.DataFrame({"ds": times, "y": target})


@pytest.mark.parametrize(("days_before", "lift", "is_end"), [(0, 60, False), (6, 60, True), (0, 0, True)])
def test_holidays_tell_whether_a_sunday_starts_its_week(days_before, lift, is_end):
    for seed in range(5):
        grid = read_grid(LongFrame(sundays(days_before, seed, lift), Keys()), 1, None)
        assert with_week_stamps(grid, ["US"]).timeline.frequency.stamps_end == is_end


@pytest.mark.parametrize("days_before", [0, 6])
def test_a_christmas_on_a_sunday_is_forecast_in_its_own_week(days_before):
    frame = sundays(days_before, 0)
    forecaster = tsselect.DirectForecaster(tsselect.FeatureSearch(6, holidays=["US"])).fit(frame)
    forecast = forecaster.predict(frame).set_index("ds")["forecast"]
    assert forecast[forecast > 130].index.tolist() == [pd.Timestamp("2022-12-25")]
