import os
from copy import deepcopy
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from etna import transforms as etna
from etna.ensembles import VotingEnsemble
from etna.metrics import MAE, R2, SMAPE, MaxDeviation
from etna.models import CatBoostMultiSegmentModel, CatBoostPerSegmentModel, LinearMultiSegmentModel
from etna.pipeline import AutoRegressivePipeline, Pipeline
from etna_data import HORIZON, boosted, dataset, linear
from panels import base
from scipy import stats

import tsselect as ts
from tsselect.hosts.etna.arms import ArmsHost

MRMR = {"mrmr": ts.MRMRFeatureSelectionTransform(top_k=2)}


def features():
    return [etna.StandardScalerTransform("target"), etna.LagTransform("target", [7, 20], "lag")]


def compare(pipeline, data, selectors, n_folds=3, **options):
    return ts.compare(pipeline, data, selectors, n_folds, progress=False, **options)


@pytest.mark.parametrize(
    "pipeline", [boosted(*features()), AutoRegressivePipeline(LinearMultiSegmentModel(), 4, features(), 2)]
)
def test_metrics_equal_etnas_own_backtest(pipeline):
    data, before = dataset(base()), repr(pipeline)
    arms = MRMR | {"pca": ts.PCATransform(4), "etna's": etna.FilterFeaturesTransform(exclude=["a1"])}
    found = compare(pipeline, data, arms, 2, metrics=[SMAPE(), MAE()])
    assert repr(pipeline) == before
    assert found.summary.verdict.tolist() == ["baseline", *["too few folds"] * 6]
    for name, steps in {"all features": [], **{name: [step] for name, step in arms.items()}}.items():
        whole = deepcopy(pipeline)
        whole.transforms += [*steps, ts.SortRegressorsTransform()]
        expected = whole.backtest(data, [SMAPE(), MAE()], 2, joblib_params={"verbose": 0})["metrics"]
        ours = found.per_segment[found.per_segment.arm == name].sort_values(["segment", "fold"])
        np.testing.assert_allclose(ours[["SMAPE", "MAE"]], expected[["SMAPE", "MAE"]], rtol=1e-9)
        assert found.summary.SMAPE[name] == pytest.approx(expected.SMAPE.mean())


@pytest.mark.parametrize("metric", [MAE(), pytest.param(R2(), marks=pytest.mark.slow)])
def test_the_summary_and_its_verdicts(metric):
    frame = base(days=90, noise=[f"a{number}" for number in range(40)])
    arms = {"noise": ts.FixedSelector(["a1"]), "same": [ts.QualitySelector(), ts.RandomSelector(999)]}
    arms = {"mrmr": MRMR["mrmr"]} | arms
    found = compare(linear(*features()), dataset(frame), arms, 5, metrics=[metric], scrambled=True)
    summary = found.summary.iloc[:5]
    assert summary.verdict[["all features", "noise", "same"]].tolist() == ["baseline", "worse", "no clear difference"]
    gains = summary.change * (1 if metric.name == "R2" else -1)
    assert gains["mrmr"] > 0 > gains.iloc[-1]
    assert summary.n_features.tolist() == [44, 2, 1, 44, 44]
    assert summary.training_rows[["all features", "mrmr"]].tolist() == [3 * (62 - 20), 3 * 62]
    assert summary.stability["mrmr"] == 1
    assert (summary.seconds > summary.selection_seconds).all()
    folds = found.per_fold.pivot(index="fold", columns="arm", values=metric.name)
    interval = stats.ttest_rel(folds["mrmr"], folds["all features"]).confidence_interval()
    assert summary.change["mrmr"] == pytest.approx(np.mean(interval))
    assert summary.change_high["mrmr"] - summary.change_low["mrmr"] > np.ptp(interval)
    assert found.selections["mrmr"][0].features == ["s1", "s2"]
    assert "Worse: noise" in repr(found)


def test_missing_test_targets_are_skipped_and_counted():
    frame = base()
    frame.loc[[186, 386, 586, 190], "target"] = np.nan
    found = compare(linear(), dataset(frame), MRMR, metrics=[MAE(), MaxDeviation()])
    assert found.summary.missing_targets.tolist() == [4] * 5
    rows = found.forecasts.query("arm == 'mrmr'")
    errors = (rows.forecast - rows.actual).abs().groupby([rows.fold, rows.segment]).mean()
    assert found.summary.MAE["mrmr"] == pytest.approx(errors.mean())


def test_a_failing_arm_is_reported_and_the_others_are_kept():
    with pytest.warns(UserWarning, match="'broken' failed.*'nothing'"):
        found = compare(linear(), dataset(base()), {"broken": ts.FixedSelector(["nothing"]), **MRMR})
    assert found.summary.verdict["broken"] == "failed"
    assert found.summary.SMAPE["mrmr"] < 3
    assert "broken failed" in found.to_html()


class Counting(etna.LagTransform):
    calls = 0

    def transform(self, ts):
        Counting.calls += 1
        return super().transform(ts)


def test_a_folds_features_are_built_once_and_charged_to_every_arm(monkeypatch):
    from tsselect.hosts.etna import steps

    Counting.calls = 0
    monkeypatch.setattr(steps, "perf_counter", lambda: 100.0 * Counting.calls)
    found = compare(linear(Counting("target", [7])), dataset(base()), MRMR)
    assert Counting.calls == 3 * 2
    assert found.summary.seconds.round(-2).tolist()[:2] == [600, 600]


def test_a_checkpoint_resumes_and_is_never_stale(monkeypatch):
    runs, run_arm = [], ArmsHost.run

    def counted(*arguments, **options):
        if len(runs) == 3:
            runs.append("interrupted")
            raise KeyboardInterrupt
        runs.append(1)
        return run_arm(*arguments, **options)

    def new_runs(frame, arms=MRMR, scale=1):
        before = len(runs)
        step = etna.LambdaTransform("a1", lambda x: x * scale, inplace=False, out_column="scaled")
        found = compare(linear(step), dataset(frame), arms, 2, checkpoint="saved")
        return len(runs) - before, found.per_segment

    monkeypatch.setattr(ArmsHost, "run", counted)
    frame = base()
    with pytest.raises(KeyboardInterrupt):
        new_runs(frame)
    resumed, again = new_runs(frame), new_runs(frame)
    assert (resumed[0], again[0]) == (1, 0)
    pd.testing.assert_frame_equal(resumed[1], again[1])
    os.truncate(next(Path("saved").iterdir()), 10)
    assert new_runs(frame)[0] == 1
    assert new_runs(frame, {"mrmr": ts.MRMRSelector(3)})[0] == 2
    assert new_runs(frame, scale=2)[0] == 4
    assert new_runs(frame.assign(a2=frame.a2.mask(frame.index == 5, 0.0)))[0] == 4


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_processes_and_dask_give_the_same_metrics():
    from distributed import Client, LocalCluster

    job = (boosted(*features()), dataset(base()), {"tree": ts.TreeSelector(2)})
    expected = compare(*job).per_segment
    pd.testing.assert_frame_equal(compare(*job, n_jobs=2).per_segment, expected)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options) as cluster, Client(cluster) as client, joblib.parallel_config("dask"):
        pd.testing.assert_frame_equal(compare(*job, n_jobs=-1).per_segment, expected)
        assert any(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_folds": 200 // HORIZON}, "leaves none"),
        ({"selectors": {"all features": ts.MRMRSelector()}}, "is taken"),
        ({"selectors": {"a": "mrmr"}}, "must be a transform"),
        ({"metrics": [MAE("macro")]}, "per-segment"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ts.compare(linear(), dataset(base()), **{"selectors": MRMR} | options)


def test_what_reads_the_target_within_the_horizon_does_not_spoil_the_baseline():
    frame = base().assign(target=lambda f: f.target + f.a1.cumsum())
    short = [etna.LagTransform("target", [1], "short"), etna.MeanTransform("target", 3, out_column="today")]
    with pytest.warns(ts.TSSelectWarning, match="went without 'short_1', 'today'"):
        spoilt = compare(boosted(*features(), *short), dataset(frame), {}, 1)
    assert spoilt.summary.SMAPE.equals(compare(boosted(*features()), dataset(frame), {}, 1).summary.SMAPE)


def test_long_frames_ensembles_searches_and_other_hosts_are_arms():
    frame, search = base(), ts.FeatureSearch(HORIZON, known_future=["s1", "s2"])
    ensemble = VotingEnsemble([linear(), linear()], joblib_params={"verbose": 0})
    arms = {"ensemble": ensemble, "search": search, "direct": ts.DirectForecaster(search, {"n_estimators": 30})}
    errors = compare(linear(), frame, arms, 1, metrics="MAE").summary.MAE
    assert errors["ensemble"] == pytest.approx(errors["all features"])
    assert errors[["all features", "search", "direct"]].max() < 0.4 * errors["naive"]
    errors = compare(ensemble, dataset(base()), {"noise": ts.FixedSelector(["a1"])}, 1, metrics="MAE").summary.MAE
    assert errors["noise"] > 3 * errors["all features"]


def test_a_search_keeps_its_own_known_inputs_in_a_pipeline():
    def search(known):
        return ts.FeatureSearch(HORIZON, known_future=known, selector=ts.MRMRSelector(4))

    found = compare(linear(), dataset(base()), {"with": search(["s1", "s2"]), "without": search(())}, 1)
    assert found.results["without"][0].plan.inputs["known_future"] == []
    assert found.summary.MAE["without"] > 2 * found.summary.MAE["with"]


@pytest.mark.parametrize("is_ensemble", [False, True])
def test_a_constant_segment_is_forecast_and_named(is_ensemble):
    frame = base().assign(target=lambda f: f.target.mask(f.segment == "seg1", 5.0))
    pipeline = Pipeline(CatBoostPerSegmentModel(10, allow_writing_files=False), [], HORIZON)
    if is_ensemble:
        pipeline = VotingEnsemble([pipeline, deepcopy(pipeline)], joblib_params={"verbose": 0})
    with pytest.warns(ts.TSSelectWarning, match="In 'seg1' the target"):
        found = compare(pipeline, dataset(frame), MRMR, 1)
    assert not found.errors
    assert set(found.forecasts.query("segment == 'seg1'").forecast) == {5}


def test_quantiles_equal_the_pipelines_own():
    data, pipeline = dataset(base()), linear(*features())
    rows = compare(pipeline, data, {}, 1, level=80).forecasts.query("arm == 'all features'")
    expected = pipeline.fit(data.train_test_split(test_size=HORIZON)[0]).forecast(None, True, [0.1, 0.9])
    np.testing.assert_allclose(rows[["q0.1", "q0.9"]], expected.to_pandas(flatten=True)[["target_0.1", "target_0.9"]])


def test_quantiles_of_catboost_with_encoded_segments():
    """ETNA's own forecast of them hangs."""
    model = CatBoostMultiSegmentModel(100, allow_writing_files=False)
    steps = [etna.SegmentEncoderTransform(), etna.DateFlagsTransform(), etna.LagTransform("target", [14])]
    found = compare(Pipeline(model, steps, 14), ts.load_flights(), {}, 1, level=80)
    assert 0.3 < found.summary.coverage["all features"] <= 1


def test_only_a_sample_of_a_datasets_inputs_is_read_for_a_pipeline(monkeypatch):
    from tsselect.hosts.etna import datasets

    read, real = [], datasets.dataset_grid
    monkeypatch.setattr(datasets, "dataset_grid", lambda *it: read.append(real(*it)) or read[-1])
    compare(linear(), dataset(base(12, 2000)), {}, 1)
    assert [len(grid.segments) for grid in read if grid.inputs] == [5]
