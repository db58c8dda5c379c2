"""Flags, labels and numbers, on series whose right answer is known."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from known import fitted, flag, forecast, given, panel, plan_of
from scipy.signal import lfilter
from sklearn.linear_model import Ridge

import tsselect as ts


def sizes(plan):
    return plan.effects().set_index("effect")["size"]


def promoted(dates, random, number):
    """The price is cut on most promotion days, so neither effect can be told without the other."""
    promo = flag(dates, random, 0.2)
    price = (5 + number) * random.uniform(0.95, 1.05, len(dates)) * (1 - 0.2 * promo * flag(dates, random, 0.8))
    truth = 40 * (1 + number) * (1 + 0.3 * (dates.dayofweek > 4)) * (1 + 0.5 * promo) * (price / (5 + number)) ** -1.5
    return {"truth": truth * np.exp(np.cumsum(random.normal(0, 0.01, len(dates)))), "promo": promo, "price": price}


PROMOTED = panel(promoted, 300, 14, segments=4)


@pytest.fixture(scope="module")
def forecaster():
    return fitted(PROMOTED, 14, known_future=["promo", "price"])


def test_a_flag_and_a_price_that_go_together_are_told_apart(forecaster):
    table = forecaster.plan_.effects().set_index("effect")
    assert table["size"].to_dict() == pytest.approx({"price": -1.5, "promo": 0.5}, rel=0.05)
    assert re.fullmatch(r"promo: \+\d\d% \(\d\d to \d\d\), seen \d+ times", table.loc["promo", "sentence"])
    assert table.loc["promo", "seen"] == PROMOTED.dropna().promo.sum()
    assert ((table.lower < table["size"]) & (table["size"] < table.upper)).all()
    assert forecaster.plan_.plot_effects().axes[0].get_yticklabels()[0].get_text() == "price, 10% more"


@pytest.mark.filterwarnings("ignore::tsselect.TSSelectWarning")
def test_a_price_that_was_never_charged_extrapolates(forecaster):
    data = given(PROMOTED)
    dearer = data.assign(price=data.price.where(data.target.notna(), 2 * data.price))
    ratios = forecaster.predict(dearer).forecast / forecaster.predict(data).forecast
    assert ratios.to_numpy() == pytest.approx(2**-1.5, rel=0.1)


def test_effects_are_saved_with_the_plan(forecaster):
    forecaster.plan_.to_json("plan.json")
    loaded = ts.FeaturePlan.load("plan.json")
    assert loaded == forecaster.plan_
    assert loaded.future_table(given(PROMOTED)).equals(forecaster.plan_.future_table(given(PROMOTED)))


@pytest.mark.parametrize(
    "change",
    [
        lambda causes: causes.update(countries=["XX"]),
        lambda causes: [cause.update(effects=[]) for cause in causes["inputs"]],
        lambda causes: [cause.update(values=[]) for cause in causes["inputs"] if "values" in cause],
        lambda causes: causes["inputs"][0].update(column="unknown"),
        lambda causes: causes["inputs"][0]["effects"][0].update(size=1e999),
    ],
)
def test_damaged_effects_are_refused(change, forecaster):
    document = json.loads(forecaster.plan_.to_json())
    change(document["causes"])
    with pytest.raises(ValueError, match="damaged plan"):
        ts.FeaturePlan.from_json(json.dumps(document))


@pytest.mark.filterwarnings("ignore::tsselect.TSSelectWarning")
@pytest.mark.parametrize(("offset", "low"), [(100, 5), (100, -10), (-40, 0)], ids=["positive", "frost", "negative"])
def test_a_straight_line_stays_straight(offset, low):
    def make(dates, random, number):
        heat = np.where(np.arange(len(dates)) < 300, random.uniform(low, 25, len(dates)), 45)
        return {"truth": offset + 3 * heat, "heat": heat}

    found = forecast(panel(make, 300, 7, noise=0.02), 7, known_future=["heat"])
    assert found.forecast.to_numpy() == pytest.approx(offset + 135, rel=0.06)


@pytest.mark.parametrize("model", [{"n_estimators": 40}, Ridge()], ids=type)
@pytest.mark.parametrize("coding", [[0, 1], ["open", "shut"], [None, "x"], [10.0, 0.0]], ids=str)
def test_a_closure_holds_in_a_shop_that_never_closed(coding, model):
    def make(dates, random, number):
        step = np.arange(len(dates))
        is_closed = np.isin(step, [50, 120, 170]) & (number > 0) | (step == 203)
        return {"truth": 80.0 * ~is_closed, "state": [coding[int(closed)] for closed in is_closed]}

    found = forecast(panel(make, 200, 7), 7, known_future=["state"], model=model)
    assert found.forecast[found.truth == 0].tolist() == [0, 0, 0]
    assert found.forecast[found.truth > 0].to_numpy() == pytest.approx(80, rel=0.06)


def test_a_ski_lift_opens_when_its_flag_says_so():
    def make(dates, random, number):
        is_open = np.isin(dates.month, [12, 1, 2]) * 1
        return {"truth": 300.0 * is_open, "open": is_open}

    found = forecast(panel(make, 1055, 21), 21, known_future=["open"])
    assert found.open.nunique() == 2
    assert found.forecast.to_numpy() == pytest.approx(found.truth.to_numpy(), rel=0.08)


@pytest.mark.parametrize(("freq", "length", "horizon"), [("W", 200, 20), ("D", 800, 28)])
def test_a_flagged_strike_does_not_come_back_a_year_later(freq, length, horizon):
    def make(dates, random, number):
        start = dates[length] - pd.DateOffset(years=1, days=10)
        strike = (dates >= start) & (dates < start + pd.Timedelta(days=90))
        return {"truth": (100 + 30 * np.sin(dates.dayofyear / 58.1)) * (1 - 0.6 * strike), "strike": strike}

    found = forecast(panel(make, length, horizon, freq, noise=0.02), horizon, known_future=["strike"])
    assert (found.forecast / found.truth - 1).abs().mean() < 0.04


def test_labels_and_segments_have_sizes_of_their_own():
    def make(dates, random, number):
        kind = random.choice(["none", "flyer", "radio"], len(dates), p=[0.7, 0.2, 0.1])
        return {"truth": 100 * (1 + 0.2 * (kind == "flyer") + (kind == "radio") * (number == 0)), "campaign": kind}

    frame = panel(make, 300, 14, segments=5)
    assert sizes(plan_of(frame, 14, known_future=["campaign"]))["campaign = flyer"] == pytest.approx(0.2, abs=0.01)
    found = forecast(frame, 14, known_future=["campaign"])
    assert found.forecast.to_numpy() == pytest.approx(found.truth.to_numpy(), rel=0.06)


def test_a_flag_on_sparse_counts():
    def make(dates, random, number):
        promo = flag(dates, random, 0.15)
        return {"truth": random.poisson(0.4 * (1 + promo)).astype(float), "promo": promo}

    frame = panel(make, 500, 7, segments=30, noise=0)
    assert sizes(plan_of(frame, 7, known_future=["promo"]))["promo"] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("seed", range(2))
def test_a_price_that_steps_up_while_sales_drift_up_moves_nothing(seed):
    def make(dates, random, number):
        price = 2 * 1.05 ** np.searchsorted(np.sort(random.integers(50, 650, 4)), np.arange(len(dates)))
        return {"truth": random.poisson(4 + np.arange(len(dates)) / 100).astype(float), "price": price}

    plan = plan_of(panel(make, 700, 14, segments=6, noise=0, seed=seed), 14, known_future=["price"])
    assert [name for name, _ in plan.left_out] == ["price"]


def test_a_large_step_in_price_is_told_from_a_drift():
    def make(dates, random, number):
        price = 2 * 1.2 ** np.searchsorted(np.sort(random.integers(30, 370, 3)), np.arange(len(dates)))
        return {"truth": 1000 / price * (1 + np.arange(len(dates)) / 200), "price": price}

    plan = plan_of(panel(make, 400, 14, segments=6), 14, known_future=["price"])
    assert sizes(plan)["price"] == pytest.approx(-1, abs=0.1)


@pytest.mark.filterwarnings("ignore::tsselect.TSSelectWarning")
@pytest.mark.parametrize("offset", [0, -100])
@pytest.mark.parametrize("power", [-1.0, 0.0, 1.0])
def test_no_forecast_goes_against_a_sign(power, offset):
    def make(dates, random, number):
        price = random.uniform(8, 12, len(dates))
        return {"truth": offset + 100 * (price / 10) ** (power * (-1 if number == 0 else 1)), "price": price}

    frame = panel(make, 200, 7, segments=4)
    model, data = fitted(frame, 7, known_future=["price"], signs={"price": -1}), given(frame)
    by_price = [
        model.predict(data.assign(price=data.price.mask(data.target.isna(), it))).forecast for it in (5, 9, 11, 30)
    ]
    assert np.diff(by_price, axis=0).max() <= 1e-9
    assert (np.diff(by_price, axis=0).min() < -5) == (power != 0)


@pytest.mark.parametrize(
    ("signs", "message"),
    [
        ({"price": 2}, "1 or -1"),
        (["price"], "1 or -1"),
        ({"promo": 1}, "'promo'.*known_future"),
        ({"kind": 1}, "'kind'.*labels"),
    ],
)
def test_a_bad_sign_is_named(signs, message):
    frame = PROMOTED.assign(kind=np.resize(["a", "b", "b"], len(PROMOTED)))
    with pytest.raises(ValueError, match=message):
        plan_of(frame, 14, known_future=["price", "kind"], signs=signs)


def with_decoys(dates, random, number):
    decoys = {
        f"decoy{at}": lfilter([1], [1, -memory], random.normal(size=len(dates)))
        for at, memory in enumerate([0, 0.9, 1] * 2)
    }
    return promoted(dates, random, number) | decoys | {"spell": decoys["decoy2"] + decoys["decoy5"] > 5}


def test_useless_inputs_are_left_out_with_a_reason():
    search = ts.FeatureSearch(14, known_future=["promo", "price", "spell", "decoy0", "decoy1", "decoy2"])
    search.fit(given(panel(with_decoys, 300, 14)).assign(never=0))
    assert search.plan_.inputs["columns"][3:] == ["price", "promo"]
    reasons = search.selection_.to_frame()["reason"]
    assert "beyond chance" in reasons["decoy0"]
    assert "does not lead" in reasons["decoy4"]
    assert "never changes" in reasons["never"]


@pytest.mark.slow
def test_useless_inputs_seldom_enter():
    known = ["promo", "price", "spell", "decoy0", "decoy1", "decoy2"]
    frames = [panel(with_decoys, 250, 14, segments=1 + seed % 4, seed=seed) for seed in range(20)]
    used = [set(plan_of(frame, 14, known_future=known).inputs["columns"][3:]) for frame in frames]
    assert all({"promo", "price"} <= names for names in used)
    assert sum(len(names) - 2 for names in used) <= 0.04 * 7 * len(frames)


def test_an_input_shaped_like_a_u_is_used():
    def make(dates, random, number):
        heat = random.normal(18, 6, len(dates))
        return {"truth": 100 + 4 * abs(heat - 18), "heat": heat}

    found = forecast(panel(make, 400, 14, noise=0.02), 14, known_future=["heat"])
    assert (found.forecast / found.truth - 1).abs().mean() < 0.04
