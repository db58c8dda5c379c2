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


def test_tsfresh(run):
    pytest.importorskip("tsfresh")
    found = run("with_tsfresh")
    assert (len(found["selected"]), len(found["forecast"])) == (20, 3 * 7)
    assert found["X"].shape[1] > 300


def test_the_readme_example(run):
    pytest.importorskip("etna")
    assert len(run("etna_pipeline")["mrmr"].selected_features) == 20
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
