"""Segments with little or no history."""

import numpy as np
import pytest
from known import fitted, flag, given, panel

pytestmark = pytest.mark.filterwarnings("ignore:.*have no history")


def shops(dates, random, number):
    promo, area = flag(dates, random, 0.3), 10.0 + number
    level = {"kind": [20, 200][number % 2], "area": 10 * area}
    truth = (1 + 0.5 * (dates.dayofweek > 4)) * (1 + 0.4 * promo)
    return {
        "promo": promo,
        "kind": ["kiosk", "mall"][number % 2],
        "area": area,
        "truth": truth,
        **{f"by {k}": v for k, v in level.items()},
    }


@pytest.mark.parametrize("days", [0, 1, 3])
@pytest.mark.parametrize("column", ["kind", "area"])
def test_a_new_shop_starts_from_those_like_it(column, days):
    frame = panel(shops, 150, 14, segments=20)
    frame[["truth", "target"]] = frame[["truth", "target"]].mul(frame[f"by {column}"], axis=0)
    frame = frame.drop(columns=["by kind", "by area"])
    frame = frame[(frame.segment != "s15") | (frame.groupby("segment").cumcount() >= 150 - days)]
    found = fitted(frame, 14, known_future=["promo"]).predict(given(frame)).merge(frame).query("segment == 's15'")
    assert found.forecast.to_numpy() == pytest.approx(found.truth.to_numpy(), rel=0.12)


def test_renaming_segments_changes_nothing():
    frame = panel(shops, 120, 7, segments=4).filter(regex="^(?!by)")
    other = frame.assign(segment="shop " + frame.segment)
    first, second = (fitted(it, 7, known_future=["promo"]).predict(given(it)).forecast for it in (frame, other))
    np.testing.assert_allclose(second, first, rtol=1e-9)
