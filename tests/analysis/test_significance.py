import numpy as np
import pandas as pd
import pytest
from panels import KEYS, autoregressive, base
from unrelated import CALENDAR_SHAPES, SHAPES

import tsselect as ts

DAYS = 365
TIME = np.arange(DAYS)


def p_values(draw, draws, **keys):
    """Draws x features; NaN where a feature was not tested."""
    random = np.random.default_rng(0)
    return pd.DataFrame([ts.significance(*draw(random), **keys).p_value for _ in range(draws)])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("segments", [1, pytest.param(4, marks=pytest.mark.slow)])
def test_unrelated_series_are_rarely_significant(shape, segments):
    def draw(random):
        y, *x = np.array([[SHAPES[shape](random, DAYS) for _ in range(segments)] for _ in range(13)]).reshape(13, -1)
        return pd.DataFrame(np.transpose(x)).add_prefix("x").assign(s=np.arange(segments).repeat(DAYS)), y

    p = p_values(draw, 25, segment_col="s")
    assert p.notna().mean(axis=None) > 0.9
    assert (p < 0.05).mean(axis=None) <= 0.075


@pytest.mark.parametrize("shape", CALENDAR_SHAPES)
def test_a_shared_calendar_is_no_relation_but_its_flag_is(shape):
    dates, (series, flag) = pd.date_range("2021", periods=DAYS), CALENDAR_SHAPES[shape]

    def draw(random):
        x = pd.DataFrame({f"x{at}": series(random, dates) for at in range(10)}, dates)
        return x.assign(flag=flag(dates)), series(random, dates)

    p = p_values(draw, 25)
    assert (p.pop("flag") < 0.05).mean() > 0.9
    assert p.notna().all(axis=None)
    assert (p < 0.05).mean(axis=None) <= 0.075


@pytest.mark.slow
def test_a_shared_shock_is_not_counted_ten_times():
    def draw(random):
        (shock, *features), own = autoregressive(random, 0.9, (11, DAYS)), random.normal(size=(10, DAYS))
        return pd.DataFrame(np.tile(features, 10).T).add_prefix("x").assign(s=np.arange(10).repeat(DAYS)), (
            shock + own
        ).ravel()

    p = p_values(draw, 30, segment_col="s")
    assert p.notna().all(axis=None)
    assert (p < 0.05).mean(axis=None) <= 0.075


def test_what_only_trends_is_not_tested_and_months_hold_their_level():
    def draw(random):
        x = pd.DataFrame(
            {"trend": TIME, "curve": np.tanh(TIME / 80 - 2), "step": TIME > 99, "month": pd.Categorical(TIME // 31)}
        )
        return x, autoregressive(random, 1, DAYS) + 0.1 * TIME

    p = p_values(draw, 100)
    assert p.notna().mean().to_dict() == {"trend": 0, "curve": 0, "step": 0, "month": 1}
    assert (p.month < 0.05).mean() <= 0.1


@pytest.mark.parametrize(
    ("feature", "weight", "memory"),
    [
        (lambda random: autoregressive(random, 0.9, DAYS), 0.7, 0.9),
        (lambda random: np.sin(TIME * 2 * np.pi / 7), 1, 0.5),
        (lambda random: np.sin(TIME * 2 * np.pi / 7), 100, 0.5),
        (lambda random: TIME % 7 > 4, 3, 0.5),
        (lambda random: random.normal(size=DAYS), 0.5, 1),
        (lambda random: 0.1 * TIME + random.normal(size=DAYS), 0.5, 0.5),
        (lambda random: random.random(DAYS) < 0.04, 5, 0.5),
    ],
)
def test_real_effects_are_found(feature, weight, memory):
    def draw(random):
        x = 1.0 * feature(random)
        return x[:, None], weight * x + autoregressive(random, memory, DAYS)

    assert (p_values(draw, 30).x0 < 0.05).mean() >= 0.9


@pytest.mark.parametrize("signs", [[1, 1], [5, -5]])
def test_weak_common_and_strong_opposite_effects_are_found(signs):
    frame = base(segments=40)
    effect = 0.06 * np.resize(np.repeat(signs, 200), len(frame)) * frame.a1
    table = ts.significance(frame[["segment", "timestamp", "a1"]], effect + frame.a2, **KEYS)
    assert table.p_value.a1 < 0.01


def test_each_harmonic_of_a_strong_season_is_significant():
    waves = np.sin(np.outer(TIME, [1, 2, 3]) * 2 * np.pi / 7)
    y = waves @ [10, 10, 6] + np.random.default_rng(0).normal(size=DAYS)
    assert (ts.significance(waves, y).verdict == "significant").all()


def from_past(memory, segments=1):
    def draw(random):
        y = pd.DataFrame(autoregressive(random, memory, (segments, DAYS)).T)
        x = {f"lag{lag}": y.shift(lag) for lag in (1, 7, 60)}
        x |= {"mean": y.shift(1).rolling(7).mean(), "max": y.shift(7).rolling(28).max()}
        index = pd.MultiIndex.from_product([range(segments), TIME])
        return pd.DataFrame({name: np.ravel(values.T) for name, values in x.items()}, index), np.ravel(y.T)

    return draw


def test_lags_and_windows_are_found_if_they_forecast():
    p = p_values(from_past(0.9), 100)
    found = (p < 0.05).mean()
    assert p.notna().all(axis=None)
    assert found["lag1"] == found["mean"] == 1
    assert found["lag7"] >= 0.75
    assert found["lag60"] <= 0.075


@pytest.mark.parametrize("segments", [1, pytest.param(4, marks=pytest.mark.slow)])
def test_lags_and_windows_of_white_noise_are_not(segments):
    p = p_values(from_past(0, segments), 100)
    assert p.notna().all(axis=None)
    assert ((p < 0.05).mean() <= 0.075).all()


def test_a_price_that_reacts_to_sales_and_moves_them_is_found():
    random = np.random.default_rng(0)
    shock, own = random.normal(size=(2, DAYS))
    y = pd.Series(autoregressive(random, 0, DAYS) + 2 * shock)
    x = pd.DataFrame({"price": y.shift(1) / 2 - shock + own / 4})
    assert ts.significance(x, y).p_value.item() < 1e-6


def test_alpha_changes_no_p():
    x, y = from_past(0.9)(np.random.default_rng(0))
    assert ts.significance(x, y, alpha=1e-9).p_value.equals(ts.significance(x, y, alpha=0.9).p_value)


@pytest.mark.parametrize(
    "draw", [lambda random: autoregressive(random, 0.9, (31, DAYS)), lambda random: random.poisson(1, (31, DAYS))]
)
@pytest.mark.slow
def test_the_false_discovery_rate_holds(draw):
    random, shares = np.random.default_rng(0), []
    for _ in range(120):
        *x, noise = draw(random)
        kept = ts.RelevanceSelector(fdr=0.05).fit(np.transpose(x), sum(x[:3]) + noise).get_support()
        assert kept[:3].all()
        shares.append(kept[3:].sum() / kept.sum())
    assert np.mean(shares) <= 0.075


def test_nothing_to_test_is_no_error():
    found = ts.significance(pd.DataFrame({"flag": np.zeros(50)}), np.arange(50.0))
    assert found.loc["flag", ["verdict", "reason"]].tolist() == ["not tested", "constant"]


def test_a_category_of_rare_events_is_found():
    random = np.random.default_rng(0)
    event = random.integers(0, 10, 730) * (random.random(730) < 0.03)
    y = np.append(0, 4 * random.normal(size=9))[event] + 3 * (np.arange(730) % 7 == 0) + random.normal(size=730)
    assert ts.significance(pd.DataFrame({"event": pd.Categorical(event)}), y).p_value.item() < 1e-3
