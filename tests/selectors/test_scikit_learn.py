import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from panels import KEYS, SIGNAL, base
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import tsselect as ts

SELECTORS = [name for name in ts.__all__ if name.endswith("Selector") and name != "Selector"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SELECTORS)
def test_check_estimator(name):
    results = check_estimator(getattr(ts, name)(), on_fail=None)
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}


def levels_apart():
    """Pooled, a1 looks best, because it follows the segments' levels."""
    frame = base()
    level = 100 * frame.segment.str[-1].astype(int)
    return frame.drop(columns="target").assign(a1=frame.a1 + level), frame.target + level


@pytest.mark.parametrize(
    ("arrange", "keys"),
    [
        (lambda x: x, KEYS),
        (lambda x: x.drop(columns="timestamp"), {"segment_col": "segment"}),
        (lambda x: x.set_index(["segment", "timestamp"]), {}),
        (lambda x: x.set_index(["timestamp", "segment"]), {}),
        (lambda x: x.set_index("timestamp"), {"segment_col": "segment"}),
        (lambda x: x.set_index("timestamp").drop(columns="segment"), {}),
        (lambda x: x.assign(timestamp=x.timestamp.dt.dayofyear).set_index(["timestamp", "segment"]), {}),
        (lambda x: x.assign(shop="one").set_index(["shop", "segment", "timestamp"]), {}),
        (pl.from_pandas, KEYS),
    ],
)
def test_segments_come_from_columns_or_the_index(arrange, keys):
    x, y = levels_apart()
    table = arrange(x)
    selector = ts.MRMRSelector(2, **keys).fit(table, y)
    assert type(selector.transform(table)) is type(table)
    assert list(selector.transform(table).columns) == list(selector.get_feature_names_out()) == ["s1", "s2"]


@pytest.mark.parametrize("convert", [np.ascontiguousarray, np.asfortranarray, lambda x: np.asarray(x, "float32")])
def test_arrays_take_key_positions(convert):
    x, y = levels_apart()
    array = convert(x.assign(segment=x.segment.str[-1].astype(int), timestamp=x.timestamp.dt.dayofyear).astype(float))
    selector = ts.MRMRSelector(2, segment_col=0, time_col=1).fit(array, y)
    assert np.array_equal(selector.transform(array), array[:, 5:])
    assert list(selector.get_feature_names_out()) == ["x5", "x6"]


def test_polars_nulls_and_categories():
    frame = base()
    table = pl.from_pandas(frame.assign(a1=np.resize(["x", "y", "z", None], 600), a2=frame.a2.mask(frame.a2 > 1)))
    table = table.with_columns(a3=pl.col("a1").cast(pl.Categorical), a4=pl.col("a2") > 0, a5=pl.col("a2").cast(pl.Int8))
    selection = ts.TreeSelector(2, **KEYS).fit(table.drop("target"), table["target"]).selection_
    assert set(selection.features) == SIGNAL
    assert len(selection.candidates) == 7
    with pytest.raises(TypeError, match="'pair'"):
        ts.TreeSelector().fit(table.select("s1", pair=pl.struct("s1", "s2")), table["target"])


def test_an_arrow_dictionary_is_a_category():
    frame = base()
    labels = pd.arrays.ArrowExtensionArray(pa.array(np.resize(["x", "y", "z"], 600)).dictionary_encode())
    assert ts.profile(frame[["s1"]].assign(kind=labels)).type.kind == "category"


@pytest.mark.parametrize(("output", "kind"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
def test_set_output(output, kind):
    frame = base()
    result = ts.MRMRSelector(2).set_output(transform=output).fit_transform(frame.iloc[:, 2:7].to_numpy(), frame.target)
    assert isinstance(result, kind)
    assert list(result.columns) == ["x3", "x4"]


def test_a_chain_in_a_grid_search():
    frame = base().sort_values("timestamp")
    pipeline = make_pipeline(
        ts.QualitySelector(keep_keys=True, **KEYS),
        ts.CollinearitySelector(keep_keys=True, **KEYS),
        ts.MRMRSelector(relevance_table=ts.CorrelationRelevanceTable(), **KEYS),
        LinearRegression(),
    )
    grid = {"mrmrselector__top_k": [1, 2], "mrmrselector__relevance_table__method": ["pearson", "spearman"]}
    search = GridSearchCV(pipeline, grid, cv=TimeSeriesSplit(3)).fit(frame.drop(columns="target"), frame.target)
    assert set(search.best_estimator_[:-1].get_feature_names_out()) == SIGNAL
    assert search.best_score_ > 0.95


def test_without_etna_the_selectors_work_and_its_names_say_what_to_install():
    program = """
import sys
sys.modules["etna"] = None
import tsselect
assert not {"numpy", "pandas", "sklearn"} & set(sys.modules)
from tsselect import *
print(MRMRSelector(1).fit([[i % 2, i] for i in range(20)], range(20)).selection_.features)
tsselect.load_flights
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert result.stdout == "['x1']\n"
    assert "tsselect[etna]" in result.stderr
