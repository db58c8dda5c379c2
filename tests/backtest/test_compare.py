import re

import numpy as np
import pandas as pd
import pytest
from series import HORIZON, QUICK, blanked, forecaster, search, shops
from sklearn.base import clone
from sklearn.linear_model import Ridge
from utilsforecast import losses

import tsselect as ts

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


def test_wape_leads_among_some_zeros_and_late_segments_wait_for_their_history(plain):
    frame = FRAME.assign(target=FRAME.target.where(FRAME.rain > 0.15, 0)).drop(range(140))
    found = ts.compare(plain, frame, n_folds=2)
    assert found.metrics[:2] == ["WAPE", "SMAPE"]
    assert found.per_segment.groupby("fold").segment.nunique().tolist() == [3, 4]


def test_slow_sellers_are_judged_by_a_metric_that_does_not_reward_zero(plain):
    frame = FRAME.assign(target=np.random.default_rng(0).poisson(0.4, len(FRAME)) * 1.0)
    nothing = ts.DirectForecaster(plain.features, Ridge(), bounds=(None, 1e-9))
    means = ts.DirectForecaster(search(top_k=3, metric="RMSE", selector=ts.MRMRSelector(3)), Ridge())
    found = ts.compare(nothing, frame, {"means": means}, 3)
    assert found.metrics[0] == "RMSE"
    assert found.summary.WAPE["all features"] < found.summary.WAPE["means"]
    assert found.recommended == "means"
    assert found.totals.bias["all features"] == pytest.approx(-1)


@pytest.mark.parametrize("options", [{}, {"known_future": ["promo"]}])
def test_each_search_has_its_own_known_inputs(options):
    def ridge(known):
        return ts.DirectForecaster(search(known_future=known, selector=ts.MRMRSelector(4)), Ridge())

    arms = {"search": ridge(()).features, "whole": ridge(())}
    errors = ts.compare(ridge(["promo"]), FRAME, arms, 1, **options).summary.MAE
    alone = ts.compare(ridge(()), FRAME, n_folds=1).summary.MAE["all features"]
    assert errors["search"] == errors["whole"] == alone > 1.5 * errors["all features"]


def test_a_search_that_names_no_inputs_takes_those_of_the_call():
    own = ts.DirectForecaster(search(known_future=(), selector=ts.MRMRSelector(4)), Ridge())
    found = ts.compare(own, FRAME, n_folds=1, known_future=["promo"])
    assert found.results["all features"][0].plan.inputs["known_future"] == ["promo"]
    assert own.features.known_future == ()


def test_the_names_say_what_each_arm_chose_from(found):
    assert found.labels["all features"] == "as given"
    assert "the forecaster as given" in found.verdict
    assert "all features" not in repr(found)
    candidates = len(found.selections["all features"][-1].to_frame())
    assert f"of {candidates} candidate features" in found.descriptions["all features"]
    assert len(found.selections["mrmr"][-1].to_frame()) > found.summary.n_features["all features"]


class InLogs(ts.DirectForecaster):
    def fit(self, data):
        return super().fit(data.assign(target=np.log(data.target)))

    def predict(self, data):
        rows = super().predict(data.assign(target=np.log(data.target)))
        return rows.assign(**np.exp(rows.select_dtypes(float)))


@pytest.mark.parametrize(("kind", "options"), [(InLogs, {}), (ts.DirectForecaster, {"bounds": (0, 100)})])
def test_a_fold_is_the_forecasters_own_fit_and_predict(kind, options):
    own = kind(search(selector=ts.MRMRSelector(4)), Ridge(), level=80, **options)
    found = ts.compare(own, FRAME, {"two": ts.MRMRSelector(2)}, 1)
    rows, past = found.forecasts.query("arm == 'all features'"), blanked(FRAME)
    expected = own.fit(past).predict(past)
    np.testing.assert_allclose(rows[["forecast", "q0.1", "q0.9"]], expected[["forecast", "lower", "upper"]])
    assert len(found.selections["two"][0].features) < len(found.selections["all features"][0].features)


def test_arms_share_their_candidates_and_their_choice(monkeypatch):
    calls = []
    for name in ("pool", "choose"):
        real = getattr(ts.FeatureSearch, name)
        monkeypatch.setattr(ts.FeatureSearch, name, lambda *it, name=name, real=real: calls.append(name) or real(*it))
    own = search(selector=ts.MRMRSelector(3))
    arms = {"strong": ts.DirectForecaster(own, Ridge(100)), "two": ts.MRMRSelector(2)}
    assert not ts.compare(ts.DirectForecaster(own, Ridge()), FRAME, arms, 1).errors
    assert calls == ["pool", "choose", "choose"]


def test_later_origins_are_what_the_same_fit_would_have_forecast_then(plain):
    found = ts.compare(plain, FRAME, n_folds=3, metrics="MAE")
    first, stamps = found.results["all features"][0].step_scores, FRAME.timestamp.unique()
    origin, later = min(first), max(first)
    assert origin < later < found.origins[1]
    fitted = clone(plain).fit(FRAME[FRAME.timestamp <= stamps[origin]])
    rows = fitted.predict(blanked(FRAME[FRAME.timestamp <= stamps[later + HORIZON]])).merge(FRAME)
    assert first[later].mean() == pytest.approx((rows.forecast - rows.target).abs().mean())


def test_closed_hours_are_no_steps():
    frame = shops(2, 24 * 28, "h", period=24).query("9 <= timestamp.dt.hour < 17")
    own = ts.DirectForecaster(search(selector=ts.MRMRSelector(3)), Ridge())
    rows = ts.compare(own, frame, n_folds=2).forecasts
    assert rows.actual.notna().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": ["MAPE"]}, "one of SMAPE"),
        ({"n_folds": ["2022-05-30"]}, "cannot train up to 2022-05-30"),
        ({"metrics": ["pinball"]}, "Pass level="),
        ({"metrics": ["coverage"], "level": 80}, "cannot be the first"),
        ({"level": 0.8}, "level must be a percentage"),
        ({"quantiles": [10]}, "between 0 and 1"),
        ({"span": "year"}, "leaves none"),
        ({"selectors": {"naive": ts.MRMRSelector()}}, "is taken"),
        ({"selectors": {"a": ts.DirectForecaster(ts.FeatureSearch(3))}}, "horizon 7"),
        ({"selectors": {"a": "mrmr"}}, r"selectors\['a'\] must be"),
    ],
)
def test_bad_arguments_are_named(plain, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ts.compare(plain, FRAME, **options)
