"""Features that users write."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from known import forecast, given, panel, plan_of

import tsselect as ts
from tsselect.features import lags


@dataclass(frozen=True)
class Lag(ts.Feature):
    """Named like one of the package's."""

    back: int
    unit = ts.Unit.LEVEL
    name = "my_lag"

    def sentence(self, frequency):
        return "Mine."

    def values(self, rows):
        return rows.past(rows.column(), self.back)


@dataclass(frozen=True)
class Echo(ts.Feature):
    """The target some steps earlier; how many is fitted."""

    delay: int = 0
    unit = ts.Unit.LEVEL
    name = "echo"

    def sentence(self, frequency):
        return f"The target {self.delay} steps earlier."

    def values(self, rows):
        return rows.in_season(rows.column(), self.delay or 1)

    def fit(self, sample):
        tried = [replace(self, delay=delay) for delay in range(100, 130)]
        return min(tried, key=lambda echo: np.nanmean(abs(sample.values(echo) - sample.actual)))


def echoing(dates, random, number):
    return {"truth": np.resize(random.uniform(50, 150, 117), len(dates))}


def test_a_users_class_does_not_replace_ours():
    plan = plan_of(panel(echoing, 60, 7), 7, features=[Lag(5)], selector="passthrough")
    loaded = ts.FeaturePlan.from_json(plan.to_json())
    assert loaded == plan
    assert {Lag(5), lags.Lag(0)} <= set(loaded.all_features)


def test_a_users_feature_is_fitted_and_may_become_the_reference():
    frame = panel(echoing, 330, 7, noise=0.01)
    plan = plan_of(frame, 7, features=[Echo()])
    assert Echo(117) in plan.all_features
    table = plan.future_table(given(frame)).merge(frame, on=["timestamp", "segment"])
    assert table.reference_level.to_numpy() == pytest.approx(table.truth.to_numpy(), rel=0.1)
    found = forecast(frame, 7, features=[Echo()])
    assert found.forecast.to_numpy() == pytest.approx(found.truth.to_numpy(), rel=0.1)
