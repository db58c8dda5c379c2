"""A comparison's findings in sentences, for a reader who has not seen the docs."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tsselect.backtest.naive import GROWN, NAIVE, NAIVE_ARMS, SEASONAL
from tsselect.backtest.names import BASELINE
from tsselect.backtest.results import ArmResult
from tsselect.backtest.verdict import MIN_FOLDS, Change, Verdict
from tsselect.report.text import number

AS_GIVEN = "as given"
NAIVE_DESCRIPTIONS = {
    NAIVE: "No model: it repeats the last value.",
    SEASONAL: "No model: it repeats the last season, such as the last week.",
    GROWN: "No model: it repeats last year, or else the last season, scaled by the growth since then.",
}
_NOTABLE_LOSS = 0.25  # of the training rows


def named(label: str, is_baseline: bool = True) -> str:
    if not is_baseline:
        return f"the method {label}"
    return "the forecaster as given" if label == AS_GIVEN else f"the model with {label}"


def description(kind: str, last: ArmResult) -> str:
    """From the last fold."""
    if last.selection is not None:
        candidates = len(last.selection.to_frame())
        text = f"{kind}. {last.selection.method} keeps {len(last.selection.kept)} of {candidates} candidate features."
    elif last.features:
        text = f"{kind}. It uses {len(last.features)} features."
    else:
        text = f"{kind}."
    if last.plan is not None and last.plan.inputs["known_future"]:
        text += f" It needs {', '.join(last.plan.inputs['known_future'])} in advance."
    return text


def verdict(baseline: str, verdicts: Mapping[str, Verdict], winner: str | None, rows: pd.Series, metric: str) -> str:
    """`verdicts` are those of the other models, and `rows` each arm's training rows."""
    by_kind = {kind: ", ".join(str(name) for name in verdicts if verdicts[name] is kind) for kind in Verdict}
    sentences = []
    if winner in NAIVE_ARMS:
        sentences.append(f"No model beat the {winner} forecast, which had the best {metric}.")
    elif winner == BASELINE and not verdicts:
        sentences.append(f"The forecaster had a better {metric} than the naive forecasts.")
    if by_kind[Verdict.TOO_FEW]:
        sentences.append(f"There is no verdict: that takes at least {MIN_FOLDS} folds with test values.")
    elif by_kind[Verdict.BETTER]:
        sentences.append(f"Better than {named(baseline)}: {by_kind[Verdict.BETTER]}.")
    elif verdicts:
        sentences.append(f"No method clearly beat {named(baseline)}.")
    if by_kind[Verdict.WORSE]:
        sentences.append(f"Worse: {by_kind[Verdict.WORSE]}.")
    if by_kind[Verdict.FAILED]:
        sentences.append(f"Failed: {by_kind[Verdict.FAILED]}.")
    if rows[BASELINE] and (lost := 1 - rows[BASELINE] / rows.max()) > _NOTABLE_LOSS:
        sentences.append(
            f"Gaps in columns cost {named(baseline)} {lost:.0%} of the training rows, which may explain a difference."
        )
    return " ".join(sentences)


def reason(
    own: Verdict, baseline: str, has_verdicts: bool, has_least_error: bool, features: float, is_simpler: bool
) -> str:
    """Why the recommended model was taken over the others, as the end of a sentence."""
    if not has_verdicts and has_least_error:
        return ", which had the least error"
    if not has_verdicts:
        return ", the simplest of those with about the least error"
    if own is Verdict.BETTER:
        among = "" if has_least_error else ", and is the simplest of the best"
        return f", which clearly beat {named(baseline)}{among}"
    if own is not Verdict.BASELINE and not is_simpler:
        return f", which had a lower error than {named(baseline)}, though that could still be chance"
    doubt = "no method was more accurate" if has_least_error else "the lower errors of other methods could be chance"
    if own is Verdict.BASELINE:
        return f"; {doubt}"
    features_used = "one feature" if features == 1 else f"{features:.0f} features"
    return f", which does as well as {named(baseline)} on only {features_used}; {doubt}"


def use_naive(naive: str, best_model: str) -> str:
    return f"Use the {naive} forecast, since no model beat it; of the models, use {best_model}."


def size(metric: str, own: float, naive: str, its: float, is_beaten: bool) -> str:
    share = abs(abs(own) - abs(its)) / abs(its) if its else 0
    subject, direction = ("For that model the", "worse") if is_beaten else ("Its", "better")
    return (
        f"{subject} {metric} is {number(float(own))}, {share:.0%} {direction} than the {number(float(its))} of the "
        f"best forecast without a model ({naive})."
    )


def sureness(change: Change, wins: np.ndarray, metric: str) -> str:
    """`wins` is by fold."""
    if change.verdict is Verdict.TOO_FEW:
        return f"That is not sure: it takes at least {MIN_FOLDS} folds to tell it from chance."
    word = "could be chance" if change.verdict is Verdict.UNCLEAR else "is clear"
    span = f"{number(change.low, '+.3g')} to {number(change.high, '+.3g')}"
    return (
        f"Against that forecast the model won {wins.sum()} of {len(wins)} folds, and the difference {word}: with 95% "
        f"confidence, it changes the {metric} by {span}."
    )
