"""Features follow the local clock when it is changed, and still read nothing after their origin."""

import numpy as np
import pandas as pd
import pytest

import tsselect
from tsselect.features.calendar import Phase
from tsselect.features.origins import RowIndex

CHANGES = [
    ("Europe/London", "2024-03-31", "h"),
    ("Europe/London", "2024-10-27", "h"),
    ("America/New_York", "2024-11-03", "30min"),
    ("America/Santiago", "2024-09-08", "h"),  # at midnight
]


def load(zone, day, freq):
    """Three weeks up to three days after `day`."""
    start = pd.Timestamp(day) - pd.Timedelta(days=18)
    times = pd.date_range(start, start + pd.Timedelta(days=21), freq=freq, tz=zone)
    return pd.DataFrame({"timestamp": times, "segment": "a", "target": 100.0 + times.hour})


def every_candidate(frame, horizon, **options):
    return tsselect.FeatureSearch(horizon, selector="passthrough", **options).fit(frame).plan_


@pytest.mark.parametrize(("zone", "day", "freq"), CHANGES)
def test_a_week_ago_is_the_same_local_time(zone, day, freq):
    frame = load(zone, day, freq)
    plan = every_candidate(frame, 6)
    table = plan.training_table(frame).tail(200)
    found = plan.to_target(table, table[f"season_{plan.frequency.steps_in(7)}_last_1"])
    np.testing.assert_allclose(found, frame["target"].tail(200), rtol=1e-4)


def test_the_hour_that_was_skipped_holds_the_one_before():
    frame = load(*CHANGES[0]).query("timestamp.dt.month == 3")
    plan = every_candidate(frame, 3)
    table = plan.future_table(frame)
    np.testing.assert_allclose(plan.to_target(table, table["season_24_last_1"]), [100, 100, 102], rtol=1e-4)


@pytest.mark.parametrize(("zone", "day", "freq"), CHANGES[:3])
def test_no_feature_reads_past_its_origin(zone, day, freq):
    random = np.random.default_rng(0)
    frame = pd.concat([load(zone, day, freq).assign(segment=name) for name in "abc"])
    frame["target"] += random.normal(size=len(frame))
    frame["rain"] = random.random(len(frame))
    plan = every_candidate(frame, 5)
    grid = plan.read(frame)[1]
    midnight = int(np.argmax(grid.timeline.local >= day))
    for origin in range(midnight - 1, midnight + 7):
        index = RowIndex(np.zeros(5, dtype=int), origin + np.arange(1, 6), np.arange(1, 6))
        whole, known = (plan.tables(it, index, plan.references[:1])[0].x for it in (grid, grid.as_of(origin, 5, ())))
        np.testing.assert_array_equal(whole, known)


def test_a_cycle_that_the_calendar_does_not_name_stays_on_elapsed_time():
    frame = load(*CHANGES[0])
    table = every_candidate(frame, 3, features=[Phase(10)]).training_table(frame)
    assert (table["phase_10"].diff().dropna() % 10 == 1).all()


def test_six_hourly_rows_may_follow_the_local_clock():
    times = pd.date_range("2024-03-01", "2024-04-05", freq="6h").tz_localize("Europe/Berlin")
    frame = pd.DataFrame({"timestamp": times, "target": 100.0 + times.hour})
    assert every_candidate(frame[:-4], 4).future_table(frame[:-4])["timestamp"].tolist() == list(times[-4:])


@pytest.mark.parametrize("zone", ["UTC", "+05:30", "-03:00", "Asia/Tokyo"])
def test_a_saved_plan_keeps_its_clock(zone):
    frame = load(zone, "2024-01-20", "h")
    plan = tsselect.FeaturePlan.from_json(every_candidate(frame, 3).to_json())
    moved = frame.assign(timestamp=frame["timestamp"].dt.tz_convert("America/New_York"))
    assert plan.future_table(moved)["time_of_day"].tolist() == [1, 2, 3]
