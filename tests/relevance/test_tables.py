import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from panels import SIGNAL, base, correlated_panel, picks, wide
from scipy import stats
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import f_regression, mutual_info_regression
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVR
from sklearn.tree import DecisionTreeRegressor

import tsselect as ts


def by_segment(frame, reference):
    groups = frame.drop(columns="timestamp").groupby("segment")
    return [reference(rows.drop(columns=["segment", "target"]).sort_index(axis=1), rows.target) for _, rows in groups]


@pytest.mark.parametrize(
    ("table", "reference", "tolerance"),
    [
        (ts.FStatisticRelevanceTable(), lambda x, y: f_regression(x, y)[0], 1e-9),
        (ts.CorrelationRelevanceTable(), lambda x, y: [abs(stats.pearsonr(x[c], y)[0]) for c in x], 1e-9),
        (ts.CorrelationRelevanceTable("spearman"), lambda x, y: [abs(stats.spearmanr(x[c], y)[0]) for c in x], 1e-9),
        (
            ts.ModelRelevanceTable(LinearRegression()),
            lambda x, y: abs(LinearRegression().fit(scale(x), scale(y)).coef_),
            1e-9,
        ),
        (
            ts.ModelRelevanceTable(DecisionTreeRegressor(max_depth=2)),
            lambda x, y: DecisionTreeRegressor(max_depth=2, random_state=0).fit(x, y).feature_importances_,
            1e-6,
        ),
    ],
)
def test_tables_equal_their_references(table, reference, tolerance):
    frame = correlated_panel(1).round({"f00": 0, "f01": 1, "target": 1})
    assert_allclose(table(*wide(frame)), by_segment(frame, reference), rtol=tolerance, atol=1e-12)


def test_each_cell_uses_its_own_complete_rows():
    frame = base()
    frame = frame.assign(a1=frame.a1.mask(frame.index % 3 == 0), target=frame.target.mask(frame.index % 7 == 0))
    rows = frame[frame.segment == "seg1"]
    table = ts.FStatisticRelevanceTable()(*wide(frame))
    for name in ("a1", "s1"):
        present = rows[[name, "target"]].dropna()
        assert_allclose(table.loc["seg1", name], f_regression(present[[name]], present.target)[0])


def test_a_noise_category_with_many_labels_does_not_beat_a_weak_number():
    frame = base(segments=1)
    frame = frame.assign(a1=np.random.default_rng(0).integers(60, size=200).astype(str), weak=frame.s1 + 2.5 * frame.a2)
    table = ts.FStatisticRelevanceTable()(*wide(frame)).iloc[0]
    assert table.a1 < table.weak / 2


def test_mutual_information_equals_scikit_learn_and_the_gaussian_form():
    frame = base(segments=1, days=3000)
    found = ts.MutualInfoRelevanceTable()(*wide(frame))
    assert_allclose(found, by_segment(frame, lambda x, y: mutual_info_regression(x, y, random_state=0)), atol=1e-3)
    assert_allclose(found[["s1", "s2"]].iloc[0], -np.log(1 - np.array([25, 9]) / 35) / 2, atol=0.04)


def test_mutual_information_finds_a_u_and_ignores_many_labels():
    frame = base()
    labels = np.random.default_rng(0).integers(50, size=600)
    frame = frame.assign(target=frame.s1**2 + 0.5 * frame.a3, a1=labels, a2=labels[::-1].astype(str))
    table = ts.MutualInfoRelevanceTable()(*wide(frame)).mean()
    assert table.s1 > 0.4
    assert table[["a1", "a2"]].max() < 0.06


def test_permutation_loss_equals_scikit_learn_on_the_later_block():
    frame = base(segments=1, days=1600)
    x, y = scale(frame[["a1", "a2", "a3", "s1", "s2"]]), scale(frame.target)
    model = LinearRegression().fit(x[:800], y[:800])
    expected = permutation_importance(model, x[800:], y[800:], scoring="neg_mean_absolute_error", random_state=0)
    found = ts.PermutationRelevanceTable(LinearRegression(), n_folds=1)(*wide(frame))
    assert_allclose(found.iloc[0], expected.importances_mean, atol=0.04)


def _boosters():
    from catboost import CatBoostRegressor
    from lightgbm import LGBMRegressor

    return [CatBoostRegressor(iterations=30), LGBMRegressor(n_estimators=30)]


@pytest.mark.parametrize(
    "model",
    [
        "catboost",
        "random_forest",
        {"max_depth": 2},
        LinearSVR(max_iter=50_000),
        RandomForestRegressor(10),
        *_boosters(),
    ],
)
def test_any_model_copes_with_gaps_and_categories_and_is_left_unfitted(model):
    frame = base()
    weekday = frame.timestamp.dt.day_name()
    frame = frame.assign(
        target=frame.target - 3 * frame.s2 + 12 * (weekday == "Saturday"),
        s2=weekday.mask(frame.index % 50 == 0),
        s1=frame.s1.mask(frame.index % 20 == 0),
    )
    before = repr(getattr(model, "__dict__", model))
    assert set(picks(ts.TreeSelector(2, model=model), frame)) == SIGNAL
    assert set(ts.ModelRelevanceTable()(*wide(frame), model=model).mean().nlargest(2).index) == SIGNAL
    assert repr(getattr(model, "__dict__", model)) == before


def test_a_model_without_importances_needs_permutation():
    with pytest.raises(TypeError, match="PermutationRelevanceTable"):
        ts.ModelRelevanceTable(KNeighborsRegressor())(*wide(base()))
    assert set(picks(ts.RelevanceSelector(ts.PermutationRelevanceTable(KNeighborsRegressor()), 2), base())) == SIGNAL


@pytest.mark.parametrize("table", [ts.FStatisticRelevanceTable(), ts.StatisticsRelevanceTable()])
def test_ranks_put_the_best_first_and_the_unjudged_last(table):
    ranks = table(*wide(base().assign(a1=0)), return_ranks=True)
    assert (ranks[["s1", "s2", "a1"]] == [1, 2, 5]).all(axis=None)
    with pytest.raises(ValueError, match="takes no 'model'"):
        table(*wide(base()), model=LinearRegression())


class Recorder:
    def __init__(self, values, greater_is_better):
        self.values, self.greater_is_better = values, greater_is_better

    def __call__(self, df, df_exog, return_ranks=False, **params):
        self.seen = df, df_exog, params
        return pd.DataFrame(self.values, index=df.columns.unique("segment"))


@pytest.mark.parametrize("best_to_worst", [[1e-30, 1e-9, 0.5], [3.0, 4.0, 90.0], [-5.0, -4.0, 2.0]])
def test_a_users_table_gets_the_real_data_and_may_prefer_small_values(best_to_worst):
    frame = base()[["segment", "timestamp", "s1", "s2", "target"]].iloc[5:]
    frame = frame.assign(kind=pd.Categorical(np.resize(list("xyz"), len(frame))))
    table = Recorder(dict(zip(["s2", "kind", "s1"], best_to_worst, strict=True)), greater_is_better=False)
    for selector in (ts.MRMRSelector, ts.GaleShapleySelector):
        assert picks(selector(2, relevance_table=table, relevance_params={"depth": 3}), frame) == ["s2", "kind"]
    for seen, expected in zip(table.seen, wide(frame), strict=False):
        pd.testing.assert_frame_equal(seen, expected, check_freq=False, check_column_type=False)
    assert table.seen[2] == {"depth": 3}
