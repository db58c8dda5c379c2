"""`help()` is the manual: every parameter is described, every example runs, and the reference is up to date."""

import doctest
import inspect
import re
import runpy
from importlib.util import find_spec
from pathlib import Path

import pytest

import tsselect

ROOT = Path(__file__).parent.parent
RESULTS = (
    "Candidates",
    "Check",
    "Comparison",
    "FeaturePlan",
    "Selection",
    "TSSelectWarning",
    "Unit",
)  # not built by users


@pytest.mark.parametrize("name", tsselect.__all__)
def test_every_parameter_is_described_and_the_example_runs(name):
    thing = getattr(tsselect, name)
    text = inspect.getdoc(thing)
    described = {word for names in re.findall(r"(?m)^\**(\w[\w, ]*?)(?: : |$)", text) for word in names.split(", ")}
    assert name in RESULTS or set(inspect.signature(thing).parameters) <= described
    if not find_spec("etna") and ("etna" in text or "to_tsdataset" in text):
        pytest.skip("the example needs ETNA")
    example = doctest.DocTestParser().get_doctest(text, {"__name__": __name__}, name, None, None)
    results = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example)
    assert (results.failed, results.attempted > 1) == (0, True)


def test_the_reference_is_what_the_docstrings_give():
    pytest.importorskip("etna")
    page = runpy.run_path(str(ROOT / "scripts" / "write_reference.py"))["reference"]()
    assert page == (ROOT / "docs" / "reference.md").read_text(encoding="utf-8"), "Run make reference."
