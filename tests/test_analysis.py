import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from panels import KEYS, autoregressive, base, correlated

import tsselect as ts

DAYS, DRAWS = 365, 1000
TIME = np.arange(DAYS)


def rejections(draw, draws=DRAWS, **keys):
    random = np.random.default_rng(0)
    return pd.concat([ts.significance(*draw(random), **keys).p_value < 0.05 for _ in range(draws)], axis=1).mean(axis=1)


@pytest.mark.parametrize("memory", [0, 0.9, 1])
def test_unrelated_series_are_rarely_significant(memory):
    def draw(random):
        x, y = autoregressive(random, memory, (2, DAYS))
        return pd.DataFrame({"alike": x, "trend": TIME, "month": pd.Categorical(TIME // 31)}), y

    assert rejections(draw).max() <= 0.075


def test_a_shared_shock_is_not_counted_ten_times():
    def draw(random):
        (shock, feature), own = autoregressive(random, 0.9, (2, DAYS)), random.normal(size=(10, DAYS))
        return pd.DataFrame({"s": np.arange(10).repeat(DAYS), "x": np.tile(feature, 10)}), (shock + own).ravel()

    assert rejections(draw, segment_col="s").x <= 0.075


@pytest.mark.parametrize(
    ("feature", "weight", "memory"),
    [
        (lambda random: autoregressive(random, 0.9, DAYS), 0.7, 0.9),
        (lambda random: np.sin(TIME * 2 * np.pi / 7), 1, 0.5),
        (lambda random: np.sin(TIME * 2 * np.pi / 7), 100, 0.5),
        (lambda random: random.normal(size=DAYS), 0.5, 1),
    ],
)
def test_real_effects_are_found(feature, weight, memory):
    def draw(random):
        x = feature(random)
        return x[:, None], weight * x + autoregressive(random, memory, DAYS)

    assert rejections(draw, 100).x0 >= 0.9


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


def test_a_useful_lag_is_never_called_insignificant_nor_dropped():
    random, verdicts = np.random.default_rng(0), []
    for _ in range(50):
        y = pd.Series(autoregressive(random, 0.9, DAYS))
        x = pd.DataFrame({f"lag{lag}": y.shift(lag) for lag in (1, 2, 7, 14)})
        x = x.assign(mean=x.lag7.rolling(7).mean(), max=x.lag7.rolling(28).max())
        verdicts.append(ts.significance(x, y).verdict)
        assert len(ts.RelevanceSelector(fdr=0.05).fit(x, y).selection_.features) == 6
    verdicts = pd.DataFrame(verdicts)
    assert (verdicts[["lag1", "lag2"]] == "significant").all(axis=None)
    assert set(verdicts.to_numpy().ravel()) == {"significant", "not tested"}


def test_the_false_discovery_rate_holds():
    random, shares = np.random.default_rng(0), []
    for _ in range(200):
        x = autoregressive(random, 0.9, (30, DAYS)).T
        kept = (
            ts.RelevanceSelector(fdr=0.05)
            .fit(x, x[:, :3].sum(axis=1) + autoregressive(random, 0.9, DAYS))
            .get_support()
        )
        assert kept[:3].all()
        shares.append(kept[3:].sum() / kept.sum())
    assert np.mean(shares) <= 0.075


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_profile_equals_pandas(method):
    x = correlated(0)[0].round(1)
    found = ts.profile(x, method=method)
    r = x.corr(method).mask(np.eye(12, dtype=bool))
    assert found.closest.tolist() == r.abs().idxmax().tolist()
    assert_allclose(found.correlation.abs(), r.abs().max())
    x = x.mask(x > 2)
    expected = [x.isna().mean(), (x == 0).mean(), x.nunique(), x.var()]
    assert_allclose(ts.profile(x)[["missing", "zero", "distinct", "variance"]].T, expected)


def test_profile_names_types_and_faults():
    frame = base()
    frame = frame.assign(
        a1=2, a2=frame.s1, a3=np.where(frame.index == 4, "odd", np.resize(["x", "y"], 600)), on=frame.s2 > 0
    )
    found = ts.profile(frame.drop(columns="target"), frame.target, **KEYS)
    assert found.loc[["a3", "on", "s2"], "type"].tolist() == ["category", "flag", "number"]
    assert found.warnings[["a1", "a2", "a3", "s1", "s2"]].tolist() == [
        "constant",
        "close to s1",
        "rare categories",
        "duplicate of a2",
        "",
    ]


def test_the_correlation_heatmap_puts_alike_features_together():
    frame = base()
    figure = ts.plot_correlation(frame.drop(columns="target").assign(a1=frame.s2 + 0.1 * frame.a1), **KEYS)
    order = [tick.get_text() for tick in figure.axes[0].get_yticklabels()]
    assert abs(order.index("a1") - order.index("s2")) == 1
