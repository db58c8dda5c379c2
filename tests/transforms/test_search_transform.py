from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from etna import transforms as etna
from etna.core import load
from etna.metrics import MAE
from etna.models import CatBoostPerSegmentModel, LinearMultiSegmentModel, NaiveModel
from etna.pipeline import AutoRegressivePipeline, Pipeline
from etna_data import boosted, linear
from hydra_slayer import get_from_params
from series import HORIZON, KNOWN, blanked, rich, share_missed, shops

import tsselect as ts

FRAME = shops().iloc[40:]
pytestmark = pytest.mark.filterwarnings(
    "ignore:Segments contains NaNs in the last", "ignore:This model doesn.t work with"
)
QUIET = {"verbose": 0, "backend": "multiprocessing"}


def dataset(frame=FRAME, known=("price", "promo")):
    return ts.to_tsdataset(blanked(frame), known_future=known)


def missed(forecast):
    return share_missed(
        forecast.to_pandas(flatten=True, features=["target"]).rename(columns={"target": "forecast"}), FRAME
    )


@pytest.fixture(scope="module")
def plan():
    return ts.FeatureSearchTransform(HORIZON).fit(dataset()).plan_


def test_one_transform_is_a_whole_pipeline():
    pipeline = boosted(ts.FeatureSearchTransform(HORIZON, 10)).fit(dataset())
    forecast = pipeline.forecast()
    assert missed(forecast) < 0.04
    assert len(pipeline.transforms[0].selected_features) <= 10
    assert {"price", "promo"} <= set(pipeline.transforms[0].plan_.inputs["known_future"])
    pipeline.save(Path("pipeline.zip"))
    for same in (load("pipeline.zip", ts=dataset()), ts.prune(pipeline).fit(dataset())):
        pd.testing.assert_frame_equal(same.forecast()[:, :, "target"], forecast[:, :, "target"])


def test_no_row_is_lost_and_the_dataset_comes_back(plan):
    data, step = (
        dataset(FRAME.assign(rain=FRAME.rain.mask(FRAME.rain > 0.5))),
        ts.FeatureSearchTransform(HORIZON, plan=plan),
    )
    before = data.to_pandas(flatten=True)
    flat = step.fit_transform(data).to_pandas(flatten=True)
    assert len(flat.dropna()) == before.target.count()
    assert set(data.features) == {"target", *data.regressors}
    pd.testing.assert_frame_equal(step.inverse_transform(data).to_pandas(flatten=True)[before.columns], before)


@pytest.mark.parametrize(
    "build",
    [
        lambda step: Pipeline(CatBoostPerSegmentModel(30, 3, 0.3, allow_writing_files=False), [step], HORIZON),
        lambda step: linear(step, ts.MRMRFeatureSelectionTransform(top_k=3)),
        lambda step: linear(step, ts.PCATransform(0.99), ts.MarkGapsTransform(), ts.SortRegressorsTransform()),
        lambda step: linear(etna.TimeSeriesImputerTransform(strategy="mean"), step, etna.StandardScalerTransform()),
        # ETNA wants its regressors to go beyond the horizon.
        lambda step: AutoRegressivePipeline(LinearMultiSegmentModel(), HORIZON - 1, [step], 4),
    ],
)
def test_other_models_and_transforms(build, plan):
    assert missed(build(ts.FeatureSearchTransform(HORIZON, plan=plan)).fit(dataset()).forecast()) < 0.06


def test_earlier_transforms_are_inverted_and_their_columns_compete():
    steps = [etna.LogTransform("target"), etna.LogTransform("price"), etna.DateFlagsTransform(out_column="date")]
    pipeline = linear(*steps, ts.FeatureSearchTransform(HORIZON)).fit(dataset())
    assert missed(pipeline.forecast()) < 0.05
    assert "date_day_number_in_week" in pipeline.transforms[-1].selection_.candidates


def test_backtests_intervals_and_yaml(plan):
    pipeline = linear(ts.FeatureSearchTransform(HORIZON, holidays="US", selector=ts.MRMRSelector(5)))
    one, two = (
        pipeline.backtest(dataset(), [MAE()], 2, n_jobs=jobs, joblib_params=QUIET)["metrics"] for jobs in (1, 2)
    )
    pd.testing.assert_frame_equal(one, two)
    step = ts.FeatureSearchTransform(HORIZON, plan=plan)
    assert get_from_params(**yaml.safe_load(yaml.safe_dump(step.to_dict()))).plan == plan
    assert pipeline.transforms[0].set_params(top_k=4).to_dict()["selector"]["top_k"] == 5
    found = linear(step).fit(dataset()).forecast(prediction_interval=True, n_folds=2).to_pandas(flatten=True)
    assert (found["target_0.025"] < found.target).all()
    assert (found["target_0.975"] / found.target).between(1, 1.3).all()
    assert missed(Pipeline(NaiveModel(), [step], HORIZON).fit(dataset()).forecast()) < 0.1


@pytest.mark.parametrize("day", [400, 1000])
def test_nothing_after_an_origin_reaches_a_row_through_etna(day):
    frame, plan = rich()
    origin = frame.timestamp.min() + pd.Timedelta(days=day)
    later = frame.timestamp > origin
    other = frame.assign(target=frame.target.mask(later, 1e5), rain=frame.rain.mask(later, -1e5))
    step, found = ts.FeatureSearchTransform(HORIZON, plan=plan), []
    for data in (ts.to_tsdataset(own, known_future=KNOWN) for own in (frame, other)):
        train = data.tsdataset_idx_slice(0, day + 1)
        deepcopy(train).fit_transform([step])
        future = train.make_future(HORIZON, [step]).to_pandas(flatten=True)
        found.append((future, step.transform(data).to_pandas().loc[:origin]))
    for first, second in zip(*found, strict=True):
        pd.testing.assert_frame_equal(first, second, check_exact=True)
    expected = plan.future_table(frame.assign(target=frame.target.mask(later)))
    np.testing.assert_allclose(future[step.selected_features], expected[plan.features], atol=1e-4)


def test_mistakes_are_named(plan):
    step = ts.FeatureSearchTransform(HORIZON, plan=plan)
    with pytest.raises(ValueError, match="not fitted"):
        step.transform(dataset())
    with pytest.raises(ValueError, match="in advance"):
        step.fit(dataset(known=["price"]))
    with pytest.raises(ValueError, match="horizon of 7"):
        ts.FeatureSearchTransform(9, plan=plan).fit(dataset())
    with pytest.raises(ValueError, match=r"must be known over the horizon"):
        linear(step).fit(ts.to_tsdataset(FRAME, known_future=["price", "promo"])).forecast()
    with pytest.raises(ValueError, match="removed 'reference_level'"):
        linear(step, etna.FilterFeaturesTransform(exclude=["reference_level"])).fit(dataset()).forecast()


def test_what_an_imputer_puts_in_the_horizon_is_not_taken_for_the_target(plan):
    data, steps = dataset(), [etna.TimeSeriesImputerTransform(), ts.FeatureSearchTransform(HORIZON, plan=plan)]
    data.fit_transform(steps)
    future = data.make_future(HORIZON, steps)
    assert future[:, :, "target"].isna().all(axis=None)
    assert missed(linear(*steps).fit(dataset()).forecast()) < 0.05
