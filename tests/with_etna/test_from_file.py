import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from etna_data import dataset, linear
from panels import base

import tsselect as ts
from tsselect.cli.main import main
from tsselect.files.options import ReadOptions
from tsselect.files.reading import read_table
from tsselect.pipelines.from_table import recipe_study, to_dataset

QUICK = [
    "--method",
    "mrmr",
    "--top-k",
    "3",
    "--folds",
    "1",
    "--iterations",
    "60",
    "--metric",
    "MAE",
    "--json",
    "--traceback",
]


def compared(frame, capsys, *options):
    frame.to_csv("data.csv", index=False)
    assert main(["compare", "data.csv", *QUICK, *options]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.filterwarnings("default")
def test_a_messy_table_to_a_verdict_and_code_that_runs(capsys):
    frame = base(days=120, noise=["a1"])
    frame = frame.assign(leak=frame.target, town=frame.segment + "!", sky=np.resize(["sun", "rain", None], 360))
    frame = frame.assign(a1=frame.a1.mask(frame.index < 20))[frame.timestamp.dt.day % 9 != 0]
    found = compared(frame, capsys, "--horizon", "7", "--known-future", "s1,s2,a1", "--holidays", "US")
    assert {"s1", "s2", "town"} <= set(found["features"]["mrmr"])
    assert {"leak_lag_7", "holiday_US"} <= set(found["features"]["all features"]) - {"leak"}
    assert "leak" not in found["features"]["all features"]
    assert found["summary"][0]["training_rows"] == 3 * 102
    assert found["summary"][1]["MAE"] < 2.5
    assert "Versions and settings" in Path("tsselect-report.html").read_text(encoding="utf-8")
    assert "too few folds" in found["advice"]
    pasted = {}
    exec(found["code"], pasted)
    data = to_dataset(read_table(Path("data.csv"), ReadOptions()), ["s1", "s2", "a1"], None, 7)
    data = data.train_test_split(test_size=7)[0]
    data.fit_transform(pasted["transforms"])
    assert sorted(data.regressors) == found["features"]["mrmr"]


def test_a_users_own_pipeline(capsys):
    Path("pipeline.yaml").write_text(yaml.safe_dump(linear().to_dict()))
    found = compared(base(), capsys, "--pipeline", "pipeline.yaml", "--known-future", "s1,s2,a1,a2,a3")
    assert [arm["n_features"] for arm in found["summary"]] == [5, 3]
    assert found["summary"][1]["MAE"] < 1.2


def test_a_missing_date_stays_a_gap_in_the_lag():
    frame = base(1, 60)[["timestamp", "target"]].assign(target=np.arange(60.0)).drop(30)
    frame.to_csv("data.csv", index=False)
    data = to_dataset(read_table(Path("data.csv"), ReadOptions()), [], None, 7)
    data.fit_transform(recipe_study(data, 7, 1, [], 10).pipeline.transforms[1:])
    lag = data.to_pandas(flatten=True).lag_7
    assert np.isnan(lag[37])
    assert (lag.dropna() == lag.dropna().index - 7).all()


@pytest.mark.parametrize(
    ("freq", "horizon"), [("h", 24), ("D", 14), ("B", 5), ("W", 8), ("MS", 12), ("QS", 4), (None, 3)]
)
def test_no_candidate_sees_the_horizon(freq, horizon):
    from etna.datasets import TSDataset

    frame = base(1, 150)[["segment", "target", "a1"]]
    frame["timestamp"] = pd.date_range("1990-01-01", periods=150, freq=freq) if freq else range(150)
    built = []
    for data in (
        frame,
        frame.assign(**{name: frame[name].mask(frame.index >= 150 - horizon, 9e9) for name in ("target", "a1")}),
    ):
        featured = TSDataset(data.drop(columns="a1"), freq, data.drop(columns="target"))
        featured.fit_transform(ts.candidate_transforms(freq, horizon, 150, past_only=["a1"]))
        assert set(featured.features) == {"target", *featured.regressors}
        built.append(featured.to_pandas(features=sorted(featured.regressors)))
    pd.testing.assert_frame_equal(*built)
    assert built[0].iloc[-horizon:].notna().all(axis=None)


def test_marked_gaps_keep_their_rows():
    frame = base().assign(kind=pd.Categorical(np.resize([1.0, 2.0, np.nan], 600)), a1=lambda f: f.a1.mask(f.a1 > 0))
    marked = ts.MarkGapsTransform().fit_transform(dataset(frame)).to_pandas(flatten=True)
    assert marked.notna().all(axis=None)
    assert set(marked.kind) == {1, 2}


def test_the_demo_panel():
    data = ts.load_flights()
    assert (data.size(), data.regressors) == ((364, 8, 6), ["scheduled"])
