"""A comparison's result in plain sentences."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tsselect.backtest.naive import NAIVE_ARMS
from tsselect.backtest.verdict import MIN_FOLDS, Change, Verdict

BASELINE = "all features"
_NOTABLE_LOSS = 0.25  # of the training rows


def verdict_text(
    losses: pd.Series, verdicts: Mapping[str, Verdict], errors: Mapping[str, str], rows: pd.Series, metric: str
) -> str:
    """`losses` are the first metric by arm, such that less is better."""
    if BASELINE in errors:
        return f"There is no verdict, because the backtest with all features failed. {errors[BASELINE]}"
    tried = {name: verdict for name, verdict in verdicts.items() if name not in (BASELINE, *NAIVE_ARMS)}
    named = {kind: ", ".join(str(name) for name in tried if tried[name] is kind) for kind in Verdict}
    winner = losses.iloc[::-1].idxmin() if losses.notna().any() else None
    lost = 1 - rows[BASELINE] / rows.max() if rows[BASELINE] else 0
    sentences = [
        f"No model beat the {winner} forecast, which had the best {metric}." if winner in NAIVE_ARMS else "",
        f"There is no verdict: that takes at least {MIN_FOLDS} folds with test values."
        if named[Verdict.TOO_FEW]
        else f"Better than all features: {named[Verdict.BETTER]}."
        if named[Verdict.BETTER]
        else "No arm clearly beat all features." * bool(tried),
        named[Verdict.WORSE] and f"Worse: {named[Verdict.WORSE]}.",
        named[Verdict.FAILED] and f"Failed: {named[Verdict.FAILED]}.",
        f"The forecaster had a better {metric} than the naive forecasts." * (winner == BASELINE and not tried),
        f"Gaps in columns cost all features {lost:.0%} of the training rows, which may explain a difference."
        * bool(lost > _NOTABLE_LOSS),
    ]
    return " ".join(filter(None, sentences))


def advice_text(
    arm: str, naive: str, means: pd.Series, losses: pd.Series, change: Change, wins: np.ndarray, metric: str
) -> list[str]:
    """What to use, how it compares with the best naive forecast, and how sure that is. `wins` is by fold."""
    name, loses = "all features" if arm == BASELINE else f"the {arm} arm", losses[arm] >= losses[naive]
    use = f"Use the {naive} forecast, since no model beat it; the best model was {name}." if loses else f"Use {name}."
    share = abs(losses[arm] - losses[naive]) / abs(losses[naive]) if losses[naive] else 0
    subject, direction = ("That model", "worse") if loses else ("It", "better")
    size = (
        f"{subject} has a {metric} of {means[arm]:.4g}, {share:.0%} {direction} "
        f"than the {means[naive]:.4g} of the best forecast without a model ({naive})."
    )
    if change.verdict is Verdict.TOO_FEW:
        return [use, size, f"That is not sure: it takes at least {MIN_FOLDS} folds to tell it from chance."]
    word = "could be chance" if change.verdict is Verdict.UNCLEAR else "is clear"
    interval = f"with 95% confidence, the model changes the {metric} by {change.low:+.3g} to {change.high:+.3g}"
    return [use, size, f"The model won {wins.sum()} of {len(wins)} folds, and the difference {word}: {interval}."]
