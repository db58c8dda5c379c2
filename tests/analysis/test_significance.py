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
@pytest.mark.parametrize("segments", [1, 4])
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


def test_a_useful_lag_is_never_called_insignificant_and_alpha_changes_no_p():
    random, verdicts = np.random.default_rng(0), []
    for _ in range(20):
        y = pd.Series(autoregressive(random, 0.9, DAYS))
        x = pd.DataFrame({f"lag{lag}": y.shift(lag) for lag in (1, 2, 7, 14)})
        x = x.assign(mean=x.lag7.rolling(7).mean(), max=x.lag7.rolling(28).max())
        verdicts.append(ts.significance(x, y).verdict)
        assert len(ts.RelevanceSelector(fdr=0.05).fit(x, y).selection_.features) == 6
    verdicts = pd.DataFrame(verdicts)
    assert (verdicts[["lag1", "lag2"]] == "significant").all(axis=None)
    assert set(verdicts.to_numpy().ravel()) == {"significant", "not tested"}
    assert ts.significance(x, y, alpha=1e-9).p_value.equals(ts.significance(x, y, alpha=0.9).p_value)


@pytest.mark.parametrize(
    "draw", [lambda random: autoregressive(random, 0.9, (31, DAYS)), lambda random: random.poisson(1, (31, DAYS))]
)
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
