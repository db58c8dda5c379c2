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


def test_a_users_own_pipeline_from_the_command_line(capsys):
    Path("pipeline.yaml").write_text(yaml.safe_dump(linear().to_dict()))
    base().to_csv("data.csv", index=False)
    options = (
        "--pipeline pipeline.yaml --known-future s1,s2,a1,a2,a3 --method mrmr --top-k 3 --folds 1 --json --traceback"
    )
    assert main(["compare", "data.csv", *options.split()]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [arm["n_features"] for arm in found["summary"][:2]] == [5, 3]
    assert found["summary"][1]["MAE"] < 1.2


def test_a_long_frame_becomes_a_dataset_with_its_gaps_and_its_future():
    frame = base(2, 60).assign(town=lambda f: f.segment + "!", a1=lambda f: f.a1.mask(f.index < 5)).drop(30)
    data = ts.to_tsdataset(
        frame.assign(target=frame.target.mask(frame.timestamp > "2021-02-26")), known_future=["s1", "a1"]
    )
    assert data.regressors == ["a1", "s1", "town"]
    assert data.known_future == ["s1", "town"]  # ETNA refuses one that starts late
    assert data.to_pandas(flatten=True).target.isna().to_numpy().nonzero()[0].tolist() == [30]
    future = data.make_future(5).to_pandas(flatten=True)
    assert future.s1.isna().tolist() == [False, False, False, True, True] * 2
    assert future.town.notna().all()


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


def test_etna_warns_of_a_forecast_beyond_the_known_inputs():
    with pytest.warns(UserWarning, match="don't have enough values"):
        ts.to_tsdataset(ts.make_sales(), known_future=["promotion"]).make_future(10)


def test_the_demo_panel():
    data = ts.load_flights()
    assert (data.size(), data.regressors) == ((364, 8, 6), ["scheduled"])
