"""Where our results must equal ETNA's and tsfresh's."""

import numpy as np
import pandas as pd
import pytest
from etna import transforms as etna
from etna.analysis import RelevanceTable
from etna_data import dataset
from panels import correlated_panel, wide
from tsfresh.feature_selection.relevance import calculate_relevance_table

import tsselect as ts

pytestmark = pytest.mark.filterwarnings("ignore")


class ReadyMade(RelevanceTable):
    def __init__(self, seed):
        super().__init__(greater_is_better=True)
        self.seed = seed

    def __call__(self, df, df_exog, return_ranks=False, **params):
        segments, features = df.columns.unique("segment"), df_exog.columns.unique("feature")
        return pd.DataFrame(np.random.default_rng(self.seed).random((len(segments), len(features))), segments, features)


@pytest.mark.parametrize("seed", range(3))
def test_p_values_equal_tsfresh(seed):
    frame = correlated_panel(seed, days=300)
    frame = frame.assign(f00=frame.f00.round(), f02=(frame.f02 > 1) * 1.0, f03=2.0, target=frame.target.round(seed))
    found = ts.StatisticsRelevanceTable()(*wide(frame))
    for segment, rows in frame.groupby("segment"):
        expected = calculate_relevance_table(rows.filter(like="f"), rows.target, ml_task="regression", n_jobs=0)
        np.testing.assert_allclose(found.loc[segment], expected.p_value[found.columns], rtol=1e-6)


@pytest.mark.parametrize("top_k", [1, 3, 4, 6, 11])
@pytest.mark.parametrize("seed", range(3))
def test_gale_shapley_picks_what_etna_picks(seed, top_k):
    data = dataset(correlated_panel(seed))
    ours, theirs = (
        module.GaleShapleyFeatureSelectionTransform(ReadyMade(seed), top_k).fit(data) for module in (ts, etna)
    )
    assert set(ours.selected_features) == set(theirs.selected_features)


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize(("seed", "mode"), enumerate(["mean", "median", "min", "max"]))
def test_the_product_scheme_picks_what_etna_picks(seed, mode, fast):
    data, arguments = dataset(correlated_panel(seed)), (ReadyMade(seed), 6, "all", fast, False, mode, mode)
    ours = ts.MRMRFeatureSelectionTransform(*arguments, scheme="product").fit(data)
    assert ours.selected_features == etna.MRMRFeatureSelectionTransform(*arguments).fit(data).selected_features
