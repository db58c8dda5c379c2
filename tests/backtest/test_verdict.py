import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from tsselect.backtest.comparison import Comparison
from tsselect.backtest.naive import NAIVE_ARMS
from tsselect.backtest.results import ArmResult
from tsselect.backtest.verdict import Verdict, paired_change
from tsselect.panel.frames import Keys

HORIZON = 10
ORIGINS = list(range(0, 50, HORIZON))


def verdict(errors, than, origins=ORIGINS, n_arms=1):
    return paired_change(
        dict(zip(origins, errors, strict=True)), dict(zip(origins, than, strict=True)), origins, n_arms
    ).verdict


@pytest.mark.slow
@pytest.mark.parametrize(("memory", "stride", "power"), [(0, 10, 0.9), (0.4, 10, 0.9), (0, 3, 0.9), (0.4, 3, 0.7)])
def test_five_arms_that_are_no_better_are_seldom_called_so(memory, stride, power):
    random, origins, alarms, found = np.random.default_rng(0), list(stride * np.arange(6)), 0, 0
    for _ in range(300):
        steps = lfilter([1], [1, -(memory**0.1)], random.normal(size=(6, 200)))[:, 100:]
        errors = np.exp(0.02 * np.stack([steps[:, at : at + HORIZON] / steps.std() for at in origins], axis=1))
        alarms += any(verdict(arm, errors[0], origins, 5) is Verdict.BETTER for arm in errors[1:])
        found += verdict(0.7 * errors[1], errors[0], origins, 5) is Verdict.BETTER
    assert alarms <= 0.07 * 300
    assert found >= power * 300


def by_fold(*errors):
    return np.array(errors)[:, None] * np.random.default_rng(len(errors)).lognormal(0, 0.01, (len(errors), HORIZON))


@pytest.mark.parametrize(
    ("ratios", "expected"),
    [
        ([0.15, 0.8, 0.3, 0.7, 0.75], Verdict.BETTER),  # large, though uneven
        ([0.97, 0.971, 0.969, 0.97, 0.972], Verdict.BETTER),  # small, but steady
        ([0.99, 0.9, 0.98, 0.93, 0.97], Verdict.UNCLEAR),  # within the luck of equals
        ([0.15, 1.2, 0.3, 0.7, 0.75], Verdict.UNCLEAR),  # a fold says otherwise
        ([6, 1.25, 3, 1.4, 1.3], Verdict.WORSE),
        ([1, 1, 1, 1, 1], Verdict.UNCLEAR),
    ],
)
def test_what_five_folds_prove(ratios, expected):
    assert verdict(by_fold(*ratios), by_fold(1, 1, 1, 1, 1)) is expected


def test_equals_whose_errors_come_from_their_start_are_seldom_told_apart():
    random = np.random.default_rng(0)
    errors = random.lognormal(0, 0.5, (200, 2, 5, 1)) * random.lognormal(0, 0.05, (200, 2, 5, HORIZON))
    assert np.mean([verdict(*pair) is Verdict.BETTER for pair in errors]) <= 0.07


def test_later_origins_outvote_one_unlucky_fold():
    than = dict.fromkeys(range(0, 41, 2), np.ones(HORIZON))
    scores = dict(zip(than, by_fold(*np.resize([0.5, 0.7, 0.6], 21)), strict=True)) | {20: np.full(HORIZON, 1.1)}
    assert paired_change({at: scores[at] for at in ORIGINS}, than, ORIGINS, 1).verdict is Verdict.UNCLEAR
    change = paired_change(scores, than, ORIGINS, 1)
    assert change.verdict is Verdict.BETTER
    assert change.mean == pytest.approx(np.mean([scores[at] for at in ORIGINS]) - 1)


def comparison(arms):
    """From each arm's number of features and errors by fold."""
    results = {
        name: [
            ArmResult(features=list(range(count)), metrics=pd.DataFrame({"MAE": [it.mean()]}), step_scores={at: it})
            for at, it in zip(ORIGINS, by_fold(*errors), strict=False)
        ]
        for name, (count, errors) in (arms | dict.fromkeys(NAIVE_ARMS, (0, [9] * 5))).items()
    }
    return Comparison(results, pd.DataFrame(), False, ["MAE"], {}, ORIGINS, HORIZON, Keys())


@pytest.mark.parametrize(
    ("arms", "expected", "words"),
    [
        ({"a": (80, [0.9, 1.1, 0.95, 1, 1.02])}, "all features", "could be chance"),
        ({"a": (20, [0.9, 1.1, 0.95, 1, 1.02]), "b": (5, [1.1, 0.9, 1, 1, 1.02])}, "b", "on only 5 features"),
        ({"a": (5, [1.5, 0.9, 1, 1, 1.2])}, "all features", "no method was more accurate"),
        ({"a": (80, [0.5, 1.1, 0.7, 0.8, 0.9])}, "a", "could still be chance"),
        ({"a": (20, [0.5] * 5), "b": (10, [0.505] * 5), "c": (3, [0.7] * 5)}, "b", "the simplest of the best"),
    ],
)
def test_among_equals_the_simplest_is_recommended(arms, expected, words):
    found = comparison({"all features": (50, [1] * 5)} | arms)
    assert found.recommended == expected
    assert words in found.advice.partition(". ")[0]
    assert " arm" not in found.advice + found.verdict


def test_a_simple_model_that_a_naive_forecast_beats_is_not_taken_over_one_that_wins():
    found = comparison({"all features": (50, [8.9] * 5), "a": (3, [9.5, 8.5, 9.05, 9.1, 9.05])})
    assert found.recommended == "all features"
