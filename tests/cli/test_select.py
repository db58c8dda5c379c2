import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from panels import SIGNAL, base

import tsselect as ts
from tsselect._utils.writing import replacing
from tsselect.cli.arguments import METHODS
from tsselect.cli.main import main


@pytest.fixture(autouse=True)
def _data(_in_a_clean_folder):
    base().to_csv("data.csv", index=False)


def printed(capsys, *arguments):
    assert main([*arguments, "--json", "--traceback"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("method", sorted(METHODS.keys() - {"random"}))
def test_select_lists_the_features_in_pick_order(method, capsys):
    features = printed(capsys, "select", "data.csv", "--method", method)["features"]
    assert set(features) >= SIGNAL
    assert method == "quality" or features[0] == "s1"


def test_select_writes_a_table_and_a_selection_that_load_back(capsys):
    frame = base().rename(columns={"s1": "=1+1"}).replace({"segment": {"seg0": "@cmd"}})
    frame.to_csv("data.csv", index=False)
    printed(
        capsys, "select", "data.csv", "--top-k", "2", "--output", "out.csv", "--save", "out.json", "--report", "r.html"
    )
    written = pd.read_csv("out.csv", float_precision="round_trip")
    assert list(written) == ["segment", "timestamp", "'=1+1", "s2", "target"]
    assert written.segment[0] == "'@cmd"
    assert written.s2.equals(frame.s2)
    assert printed(capsys, "select", "out.csv")["features"] == ["=1+1", "s2"]
    assert ts.FixedSelector.load("out.json").transform(frame).equals(frame[["=1+1", "s2"]])
    assert "MRMR kept 2 of 5 features" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[1", "not a tsselect selection"),
        ("{}", "not a tsselect selection"),
        ('{"format": "tsselect-selection", "version": 2}', "upgrade"),
    ],
)
def test_another_file_is_not_taken_for_a_selection(content, message):
    Path("other.json").write_text(content)
    with pytest.raises(ValueError, match=message):
        ts.FixedSelector.load("other.json")


def test_the_reduced_table_keeps_time_zones(capsys):
    base().assign(timestamp=lambda frame: frame.timestamp.dt.tz_localize("CET")).to_csv("data.csv", index=False)
    printed(capsys, "select", "data.csv", "--output", "out.csv")
    assert pd.read_csv("out.csv").timestamp.equals(pd.read_csv("data.csv").timestamp)


def test_profile(capsys):
    found = printed(capsys, "profile", "data.csv", "--plot", "heat.png")
    assert (found["rows"], found["segments"]) == (600, 3)
    assert {row["feature"]: row["closest"] for row in found["profile"]}["target"] == "s1"
    assert Path("heat.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("select nothing.csv", "no such file"),
        ("select data.csv --output data.csv", "it is an input"),
        ("select data.csv --save sub/../data.csv", "it is an input"),
        ("select data.csv --save a.json --report a.json", "another output"),
        ("select data.csv --output a.txt", "must end in"),
        ("select data.csv --target sales", "--target names 'sales'"),
        ("select data.csv --method quality --top-k 3", "leave out --top-k"),
        ("compare data.csv", "--horizon"),
    ],
)
def test_an_error_is_one_line_and_changes_nothing(arguments, message, capsys):
    before = Path("data.csv").read_bytes()
    assert main(arguments.split()) == 1
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert message in error
    assert [path.read_bytes() for path in Path().iterdir()] == [before]


def test_a_failed_write_leaves_the_old_file():
    def interrupted():
        with replacing("data.csv") as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [len(pd.read_csv(path)) for path in Path().iterdir()] == [600]


def test_help_imports_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tsselect", "--help"], capture_output=True, text=True, check=True
    )
    assert "examples:" in result.stdout
    assert "numpy" not in result.stderr
