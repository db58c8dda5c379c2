import pandas as pd
import pytest
from etna import transforms as etna
from etna.ensembles import VotingEnsemble
from etna.prediction_intervals import ConformalPredictionIntervals
from etna_data import boosted, dataset
from panels import base

import tsselect as ts


def forecast(pipeline, data):
    return pipeline.fit(data).forecast().to_pandas(features=["target"])


def by_kind(pipeline):
    return {type(step).__name__.removesuffix("Transform"): step for step in pipeline.transforms}


def test_only_what_the_kept_features_need_is_built():
    steps = [
        etna.LagTransform("target", range(7, 20), "lag"),
        etna.MeanTransform("lag_9", 3, out_column="mean"),
        etna.StdTransform("lag_10", 3),
        etna.LogTransform("lag_11", inplace=False, out_column="log"),
        etna.FourierTransform(30, order=5, out_column="wave"),
        etna.HolidayTransform("US", out_column="holiday"),
        etna.DateFlagsTransform(out_column="date"),
        ts.FeatureSelectionTransform(ts.FixedSelector(["s1", "lag_7", "mean", "wave_4", "date_is_weekend"])),
    ]
    data, pipeline = dataset(base().assign(target=lambda f: f.target + 50)), boosted(*steps)
    expected, before = forecast(pipeline, data), repr(pipeline)
    pruned = ts.prune(pipeline)
    kinds = by_kind(pruned)
    assert list(kinds) == ["Lag", "Mean", "Log", "Fourier", "DateFlags", "FeatureSelection"]
    assert (kinds["Lag"].lags, kinds["Fourier"].mods, kinds["DateFlags"].day_number_in_week) == ([7, 9, 11], [4], False)
    assert (pruned.ts, kinds["FeatureSelection"].selected_features, repr(pipeline)) == (None, [], before)
    pd.testing.assert_frame_equal(forecast(pruned, data), expected)


class Doubling(etna.AddConstTransform):
    """A user's own transform, which could read anything."""


@pytest.mark.parametrize(
    ("middle", "is_cut"),
    [
        ([], True),
        ([etna.StandardScalerTransform(["target", "lag_8", "s1"])], True),
        ([ts.FeatureSelectionTransform(ts.CollinearitySelector())], True),
        ([Doubling("s1", 1)], False),
    ],
)
def test_a_real_selection_refits_to_the_same_forecasts(middle, is_cut):
    data = dataset(base(segments=2))
    built = [
        etna.LagTransform("target", range(7, 20), "lag"),
        etna.FourierTransform(7, 3),
        etna.SegmentEncoderTransform(),
    ]
    pipeline = boosted(*built, *middle, ts.MRMRFeatureSelectionTransform(top_k=8))
    expected, pruned = forecast(pipeline, data), ts.prune(pipeline)
    assert (len(by_kind(pruned)["Lag"].lags) < 13) == is_cut
    pd.testing.assert_frame_equal(forecast(pruned, data), expected)


def test_an_ensemble_is_pruned_member_by_member():
    members = [
        boosted(etna.LagTransform("target", [7, 8], "lag"), ts.MRMRFeatureSelectionTransform(top_k=2)),
        boosted(ts.SortRegressorsTransform()),
    ]
    data, ensemble = dataset(base()), VotingEnsemble(members, joblib_params={"verbose": 0})
    expected, pruned = forecast(ensemble, data), ts.prune(ensemble)
    assert list(by_kind(pruned.pipelines[0])) == ["FeatureSelection"]
    pd.testing.assert_frame_equal(forecast(pruned, data), expected)


def test_there_must_be_a_fitted_selection():
    with pytest.raises(ValueError, match="fitted pipeline"):
        ts.prune(boosted(ts.MRMRFeatureSelectionTransform()))
    with pytest.raises(ValueError, match="nothing to prune"):
        ts.prune(boosted())


def test_wrappers_are_seen_into_and_unused_columns_are_not_needed():
    steps = [*ts.candidate_transforms("D", 7, 180, past_only=["a1"]), ts.MRMRFeatureSelectionTransform(top_k=2)]
    frame, quiet = base(2), {"joblib_params": {"verbose": 0}}
    wrapper = ConformalPredictionIntervals(VotingEnsemble([boosted(*steps), boosted(*steps[-1:])], **quiet))
    expected = forecast(wrapper, dataset(frame))
    pd.testing.assert_frame_equal(forecast(ts.prune(wrapper), dataset(frame.drop(columns="a1"))), expected)
