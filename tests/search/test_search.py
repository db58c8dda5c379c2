import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from catboost import CatBoostRegressor
from series import HORIZON, QUICK, blanked, forecaster, search, share_missed, shops
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tsselect as ts
from tsselect.features.blends import Combination
from tsselect.features.seasons import SeasonalLag
from tsselect.features.windows import Window
from tsselect.search import pool

FRAME = shops()
FIRST, DAY = FRAME.segment == "shop0", FRAME.groupby("segment").cumcount()


def forecast(frame, model=None, **options):
    data = blanked(frame)
    return ts.DirectForecaster(search(**options), QUICK if model is None else model).fit(data).predict(data)


@pytest.fixture(scope="module")
def fitted():
    return forecaster().fit(FRAME[DAY < 120])


ORDINARY = {
    "nothing": lambda f: f,
    "a late start": lambda f: f[~FIRST | (DAY > 110)],
    "gaps": lambda f: f[(DAY % 11 != 3) | (DAY > 140)].assign(
        target=lambda g: g.target.mask((g.index % 13 == 0) & (g.index % 150 < 140))
    ),
    "a blank last target": lambda f: f.assign(target=f.target.mask(FIRST & (DAY == 142))),
    "negative values": lambda f: f.assign(target=-f.target),
    "zeros before a launch": lambda f: f.assign(target=f.target.mask(FIRST & (DAY < 70), 0)),
    "tiny values": lambda f: f.assign(target=f.target * 1e-9),
    "one series": lambda f: f[FIRST],
    "a flag that is blank when off": lambda f: f.assign(promo=f.promo.map({1: "X"})),
    "whole-number ids": lambda f: f.assign(segment=f.segment.str[-1].astype(int)),
    "days across a change of clocks": lambda f: f.assign(timestamp=f.timestamp.dt.tz_localize("Europe/Berlin")),
    "hours across a change of clocks": lambda f: shops(
        2, 400, "h", start=pd.Timestamp("2022-03-11", tz="Europe/Berlin"), period=24
    ),
    "minutes": lambda f: shops(2, 600, "5min", period=12),
    "business days": lambda f: shops(freq="B", period=5),
    "weeks": lambda f: shops(freq="W-FRI", period=52),
    "months stamped in their middle": lambda f: shops(freq="MS", period=12).assign(
        timestamp=lambda g: g.timestamp + pd.Timedelta(days=14)
    ),
    "quarters as periods": lambda f: shops(freq="QS", period=4).assign(
        timestamp=lambda g: g.timestamp.dt.to_period("Q")
    ),
    "years": lambda f: shops(freq="YE", start="1870", period=1),
    "whole-number time with a season": lambda f: shops(freq=None, period=11).assign(
        timestamp=lambda g: 5 * g.timestamp
    ),
}


@pytest.mark.parametrize("change", ORDINARY)
def test_ordinary_data_gives_a_good_forecast(change):
    frame = ORDINARY[change](FRAME)
    found = forecast(frame)
    assert len(found) == HORIZON * frame.segment.nunique()
    assert found.dtypes[["segment", "timestamp"]].equals(frame.dtypes[["segment", "timestamp"]])
    assert share_missed(found, frame) < 0.055


def test_growth_far_beyond_the_history_and_a_huge_offset_are_followed():
    frame = FRAME.assign(target=1e9 + 3 * DAY + np.random.default_rng(0).normal(size=len(FRAME)))
    both = forecast(frame).merge(frame)
    assert abs(both.forecast - both.target).mean() < 2.5


def test_a_constant_series_stays_constant_and_counts_stay_above_zero():
    counts = np.random.default_rng(0).poisson(0.2, len(FRAME)).astype(float)
    frame = FRAME.assign(target=np.select([FIRST, FRAME.segment == "shop1"], [5.0, 0.0], counts))
    found = forecast(frame, Ridge()).groupby("segment").forecast
    assert (found.unique()["shop0"].tolist(), found.unique()["shop1"].tolist()) == ([5], [0])
    assert found.min().min() >= 0
    assert set(forecast(FRAME.assign(target=3.0), CatBoostRegressor(5)).forecast) == {3}
    assert set(forecast(FRAME.assign(target=0.0)).forecast) == {0}


@pytest.mark.parametrize("segments", [1, 4])
def test_a_history_barely_longer_than_the_horizon(segments):
    frame = shops(segments, 2 * HORIZON + 2)
    assert share_missed(forecast(frame), frame) < 0.4


def test_later_origins_and_new_segments_need_no_refit(fitted):
    frame = pd.concat([FRAME, shops(1, seed=5).assign(segment="new", target=lambda f: 1e4 * f.target)])
    copy = pickle.loads(pickle.dumps(fitted))
    assert share_missed(copy.predict(blanked(frame)), frame) < 0.05
    assert not hasattr(fitted.features, "plan_")
    found = fitted.predict(pl.from_pandas(blanked(FRAME)))
    assert found["forecast"].to_list() == fitted.predict(blanked(FRAME)).forecast.tolist()


def test_segments_that_end_early_or_have_not_begun(fitted):
    with pytest.warns(ts.TSSelectWarning, match="No forecast for 'shop0'"):
        assert "shop0" not in set(fitted.predict(blanked(FRAME)[~FIRST | (DAY < 100)]).segment)
    with pytest.warns(ts.TSSelectWarning, match="'shop0' have no history"):
        assert (fitted.predict(blanked(FRAME)[~FIRST | (DAY > 142)]).forecast > 0).all()
    plain = FRAME[["timestamp", "segment", "target"]][~FIRST | (DAY < 100)]
    starts = forecaster(known_future=()).fit(plain).predict(plain).groupby("segment").timestamp.min()
    assert (starts - plain.groupby("segment").timestamp.max()).dt.days.tolist() == [1] * 4


def test_rows_after_the_last_target_play_no_part_in_the_search():
    data = blanked(FRAME)
    other = data.assign(rain=data.rain.mask(data.target.isna(), 1e6), kind=data.kind.mask(data.target.isna(), "new"))
    assert search().fit(other).plan_ == search().fit(data.dropna()).plan_


@pytest.mark.parametrize(
    "model", [Ridge(), make_pipeline(StandardScaler(), Ridge()), CatBoostRegressor(60, 0.2, 4)], ids=type
)
def test_any_regressor(model, fitted):
    frame = FRAME.rename(columns={"price": "price [€]"})
    assert share_missed(forecast(frame, model, known_future=["price [€]", "promo"]), frame) < 0.05
    assert not hasattr(model, "n_features_in_") or not model.n_features_in_


@pytest.mark.parametrize(
    "selector", [None, ts.MRMRSelector(), ts.GaleShapleySelector(6), ts.TreeSelector(40)], ids=type
)
def test_any_selector_chooses_within_top_k(selector):
    found = search(top_k=8, selector=selector, cv=TimeSeriesSplit(2)).fit(FRAME)
    assert found.plan_.features == found.selection_.features
    assert 3 <= len(found.plan_.features) <= 8 < len(found.selection_.candidates)
    assert found.selection_.plot("scores").axes


def test_a_plan_in_the_targets_units_and_an_input_that_leads_are_used():
    random = np.random.default_rng(0)
    plan = pd.Series(random.lognormal(3, 0.6, len(FRAME)))
    frame = FRAME[["timestamp", "segment"]].assign(plan=plan, target=0.9 * plan * random.normal(1, 0.01, len(plan)))
    assert share_missed(forecast(frame, known_future=["plan"]), frame) < 0.02
    frame = frame.assign(target=frame.groupby("segment").plan.shift(9) + 50)
    assert share_missed(forecast(frame, known_future=()), frame) < 0.05


def test_rmse_forecasts_add_up_and_mae_forecasts_are_medians():
    frame = shops(60, 120)[["timestamp", "segment"]]
    frame["target"] = np.random.default_rng(0).lognormal(2, 0.8, len(frame))
    mean, median = (forecast(frame, known_future=(), metric=metric).forecast.mean() for metric in ("RMSE", "MAE"))
    assert mean == pytest.approx(np.exp(2.32), rel=0.04)
    assert median == pytest.approx(np.exp(2), rel=0.08)


def test_intervals_cover_their_share():
    frame = shops(16, 160).assign(target=lambda f: f.target * np.random.default_rng(0).lognormal(0, 0.1, len(f)))
    fitted = ts.DirectForecaster(search(), QUICK, level=80).fit(blanked(frame, 42))
    days = sorted(set(frame.timestamp))
    found = pd.concat([fitted.predict(blanked(frame[frame.timestamp <= day])) for day in days[-36::7]]).merge(frame)
    assert 0.74 < found.target.between(found.lower, found.upper).mean() < 0.86
    narrow = fitted.predict(blanked(frame), level=50)
    assert ((narrow.upper - narrow.lower) < (found.upper - found.lower).tail(len(narrow)).to_numpy()).all()


def test_a_sample_is_said_to_be_one(monkeypatch, fitted):
    assert not fitted.plan_.note
    monkeypatch.setattr(pool, "MOST_ROWS", 300)
    assert "sample: 300 rows" in search().fit(FRAME).selection_.note


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (pd.concat([FRAME, FRAME.iloc[[3]]]), {}, "2022-01-06.*duplicate.*'shop0'"),
        (FRAME.assign(timestamp=FRAME.timestamp + pd.to_timedelta(np.arange(600) ** 2 % 997, "min")), {}, "frequency"),
        (
            shops(7, freq="7D").assign(timestamp=lambda f: f.timestamp + pd.to_timedelta(f.index // 150, "D")),
            {},
            "frequency cannot be told",
        ),
        (
            FRAME.assign(timestamp=FRAME.timestamp.mask(FRAME.index == 5, pd.Timestamp("2202-01-08"))),
            {},
            "2202.*mistyped",
        ),
        (FRAME, {"holidays": ["XX"]}, "unknown country 'XX'"),
        (shops(freq=None), {"holidays": "US"}, "Holidays need dates"),
        (FRAME, {"known_future": ["prize"]}, "Did you mean 'price'"),
        (FRAME[DAY < 7], {}, "too little history"),
        (FRAME.assign(target=np.nan), {}, "has no values"),
        (FRAME.drop(columns="target"), {}, "target or y"),
        (FRAME, {"metric": "MAPE"}, "metric"),
        (FRAME, {"freq": "fortnight"}, "freq must be"),
        (FRAME.to_numpy(), {}, "long pandas or polars"),
    ],
)
def test_bad_input_is_named(frame, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        search(**options).fit(frame)


def test_a_known_input_must_be_given_over_the_horizon(fitted):
    data = blanked(FRAME)
    for frame, message in {
        0: (data.dropna(), "'promo'.*no row at 2022-05-26"),
        1: (data[DAY < 148], "no row at 2022-05-31"),
        2: (data.assign(promo=data.promo.mask(data.index == 446)), "'promo'.*missing at 2022-05-29.*'shop2'"),
    }.values():
        with pytest.raises(ValueError, match=message):
            fitted.predict(frame)
    with pytest.raises(ValueError, match="positive target"):
        ts.DirectForecaster(fitted.plan_, PoissonRegressor()).fit(FRAME)


def test_each_of_the_default_models_draws_its_own_origins(monkeypatch, fitted):
    drawn, training_rows = [], ts.FeaturePlan.training_rows
    monkeypatch.setattr(
        ts.FeaturePlan, "training_rows", lambda *a, **k: drawn.append(rows := training_rows(*a, **k)) or rows
    )
    ts.DirectForecaster(fitted.plan_, QUICK).fit(shops())
    assert len({rows.step.tobytes() for rows in drawn}) == len(drawn) > 1


@pytest.mark.parametrize(("steps", "parts"), [(80, ()), (130, (SeasonalLag(52),))])
def test_the_reference_level_leans_on_last_year_only_if_most_rows_have_it(steps, parts):
    frame = shops(1, steps, "W").assign(target=np.resize(np.random.default_rng(0).lognormal(size=52), steps))
    plan = search(selector="passthrough").fit(frame).plan_
    grid = plan.read(frame)[1]
    sample = plan.sample(grid, plan.training_rows(grid))
    sample.candidates = [SeasonalLag(52)]
    assert Combination(Window(4)).fit(sample).parts == parts


@pytest.mark.parametrize(("factor", "days_back"), [(10, 0), (100, 4), (1e5, 0), (1e5, 20)])
def test_one_mistyped_value_does_not_carry_the_forecast_away(factor, days_back):
    is_spike = FIRST & (DAY.max() - HORIZON - days_back == DAY)
    assert share_missed(forecast(FRAME.assign(target=FRAME.target.mask(is_spike, factor * FRAME.target))), FRAME) < 0.1


def test_a_yearly_peak_is_no_spike():
    frame = shops(1, 2 * 364)
    frame.loc[363, "target"] *= 5
    plan = search(selector="passthrough").fit(blanked(frame)).plan_
    table, effects = plan.future_table(blanked(frame)), (1 + 0.4 * frame.promo) / frame.price
    lift = effects.iloc[-1] / effects[363]
    assert plan.to_target(table, table["season_364_last_1"])[-1] == pytest.approx(frame.target[363] * lift, rel=0.01)


@pytest.mark.parametrize("known", [["price", "promo"], []])
def test_a_day_that_is_always_closed_gets_no_forecast(known):
    frame = FRAME[FRAME.timestamp.dt.day_of_week < 6]
    steps = 6 if known else 7  # future rows for a week of the calendar are enough
    data = blanked(frame, steps) if known else blanked(frame, steps).dropna(subset="target")
    found = forecaster(known_future=known).fit(data).predict(data)
    assert sorted(set(found.timestamp)) == sorted(set(frame.timestamp))[-steps:]


def test_weekly_data_does_not_fit_a_daily_plan():
    with pytest.raises(ValueError, match="should be 'D', but no two timestamps"):
        forecaster().fit(FRAME).predict(blanked(shops(freq="W")))
    with pytest.raises(TypeError, match="segment_col must name one column"):
        search(segment_col=["segment", "kind"]).fit(FRAME)
