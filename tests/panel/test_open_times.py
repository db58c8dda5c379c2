"""Closed times: which they are, and that the timeline, the plan and the forecast skip them."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import tsselect
from tsselect import FeaturePlan, TSSelectWarning
from tsselect.panel.open_times import OpenTimes, closed_slots
from tsselect.panel.timeline import Frequency

HOURS = pd.date_range("2024-01-01", periods=24 * 7 * 7, freq="h")
DAYS = pd.date_range("2024-01-01", periods=7 * 20)
EARLY_CLOSING = np.where(HOURS.day_of_week == 5, 13, 18)
SCHEDULES = {
    "office hours": HOURS[(HOURS.hour >= 9) & (HOURS.hour < 17) & (HOURS.day_of_week < 5)],
    "eight later hours": HOURS[(HOURS.hour >= 10) & (HOURS.hour < 18) & (HOURS.day_of_week < 5)],
    "eight hours every day": HOURS[(HOURS.hour >= 9) & (HOURS.hour < 17)],
    "a short Saturday": HOURS[(HOURS.hour >= 8) & (HOURS.hour < EARLY_CLOSING) & (HOURS.day_of_week < 6)],
    "nights": HOURS[(HOURS.hour >= 20) | (HOURS.hour < 3)],
    "half past": HOURS[(HOURS.hour >= 9) & (HOURS.hour < 15)] + pd.Timedelta(minutes=30),
    "no Sundays": DAYS[DAYS.day_of_week < 6],
    "Sunday to Thursday": DAYS[~DAYS.day_of_week.isin([4, 5])],
    "Monday to Thursday": DAYS[DAYS.day_of_week < 4],
    "three days a week": DAYS[DAYS.day_of_week.isin([0, 2, 4])],
}
NO_SUNDAYS = SCHEDULES["no Sundays"]


def shop(times, name="a"):
    """Each time of the week has a value of its own."""
    return pd.DataFrame({"timestamp": times, "segment": name, "target": 100.0 + 24 * times.day_of_week + times.hour})


def every_candidate(frame, horizon, **options):
    return tsselect.FeatureSearch(horizon, selector="passthrough", **options).fit(frame).plan_


def in_own_units(plan, table, name):
    return plan.to_target(table, table[name])


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_the_horizon_is_the_next_open_times_and_a_week_ago_is_the_same_time(schedule):
    whole = shop(SCHEDULES[schedule])
    history, future = whole[:-10], whole[-10:]
    plan = FeaturePlan.from_json(every_candidate(history, 10).to_json())
    table = plan.future_table(history)
    assert table["timestamp"].tolist() == future["timestamp"].tolist()
    week = plan.frequency.evened.steps_in(7)
    np.testing.assert_allclose(in_own_units(plan, table, f"season_{week}_last_1"), future["target"], rtol=1e-4)
    assert "point of the week" in plan.describe().description[f"season_{week}_last_1"]


def test_days_of_uneven_hours_still_have_a_daily_season():
    history = shop(SCHEDULES["a short Saturday"])[:-5]  # up to Friday
    plan = every_candidate(history, 5)
    yesterday = in_own_units(plan, plan.future_table(history), "season_10_last_1")
    np.testing.assert_allclose(yesterday, history["target"][-10:-5], rtol=1e-4)


@pytest.mark.parametrize(
    "freq",
    [
        pd.offsets.CustomBusinessDay(holidays=["2024-05-08", "2024-05-15"]),
        pd.offsets.CustomBusinessDay(weekmask="Sun Mon Tue Wed Thu", holidays=["2024-05-15"]),
        pd.offsets.CustomBusinessHour(start="10:00", end="16:00", holidays=["2024-05-15"]),
    ],
    ids=str,
)
def test_a_custom_offset_keeps_its_holidays_and_hours_in_the_plan(freq):
    whole = shop(pd.date_range("2024-03-04", "2024-05-21 23:00", freq=freq))
    history, future = whole.query("timestamp < '2024-05-15'"), whole.query("timestamp >= '2024-05-15'")
    plan = FeaturePlan.from_json(every_candidate(history, len(future), freq=freq).to_json())
    table = plan.future_table(history)
    assert table["timestamp"].tolist() == future["timestamp"].tolist()
    last_week = in_own_units(plan, table, f"season_{plan.frequency.steps_in(7)}_last_1")
    np.testing.assert_allclose(last_week, future["target"], rtol=1e-4)


def test_a_later_row_at_a_closed_time_is_named_and_left_out():
    history = shop(NO_SUNDAYS)
    plan = every_candidate(history, 3)
    sunday = shop(DAYS[-1:])
    with pytest.warns(TSSelectWarning, match="2024-05-19.*closed"):
        found = plan.future_table(pd.concat([history, sunday]))
    pd.testing.assert_frame_equal(found, plan.future_table(history))


def with_future(times, steps):
    frame = shop(times).assign(price=np.arange(len(times)) % 5)
    return frame.assign(target=frame["target"].where(np.arange(len(times)) < len(times) - steps))


def test_future_rows_must_cover_the_horizon_on_the_clock():
    plan = every_candidate(with_future(NO_SUNDAYS, 12), 14, known_future=["price"])
    assert len(plan.future_table(with_future(NO_SUNDAYS, 14))) == 14
    assert len(plan.future_table(with_future(NO_SUNDAYS, 12))) == 12
    with pytest.raises(ValueError, match="there is no row"):
        plan.future_table(with_future(NO_SUNDAYS, 11))


def test_a_plan_without_open_times_has_closed_steps_but_no_forecasts_for_them():
    history = shop(NO_SUNDAYS)
    plan = every_candidate(shop(DAYS), 7)
    table = plan.future_table(history)
    assert table["step"].tolist() == [2, 3, 4, 5, 6, 7]
    with pytest.warns(TSSelectWarning, match="closed for the whole horizon"):
        assert replace(plan, horizon=1).future_table(history).empty


def test_only_the_segment_that_is_closed_gets_no_forecast():
    random = np.random.default_rng(0)
    patchy = [shop(DAYS[(random.random(len(DAYS)) > 0.2) | (DAYS[-1] == DAYS)], f"gaps {it}") for it in range(100)]
    lately = DAYS[(DAYS.day_of_week != 2) | (DAYS < "2024-04-01")]
    frame = pd.concat([shop(DAYS, "always"), shop(lately, "no Wednesdays now"), *patchy])
    counts = every_candidate(shop(DAYS), 7).future_table(frame)["segment"].value_counts()
    assert counts[counts < 7].to_dict() == {"no Wednesdays now": 6}


def test_a_plan_reads_a_grid_of_the_full_clock_as_its_own():
    history = shop(SCHEDULES["a short Saturday"])
    history["target"] += np.random.default_rng(0).normal(size=len(history))
    plan = every_candidate(history, 1)
    own, full = plan.read(history)[1], replace(plan, frequency=Frequency("h")).read(history)[1]
    tables = [plan.tables(it, plan.training_rows(it), plan.references[:1])[0].x[-200:] for it in (own, full)]
    np.testing.assert_array_equal(*tables)


def test_dask_gives_what_pandas_gives():
    dd = pytest.importorskip("dask.dataframe")
    frame = pd.concat([shop(SCHEDULES["a short Saturday"], name) for name in "abc"], ignore_index=True)
    forecaster = tsselect.DirectForecaster(every_candidate(frame, 5), Ridge()).fit(frame)
    found = forecaster.predict(dd.from_pandas(frame, npartitions=3)).compute(scheduler="synchronous")
    np.testing.assert_allclose(found["forecast"], forecaster.predict(frame)["forecast"])
    assert (found["timestamp"].dt.day_of_week == 0).all()


def test_too_fine_a_frequency_is_not_taken_for_closed_times():
    with pytest.raises(ValueError, match="no two timestamps"):
        every_candidate(shop(HOURS[::2]), 3, freq="h")


@pytest.mark.parametrize(
    "change",
    [{"seconds": 0}, {"seconds": 3600}, {"runs": []}, {"runs": [[0, 10**12]]}, {"holidays": ["soon"]}],
    ids=str,
)
def test_damaged_open_times_are_refused(change):
    document = json.loads(every_candidate(shop(NO_SUNDAYS), 3).to_json())
    document["frequency"]["open"] |= change
    with pytest.raises(ValueError, match="damaged"):
        FeaturePlan.from_json(json.dumps(document))


@pytest.mark.parametrize("seed", range(5))
def test_counting_open_slots_equals_listing_them(seed):
    times = OpenTimes.where(np.random.default_rng(seed).random(168) < 0.4)
    listed = HOURS[times.holds(HOURS)]
    counts = times.count_before(listed)
    assert (np.diff(counts) == 1).all()
    np.testing.assert_array_equal(times.starts(counts), listed.to_numpy())


def test_a_shutdown_of_whole_weeks_closes_no_weekday():
    given = np.concatenate([np.arange(70), [140, 141]])
    assert not closed_slots(given, 7, 0.01).any()
