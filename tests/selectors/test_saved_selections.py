"""What each release saved must keep opening."""

import pickle
from pathlib import Path

import pytest
from panels import base

import tsselect as ts

RELEASES = sorted((Path(__file__).parents[1] / "fixtures").glob("*/"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_selections(release):
    assert list(ts.FixedSelector.load(release / "selection.json").transform(base())) == ["s1", "s2"]
    selection = pickle.loads((release / "selection.pickle").read_bytes())
    assert selection.to_frame().selected.tolist() == [True, True, False, False, False]
    assert selection.relevance.shape == (2, 5)
    assert "MRMR kept 2 of 5" in selection.to_html()
