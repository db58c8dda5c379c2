import re

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from series import HORIZON, QUICK, blanked, forecaster, search, shops
from sklearn.linear_model import Ridge
from utilsforecast import losses

import tsselect as ts
from tsselect.backtest.verdict import Verdict, paired_change

FRAME = shops()
NAIVE = ["naive", "seasonal naive", "seasonal naive with growth"]


@pytest.fixture(scope="module")
def plain():
    """A forecaster that costs next to nothing."""
    return ts.DirectForecaster(search(top_k=3).fit(FRAME).plan_, Ridge())


@pytest.fixture(scope="module")
def found():
    arms = {"mrmr": [ts.QualitySelector(), ts.MRMRSelector(4)], "blind": search(known_future=["rain"])}
    frame = FRAME.rename(columns={"timestamp": "ds", "segment": "unique_id", "target": "y"})
    return ts.compare(forecaster(), frame, arms | {"ridge": ts.DirectForecaster(search(), Ridge())}, 4, stride=9)


def test_an_arm_is_a_selector_a_search_or_a_forecaster(found):
    assert list(found.summary.index) == ["all features", "mrmr", "blind", "ridge", *NAIVE]
    assert found.summary.verdict[["blind", *NAIVE]].tolist() == ["worse"] * 4
    assert found.summary.n_features["mrmr"] <= 7
    assert found.advice.count(". ") == 2
    assert "better than the" in found.advice
    assert re.search(r"won (\d) of \1 folds, and the difference is clear", found.advice)
    assert found.by_step.shape == (HORIZON, 7)
    page = found.to_html()
    assert (
        page.index(found.advice)
        < page.index("Forecasts against")
        < page.index("Error by step")
        < page.index("feature means")
    )


def test_a_fold_equals_a_fit_on_what_was_known_then(found):
    past = blanked(FRAME[FRAME.timestamp <= FRAME.timestamp.max() - pd.Timedelta(days=9)])
    rows = found.forecasts.query("arm == 'all features' and fold == 2")
    np.testing.assert_allclose(rows.forecast, forecaster().fit(past).predict(past).forecast)


def test_metrics_equal_utilsforecasts(found):
    rows = found.forecasts.query("arm == 'mrmr' and fold == 3").rename(columns={"actual": "y"})
    train = FRAME[FRAME.timestamp < rows.ds.min()].rename(
        columns={"timestamp": "ds", "segment": "unique_id", "target": "y"}
    )
    ours = found.per_segment.query("arm == 'mrmr' and fold == 3")
    for name, function in {"MAE": losses.mae, "RMSE": losses.rmse, "WAPE": losses.nd, "bias": losses.bias}.items():
        np.testing.assert_allclose(ours[name], function(rows, ["forecast"]).forecast, err_msg=name)
    np.testing.assert_allclose(ours.SMAPE, 200 * losses.smape(rows, ["forecast"]).forecast)
    np.testing.assert_allclose(ours.MASE, losses.mase(rows, ["forecast"], 7, train).forecast)


def test_naive_forecasts_equal_pandas_and_a_win_is_said_first(plain):
    frame = shops(2, 200, "W-FRI", period=52).assign(step=lambda f: f.groupby("segment").cumcount())
    frame["target"] = np.tile(np.random.default_rng(0).uniform(1, 9, 52), 4)[frame.step] * 1.01**frame.step
    weak = ts.DirectForecaster(search(known_future=(), selector=ts.FixedSelector(["last_1"])), QUICK)
    found = ts.compare(weak, frame.drop(columns="step"), n_folds=1, metrics="MAE")
    y = frame.pivot(index="timestamp", columns="segment", values="target")
    past = y.iloc[:-HORIZON]
    expected = [y * 0 + past.iloc[-1], y.shift(52), y.shift(52) * past.tail(13).sum() / past.shift(52).tail(13).sum()]
    for name, values in zip(NAIVE, expected, strict=True):
        np.testing.assert_allclose(found.results[name][0].forecast, values.tail(HORIZON))
    assert found.verdict.startswith("No model beat the seasonal naive with growth")
    assert found.advice.startswith("Use the seasonal naive with growth")


@pytest.mark.parametrize(
    ("options", "days_back"),
    [
        ({"n_folds": 3}, [21, 14, 7]),
        ({"n_folds": 3, "stride": 2}, [11, 9, 7]),
        ({"n_folds": 3, "span": 67}, [67, 37, 7]),
        ({"n_folds": 2, "span": "year"}, [365, 7]),
        ({"n_folds": ["2023-03-01", "2023-02-20"]}, [35, 26]),
    ],
)
def test_where_the_folds_stand(plain, options, days_back):
    frame = shops(2, 449)
    starts = ts.compare(plain, frame, **options).forecasts.groupby("fold").timestamp.min()
    assert ((frame.timestamp.max() - starts).dt.days + 1).tolist() == days_back


def test_wape_leads_among_zeros_and_late_segments_wait_for_their_history(plain):
    frame = FRAME.assign(target=FRAME.target.where(FRAME.rain > 0.5, 0)).drop(range(140))
    found = ts.compare(plain, frame, n_folds=2)
    assert found.metrics[:2] == ["WAPE", "SMAPE"]
    assert found.per_segment.groupby("fold").segment.nunique().tolist() == [3, 4]


@pytest.mark.parametrize(("memory", "stride", "power"), [(0, 10, 0.9), (0.4, 10, 0.9), (0, 3, 0.9), (0.4, 3, 0.7)])
def test_five_arms_that_are_no_better_are_seldom_called_so(memory, stride, power):
    random, origins, alarms, found = np.random.default_rng(0), stride * np.arange(6), 0, 0
    for _ in range(300):
        steps = lfilter([1], [1, -(memory**0.1)], random.normal(size=(6, 200)))[:, 100:]
        errors = np.exp(0.02 * np.stack([steps[:, at : at + 10].mean(axis=1) / steps.std() for at in origins], axis=1))
        alarms += any(paired_change(arm, errors[0], origins, 10, 5).verdict is Verdict.BETTER for arm in errors[1:])
        found += paired_change(0.7 * errors[1], errors[0], origins, 10, 5).verdict is Verdict.BETTER
    assert alarms <= 0.07 * 300
    assert found >= power * 300


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": ["MAPE"]}, "one of SMAPE"),
        ({"n_folds": ["2022-05-30"]}, "cannot train up to 2022-05-30"),
        ({"span": "year"}, "leaves none"),
        ({"selectors": {"naive": ts.MRMRSelector()}}, "is taken"),
        ({"selectors": {"a": ts.DirectForecaster(ts.FeatureSearch(3))}}, "horizon 7"),
        ({"selectors": {"a": "mrmr"}}, r"selectors\['a'\] must be"),
    ],
)
def test_bad_arguments_are_named(plain, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ts.compare(plain, FRAME, **options)
