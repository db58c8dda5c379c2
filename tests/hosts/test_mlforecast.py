import numpy as np
import pytest
from series import HORIZON, search, shops
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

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


def own_forecast(own, frame=FRAME, level=None, **settings):
    """Fitted as a user would, up to the last fold's origin."""
    is_past = frame.ds < frame.ds.unique()[-HORIZON]
    future = frame[~is_past].drop(columns=["y", "weight"], errors="ignore")
    return own.fit(frame[is_past], static_features=[], **settings).predict(HORIZON, level=level, X_df=future)


@pytest.mark.parametrize(
    "settings",
    [
        {"max_horizon": HORIZON},
        {"max_horizon": HORIZON, "horizon_features": {1: ["rain"]}, "as_numpy": True},
        {"weight_col": "weight"},
        {"weight_col": "weight", "max_horizon": HORIZON + 2},
        {"dropna": False},
        {"keep_last_n": 60},
    ],
    ids=str,
)
def test_the_settings_of_its_fit_are_kept(settings):
    frame = FRAME.assign(weight=np.linspace(0, 3, len(FRAME)) ** 4) if "weight_col" in settings else FRAME
    own = host(
        LinearRegression() if settings.get("dropna", True) else DecisionTreeRegressor(random_state=0), lags=[1, 7]
    )
    expected = own_forecast(own, frame, **settings)
    found = ts.compare(own, frame, {"same": ts.RandomSelector(99)}, 1, horizon=HORIZON)
    for arm in ("all features", "same"):
        np.testing.assert_allclose(found.forecasts[found.forecasts.arm == arm].forecast, expected.model)
        assert "weight" not in found.features[arm][0]


@pytest.mark.parametrize("settings", [{"max_horizon": 3}, {"horizons": [1, 2, 3, 7]}], ids=str)
def test_a_step_without_a_model_is_named(settings):
    own = host(LinearRegression(), lags=[1]).fit(FRAME, static_features=[], **settings)
    with pytest.raises(ValueError, match="none for step 4"):
        ts.compare(own, FRAME, horizon=HORIZON)


def test_it_remembers_the_names_of_its_keys():
    frame = FRAME.rename(columns={"unique_id": "shop", "ds": "day", "y": "sold"})
    own = host(LinearRegression(), lags=[7]).fit(frame, "shop", "day", "sold", static_features=[])
    assert list(ts.compare(own, frame, n_folds=1, horizon=HORIZON).forecasts)[2:4] == ["shop", "day"]


@pytest.mark.parametrize(("own_freq", "freq"), [("1mo", "MS"), ("1w", "W-MON"), ("15m", "15min"), ("1d", "D")])
def test_one_made_for_polars_runs_on_polars(own_freq, freq):
    polars = pytest.importorskip("polars")
    frame = shops(2, 60, freq).rename(columns={"timestamp": "ds", "segment": "unique_id", "target": "y"})
    frame = polars.from_pandas(frame[["unique_id", "ds", "promo", "y"]])
    own = mlforecast.MLForecast({"model": LinearRegression()}, own_freq, lags=[1], date_features=["ordinal_day"])
    found = ts.compare(own, frame, {"two": ts.MRMRSelector(2)}, 3, horizon=3)
    expected = own.cross_validation(frame, 3, 3, static_features=[])["model"]
    np.testing.assert_allclose(found.forecasts.query("arm == 'all features'").forecast, expected)


def test_quantiles_are_its_own_intervals():
    from mlforecast.utils import PredictionIntervals

    own = host(LinearRegression(), lags=[7])
    expected = own_forecast(own, level=[80], prediction_intervals=PredictionIntervals(4, HORIZON, "conformal_error"))
    rows = ts.compare(own, FRAME, n_folds=1, horizon=HORIZON, level=80).forecasts.query("arm == 'all features'")
    np.testing.assert_allclose(rows[["q0.1", "q0.9"]], expected[["model-lo-80", "model-hi-80"]])


def test_one_fit_forecasts_from_later_origins_too():
    own = host(LinearRegression(), lags=[1, 7])
    found = ts.compare(own, FRAME, n_folds=3, metrics="MAE", horizon=HORIZON)
    scores, stamps = found.results["all features"][0].step_scores, FRAME.ds.unique()
    own.fit(FRAME[FRAME.ds <= stamps[min(scores)]], static_features=[])
    rows = own.predict(HORIZON, new_df=FRAME[FRAME.ds <= stamps[max(scores)]], X_df=FRAME.drop(columns="y")).merge(
        FRAME
    )
    assert len(scores) > 1
    assert scores[max(scores)].mean() == pytest.approx((rows.model - rows.y).abs().mean())


def test_pruning_keeps_every_other_setting():
    settings = {"date_features_as_dummies": True, "drop_auxiliary_columns": False, "num_threads": 2}
    model = make_pipeline(ts.FixedSelector(["promo", "dayofweek_2"]), LinearRegression())
    own = host(model, lags=[1], date_features=["dayofweek", "month"], **settings)
    own_forecast(own)
    pruned = ts.prune(own)
    assert {name: getattr(pruned.ts, name) for name in settings} == settings
    assert (pruned.ts.lags, pruned.ts.date_features) == ([], ["dayofweek"])
    assert own_forecast(pruned).model.notna().all()


def test_too_little_history_for_intervals_costs_only_those():
    with pytest.warns(ts.TSSelectWarning, match="MLForecast gave no quantiles"):
        found = ts.compare(
            host(LinearRegression(), lags=[1]), FRAME[FRAME.ds < "2022-01-23"], n_folds=1, horizon=HORIZON, level=80
        )
    assert found.summary.loc["all features", ["MAE", "pinball"]].isna().tolist() == [False, True]


def test_the_segment_as_a_feature_with_gaps_and_segments_that_start_late_or_end_early():
    from lightgbm import LGBMRegressor

    frame = shops(4).rename(columns={"timestamp": "ds", "segment": "unique_id", "target": "y"})
    frame = frame.astype({"unique_id": "category", "kind": "category"})
    own = host(LGBMRegressor(n_estimators=5, verbosity=-1), lags=[1]).fit(frame, static_features=["unique_id", "kind"])
    ragged = frame.drop([*range(132), 200, 290, *range(585, 600)])
    found = ts.compare(own, ragged, {"two": ts.MRMRSelector(2)}, 3, horizon=HORIZON)
    assert not found.errors
    assert "unique_id" in found.features["all features"][0]
    assert all(len(fold.step_scores) == 4 for fold in found.results["two"][:2])
