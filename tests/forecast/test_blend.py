"""A blend inside the forecaster: what members see, and what must hold whatever they answer."""

import numpy as np
import pandas as pd
import pytest
from members import Weekly
from series import HORIZON, QUICK, blanked, search, share_missed, shops

import tsselect as ts
from tsselect.adapters.protocol import NoForecastError
from tsselect.forecast.blend import FittedBlend

FRAME = shops().drop(columns="plan")
FRAME["open"] = 1.0 * (FRAME.timestamp.dt.day_of_year % 13 != 4)
FRAME["target"] *= FRAME["open"]
DATA = blanked(FRAME)
KNOWN = ["price", "promo", "open"]


@pytest.fixture(scope="module")
def fitted():
    features = search(known_future=KNOWN, signs={"price": -1})
    return ts.DirectForecaster(features, QUICK, blend_with=[Weekly(), Weekly(times=3)]).fit(DATA)


@pytest.fixture
def only(fitted, monkeypatch):
    """The forecaster, with all of the weight on one member."""

    def given(member):
        monkeypatch.setattr(fitted, "blend_", FittedBlend((member,), (0, 1), (0, 1), (1, 1)))
        return fitted

    return given


def test_a_bad_member_does_no_harm(fitted):
    table = fitted.blend_.describe()
    assert list(table.index) == ["tsselect", "weekly", "weekly"]
    assert table["weight"].iloc[2] == table["spread_weight"].iloc[2] == 0
    assert table["error"].iloc[2] > 10
    forecast = fitted.predict(DATA, quantiles=[0.9, 0.1, 0.5])
    assert share_missed(forecast, FRAME) < 0.04
    assert (forecast["q0.1"] <= forecast["q0.5"]).all()
    assert (forecast["q0.5"] <= forecast["q0.9"]).all()


@pytest.mark.parametrize("signs", [None, {"price": -1}])
def test_a_member_that_reads_inputs_judges_a_number_itself_unless_it_has_a_sign(signs):
    member = Weekly(reads_inputs=True)
    ts.DirectForecaster(search(known_future=KNOWN, signs=signs), QUICK, blend_with=[member]).fit(DATA)
    history = member.histories[0]
    assert "rain" not in history.past
    assert ("price" in history.future) == (signs is None)
    weekly_changes = pd.DataFrame({"seen": history.target}).join(FRAME[["price", "promo"]]).diff(7).corr()["seen"]
    assert (weekly_changes["price"] < -0.7) == (signs is None)
    assert abs(weekly_changes["promo"]) < 0.3


def test_a_member_that_reads_no_input_follows_the_effects(only):
    forecaster = only(Weekly())
    forecast = forecaster.predict(DATA, level=80)
    assert share_missed(forecast, FRAME) < 0.07
    closed = forecast.merge(FRAME).query("open == 0")
    assert len(closed) == 4
    assert (closed[["forecast", "lower", "upper"]] == 0).all(axis=None)
    dearer = forecaster.predict(DATA.assign(price=DATA.price.where(DATA.target.notna(), 1.1 * DATA.price)))
    assert (dearer.forecast <= forecast.forecast).all()
    assert dearer.forecast.sum() == pytest.approx(forecast.forecast.sum() / 1.1, rel=0.03)


def test_bounds_hold():
    forecaster = ts.DirectForecaster(search(), QUICK, bounds=(20, 100), blend_with=[Weekly(width=500)]).fit(DATA)
    forecaster.blend_ = FittedBlend((Weekly(width=500),), (0, 1), (0, 1), (1, 1))
    values = forecaster.predict(DATA, level=80)[["forecast", "lower", "upper"]].to_numpy()
    assert (values.min(), values.max()) == (20, 100)


def test_a_segment_without_history_keeps_our_forecast(fitted, only):
    data = pd.concat([DATA, DATA.query("segment == 'shop0'").tail(HORIZON).assign(segment="new")])
    forecasts = []
    for member in (Weekly(), Weekly(times=2)):
        with pytest.warns(ts.TSSelectWarning, match="no history"):
            forecasts.append(only(member).predict(data).groupby("segment").forecast.sum())
    assert forecasts[0]["new"] > 0
    np.testing.assert_allclose(forecasts[1] / forecasts[0], [1, 2, 2, 2, 2])


def test_a_member_that_refuses_later_data_leaves_our_forecast(only):
    class Refusing(Weekly):
        def forecast(self, histories, horizon, quantiles):
            raise NoForecastError("It has given up.")

    with pytest.warns(ts.TSSelectWarning, match="given up"):
        assert share_missed(only(Refusing()).predict(DATA), FRAME) < 0.04


def test_dask_gives_the_same(only):
    dd = pytest.importorskip("dask.dataframe")
    forecaster = only(Weekly())
    found = forecaster.predict(dd.from_pandas(DATA, npartitions=2)).compute(scheduler="sync")
    np.testing.assert_allclose(found.sort_values(["segment", "timestamp"]).forecast, forecaster.predict(DATA).forecast)


@pytest.mark.parametrize("blend_with", ["chronos", ["chronos"], [None], Weekly()])
def test_what_is_no_list_of_forecasters_is_refused(blend_with):
    with pytest.raises(TypeError, match="blend_with must be a list of forecasters"):
        ts.DirectForecaster(search(), blend_with=blend_with).fit(DATA)


@pytest.mark.parametrize("values", [[5.0] * 30, [0.0] * 30, [1, 2, 3, 2, 1, 2, 3, 2.0]])
def test_constant_and_very_short_series(values):
    frame = pd.DataFrame({"timestamp": range(len(values)), "target": values})
    forecaster = ts.DirectForecaster(ts.FeatureSearch(3), blend_with=[Weekly()]).fit(frame)
    forecast = forecaster.predict(frame, level=80)
    assert forecast.forecast.between(min(values) - 1e-9, max(values) + 1e-9).all()
    assert np.isfinite(forecast[["lower", "upper"]]).all(axis=None)


def test_statsforecasts_models():
    models = pytest.importorskip("statsforecast.models")
    members = [models.AutoETS(season_length=7), models.SeasonalWindowAverage(7, 2), models.ZeroModel()]
    forecaster = ts.DirectForecaster(search(known_future=KNOWN), QUICK, blend_with=members).fit(DATA)
    weights = forecaster.blend_.describe()["weight"]
    assert weights["AutoETS"] > 0.1
    assert weights["ZeroModel"] == 0
    assert share_missed(forecaster.predict(DATA, level=80), FRAME) < 0.03


def test_a_blend_explains_itself_and_adds_up(only):
    forecaster = only(Weekly(times=1.2))
    forecast, parts = forecaster.predict(DATA).forecast, forecaster.explain(DATA)
    np.testing.assert_allclose(parts.loc[:, "base":].sum(axis=1), forecast, atol=1e-9)
    assert parts["blend"].sum() == pytest.approx(forecast.sum() / 6, rel=0.3)
    assert forecaster.predict_total(DATA, per="horizon").forecast.item() == pytest.approx(forecast.sum(), rel=0.02)
