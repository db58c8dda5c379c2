import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from members import Recorder, grid_of

from tsselect.adapters.histories import adapter_rows
from tsselect.adapters.registry import adapter_from, find_adapter, host_module
from tsselect.features.encoding import describe_inputs
from tsselect.features.origins import RowIndex

STARTS = {"a": 0, "b": 7}


def counting():
    """The target is the day's number, plus 100 in the second segment."""
    parts = []
    for number, (name, start) in enumerate(STARTS.items()):
        day = np.arange(start, 30)
        columns = {"target": day + 100.0 * number, "planned": -day, "measured": 2.0 * day, "floor": number}
        parts.append(pd.DataFrame({"segment": name, "timestamp": day, **columns}))
    return grid_of(pd.concat(parts), 5)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 1), st.integers(7, 34), st.integers(1, 5)), min_size=1, max_size=12))
def test_each_row_is_forecast_from_its_own_origin(rows):
    segment, tick, step = np.array(sorted(rows)).T
    origin = tick - step
    forecast, bounds = adapter_rows(Recorder(), counting(), RowIndex(segment, tick, step), quantiles=[0.9])
    expected = np.minimum(origin, 29) + 100.0 * segment + step
    expected[origin < 7 * segment] = np.nan
    np.testing.assert_array_equal(forecast, expected)
    np.testing.assert_allclose(bounds[0], expected + 0.4)


def test_only_known_inputs_reach_beyond_the_origin():
    grid, member = counting(), Recorder()
    index = RowIndex(np.array([1, 1]), np.array([29, 30]), np.array([2, 3]))
    adapter_rows(member, grid, index, describe_inputs(grid, ["planned"]))
    (history,) = member.histories
    np.testing.assert_array_equal(history.target, 100 + np.arange(7, 28))
    assert set(history.past) == {"planned", "measured"}
    np.testing.assert_array_equal(history.past["measured"], 2 * np.arange(7, 28))
    assert list(history.future) == ["planned"]
    np.testing.assert_array_equal(history.future["planned"], [-28, -29, np.nan])


def test_the_metric_chooses_between_median_and_mean():
    index = RowIndex(np.array([0]), np.array([20]), np.array([1]))
    assert adapter_rows(Recorder(), counting(), index, metric="MAE")[0] == [20]
    assert adapter_rows(Recorder(), counting(), index, metric="RMSE")[0] == [20.25]


def test_other_objects_have_no_adapter():
    assert find_adapter("chronos") is None
    assert host_module(Recorder(), "arms") is None
    for host in ("os", "statsforecast"):
        with pytest.raises(ValueError, match="unknown kind"):
            adapter_from({"host": host})


def test_a_day_is_24_steps_when_the_clocks_change():
    stamps = pd.date_range("2024-03-25", "2024-03-31 23:00", freq="h", tz="Europe/Berlin")
    grid, member = grid_of(pd.DataFrame({"timestamp": stamps, "target": stamps.hour}), 2), Recorder()
    adapter_rows(member, grid, RowIndex(np.array([0]), np.array([len(stamps)]), np.array([1])))
    assert (member.histories[0].target.reshape(7, 24)[:, 8] == 8).all()
