import numpy as np
import pytest
from series import HORIZON, search, shops
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import tsselect as ts

mlforecast = pytest.importorskip("mlforecast")
FRAME = (
    shops(2).rename(columns={"timestamp": "ds", "segment": "unique_id", "target": "y"}).drop(columns=["kind", "plan"])
)


def host(model, **features):
    from mlforecast.target_transforms import LocalStandardScaler

    return mlforecast.MLForecast({"model": model}, "D", target_transforms=[LocalStandardScaler()], **features)


def test_the_backtest_equals_its_own_cross_validation():
    own = host(LinearRegression(), lags=range(1, 15))
    found = ts.compare(own, FRAME, {"few": ts.SequentialSelector(top_k=4), "search": search()}, 2, horizon=HORIZON)
    assert not hasattr(own, "models_")
    expected = own.cross_validation(FRAME, 2, HORIZON, static_features=[])
    np.testing.assert_allclose(found.forecasts.query("arm == 'all features'").forecast, expected.model)
    assert {"promo", "price", "lag7"} <= set(found.features["few"][0])
    assert found.summary.n_features[["all features", "few"]].tolist() == [17, 4]
    assert found.summary.SMAPE["search"] < found.summary.SMAPE["all features"]


def test_it_must_be_told_the_horizon():
    with pytest.raises(ValueError, match="horizon="):
        ts.compare(host(LinearRegression(), lags=[1]), FRAME)


def test_pruning_leaves_only_the_kept_lags():
    from mlforecast.lag_transforms import RollingMean

    kept = ["promo", "lag7", "lag20", "rolling_mean_lag1_window_size3", "dayofweek"]
    features = {
        "lags": range(1, 21),
        "lag_transforms": {1: [RollingMean(3), RollingMean(5)]},
        "date_features": ["dayofweek", "month"],
    }
    train, future = FRAME[FRAME.ds < "2022-05-20"], FRAME.drop(columns="y")
    fitted = host(make_pipeline(ts.FixedSelector(kept), LinearRegression()), **features).fit(train, static_features=[])
    pruned = ts.prune(fitted)
    assert pruned.ts.features == kept[1:]
    forecasts = [it.predict(HORIZON, X_df=future).model for it in (fitted, pruned.fit(train, static_features=[]))]
    np.testing.assert_allclose(*forecasts)
    with pytest.raises(ValueError, match="nothing to prune"):
        ts.prune(host(LinearRegression(), lags=[1]).fit(train, static_features=[]))


def test_a_copy_of_the_target_is_not_taken_as_known_and_days_may_cross_a_change_of_clocks():
    own, zoned = host(LinearRegression(), lags=[7]), FRAME.assign(ds=FRAME.ds.dt.tz_localize("Europe/Berlin"))
    with pytest.warns(UserWarning, match="Leak in 'revenue'.* not used"):
        found = ts.compare(own, zoned.assign(revenue=2 * FRAME.y), n_folds=1, horizon=HORIZON)
    assert found.summary.MAE.equals(ts.compare(own, FRAME, n_folds=1, horizon=HORIZON).summary.MAE)
