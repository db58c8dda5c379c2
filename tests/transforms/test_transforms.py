import pickle
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from catboost import CatBoostRegressor
from contract import CHANGES, SELECTORS, assert_found_signal, changed
from etna import analysis
from etna import transforms as etna
from etna.datasets import TSDataset
from etna.ensembles import VotingEnsemble
from etna.metrics import MAE
from etna.models import LinearMultiSegmentModel
from etna.pipeline import AutoRegressivePipeline
from etna_data import HORIZON, boosted, dataset, forecast_error, linear
from hydra_slayer import get_from_params
from panels import SIGNAL, base, correlated_panel, picks
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostRegressor
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeRegressor

import tsselect as ts

NAMED = {
    "tree": ts.TreeFeatureSelectionTransform,
    "gale-shapley": ts.GaleShapleyFeatureSelectionTransform,
    "mrmr": ts.MRMRFeatureSelectionTransform,
    "auto": lambda **options: ts.AutoFeatureSelectionTransform(HORIZON, n_folds=4, **options),
}
each_named = pytest.mark.parametrize("make", NAMED.values(), ids=NAMED)
QUIET = {"verbose": 0, "backend": "multiprocessing"}
pytestmark = pytest.mark.filterwarnings("ignore:Segments contains NaNs in the last", "ignore:Gaps in")


@pytest.mark.parametrize("change", CHANGES)
def test_messy_data_in_a_dataset_gives_the_signal(change):
    frame = changed(change)
    data = dataset(
        frame.assign(timestamp=frame.timestamp.mask(frame.index < 3, frame.timestamp - pd.Timedelta(days=7)))
        if "three" in change
        else frame
    )
    for name in SELECTORS if change == "nothing" else NAMED:
        assert_found_signal(name, ts.FeatureSelectionTransform(SELECTORS[name](2)).fit(data).selected_features)


# ETNA itself cannot forecast from nullable dtypes or text, or a segment without history; CatBoost works in float32.
BEYOND_THE_MODEL = (
    "dtypes",
    "strings",
    "target in one segment",
    "three rows",
    "huge offset",
    "scattered",
    "starts late, as",
)


@pytest.mark.parametrize("change", [name for name in CHANGES if not any(part in name for part in BEYOND_THE_MODEL)])
def test_messy_data_gives_a_good_forecast(change):
    frame = changed(change)
    forecast = boosted(ts.MRMRFeatureSelectionTransform(top_k=2)).fit(dataset(frame)).forecast()
    assert forecast_error(forecast, frame) < 0.3 * frame.target.std()


@each_named
def test_transform_drops_in_place_and_sorts_the_regressors(make):
    data, transform = dataset(base()), make(top_k=2)
    assert isinstance(transform, etna.Transform)
    transform.fit_transform(data)
    assert (data.features, data.regressors) == (["s1", "s2", "target"], ["s1", "s2"])
    assert transform.params_to_tune()["top_k"].high == 2


@each_named
@pytest.mark.parametrize("gappy", [np.nan, np.where(np.arange(600) % 200 > 188, 1.0 * np.arange(600), np.nan)])
def test_a_gappy_column_outside_the_selection_changes_no_pick(make, gappy):
    transform = make(top_k=2, features_to_use=["a2", "a3", "s1", "s2"])
    with pytest.warns(ts.TSSelectWarning, match="Gaps in 'a1' will cost"):
        data = transform.fit_transform(dataset(base().assign(a1=gappy)))
    assert data.features == ["a1", "s1", "s2", "target"]


def test_a_feature_from_outside_counts_towards_redundancy():
    frame = base()
    transform = ts.MRMRFeatureSelectionTransform(top_k=1, features_to_use=["copy", "s2", "a1"])
    assert transform.fit(dataset(frame.assign(copy=frame.s1))).selected_features == ["s2"]
    assert transform.selection_.reasons["copy"] == "duplicate of s1"


@each_named
def test_a_column_not_known_in_advance(make):
    frame = base()
    frame, known = frame.assign(leak=frame.target + 0.1 * frame.a1), ["a1", "a2", "a3", "s1", "s2"]
    with pytest.warns(UserWarning, match="'leak'") as caught:
        pipeline = linear(make(top_k=2)).fit(dataset(frame, known))
    assert len(caught) == 1
    assert pipeline.transforms[0].selection_.reasons["leak"] == "not known in advance"
    assert forecast_error(pipeline.forecast(), frame) < 1.2
    assert make(top_k=1, features_to_use=["leak", "s1"]).fit(dataset(frame, known)).selected_features == ["leak"]
    assert make(top_k=1).fit(dataset(frame, [])).selected_features == ["leak"]
    assert "leak" in make(top_k=1, features_to_use=known).fit_transform(dataset(frame, known)).features


@pytest.mark.parametrize("last", [ts.MRMRFeatureSelectionTransform(top_k=1), ts.PCATransform(2)])
def test_a_lag_shorter_than_the_horizon_is_named_when_forecasting(last):
    frame = base()
    steps = [etna.LagTransform("target", [1], "lag"), last]
    data = dataset(frame.assign(target=frame.groupby("segment").a1.cumsum()))
    pipeline = boosted(*steps).fit(data)
    with pytest.warns(UserWarning, match="missing over the forecast horizon: 'lag_1'"):
        pipeline.forecast()
    assert len(AutoRegressivePipeline(LinearMultiSegmentModel(), 3, steps).fit(data).forecast().timestamps) == 3


@each_named
def test_nothing_from_a_later_fit_reaches_an_earlier_fold(make):
    frame = base()
    later = frame.assign(target=frame.a1 + frame.a2)
    pipeline, data = linear(make(top_k=2)).fit(dataset(later)), dataset(frame)
    assert set(pipeline.transforms[0].selected_features) == {"a1", "a2"}
    earliest = pipeline.backtest(data, [MAE()], n_folds=2, stride=20, joblib_params=QUIET)["pipelines"][0]
    assert set(earliest.transforms[0].selected_features) == SIGNAL


@pytest.mark.parametrize("name", [*SELECTORS, "pca"])
def test_a_chain_behind_scalers_and_encoders_learns_from_training_rows_only(name):
    frame = base().assign(day=lambda f: f.timestamp.dt.day_name().astype("category"))
    future = frame.timestamp > "2021-07-01"
    other = frame.assign(target=frame.target.mask(future, 1e3 * frame.a1), a1=frame.a1.mask(future, 50.0))
    forecasts = []
    for data in (frame, other):
        last = ts.PCATransform(3) if name == "pca" else ts.FeatureSelectionTransform(SELECTORS[name](2))
        steps = [etna.MinMaxScalerTransform(["a1", "s1"]), etna.OneHotEncoderTransform("day", "day", "numeric")]
        steps += [
            etna.FilterFeaturesTransform(exclude=["day"]),
            ts.FeatureSelectionTransform(ts.QualitySelector()),
            last,
        ]
        train = dataset(data).train_test_split(train_end="2021-06-20", test_size=HORIZON)[0]
        forecasts.append(linear(*steps).fit(train).forecast().to_pandas(features=["target"]))
    pd.testing.assert_frame_equal(*forecasts)


@pytest.mark.parametrize("names", ["s2", ("s2",), pd.Index(["s2"]), np.array(["s2"])])
def test_features_to_use_in_any_form(names):
    transform = ts.MRMRFeatureSelectionTransform(top_k=1, features_to_use=names)
    assert transform.fit(dataset(base())).selected_features == ["s2"]
    assert yaml.safe_load(yaml.safe_dump(transform.to_dict()))["features_to_use"] in ("s2", ["s2"])


@each_named
def test_mistakes_are_named_and_leave_the_dataset_alone(make):
    with pytest.raises(ValueError, match="top_k"):
        make(top_k=True)
    with pytest.raises(TypeError, match="topk"):
        make(topk=2)
    with pytest.raises(ValueError, match=r"'s11'.*Did you mean 's1'"):
        make(features_to_use=["s11"]).fit(dataset(base()))
    data = dataset(base().drop(columns="s1"))
    with pytest.raises(ValueError, match="not fitted"):
        make().transform(data)
    with pytest.raises(ValueError, match=r"absent.*'s1'"):
        make(top_k=2).fit(dataset(base())).transform(data)
    assert data.features == ["a1", "a2", "a3", "s2", "target"]
    with pytest.warns(UserWarning, match="no features"):
        assert make().fit_transform(dataset(base()[["timestamp", "segment", "target"]])).features == ["target"]


@pytest.mark.parametrize("return_features", [False, True])
@pytest.mark.parametrize(
    "before",
    [
        etna.StandardScalerTransform(),
        etna.LogTransform("a1"),
        etna.TimeSeriesImputerTransform("a1", strategy="mean"),
        etna.DifferencingTransform("a1"),
    ],
    ids=lambda step: type(step).__name__,
)
def test_earlier_transforms_can_still_be_inverted(before, return_features):
    frame = base().assign(a1=lambda f: f.a1 + 10)
    steps = [deepcopy(before), ts.MRMRFeatureSelectionTransform(top_k=2, return_features=return_features)]
    forecast = linear(*steps).fit(dataset(frame)).forecast()
    assert forecast_error(forecast, frame) < 1.3
    returned = forecast.to_pandas(flatten=True).merge(frame, on=["timestamp", "segment"])
    assert np.allclose(returned[["a1_x", "a2_x"]], returned[["a1_y", "a2_y"]])
    assert (b"a2" in pickle.dumps(deepcopy(steps[1])._removed)) == return_features
    assert linear(*steps).backtest(dataset(frame), [MAE()], 2, joblib_params=QUIET)["metrics"].MAE.mean() < 1.3


def test_etnas_tables_are_served_by_ours():
    data = dataset(base().assign(a1=1.0))
    tree = DecisionTreeRegressor()
    for transform in (
        ts.GaleShapleyFeatureSelectionTransform(analysis.StatisticsRelevanceTable(), 2),
        ts.MRMRFeatureSelectionTransform(analysis.ModelRelevanceTable(), 2, model=tree),
        ts.MRMRFeatureSelectionTransform(analysis.ModelRelevanceTable(), 2, relevance_params={"model": tree}),
    ):
        assert set(transform.fit(data).selected_features) == SIGNAL
    assert not hasattr(tree, "tree_")
    with pytest.raises(ValueError, match="takes no 'model'"):
        ts.GaleShapleyFeatureSelectionTransform(analysis.StatisticsRelevanceTable(), model=tree)


@pytest.mark.parametrize(
    "transform",
    [
        ts.TreeFeatureSelectionTransform(CatBoostRegressor(iterations=20), np.int64(2), return_features=True),
        ts.TreeFeatureSelectionTransform(AdaBoostRegressor(DecisionTreeRegressor(max_depth=3), n_estimators=5), 2),
        ts.GaleShapleyFeatureSelectionTransform(ts.ModelRelevanceTable(DecisionTreeRegressor()), 2, ("s1", "s2", "a1")),
        ts.MRMRFeatureSelectionTransform(
            analysis.StatisticsRelevanceTable(), 2, relevance_aggregation_mode=analysis.AggregationMode.max
        ),
        ts.AutoFeatureSelectionTransform(7, 2, groups=[("a1", "a2")], max_rows=None),
        ts.FeatureSelectionTransform(ts.RelevanceSelector(ts.CorrelationRelevanceTable("spearman"), 2)),
    ],
    ids=lambda transform: type(transform).__name__,
)
def test_arguments_round_trip_through_yaml(transform):
    rebuilt = get_from_params(**yaml.safe_load(yaml.safe_dump(transform.to_dict())))
    assert rebuilt.to_dict() == transform.to_dict()
    assert set(pickle.loads(pickle.dumps(rebuilt.fit(dataset(base())))).selected_features) == SIGNAL


@pytest.mark.parametrize("model", [None, "random_forest", DecisionTreeRegressor()])
def test_set_params_reaches_the_model(model):
    transform, data = ts.TreeFeatureSelectionTransform(model, 2), dataset(base())
    shallow = transform.set_params(**{"model.max_depth": 1})
    assert shallow.to_dict()["model"]["max_depth"] == 1
    assert not np.allclose(shallow.fit(data).selection_.scores, transform.fit(data).selection_.scores)
    stump = transform.set_params(model=DecisionTreeRegressor(max_depth=1))
    assert stump.fit(data).selection_.scores.tolist() == [0, 0, 0, 1, 0]


def test_another_process_loads_refits_and_runs_the_yaml_command(monkeypatch):
    frame = correlated_panel(0)
    pipeline = boosted(ts.TreeFeatureSelectionTransform(top_k=6)).fit(dataset(frame))
    pipeline.save(Path("pipeline.zip"))
    Path("data.pickle").write_bytes(pickle.dumps(dataset(frame)))
    Path("pipeline.yaml").write_text(yaml.safe_dump(pipeline.to_dict()))
    Path("backtest.yaml").write_text("n_folds: 2\nmetrics: [{_target_: etna.metrics.MAE}]")
    frame[frame.timestamp < "2021-02-25"][["timestamp", "segment", "target"]].to_csv("target.csv", index=False)
    frame.drop(columns="target").to_csv("exog.csv", index=False)
    program = """
import pickle, sys
from etna.commands.__main__ import app
from etna.core import load
data = pickle.load(open("data.pickle", "rb"))
loaded = load("pipeline.zip", ts=data)
pickle.dump([loaded.forecast().to_pandas(), loaded.fit(data).forecast().to_pandas()], open("out.pickle", "wb"))
app("backtest pipeline.yaml backtest.yaml target.csv D . exog.csv".split())
"""
    monkeypatch.setenv("PYTHONHASHSEED", "12345")
    subprocess.run([sys.executable, "-W", "ignore", "-c", program], check=True, capture_output=True)
    for forecast in pickle.loads(Path("out.pickle").read_bytes()):
        pd.testing.assert_frame_equal(forecast, pipeline.forecast().to_pandas())
    assert len(pd.read_csv("metrics.csv")) == 6


@each_named
def test_a_parallel_backtest_after_a_fit_in_the_parent(make):
    data = dataset(base())
    pipeline = linear(make(top_k=2)).fit(data)
    one, two = (pipeline.backtest(data, [MAE()], 2, n_jobs=jobs, joblib_params=QUIET)["metrics"] for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two)


def test_ensembles_intervals_and_other_segments():
    frame = base()
    members = [linear(ts.MRMRFeatureSelectionTransform(top_k=2)), linear(ts.TreeFeatureSelectionTransform(top_k=2))]
    ensemble = VotingEnsemble(members, joblib_params=QUIET).fit(dataset(frame))
    assert forecast_error(ensemble.forecast(), frame) < 1.2
    pipeline = members[0].fit(dataset(frame))
    assert pipeline.forecast(prediction_interval=True).prediction_intervals_names == ("target_0.025", "target_0.975")
    assert pipeline.forecast(return_components=True).target_components_names[-2:] == (
        "target_component_s1",
        "target_component_s2",
    )
    others = base(segments=1, seed=5).assign(segment="new")
    assert forecast_error(pipeline.forecast(dataset(others)), others) < 1.5


@pytest.mark.filterwarnings("ignore")
def test_tune_searches_top_k():
    from etna.auto import Tune

    space = {
        f"transforms.0.{name}": values
        for name, values in ts.MRMRFeatureSelectionTransform(top_k=2).params_to_tune().items()
    }
    options = {"backtest_params": {"n_folds": 1, "joblib_params": QUIET}, "params_to_tune": space, "metrics": [MAE()]}
    best = Tune(linear(ts.MRMRFeatureSelectionTransform(top_k=1)), MAE(), HORIZON, **options).fit(
        dataset(base()), n_trials=6
    )
    assert best.transforms[0].top_k == 2


def test_a_dataset_and_its_long_frame_give_the_same_picks():
    frame = correlated_panel(3).assign(kind=lambda f: f.f00.round().astype(str))
    data = TSDataset(frame[["timestamp", "segment", "target"]].copy(), "D", frame.drop(columns="target"))
    for name in NAMED:
        assert ts.FeatureSelectionTransform(SELECTORS[name](6)).fit(data).selected_features == picks(
            SELECTORS[name](6), frame
        )


def test_pca_equals_scikit_learn_and_is_known_when_its_inputs_are():
    data = dataset(correlated_panel(0).assign(day=lambda f: f.timestamp.dt.day_name().astype("category")))
    expected = PCA(3).fit_transform(scale(data.to_pandas(flatten=True).filter(regex=r"^f\d")))
    found = ts.PCATransform(3).fit_transform(data).to_pandas(flatten=True).filter(like="pca")
    np.testing.assert_allclose(found, expected, atol=1e-9)
    assert data.regressors == ["day", "pca_0", "pca_1", "pca_2"]
    with pytest.warns(UserWarning, match="'s2' is not known in advance"):
        mixed = ts.PCATransform(0.99, ["s1", "s2"]).fit_transform(dataset(base(), known=["s1", "a1"]))
    assert (mixed.features[3:], mixed.regressors) == (["pca_0", "pca_1", "target"], ["a1"])


def test_pca_estimates_a_row_with_a_gap_from_the_rest():
    frame = correlated_panel(0)
    transform = ts.PCATransform(3).fit(dataset(frame))
    whole, gappy = (
        transform.transform(dataset(f))[:, :, "pca_0"].to_numpy() for f in (frame, frame.assign(f03=np.nan))
    )
    assert np.abs(whole - gappy).mean() < 0.15 * whole.std()
