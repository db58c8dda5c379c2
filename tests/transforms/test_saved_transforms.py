"""What each release saved must keep opening."""

from pathlib import Path

import pandas as pd
import pytest
from etna.core import load
from etna_data import dataset, forecast_error
from panels import base

RELEASES = sorted((Path(__file__).parents[1] / "fixtures").glob("*/"))

FRAME = base(segments=2, days=80)
pytestmark = [
    pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
]


@pytest.mark.parametrize("name", ["tree", "gale-shapley", "mrmr", "auto", "wrapped"])
def test_selecting_transforms(release, name):
    transform = load(release / f"{name}.zip")
    assert transform.transform(dataset(FRAME)).features == ["s1", "s2", "target"]
    assert len(transform.selection_.to_frame()) == 5
    assert transform.set_params().fit(dataset(FRAME)).selected_features == transform.selected_features


def test_pca(release):
    transform = load(release / "pca.zip")
    saved = transform.transform(dataset(FRAME))[:, :, "pca_0"].to_numpy()
    assert saved == pytest.approx(transform.fit_transform(dataset(FRAME))[:, :, "pca_0"].to_numpy())


def test_a_pipeline(release):
    assert forecast_error(load(release / "pipeline.zip", ts=dataset(FRAME)).forecast(), FRAME) < 1.2


def test_a_pipeline_with_a_search(release):
    if not (release / "search.zip").exists():
        pytest.skip("This release had no search.")
    forecast = load(release / "search.zip", ts=dataset(FRAME)).forecast()
    assert forecast_error(forecast, FRAME) < 1.5
    expected = pd.read_csv(release / "search-forecast.csv")["target"]
    assert forecast.to_pandas(flatten=True)["target"].to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-5)
