import json
import pickle
import re
import subprocess
import sys
import zipfile
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from arrays import fit, known_at, long_frame, weekly
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import tsselect as ts

PROMO = np.random.default_rng(0).random((4, 200)) < 0.2
TARGET = np.floor(weekly(4, 200, 0.4) * (1 + PROMO) / 200)
FRAME = long_frame(TARGET, promo=np.where(PROMO, "sí", "no"), region=np.array([["a"], ["a"], ["b"], ["b"]]))
SEEN, LATER = known_at(FRAME, 160, 7), known_at(FRAME, 193, 7)
RELEASE = Path(__file__).parents[1] / "fixtures" / "0.2.0"
RESULTS = """[
    forecaster.predict(data, quantiles=[0.1, 0.99]).to_csv(),
    forecaster.predict_total(data, "region", "W").to_csv(),
    forecaster.explain(data).to_csv(),
    forecaster.check(data).to_dict(),
]"""


@pytest.fixture(scope="module")
def fitted():
    return fit(SEEN, 7, level=[80, 95], known_future={"promo"}, holidays=["US"])


@pytest.fixture(scope="module")
def saved(fitted, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.zip"
    fitted.save(path)
    return path


def rewritten(saved, path, name, change, mends_checksum=True):
    with zipfile.ZipFile(saved) as archive:
        parts = {it: archive.read(it) for it in archive.namelist()}
    name = next(it for it in parts if it.startswith(name))
    before, parts[name] = parts[name], change(parts[name].decode()).encode()
    assert parts[name] != before
    if mends_checksum:
        old, new = (sha256(it).hexdigest().encode() for it in (before, parts[name]))
        parts["manifest.json"] = parts["manifest.json"].replace(old, new)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def test_a_new_interpreter_gets_the_same_results_without_pickle(fitted, saved, tmp_path):
    LATER.to_parquet(tmp_path / "data.parquet")
    code = f"""
import json, pickle, sys, pandas, tsselect
load, data = tsselect.DirectForecaster.load, pandas.read_parquet(sys.argv[2])
loads, pickle.loads = pickle.loads, None
forecaster = load(sys.argv[1])
pickle.loads = loads
print(json.dumps({RESULTS}))"""
    line = [sys.executable, "-c", code, saved, tmp_path / "data.parquet"]
    result = subprocess.run(line, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == eval(RESULTS, {"forecaster": fitted, "data": LATER})


def test_a_loaded_forecaster_can_be_saved_pickled_and_fitted_again(fitted, saved, tmp_path):
    loaded = ts.DirectForecaster.load(saved)
    loaded.save(tmp_path / "again.zip")
    again = ts.DirectForecaster.load(tmp_path / "again.zip")
    for same in (again, pickle.loads(pickle.dumps(loaded)), clone(loaded).fit(SEEN)):
        assert same.predict(LATER).equals(fitted.predict(LATER))


def test_a_search_with_a_selector_of_ones_choice_is_saved_as_its_plan(tmp_path):
    forecaster = fit(SEEN, 7, selector=ts.MRMRSelector(3))
    forecaster.save(tmp_path / "model.zip")
    assert ts.DirectForecaster.load(tmp_path / "model.zip").features == forecaster.plan_


def test_another_model_loads_only_on_request(fitted, tmp_path):
    forecaster = ts.DirectForecaster(fitted.plan_, Ridge(), level=80).fit(SEEN)
    forecaster.save(tmp_path / "model.zip")
    with pytest.raises(ValueError, match=r"'Ridge' as a pickle.*allow_pickle=True"):
        ts.DirectForecaster.load(tmp_path / "model.zip")
    loaded = ts.DirectForecaster.load(tmp_path / "model.zip", allow_pickle=True)
    assert loaded.predict(LATER).equals(forecaster.predict(LATER))


def test_a_blend_is_saved_too(fitted, tmp_path):
    models = pytest.importorskip("statsforecast.models")
    forecaster = ts.DirectForecaster(fitted.plan_, blend_with=[models.SeasonalNaive(7)], level=80).fit(SEEN)
    forecaster.save(tmp_path / "model.zip")
    loaded = ts.DirectForecaster.load(tmp_path / "model.zip", allow_pickle=True)
    assert len(loaded.blend_with) == 1
    assert loaded.predict(LATER).equals(forecaster.predict(LATER))
    assert loaded.predict_total(LATER).equals(forecaster.predict_total(LATER))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_pickle_of_0_2_0_can_be_saved(tmp_path):
    old = pickle.loads((RELEASE / "forecaster-default.pickle").read_bytes())
    data = pd.read_parquet(RELEASE / "forecaster-data.parquet")
    old.save(tmp_path / "model.zip")
    loaded = ts.DirectForecaster.load(tmp_path / "model.zip")
    assert loaded.predict(data).equals(old.predict(data))
    assert (loaded.predict_total(data).eval("lower < forecast < upper")).all()
    with pytest.raises(ValueError, match="Fit it again"):
        loaded.check(data)


def test_a_save_that_fails_leaves_the_old_file(fitted, tmp_path):
    path = tmp_path / "model.zip"
    path.write_text("last week's")
    model = make_pipeline(FunctionTransformer(lambda x: x), Ridge())
    with pytest.raises(ValueError, match="Pipeline cannot be pickled"):
        ts.DirectForecaster(fitted.plan_, model).fit(SEEN).save(path)
    with pytest.raises(NotFittedError):
        ts.DirectForecaster(fitted.plan_).save(path)
    assert [it.read_text() for it in tmp_path.iterdir()] == ["last week's"]


def test_damaged_bytes_give_one_error_or_change_nothing(fitted, saved, tmp_path):
    content, random, path = saved.read_bytes(), np.random.default_rng(0), tmp_path / "model.zip"
    for broken in (b"", content[: len(content) // 2], fitted.plan_.to_json().encode(), pickle.dumps(1)):
        path.write_bytes(broken)
        with pytest.raises(ValueError, match="damaged, or is not a saved tsselect forecaster"):
            ts.DirectForecaster.load(path)
    for at in [*random.integers(len(content), size=15), *(len(content) - random.integers(1, 700, 25))]:
        path.write_bytes(content[:at] + bytes([content[at] ^ 0xFF]) + content[at + 1 :])
        try:
            loaded = ts.DirectForecaster.load(path)
        except ValueError as error:
            assert "damaged" in str(error)  # noqa: PT017
        else:
            assert loaded.predict(LATER).equals(fitted.predict(LATER))


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "message"),
    [
        ("manifest", '"version": 1', '"version": 2', "version 2.*Upgrade tsselect"),
        ("plan", r'"metric": "\w+"', '"metric": "MAPE"', "metric must be"),
        ("plan", '"horizon": 7', '"horizon": 365000000000', "horizon must be at most"),
        ("forecaster", '"PlanModel"', '"Popen"', "unknown kind 'Popen'"),
        ("forecaster", '"model_"', '"other"', "lacks 'model_'"),
        ("forecaster", r'"level": \[80', '"level": [800', "level must be"),
        ("forecaster", '{"booster"', '{"pickle"', "would be read as a pickle"),
        ("forecaster", "^", "[" * 100_000, "damaged forecaster"),
        ("booster", r"(?s)\nTree=1\n.*", "", "cut short"),
        ("booster", r"left_child=-?\d+", "left_child=0", "points outside"),
        ("booster", r"split_feature=\d+", "split_feature=9999", "points outside"),
        ("booster", r"num_leaves=\d+", "num_leaves=9999", "leaves do not fit"),
        ("booster", r"\nleaf_value=.*", "", "lacks 'leaf_value'"),
        ("booster", r"objective=\w+", "objective=nonsense", "LightGBM cannot read"),
    ],
    ids=lambda text: text[:20],
)
def test_an_edited_file_gets_one_error(saved, tmp_path, name, pattern, replacement, message):
    def change(text):
        return re.sub(pattern, replacement, text, count=1)

    with pytest.raises(ValueError, match=message):
        ts.DirectForecaster.load(rewritten(saved, tmp_path / "model.zip", name, change))
    if name != "manifest":
        with pytest.raises(ValueError, match="has changed since it was saved"):
            ts.DirectForecaster.load(rewritten(saved, tmp_path / "model.zip", name, change, mends_checksum=False))


def test_a_zip_bomb_is_not_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", bytes(30_000_000))
    with pytest.raises(ValueError, match="would unpack to 30,000,000"):
        ts.DirectForecaster.load(tmp_path / "bomb.zip")
