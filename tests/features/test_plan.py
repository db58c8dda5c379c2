import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from series import HORIZON, KNOWN, blanked, rich, search, shops

import tsselect as ts
from tsselect.features.reference import Reference
from tsselect.features.windows import Window
from tsselect.panel import grid

KEYS = ["segment", "timestamp"]
FIXTURES = Path(__file__).parents[1] / "fixtures"


def origins(table):
    return table.timestamp - pd.to_timedelta(table.step, "D")


@settings(max_examples=6)
@given(st.integers(60, 1080), st.integers(0, 2), st.booleans())
def test_nothing_after_an_origin_reaches_its_features_or_its_reference(day, reference, is_cut):
    frame, plan = rich()
    plan, origin = replace(plan, references=plan.references[reference:]), frame.timestamp.min() + pd.Timedelta(days=day)
    later, noise = frame.timestamp > origin, np.random.default_rng(day).normal(0, 1e4, len(frame))
    other = frame.assign(
        target=frame.target.mask(later & frame.target.notna(), noise), rain=frame.rain.mask(later, noise)
    )
    other = other.assign(kind=frame.kind.mask(later, "mall"))
    other = other[other.timestamp <= origin + pd.Timedelta(days=HORIZON)] if is_cut else other
    first, second = (
        table[origins(table) <= origin].drop(columns="target") for table in map(plan.training_table, (frame, other))
    )
    assert (first.timestamp > origin).any()
    pd.testing.assert_frame_equal(first.reset_index(drop=True), second.reset_index(drop=True), check_exact=True)


def test_a_future_row_equals_the_training_row_with_its_step():
    frame, plan = rich()
    future, training = plan.future_table(blanked(frame)), plan.training_table(frame, draws=HORIZON)
    both = future[[*KEYS, "step"]].merge(training)
    assert future.step.tolist() == [*range(1, HORIZON + 1)] * 3
    assert len(both) > 18
    columns = future.columns.drop("target")
    pd.testing.assert_frame_equal(both[[*KEYS, "step"]].merge(future)[columns], both[columns])
    assert training.notna().all(axis=None)
    actual = training[KEYS].merge(frame).target
    np.testing.assert_allclose(plan.to_target(training, training.target), actual, atol=1e-7)


def test_each_feature_needs_no_more_history_than_it_says():
    frame, plan = rich()
    data, last = blanked(frame), frame.timestamp.max() - pd.Timedelta(days=HORIZON)
    plain = Reference(Window(7), "log")
    whole = replace(plan, references=(plain,))
    expected, checked = whole.future_table(data), 0
    by_history = pd.Series({name: whole.keeping([name]).inputs["history"] for name in plan.features})
    for history, names in by_history[by_history < 1000].groupby(by_history).groups.items():
        found = whole.keeping(names).future_table(data[data.timestamp > last - pd.Timedelta(days=history)])
        np.testing.assert_allclose(found[names], expected[names], atol=1e-4, err_msg=str(names))
        checked += len(names)
    assert checked > 70


def test_order_chunks_and_the_kind_of_frame_change_nothing(monkeypatch):
    frame, plan = rich()
    expected = plan.training_table(frame)
    monkeypatch.setattr(grid, "CHUNK_CELLS", 100)
    other = frame.sample(frac=1, random_state=0).rename(
        columns={"timestamp": "ds", "segment": "unique_id", "target": "y"}
    )
    found = plan.training_table(pl.from_pandas(other).with_columns(pl.col("ds").dt.date()))
    assert (found.schema["ds"], found.schema["unique_id"]) == (pl.Date, pl.String)
    np.testing.assert_allclose(found[[*plan.features, "y"]].to_numpy(), expected[[*plan.features, "target"]], atol=1e-5)


def test_a_saved_plan_is_plain_and_the_same():
    frame, plan = rich()
    assert json.loads(plan.to_json("plan.json"))["version"] == 2
    assert ts.FeaturePlan.load("plan.json") == plan
    assert list(plan.describe().index) == plan.features
    assert plan.describe().description.is_unique
    assert set(plan.inputs["columns"]) == set(frame)
    assert set(plan.inputs["known_future"]) == set(KNOWN)


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*/plan.json")), ids=lambda path: path.parent.name)
def test_a_released_plan_gives_the_table_that_it_gave(path):
    plan, expected = ts.FeaturePlan.load(path), pd.read_csv(path.with_name("plan-future.csv"))
    found = plan.future_table(blanked(pd.read_parquet(path.with_name("plan-data.parquet"))))
    columns = [*plan.features, "reference_level", "reference_size"]
    np.testing.assert_allclose(found[columns], expected[columns], rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:500], "damaged"),
        (lambda text: "[]", "not a tsselect plan"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "version 3.*Upgrade"),
        (lambda text: text.replace('"back": 2', '"back": -2'), "damaged.*back=-2"),
        (lambda text: text.replace('"kind": "Lag"', '"kind": "os.system"'), "damaged.*unknown kind"),
        (lambda text: text.replace('"references"', '"other"'), "damaged.*references"),
        (lambda text: text.replace('"known_future"', '"past_only"'), "damaged.*known in advance"),
        (lambda text: text.replace('"horizon": 7', '"horizon": "7"'), "damaged.*horizon"),
    ],
)
def test_a_bad_plan_is_named(change, message):
    Path("plan.json").write_text(change(rich()[1].to_json()))
    with pytest.raises(ValueError, match=f"plan.json.*{message}"):
        ts.FeaturePlan.load("plan.json")


def test_labels_keep_their_numbers_in_other_data_and_names_do_not_clash():
    frame = shops().assign(step=lambda f: np.resize(["b", "a", "c"], len(f)), weekday=lambda f: f.price)
    plan = search(known_future=["step", "weekday"], selector="passthrough").fit(frame).plan_
    assert {"step_2", "weekday", "weekday_2"} <= set(plan.features)
    whole, part = plan.training_table(frame), plan.training_table(frame.assign(step=frame.step.replace("a", "new")))
    labels = whole[KEYS].merge(frame).step
    assert whole.step_2.groupby(labels).nunique().max() == 1
    assert whole.step_2[labels != "a"].equals(part.step_2[labels != "a"])
    with pytest.raises(ValueError, match="'weekday' held numbers"):
        plan.training_table(frame.assign(weekday="dear"))
    with pytest.raises(ValueError, match="The plan names 'rain'"):
        plan.training_table(frame.drop(columns="rain"))


def test_how_an_accent_is_encoded_does_not_change_the_draws():
    frame, plan = rich()
    composed, decomposed = (
        plan.training_table(frame.assign(segment=name + frame.segment)) for name in ("\u00fc", "u\u0308")
    )
    assert composed.drop(columns="segment").equals(decomposed.drop(columns="segment"))
