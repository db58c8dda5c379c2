import pandas as pd
import pytest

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
