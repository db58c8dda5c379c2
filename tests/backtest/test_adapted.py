"""Other libraries' forecasters that work from histories alone."""

import numpy as np
import pytest
from series import HORIZON, search, shops
from sklearn.linear_model import Ridge

import tsselect as ts

models = pytest.importorskip("statsforecast.models")
FRAME = shops(2)


def test_a_model_is_the_baseline_or_an_arm():
    ours = ts.DirectForecaster(search(selector=ts.MRMRSelector(4)), Ridge())
    arms = {"ours": ours, "points only": models.WindowAverage(7)}
    found = ts.compare(models.SeasonalNaive(7), FRAME, arms, 2, level=80)
    rows = found.forecasts.set_index("arm")
    columns = ["forecast", "q0.1", "q0.9"]
    np.testing.assert_allclose(rows.loc["all features", columns], rows.loc["seasonal naive", columns], rtol=1e-3)
    assert found.recommended == "ours"
    assert list(found.calibration) == ["all features", "ours", "naive", "seasonal naive", "seasonal naive with growth"]
    assert "statsforecast" in found.settings["versions"]


def test_it_has_no_features_to_select():
    with pytest.raises(TypeError, match="no features to choose from"):
        ts.compare(models.Naive(), FRAME, {"mrmr": ts.MRMRSelector()}, horizon=HORIZON)


@pytest.mark.slow
def test_it_tells_what_inputs_are_worth():
    frame = FRAME[["segment", "timestamp", "promo", "rain", "target"]]
    worth = ts.input_value(frame, models.ARIMA((0, 1, 1)), horizon=HORIZON, known_future=["promo", "rain"], n_folds=8)
    assert worth.verdict.to_dict() == {"promo": "helps", "rain": "no clear difference"}
