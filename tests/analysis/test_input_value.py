import numpy as np
import pytest
from series import HORIZON, search, shops
from sklearn.linear_model import LinearRegression, Ridge

import tsselect as ts

FRAME = shops(3, 240).drop(columns=["plan", "kind"])
FRAME = FRAME.assign(
    target=FRAME.target * (1 + 0.2 * FRAME.rain),
    list_price=FRAME.price + 0.01 * np.random.default_rng(3).normal(size=len(FRAME)),
    drift=FRAME.timestamp.dt.day_of_year + np.random.default_rng(4).normal(size=len(FRAME)),
)
KNOWN = ["promo", "price", "list_price", "drift"]


def test_each_input_gets_its_verdict_and_its_plots():
    worth = ts.input_value(FRAME, search(known_future=KNOWN), n_folds=5)
    assert worth.verdict.pop("promo") == "helps"
    assert "helps" not in set(worth.verdict.drop("promo", errors="ignore"))
    assert worth.change_low["promo"] < worth.change["promo"] < worth.change_high["promo"] < -0.1
    assert worth.loc["price", ["stand_ins", "together_verdict"]].tolist() == ["list_price", "helps"]
    assert worth.perfect_verdict.to_dict() == dict.fromkeys(KNOWN, "") | {"rain": "helps"}
    assert len(ts.plot_inputs(worth).axes[0].patches) == 5
    lags, effects = (ts.plot_inputs(worth, FRAME, kind, ["rain"]).axes[0] for kind in ("lags", "effects"))
    assert np.argmax([bar.get_height() for bar in lags.containers[0]]) == 0
    assert np.ptp(effects.lines[0].get_ydata()) == pytest.approx(0.16, abs=0.05)


def test_a_hosts_forecaster():
    mlforecast = pytest.importorskip("mlforecast")
    frame = FRAME[FRAME.segment == "shop0"].drop(columns=["list_price", "drift", "price"])
    frame["target"] += 10 * frame.rain
    own = mlforecast.MLForecast(LinearRegression(), "D", lags=[7, 14])
    worth = ts.input_value(frame, own, n_folds=12, horizon=HORIZON, known_future=["promo"])
    assert worth.verdict.to_dict() == {"promo": "helps", "rain": "no clear difference"}
    assert worth.perfect_change["rain"] < -0.1


def test_the_work_grows_no_faster_than_the_inputs(monkeypatch):
    columns, real = [], ts.DirectForecaster.fit_grid
    monkeypatch.setattr(
        ts.DirectForecaster,
        "fit_grid",
        lambda self, *it: columns.append(len(self.features.features)) or real(self, *it),
    )

    def work(count):
        columns.clear()
        noise = {f"noise{at}": np.random.default_rng(at).normal(size=len(FRAME)) for at in range(count - 1)}
        frame = FRAME[["segment", "timestamp", "target"]].assign(**noise, promo=FRAME.promo)
        own = search(known_future=[*noise, "promo"], selector=ts.MRMRSelector(3))
        assert ts.input_value(frame, ts.DirectForecaster(own, Ridge()), n_folds=3).index[0] == "promo"
        return sum(columns)

    assert work(16) < 2.2 * work(8)


class Blind(ts.DirectForecaster):
    def predict(self, data):
        return super().predict(data).assign(forecast=1.0)


@pytest.mark.parametrize(("kind", "options"), [(Blind, {}), (ts.DirectForecaster, {"bounds": (0, 1e-3)})])
def test_the_forecasters_own_predict_and_bounds_count(kind, options):
    own = kind(search(known_future=["promo"], selector=ts.MRMRSelector(3)), LinearRegression(), **options)
    worth = ts.input_value(FRAME[["segment", "timestamp", "promo", "target"]], own, n_folds=3)
    assert worth.change["promo"] == pytest.approx(0, abs=1e-3)
