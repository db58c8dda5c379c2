"""A user's model keeps its loss, its constraints and what is wrapped around it."""

import numpy as np
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from panels import SIGNAL, base, fit, picks
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import GammaRegressor, Ridge, TweedieRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    PolynomialFeatures,
    PowerTransformer,
    QuantileTransformer,
    StandardScaler,
)

import tsselect as ts
from tsselect.models.booster import boost, canonical_settings
from tsselect.models.user_models import needs_positive_target

FRAME = base().assign(flat=1.0, day=lambda f: f.timestamp.dt.day_name())
FRAME = FRAME[["segment", "timestamp", "s2", "flat", "day", "a1", "s1", "target"]]


def boosted(**settings):
    return LGBMRegressor(n_estimators=15, n_jobs=1, **settings)


@pytest.mark.parametrize("method", [ts.TreeSelector, ts.RecursiveSelector])
@pytest.mark.parametrize(
    "model",
    [
        boosted(monotone_constraints=[1, 0, 1, -1, -1]),
        {"monotone_constraints": [1, 0, 0, -1, -1], "num_round": 15},
        CatBoostRegressor(20, depth=3, monotone_constraints={"s1": -1, "s2": 1}),
    ],
    ids=type,
)
def test_constraints_follow_the_columns_of_x(method, model):
    assert picks(method(1, model=model), FRAME) == ["s2"]


def test_constraints_that_do_not_fit_are_an_error_and_not_the_end_of_the_process():
    with pytest.raises(ValueError, match="2 monotone_constraints, but there are 5"):
        picks(ts.TreeSelector(model=boosted(monotone_constraints=[1, 1])), FRAME)


@pytest.mark.parametrize(
    "model",
    [
        {"loss": "poisson"},
        boosted(objective="tweedie"),
        GammaRegressor(),
        make_pipeline(StandardScaler(), boosted(objective="gamma")),
        TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp),
        make_pipeline(PolynomialFeatures(), Ridge()),
        make_pipeline(ColumnTransformer([("own", StandardScaler(), ["s1", "s2", "a1"])]), Ridge()),
    ],
    ids=repr,
)
def test_losses_and_wrappers(model):
    assert set(picks(ts.TreeSelector(2, model=model), FRAME)) == SIGNAL


def test_a_quantile_model_is_judged_by_its_own_loss():
    frame = base(days=600)
    frame["target"] = frame.s1 + np.where(frame.s2 > 0, 5, 0.1) * frame.a3
    model = HistGradientBoostingRegressor(loss="quantile", quantile=0.9, max_iter=30, max_depth=2, learning_rate=0.3)
    assert picks(ts.SequentialSelector(top_k=1, model=model, n_folds=2), frame.drop(columns=["a2", "a3"])) == ["s2"]


def test_lightgbms_aliases_take_effect():
    scores = [
        fit(ts.TreeSelector(model=it), base()).selection_.scores
        for it in ({"max_leaves": 2, "eta": 1, "nrounds": 1}, None)
    ]
    assert scores[0].tolist() == [0, 0, 0, 1, 0] != scores[1].tolist()


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"nrounds": 5, "eta": 0.5, "max_depth": 2}, {"n_estimators": 5, "learning_rate": 0.5, "max_depth": 2}),
        ({"num_iterations": 5, "n_estimators": 9}, {"n_estimators": 5}),
        ({"loss": "quantile"}, {"objective": "quantile", "alpha": 0.9}),
        ({"alpha": 0.2, "loss": "quantile"}, {"objective": "quantile", "alpha": 0.2}),
        ({"objective": None, "n_jobs": None}, {}),
    ],
)
def test_settings_get_one_name_each(given, expected):
    assert canonical_settings(given) == expected


def test_lightgbm_may_work_by_rows():
    x = np.random.default_rng(0).normal(size=(200, 3))
    by_rows, by_columns = (boost(x, x[:, 0], 1, settings).predict(x) for settings in ({"force_row_wise": True}, {}))
    np.testing.assert_allclose(by_rows, by_columns, atol=1e-6)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (TweedieRegressor(power=0), False),
        (make_pipeline(StandardScaler(), TweedieRegressor()), False),
        (TweedieRegressor(power=0, link="log"), True),
        (TweedieRegressor(power=1.5), True),
        (TransformedTargetRegressor(Ridge()), False),
        (TransformedTargetRegressor(Ridge(), transformer=QuantileTransformer()), False),
        (TransformedTargetRegressor(Ridge(), transformer=PowerTransformer()), False),
        (TransformedTargetRegressor(Ridge(), func=np.arcsinh, inverse_func=np.sinh), False),
        (TransformedTargetRegressor(Ridge(), transformer=PowerTransformer("box-cox")), True),
        (TransformedTargetRegressor(Ridge(), transformer=FunctionTransformer(np.log1p, np.expm1)), True),
        (TransformedTargetRegressor(Ridge(), func=np.square, inverse_func=np.sqrt), True),
        (TransformedTargetRegressor(GammaRegressor()), True),
    ],
    ids=str,
)
def test_only_a_model_that_cannot_take_a_negative_target_needs_a_positive_one(model, expected):
    assert needs_positive_target(model) is expected
