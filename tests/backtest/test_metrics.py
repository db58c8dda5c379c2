from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from series import search, shops
from sklearn import metrics as sklearn_metrics
from sklearn.linear_model import Ridge
from utilsforecast import losses

import tsselect as ts
from tsselect.backtest.metrics import METRICS
from tsselect.backtest.outcome import Outcome
from tsselect.backtest.scoring import step_scores

FRAME = shops().rename(columns={"timestamp": "ds", "segment": "unique_id", "target": "y"})
FRAME.loc[[148, 297], "y"] = np.nan
QUANTILES = [0.025, 0.1, 0.5, 0.9, 0.975]


@pytest.fixture(scope="module")
def own():
    return ts.DirectForecaster(search(selector=ts.MRMRSelector(3)).fit(FRAME).plan_, Ridge())


def test_plain_functions_equal_the_metrics_of_their_names(own):
    functions = {
        "MAE": sklearn_metrics.mean_absolute_error,
        "RMSE": losses.rmse,
        "MASE": losses.mase,
        "WAPE": lambda y_true, y_pred: abs(y_true - y_pred).sum() / abs(y_true).sum(),
        "pinball": losses.mqloss,
    }
    scores = ts.compare(own, FRAME, n_folds=2, metrics=[*functions.values(), *functions], level=80).per_segment
    np.testing.assert_allclose(
        scores[["mean_absolute_error", "rmse", "mase", "lambda", "mqloss"]], scores[[*functions]]
    )


@pytest.mark.parametrize("metric", [sklearn_metrics.r2_score, partial(losses.rmsse, seasonality=1)])
def test_a_function_decides_in_its_own_direction(own, metric):
    assert ts.compare(own, FRAME, n_folds=3, metrics=metric).advice.startswith("Use the model with all features.")


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (lambda y: 0, r"must take \(y_true, y_pred\)"),
        (lambda y_true, y_pred: y_true - y_pred, "one number"),
        (losses.rmae, "needs 'baseline'"),
        (partial(losses.quantile_loss, q=0.3), r"quantiles \[0.3\]"),
    ],
)
def test_a_function_that_cannot_work_is_refused_before_any_fit(own, metric, message, monkeypatch):
    monkeypatch.setattr(ts.DirectForecaster, "fit_grid", lambda *_, **__: pytest.fail("fitted"))
    with pytest.raises(ValueError, match=message):
        ts.compare(own, FRAME, metrics=[metric], level=80)


def test_quantile_scores_equal_utilsforecasts(own):
    found = ts.compare(own, FRAME, n_folds=1, level=[80, 95], quantiles=[0.5])
    assert found.metrics[-3:] == ["pinball", "coverage_80", "coverage_95"]
    for arm in ("all features", "seasonal naive"):
        rows = found.forecasts[found.forecasts.arm == arm].rename(columns={"actual": "y"}).dropna()
        ours = found.per_segment[found.per_segment.arm == arm]
        columns = [f"q{q}" for q in QUANTILES]
        np.testing.assert_allclose(ours.pinball, losses.mqloss(rows, {"m": columns}, np.array(QUANTILES)).m)
        bounds = rows.rename(columns={"q0.1": "m-lo-80", "q0.9": "m-hi-80"})
        np.testing.assert_allclose(ours.coverage_80, losses.coverage(bounds, ["m"], 80).m)
        below = losses.calibration(rows.assign(unique_id=0), {column: column for column in columns})
        np.testing.assert_allclose(found.calibration[arm], below[columns].iloc[0])
    assert "Do the quantiles hold?" in found.to_html()


def test_the_naive_forecasts_intervals_hold_on_random_walks(own):
    steps = np.random.default_rng(0).normal(size=(60, 150))
    frame = shops(60).assign(target=(1000 + steps.cumsum(axis=1)).ravel())
    found = ts.compare(own, frame, n_folds=2, metrics="pinball", level=80)
    assert found.summary.coverage["naive"] == pytest.approx(0.8, abs=0.06)


@given(st.integers(0, 999), st.integers(1, 12))
def test_step_scores_are_each_parts_mean_error(seed, horizon):
    actual, forecast = np.random.default_rng(seed).normal(size=(2, horizon, 3))
    outcome = Outcome(actual, forecast, None)
    parts = np.array_split(abs(actual - forecast), min(4, horizon))
    np.testing.assert_allclose(step_scores(METRICS["MAE"], outcome), [part.mean() for part in parts for _ in part])
    assert step_scores(METRICS["RMSE"], outcome).mean() == pytest.approx(METRICS["RMSE"].score(outcome).mean())
