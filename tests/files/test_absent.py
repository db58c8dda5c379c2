"""With --absent zero, no input may show which rows were added."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

import tsselect as ts

SHAPE = (20, 300)
DAYS = pd.date_range("2023-01-01", periods=SHAPE[1])


def _wandering(random):
    return pd.DataFrame(random.normal(size=SHAPE[::-1])).ewm(alpha=0.1).mean().to_numpy().T.round(3)


INPUTS = {
    "noise": lambda random: random.normal(size=SHAPE).round(1),
    "flag": lambda random: random.random(SHAPE) < 0.2,
    "label": lambda random: random.choice(list("abcd"), SHAPE),
    "temperature": _wandering,
    "price": lambda random: (random.random(SHAPE) < 0.05).cumsum(axis=1) % 4 + 1.5,
}


def with_zeros(**inputs):
    frame = pd.MultiIndex.from_product([range(SHAPE[0]), DAYS], names=["segment", "timestamp"]).to_frame(index=False)
    frame["target"] = np.random.default_rng(1).poisson(1, len(frame)) + (frame.timestamp == DAYS[0])
    frame = frame.assign(**{name: np.broadcast_to(values, SHAPE).ravel() for name, values in inputs.items()})
    frame[frame.target > 0].to_csv("sales.csv", index=False)
    return frame, ts.read_table("sales.csv", absent="zero").astype({"segment": int}).sort_values(list(frame)[:2])


@pytest.mark.parametrize("kind", INPUTS)
def test_an_input_does_not_give_the_zeros_away(kind):
    with pytest.warns(ts.TSSelectWarning, match="'x'.*drawn"):
        whole, found = with_zeros(x=INPUTS[kind](np.random.default_rng(0)))
    is_sold = whole.target.to_numpy() > 0
    assert found.target.tolist() == whole.target.tolist()
    assert found.x[is_sold].tolist() == whole.x[is_sold].tolist()
    x = found.x.cat.codes if kind == "label" else found.x.astype(float)
    features = np.column_stack([x, x.diff().abs(), x.diff(-1).abs(), x.diff().diff(-1).abs()])
    model = HistGradientBoostingClassifier(max_iter=20).fit(features[:3000], is_sold[:3000])
    assert roc_auc_score(is_sold[3000:], model.predict_proba(features[3000:])[:, 1]) < 0.55


def test_what_other_rows_show_is_filled_in_exactly():
    rain = np.random.default_rng(0).random(SHAPE[1]).round(2)
    whole, found = with_zeros(rain=rain, size=np.arange(SHAPE[0])[:, None], weekend=DAYS.day_of_week > 4)
    for name in ("rain", "size", "weekend"):
        assert found[name].tolist() == whole[name].tolist()
