"""The examples, which are also the end-to-end tests against other libraries."""

import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
pytestmark = pytest.mark.filterwarnings("default", "error::UserWarning:tsselect")


@pytest.fixture
def run(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    return lambda name: runpy.run_path(str(ROOT / "examples" / f"{name}.py"))


def test_scikit_learn(run):
    assert set(run("with_scikit_learn")["selected"]) == {"promotion", "lag_7"}


@pytest.mark.parametrize("library", ["mlforecast", "skforecast"])
def test_forecasting_libraries(library, run):
    pytest.importorskip(library)
    found = run(f"with_{library}")
    assert "promotion" in found["selected"]
    assert {"lag7", "lag_7"} & set(found["selected"])
    assert len(found["forecast"]) == 4 * 7
    assert found["error"] < 12
    assert library == "mlforecast" or (7 in found["lags"] and "promotion" in found["columns"])


def test_sktime(run):
    pytest.importorskip("sktime")
    found = run("with_sktime")
    assert {"x0", "x7"} <= set(found["selected"])  # the lags of 14 and 7 days
    assert found["error"] < (found["future"].y - found["train"].y.mean()).abs().mean()


def test_darts(run):
    pytest.importorskip("darts")
    found = run("with_darts")
    assert {"promotion_futcov_lag0", "y_target_lag-7"} <= set(found["selected"])
    assert found["error"] < 0.8 * (found["frame"].y[-7:] - found["frame"].y.mean()).abs().mean()


def test_a_plan_with_ones_own_catboost(run):
    found = run("with_catboost")
    both = found["forecast"].merge(found["sales"].drop(columns="target"))
    expected = both.segment.map({"east": 40, "north": 100, "west": 250}) * (
        1 + 0.5 * both.promotion + 0.3 * both.weekend
    )
    assert (both.forecast / expected).between(0.9, 1.1).all()


def test_tsfresh(run):
    pytest.importorskip("tsfresh")
    found = run("with_tsfresh")
    assert len(found["forecast"]) == 3 * 7
    assert len(found["competing"]) > 30


def test_the_readme_example(run):
    pytest.importorskip("etna")
    found = run("etna_pipeline")
    forecast, actual = (found[name][:, :, "target"] for name in ("forecast", "test"))
    assert (forecast - actual).abs().sum().sum() < 0.1 * actual.sum().sum()
    code = (ROOT / "examples" / "etna_pipeline.py").read_text(encoding="utf-8").split("\n", 2)[2]
    assert code in (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_notebook():
    pytest.importorskip("etna")
    import nbformat
    from nbclient import NotebookClient

    notebook = NotebookClient(nbformat.read(ROOT / "examples" / "tutorial.ipynb", 4)).execute()
    pages = [
        output.get("data", {}).get("text/html", "") for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    assert sum(page.startswith("<iframe") for page in pages) == 2
