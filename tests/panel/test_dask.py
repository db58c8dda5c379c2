"""On a real cluster of worker processes."""

import json
import os
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from panels import KEYS, correlated_panel, fit
from series import QUICK, blanked, rich

import tsselect as ts
from tsselect.cli.main import main

dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")

FRAME = correlated_panel(0, segments=12, days=80).iloc[30:]
FRAME = FRAME.assign(
    kind=np.where(FRAME.segment > "seg5", "late", FRAME.f00.round().astype(str)),
    code=FRAME.segment + "!",
    f01=FRAME.f01.mask(FRAME.index % 9 == 0),
    event=FRAME.f02.where(FRAME.f02 > 1),
    hump=(FRAME.target.abs() // 2).clip(upper=9),
)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as connected:
        yield connected


def assert_same_as_in_memory(selector, frame, keys=KEYS):
    local = FRAME[list(frame.columns)]
    expected = selector.set_params(**KEYS | keys).fit(local.drop(columns="target"), local.target).selection_
    x = frame.drop(columns="target")
    found = selector.set_params(**keys).fit(x, frame["target"]).selection_
    assert (found.features, found.passed_through) == (expected.features, ["code"])
    pd.testing.assert_frame_equal(found.relevance, expected.relevance)
    assert set(selector.transform(x).columns) == set(expected.kept)


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize(
    "selector",
    [
        ts.MRMRSelector(5),
        ts.MRMRSelector(5, redundancy_aggregation_mode="median"),
        ts.GaleShapleySelector(5),
        ts.RelevanceSelector(fdr=0.05),
        ts.RelevanceSelector(ts.ModelRelevanceTable(), 5),
    ],
    ids=repr,
)
def test_segments_split_across_partitions_are_regrouped(selector):
    assert_same_as_in_memory(
        selector, dd.from_pandas(FRAME.sample(frac=1, random_state=0, ignore_index=True), npartitions=5)
    )


@pytest.mark.usefixtures("client")
def test_whole_segments_and_rows_in_time_order():
    parts = [rows for _, rows in FRAME.groupby(FRAME.segment.str[-1])]
    assert_same_as_in_memory(ts.MRMRSelector(5), dd.from_map(pd.DataFrame, parts))
    late = [part.iloc[20 * (at % 2) :] for at, (_, part) in enumerate(FRAME.groupby("segment"))]
    found, expected = (
        ts.significance(it.drop(columns="target"), it.target, **KEYS).p_value.sort_index()
        for it in (dd.from_map(pd.DataFrame, late), pd.concat(late))
    )
    pd.testing.assert_series_equal(found, expected)
    untimed = dd.from_pandas(FRAME.drop(columns="timestamp"), npartitions=5)
    assert_same_as_in_memory(ts.RelevanceSelector(fdr=0.05), untimed, {"time_col": None})


@pytest.mark.usefixtures("client")
def test_a_method_that_needs_the_rows_says_so():
    frame = dd.from_pandas(FRAME, npartitions=2)
    with pytest.raises(TypeError, match="needs the data in memory"):
        ts.TreeSelector(**KEYS).fit(frame.drop(columns="target"), frame["target"])


def test_the_command_reads_a_parquet_folder_on_the_cluster(client, capsys):
    dd.from_pandas(FRAME, npartitions=4).to_parquet("folder")
    for options in ([], ["--scheduler", client.scheduler.address]):
        assert main(["select", "folder", "--top-k", "5", "--json", "--traceback", *options]) == 0
        assert json.loads(capsys.readouterr().out)["features"] == fit(ts.MRMRSelector(5), FRAME).selection_.features


@pytest.mark.usefixtures("client")
def test_a_worker_killed_between_passes_changes_nothing(tmp_path):
    marker = tmp_path / "killed"

    class Fatal(ts.FStatisticRelevanceTable):
        def measure(self, candidates):
            def die_once(panel):
                if not marker.exists():
                    Path(marker).touch()
                    os.kill(os.getpid(), signal.SIGKILL)
                return np.zeros((len(panel.segments), 1))

            if not candidates.blocks.is_resident:
                candidates.blocks.map_panels(die_once)
            return super().measure(candidates)

    assert_same_as_in_memory(ts.MRMRSelector(5, relevance_table=Fatal()), dd.from_pandas(FRAME, npartitions=5))
    assert marker.exists()


@pytest.mark.usefixtures("client")
def test_a_plans_tables_and_forecasts_equal_the_local_ones():
    frame, plan = rich()
    data, keys = blanked(frame), ["segment", "timestamp"]
    spread = dd.from_pandas(data.sort_values("timestamp", ignore_index=True), npartitions=4)
    forecaster = ts.DirectForecaster(plan, QUICK, level=80, max_rows=500).fit(data)
    for work in (plan.training_table, plan.future_table, forecaster.predict):
        found = work(spread).compute().astype({"segment": data.segment.dtype}).sort_values(keys, ignore_index=True)
        pd.testing.assert_frame_equal(found, work(data), atol=1e-5)
