import numpy as np
import pandas as pd
import pytest

import tsselect
from tsselect.panel import grid
from tsselect.panel.frames import Keys, LongFrame
from tsselect.panel.timeline import place_times


@pytest.mark.parametrize("freq", ["h", "15min", "D", "B", "W-FRI", "2W-FRI", "30D", "MS", "ME", "3MS"])
def test_the_frequency_is_found_despite_missing_dates(freq):
    stamps = pd.date_range("2021-01-01", periods=43, freq=freq)
    timeline, ticks = place_times(stamps[:40].delete([1, 2, 20]), None, 3)
    assert timeline.stamps.equals(stamps)
    assert ticks[:3].tolist() == [0, 3, 4]
    assert place_times(stamps[5:], timeline.frequency, 0)[0].first_step == timeline.first_step + 5


def test_numbered_steps_keep_their_gaps():
    assert place_times(pd.Index([10, 15, 20, 30]), None, 0)[1].tolist() == [0, 1, 2, 4]


@pytest.mark.parametrize(
    ("stray", "message"),
    [("2201-01-01", "2201.*mistyped"), ("2021-01-02 00:07", "00:07.*--freq"), ("2021-01-16", "limit")],
)
def test_a_mistyped_date_is_refused_before_any_grid_is_built(stray, message, monkeypatch):
    monkeypatch.setattr(grid, "MAX_CELLS", 200)
    frame = pd.DataFrame({"ds": [*pd.date_range("2021-01-01", periods=100, freq="h"), pd.Timestamp(stray)], "y": 1})
    with pytest.raises(ValueError, match=message):
        grid.read_grid(LongFrame(frame, Keys()), 1, None)


def future(times, horizon=3, **options):
    frame = pd.DataFrame({"ds": times, "y": np.arange(len(times)) % 5 + 10.0})
    plan = tsselect.FeatureSearch(horizon, selector="passthrough", **options).fit(frame).plan_
    return tsselect.FeaturePlan.from_json(plan.to_json()).future_table(frame)["ds"].tolist()


@pytest.mark.parametrize(
    ("times", "freq"),
    [
        (pd.date_range("2021-01-04", periods=40, freq="W-MON"), "W"),
        (pd.date_range("2021-01-04", periods=40, freq="2W-WED"), "2W"),
        (pd.period_range("2021-01-04", periods=40, freq="W"), "W"),
        (pd.period_range("2021-01-04", periods=40, freq="W-FRI"), "W-FRI"),
        (pd.period_range("2021-01-04", periods=40, freq="W-FRI"), None),
        (pd.period_range("2001", periods=40, freq="Q"), "QE"),
        (pd.period_range("2001", periods=40, freq="M"), "MS"),
        (pd.date_range("2021-01-01", periods=40, freq="SMS").delete(7), None),
        (pd.date_range("2021-01-01", periods=40, freq="SMS-16"), None),
        (pd.date_range("2021-01-01", periods=40, freq="SME"), None),
        (pd.date_range("1690-01-01", periods=330, freq="YS", unit="ns"), None),
        (pd.date_range("1700-01-01", periods=330, freq="YE", unit="ns").delete(7), None),
        (pd.date_range("1200-01-01", periods=80, freq="10YS", unit="s"), None),
    ],
    ids=lambda it: str(getattr(it, "freqstr", it)),
)
def test_the_times_are_continued(times, freq):
    assert future(times[:-3], freq=freq) == list(times[-3:])


def test_a_wrong_weekday_is_told_the_right_one():
    with pytest.raises(ValueError, match="They fit 'W-MON'"):
        future(pd.date_range("2021-01-04", periods=40, freq="W-MON"), freq="W-SUN")


@pytest.mark.parametrize(
    ("times", "horizon"),
    [
        (range(60), 10**12),
        (pd.date_range("2021", periods=60, freq="s"), 10**9),
        (pd.date_range("2021", periods=60, freq="B"), 900_000),
        (pd.date_range("1960", periods=60, freq="YS"), 100_000),
    ],
)
def test_a_huge_horizon_is_refused_by_name(times, horizon):
    with pytest.raises(ValueError, match="horizon"):
        future(times, horizon)
