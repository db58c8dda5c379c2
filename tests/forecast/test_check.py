import json

import numpy as np
import pandas as pd
import pytest
from arrays import WEEK, fit, known_at, long_frame, weekly
from sklearn.linear_model import Ridge

import tsselect as ts

LENGTH, LATER = 250, 28
TARGET = weekly(6, LENGTH + LATER)
PRICE = np.random.default_rng(1).uniform(9, 11, TARGET.shape)
IS_LATER = np.arange(LENGTH + LATER) >= LENGTH
NOISE = np.random.default_rng(2).normal(size=TARGET.shape)


def frame(factor=1.0, price=PRICE):
    return long_frame(TARGET * 10 / price * np.where(IS_LATER, factor, 1), price=price)


@pytest.fixture(scope="module")
def fitted():
    return fit(known_at(frame(), LENGTH), 7, known_future=["price"])


def stale(check):
    return set(check.findings.finding[check.findings.is_stale])


def drifted(check, kind):
    return check.findings.subject[check.findings.finding == kind].tolist()


def test_an_unchanged_process(fitted):
    check = fitted.check(frame())
    assert check.is_stale is False
    assert check.findings.finding.tolist() == ["errors", "bias", "naive"]
    assert check.findings.found[0] == pytest.approx(check.findings.expected[0], rel=0.2)
    assert json.loads(json.dumps(check.to_dict(), allow_nan=False))["sentences"] == repr(check).splitlines()
    assert "After 28 days" in check.sentences[0]


def test_errors_that_have_doubled(fitted):
    check = fitted.check(frame(1 + 0.05 * np.sqrt(3) * NOISE))
    assert check.is_stale is True
    assert stale(check) == {"errors"}
    assert check.findings.found[0] == pytest.approx(2 * check.findings.expected[0], rel=0.25)


def test_a_bias(fitted):
    check = fitted.check(frame(0.99 ** (np.arange(LENGTH + LATER) - LENGTH)))
    assert "bias" in stale(check)
    assert check.findings.found[1] > 0.03


def test_a_season_that_has_gone_lets_the_naive_forecast_win(fitted):
    flat = frame(1 / np.resize(WEEK, LENGTH + LATER) * PRICE / 10)
    assert "naive" in stale(fitted.check(flat))


def test_the_input_and_the_segment_that_have_drifted_are_named(fitted):
    check = fitted.check(frame(price=PRICE + 1.5 * IS_LATER))
    assert drifted(check, "input") == ["price"]
    is_third = (np.arange(6) == 2)[:, None]
    assert drifted(fitted.check(frame(1 + is_third)), "segment") == ["s02"]
    assert drifted(fitted.check(frame(1 + 0.2 * is_third * NOISE)), "segment") == ["s02"]
    assert "'price' reaches" in fitted.check(frame(price=np.where(IS_LATER, 100, 1) * PRICE)).sentences[-1]


def test_without_new_targets_or_without_old_ones(fitted):
    check = fitted.check(known_at(frame(), LENGTH, 7))
    assert not check.is_stale
    assert "nothing to check" in check.sentences[0]
    with pytest.raises(ValueError, match="whole history"):
        fitted.check(frame().groupby("segment").tail(LATER))


def test_a_regressor_new_segments_and_segments_that_had_ended(fitted):
    data = frame()
    seen = known_at(data, LENGTH).query("segment != 's05' and (segment != 's00' or timestamp < '2020-08-01')")
    forecaster = ts.DirectForecaster(fitted.plan_, Ridge()).fit(seen)
    data = data.query("segment != 's05' or timestamp > '2020-09-20'")
    assert not forecaster.check(data).is_stale
    assert forecaster.check(frame(1 + 0.15 * NOISE)).is_stale


@pytest.mark.slow
@pytest.mark.parametrize("is_walk", [False, True])
def test_false_alarms_are_rare_and_doubled_errors_are_caught(is_walk):
    found = []
    for seed in range(40):
        noise = np.random.default_rng(100 + seed).normal(0, 5, (2, LENGTH + LATER))
        same, doubled = (
            long_frame(1000 + (it.cumsum(axis=1) if is_walk else it)) for it in (noise, noise * (1 + IS_LATER))
        )
        forecaster = fit(known_at(same, LENGTH), 7)
        found.append({"same": forecaster.check(same).is_stale, "doubled": forecaster.check(doubled).is_stale})
    rates = pd.DataFrame(found).mean()
    assert rates.same <= 0.075
    assert rates.doubled >= 0.9
