import numpy as np
import pandas as pd
import pytest
from members import grid_of

from tsselect.adapters.histories import adapter_rows
from tsselect.adapters.protocol import SeriesHistory
from tsselect.adapters.registry import find_adapter, host_module
from tsselect.features.future import horizon_rows

statsforecast = pytest.importorskip("statsforecast")
models = pytest.importorskip("statsforecast.models")


def walk(length, seed=0):
    return 50 + np.random.default_rng(seed).normal(size=length).cumsum()


def test_forecasts_and_quantiles_are_statsforecasts_own():
    days = pd.date_range("2024-01-01", periods=60)
    frame = pd.concat(pd.DataFrame({"unique_id": name, "ds": days, "y": walk(60, name)}) for name in (1, 2))
    whole = statsforecast.StatsForecast([models.AutoETS(season_length=7)], "D")
    expected = whole.forecast(df=frame, h=5, level=[80, 95])
    index = horizon_rows(np.arange(2), np.full(2, 59), 5)
    forecast, bounds = adapter_rows(find_adapter(whole), grid_of(frame, 5), index, quantiles=[0.1, 0.975])
    np.testing.assert_allclose(forecast, expected["AutoETS"], rtol=1e-5)
    np.testing.assert_allclose(bounds, expected[["AutoETS-lo-80", "AutoETS-hi-95"]].T, rtol=1e-5)


def test_a_model_without_intervals_gives_points():
    answer = find_adapter(models.WindowAverage(3)).forecast(
        [SeriesHistory(np.array([1, np.nan, 5]), {}, {})], 2, [0.1, 0.5]
    )
    np.testing.assert_allclose(answer.mean, [[3, 3]])
    np.testing.assert_allclose(answer.quantiles[:, 0], [[np.nan, np.nan], [3, 3]])


def test_a_regression_gets_the_known_inputs_that_vary():
    flag = np.arange(80) % 5 == 0
    past = {"flag": 1.0 * flag, "constant": np.ones(80), "measured": walk(80, 1)}
    future = {"flag": np.array([0.0, 1.0]), "constant": np.ones(2)}
    history = SeriesHistory(10 + 20 * flag + 0.01 * walk(80), past, future)
    answer = find_adapter(models.ARIMA((1, 0, 0))).forecast([history], 2, [])
    assert answer.mean[0, 1] - answer.mean[0, 0] == pytest.approx(20, abs=0.2)


def test_a_series_that_is_refused_does_not_stop_the_others():
    adapter, short = find_adapter(models.AutoETS()), SeriesHistory(walk(2), {}, {})
    answer = adapter.forecast([short, SeriesHistory(walk(40), {}, {})], 3, [0.5])
    assert np.isnan(answer.mean).all(axis=1).tolist() == [True, False]
    with pytest.raises(ValueError, match="AutoETS could not forecast any series"):
        adapter.forecast([short], 3, [0.5])


def test_several_models_are_passed_one_by_one():
    with pytest.raises(ValueError, match="2 models"):
        find_adapter(statsforecast.StatsForecast([models.Naive(), models.AutoETS()], "D"))
    assert host_module(models.Naive(), "prune") is None
