"""Chronos-2. The tests marked `pretrained` run the real model, and fail rather than skip if it cannot be had."""

import io
import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri
from series import QUICK, blanked, search, share_missed, shops

import tsselect as ts
from tsselect.adapters.protocol import SeriesHistory
from tsselect.adapters.registry import adapter_from
from tsselect.cli.main import main
from tsselect.hosts.chronos.adapter import Chronos, _interpolation, _loaded

pytestmark = pytest.mark.filterwarnings("default", "error::UserWarning:tsselect")
FRAME = shops(3).drop(columns="plan")


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    _loaded.cache_clear()
    monkeypatch.setitem(sys.modules, "chronos", None)
    with pytest.raises(ImportError, match=r"tsselect\[pretrained\]"):
        ts.DirectForecaster(search(), blend_with=[Chronos()]).fit(FRAME)


def test_making_one_loads_nothing():
    code = "import sys, tsselect; tsselect.Chronos(); sys.exit('torch' in sys.modules or 'chronos' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_saved_one_keeps_its_settings_and_downloads_nothing():
    saved = Chronos(Path("folder"), "cuda", context=512).to_dict()
    assert adapter_from(saved | {"download": True}) == Chronos("folder", "cuda", context=512, download=False)


def test_bad_settings(tmp_path):
    with pytest.raises(ValueError, match="context"):
        Chronos(context=0)
    with pytest.raises(TypeError, match="name or a folder"):
        Chronos(None)
    with pytest.raises(ValueError, match="no folder"):
        Chronos(tmp_path / "absent").check_ready()


def test_quantiles_between_and_beyond_the_trained_ones():
    trained, wanted = [0.01, 0.1, 0.5, 0.9, 0.99], [0.001, 0.025, 0.5, 0.9995]
    np.testing.assert_allclose(_interpolation(trained, wanted) @ (5 + 2 * ndtri(trained)), 5 + 2 * ndtri(wanted))


@pytest.mark.pretrained
def test_forecasts_are_the_models_own_and_follow_from_each_history_alone():
    random, chronos = np.random.default_rng(0), Chronos()
    histories = [SeriesHistory(random.exponential(10 * length, length), {}, {}) for length in (200, 40, 90)]
    together = chronos.forecast(histories, 5, [0.1, 0.5, 0.9])
    for at, history in enumerate(histories):
        (alone,), _ = chronos._pipeline().predict_quantiles([history.target], 5, [0.1, 0.5, 0.9])
        np.testing.assert_allclose(together.quantiles[:, at], alone[0].T, rtol=1e-3)
    assert together.mean[0].mean() == pytest.approx(histories[0].target.mean(), rel=0.15)
    assert (together.mean > 1.15 * together.quantiles[1]).all()


@pytest.mark.pretrained
def test_it_reads_known_inputs_and_takes_gaps():
    random = np.random.default_rng(0)
    flag = 1.0 * (random.random(200) < 0.3)
    target = np.where(random.random(200) < 0.05, np.nan, 100 + 50 * flag + random.normal(size=200))
    history = SeriesHistory(target, {"flag": flag, "rain": random.random(200)}, {"flag": np.array([0.0, 1, 1, 0])})
    np.testing.assert_allclose(Chronos().forecast([history], 4, [0.5]).quantiles[0, 0], [100, 150, 150, 100], rtol=0.06)


@pytest.mark.pretrained
def test_a_blend_is_accurate_and_survives_saving(tmp_path):
    data = blanked(FRAME)
    forecaster = ts.DirectForecaster(search(), QUICK, blend_with=[Chronos()]).fit(data)
    forecast = forecaster.predict(data, quantiles=[0.1, 0.9])
    assert 0 < forecaster.blend_.weights[1] < 1
    assert share_missed(forecast, FRAME) < 0.04
    assert (forecast["q0.1"] < forecast["q0.9"]).all()
    assert len(pickle.dumps(forecaster)) < 20_000_000
    forecaster.save(tmp_path / "model.zip")
    loaded = ts.DirectForecaster.load(tmp_path / "model.zip")
    pd.testing.assert_frame_equal(loaded.predict(data, quantiles=[0.1, 0.9]), forecast)


@pytest.mark.pretrained
def test_a_folder_is_the_same_model_and_other_folders_are_refused(tmp_path):
    from huggingface_hub import try_to_load_from_cache

    histories = [SeriesHistory(np.arange(30.0), {}, {})]
    named = Chronos().forecast(histories, 3, [0.5])
    folder = Path(try_to_load_from_cache("amazon/chronos-2", "config.json")).parent
    np.testing.assert_array_equal(Chronos(folder).forecast(histories, 3, [0.5]).mean, named.mean)
    for absent in (Chronos(tmp_path), Chronos("nobody/nothing", download=False)):
        with pytest.raises(ValueError, match=r"cannot be loaded.*hf download"):
            absent.check_ready()
    with pytest.raises(TypeError, match=r"Pass tsselect\.Chronos"):
        ts.DirectForecaster(search(), blend_with=[Chronos()._pipeline()]).fit(FRAME)


@pytest.mark.pretrained
def test_as_a_method_to_compare():
    comparison = ts.compare(ts.DirectForecaster(search(), QUICK), FRAME, {"chronos": Chronos()}, 2, "MAE")
    assert comparison.summary.loc["chronos", "MAE"] < 0.7 * comparison.summary.loc["seasonal naive", "MAE"]


@pytest.mark.pretrained
def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blanked(FRAME).to_csv("sales.csv", index=False)
    options = "--known-future price,promo --blend-with chronos --save-model model.zip --report report.html"
    assert main(f"forecast sales.csv {options}".split()) == 0
    out, error = capsys.readouterr()
    assert "% Chronos-2" in error
    assert "% Chronos-2" in Path("report.html").read_text(encoding="utf-8")
    assert share_missed(pd.read_csv(io.StringIO(out), parse_dates=["timestamp"]), FRAME) < 0.04
    assert main(["forecast", "sales.csv", "--model", "model.zip"]) == 0
    assert capsys.readouterr().out == out


@pytest.mark.pretrained
def test_the_example():
    errors = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "with_chronos.py"))["errors"]
    assert errors["blended"] < 1.1 * errors["alone"]
