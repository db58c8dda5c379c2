import numpy as np
import pandas as pd
import pytest
from etna import transforms as etna
from etna.datasets import TSDataset
from etna.ensembles import StackingEnsemble
from etna.models import NaiveModel, SARIMAXModel
from etna.pipeline import Pipeline
from etna_data import HORIZON, boosted, dataset, forecast_error, linear
from panels import base

import tsselect as ts


def mrmr(top_k=2, **options):
    return ts.MRMRFeatureSelectionTransform(top_k=top_k, **options)


@pytest.mark.parametrize(("mark", "pipeline"), [(1.0, linear), (30.0, linear), ("X", boosted)])
def test_an_event_that_is_blank_when_off_is_forecast_from(mark, pipeline):
    frame = base()
    on = frame.a1 > 0.7
    promo = pd.Series(mark, frame.index).where(on)
    frame = frame.assign(a1=promo.astype("category") if mark == "X" else promo, target=frame.target + 30 * on)
    fitted = pipeline(mrmr(3)).fit(dataset(frame))
    assert forecast_error(fitted.forecast(), frame) < 2
    assert forecast_error(ts.prune(fitted).fit(dataset(frame)).forecast(), frame) < 2


def test_lost_rows_and_a_blank_in_the_horizon_are_told_with_their_cause():
    frame = base()
    with pytest.warns(ts.TSSelectWarning, match="Gaps in 's2' will cost.* 10% of") as caught:
        linear(mrmr()).fit(dataset(frame.assign(s2=frame.s2.mask(frame.index % 10 == 5))))
    assert caught[0].filename == __file__
    pipeline = boosted(mrmr()).fit(dataset(frame.assign(s2=frame.s2.mask(frame.index == 395))))
    with pytest.warns(ts.TSSelectWarning, match="'s2' is blank at 2021-07-15.*'seg1'"):
        pipeline.forecast()


@pytest.mark.filterwarnings("ignore:This model doesn.t work with")
def test_a_dropped_column_comes_back_for_the_targets_inverse_and_for_stacking():
    frame = base().assign(a1=lambda f: 1 + f.a1.abs())
    frame["target"] *= frame.a1
    steps = [etna.BinaryOperationTransform("target", "a1", "/", "target"), mrmr()]
    assert forecast_error(linear(*steps).fit(dataset(frame)).forecast(), frame) < 2.5
    members = [linear(mrmr()), Pipeline(NaiveModel(), [], HORIZON)]
    stack = StackingEnsemble(members, n_folds=3, features_to_use="all", joblib_params={"verbose": 0})
    assert forecast_error(stack.fit(dataset(base())).forecast(), base()) < 1.5


def test_keeping_nothing_is_an_error_of_ours():
    with pytest.raises(ValueError, match="kept none of the 5"):
        ts.FeatureSelectionTransform(ts.RelevanceSelector(threshold=1e9)).fit(dataset(base()))


def test_etnas_attributes():
    step = ts.GaleShapleyFeatureSelectionTransform(top_k=2).fit(dataset(base()))
    step.selected_features = ["a1"]
    assert step.transform(dataset(base())).features == ["a1", "target"]
    unfitted = mrmr()
    unfitted.selected_features = ["a2"]
    assert unfitted.transform(dataset(base())).features == ["a2", "target"]
    assert (step.greater_is_better, unfitted.greater_is_better) == (False, True)


@pytest.mark.parametrize(
    "step",
    [
        ts.AutoFeatureSelectionTransform(7),
        ts.FeatureSearchTransform(7),
        ts.PCATransform(0.9),
        ts.FeatureSelectionTransform(ts.CollinearitySelector()),
        ts.FeatureSelectionTransform(ts.ElasticNetSelector()),
    ],
    ids=type,
)
def test_there_is_something_to_tune(step):
    ((name, values),) = step.params_to_tune().items()
    assert step.set_params(**{name: values.high}).to_dict() != step.to_dict()


@pytest.mark.filterwarnings("ignore")
def test_the_etna_extra_leaves_etnas_own_models_working():
    data = TSDataset(base(1, 60)[["timestamp", "segment", "target"]], "D")
    assert np.isfinite(Pipeline(SARIMAXModel(), [], 2).fit(data).forecast()[:, :, "target"]).all(axis=None)
