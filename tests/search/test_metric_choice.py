import numpy as np
import pytest
from arrays import long_frame

import tsselect as ts

SHAPE = (8, 250)
RANDOM = np.random.default_rng(0)
PROMOTION = (RANDOM.random(SHAPE) < 0.1) * 1
TYPO = np.where(np.arange(60) == 40, 1000, 1)[None]
CASES = {
    "slow sellers": (RANDOM.poisson(0.4, SHAPE), "RMSE"),
    "lumpy demand": ((RANDOM.random(SHAPE) < 0.04) * RANDOM.geometric(0.1, SHAPE), "RMSE"),
    "skewed by 22%": (RANDOM.lognormal(3, 0.7, SHAPE), "RMSE"),
    "skewed by 4%": (RANDOM.lognormal(3, 0.3, SHAPE), "MAE"),
    "fast sellers": (RANDOM.poisson(20, SHAPE), "MAE"),
    "skewed only by known promotions": ((1 + 3 * PROMOTION) * RANDOM.normal(100, 10, SHAPE), "MAE"),
    "around zero": (RANDOM.normal(0, 1, SHAPE), "MAE"),
    "one mistyped value": (TYPO * RANDOM.normal(100, 5, TYPO.shape), "MAE"),
}


@pytest.mark.parametrize("case", CASES)
def test_means_are_taken_where_medians_would_add_up_short(case):
    target, metric = CASES[case]
    data = long_frame(target, promotion=PROMOTION[: len(target), : target.shape[1]])
    plan = ts.FeatureSearch(7, known_future=["promotion"], selector="passthrough").fit(data).plan_
    assert plan.metric == metric
    assert ("Forecasts are means" in plan.note) == (metric == "RMSE")
