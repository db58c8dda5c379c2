"""Effects through every way to forecast, and the parts that a forecast is explained by."""

from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from known import QUICK, fitted, flag, given, panel
from sklearn.linear_model import Ridge

import tsselect as ts

KNOWN, KEYS = ["promo", "price", "state", "noise"], ["timestamp", "segment"]


def shops(dates, random, number):
    promo, price = flag(dates, random, 0.25), random.uniform(8, 12, len(dates))
    is_closed = np.arange(len(dates)) % 100 == 88
    base = 50.0 * (1 + number) * (1 + 0.3 * (dates.dayofweek > 4))
    truth = base * (1 + 0.4 * promo) * (price / 10) ** -2 * np.where(dates.is_month_start, 1.6, 1) * ~is_closed
    state = np.where(is_closed, "shut", "open")
    return {"truth": truth, "promo": promo, "price": price, "state": state, "noise": random.normal(size=len(dates))}


FRAME = panel(shops, 480, 14)
DATA = given(FRAME)


@cache
def forecaster():
    return fitted(FRAME, 14, known_future=KNOWN)


def assert_right(forecast):
    both = forecast.merge(FRAME, on=KEYS)
    assert (both.truth == 0).sum() == 3
    assert both.forecast.to_numpy() == pytest.approx(both.truth.to_numpy(), rel=0.08)


@pytest.mark.parametrize("model", [QUICK, Ridge()], ids=type)
def test_the_parts_add_up_and_are_the_planted_ones(model):
    own = ts.DirectForecaster(forecaster().plan_, model).fit(DATA)
    parts = own.explain(DATA)
    assert set(parts) == {*KEYS, "forecast", "base", *KNOWN, "calendar", "correction"}
    assert parts.forecast.tolist() == own.predict(DATA).forecast.tolist()
    np.testing.assert_allclose(parts.drop(columns=[*KEYS, "forecast"]).sum(axis=1), parts.forecast, atol=1e-6)
    inputs = parts[KEYS].merge(FRAME)
    is_open, is_first = inputs.state == "open", inputs.timestamp.dt.is_month_start
    shares = parts.drop(columns=KEYS).div(parts.base, axis=0)
    ordinary = is_open & ~is_first
    assert shares.promo[ordinary & (inputs.promo == 1)].mean() == pytest.approx(0.4, rel=0.1)
    assert shares.price[ordinary & (inputs.promo == 0)].to_numpy() == pytest.approx(
        (inputs.price[ordinary & (inputs.promo == 0)].to_numpy() / 10) ** -2 - 1, abs=0.04
    )
    assert shares.calendar[is_first].to_numpy() == pytest.approx(0.6, rel=0.1)
    assert not shares.calendar[~is_first].any()
    assert not shares.promo[inputs.promo == 0].any()
    assert not shares.noise.any()
    assert shares.state[~is_open].max() < -0.6
    assert shares.correction.abs().max() < 0.05


def test_parts_come_in_the_callers_frame_and_are_drawn():
    data = pl.from_pandas(DATA.rename(columns={"promo": "base"}))
    own = ts.DirectForecaster(ts.FeatureSearch(14, known_future=["base"]), QUICK).fit(data)
    assert {"base", "base_input"} <= set(own.explain(data).schema)
    assert [ax.get_title() for ax in own.plot_explanation(data, ["s1"]).axes] == ["s1"]


def test_in_a_backtest_no_effect_comes_from_after_the_origin():
    history, origin = DATA.dropna(), FRAME.timestamp[440]
    later = history.timestamp > origin
    other = history.assign(target=history.target.mask(later, history.target * (1 + 5 * (history.noise > 0))))
    own = ts.DirectForecaster(ts.FeatureSearch(14, known_future=KNOWN), QUICK)
    first, second = (ts.compare(own, data, n_folds=[origin], progress=False).forecasts for data in (history, other))
    assert first.forecast.tolist() == second.forecast.tolist()


def test_in_dask():
    dd = pytest.importorskip("dask.dataframe")
    assert_right(forecaster().predict(dd.from_pandas(DATA, npartitions=2)).compute(scheduler="synchronous"))


def test_in_a_users_own_training_code():
    plan = forecaster().plan_
    train, future = plan.training_table(DATA), plan.future_table(DATA)
    assert train.notna().all(axis=None)
    predictions = Ridge().fit(train[plan.features], train.target).predict(future[plan.features])
    assert_right(future[KEYS].assign(forecast=plan.to_target(future, predictions)))


@pytest.mark.filterwarnings("ignore:This model doesn.t work with")
def test_in_etna_with_believable_components():
    pytest.importorskip("etna")
    from etna.models import CatBoostMultiSegmentModel
    from etna.pipeline import Pipeline

    model = CatBoostMultiSegmentModel(30, allow_writing_files=False, thread_count=1)
    pipeline = Pipeline(model, [ts.FeatureSearchTransform(14, signs={"price": -1})], 14)
    pipeline.fit(ts.to_tsdataset(DATA, known_future=KNOWN))
    found = pipeline.forecast(return_components=True).to_pandas(flatten=True)
    assert_right(found[KEYS].assign(forecast=found.target, segment=found.segment.astype(str)))
    parts = found.filter(like="target_component")
    np.testing.assert_allclose(parts.sum(axis=1), found.target, atol=1e-6)
    assert parts.pop("target_component_reference_level").to_numpy() == pytest.approx(found.target.to_numpy(), rel=0.06)
    assert pd.Series(parts.abs().max(axis=1) <= 0.05 * found.target).all()
