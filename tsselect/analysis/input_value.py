"""What each input column is worth, by backtests with and without it."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from tqdm import tqdm

from tsselect._utils.checks import check_count
from tsselect._utils.docs import documented
from tsselect.analysis.input_trials import Trial, Variant, backtest_trial, can_foresee
from tsselect.analysis.quick_trials import most_related, quick_trial
from tsselect.backtest.arms import data_for, host_of, shared_horizon
from tsselect.backtest.data import Data
from tsselect.backtest.direct import DirectHost, is_plain
from tsselect.backtest.verdict import Change, Verdict, change_by_folds
from tsselect.kernels.correlation import CentredRows
from tsselect.panel.frames import Keys
from tsselect.panel.grid import Grid

_ALIKE = 0.8  # |r| from which one input can stand in for another
_LEAST_CHANGE = 0.01  # of the error: any change to a model's columns moves it by less than this
_WORDS = {Verdict.BETTER: "helps", Verdict.WORSE: "hurts"}
_COMPANY = 5  # the inputs that a quick model has beside the one on trial, so that its cost does not grow with them
SAMPLED_CELLS = 100_000

Pair = tuple[Variant, Variant]  # with something, and without it


@dataclass
class Questions:
    """The pairs that tell what one input is worth."""

    alone: Pair
    stand_ins: list[str]
    together: Pair | None
    perfect: Pair | None

    @property
    def variants(self) -> list[Variant]:
        return [variant for pair in (self.alone, self.together, self.perfect) if pair for variant in pair]


@documented
def input_value(
    data: Any,
    forecaster: Any,
    *,
    n_folds: int = 6,
    horizon: int | None = None,
    known_future: Iterable[str] | None = None,
    progress: bool = True,
    time_col: Hashable | None = None,
    segment_col: Hashable | None = None,
    target_col: Hashable | None = None,
) -> pd.DataFrame:
    """Backtest with and without each input column, and everything that is derived from it.

    Parameters
    ----------
    data : DataFrame or TSDataset
        A frame is long, and pandas or polars.
    forecaster : FeatureSearch, or any forecaster that `compare` takes
        Its `known_future` says which inputs are known in advance.
    n_folds : int, default 6
        They are spread over the later half of the history.
    {backtest_data}
    progress : bool, default True
        Whether to show a progress bar on a terminal.

    Returns
    -------
    DataFrame
        A row per input, the most valuable first. `change` is what having it does to the error, as a share, with
        its 95% interval from `change_low` to `change_high`; `verdict` is "helps", "hurts" or "no clear difference".
        `stand_ins` names the inputs that are much the same, and `together_change` and `together_verdict` judge them
        all as one. For an input known only afterwards, `perfect_change` and `perfect_verdict` say what a perfect
        forecast of it would add. `explanation` puts the row in words.

    Examples
    --------
    >>> import tsselect
    >>> sales = tsselect.make_sales()
    >>> worth = tsselect.input_value(sales, tsselect.FeatureSearch(7, known_future=["promotion"]), n_folds=4)
    >>> worth.verdict["promotion"]
    'helps'
    """
    check_count(n_folds, "n_folds", least=3)
    host = host_of(forecaster, shared_horizon([forecaster]) if horizon is None else horizon)
    found = data_for(host, [], data, known_future, Keys(time_col, segment_col, target_col))
    grid = found.sample(SAMPLED_CELLS)
    if not grid.inputs:
        raise ValueError("The data has no input columns, only its keys and the target.")
    sample = Data(found.keys, found.known_or_all(), grid, is_polars=found.is_polars)
    roles = dict.fromkeys(grid.inputs, "afterwards")
    roles |= dict.fromkeys(sample.known_or_all(), "in advance")
    roles |= dict.fromkeys(sample.static(sample.end), "always")

    is_quick = isinstance(host, DirectHost) and is_plain(host.forecaster) and not host.forecaster.blend_with
    company = list(grid.inputs)
    if is_quick and len(company) > _COMPANY:
        company = most_related(sample, host.horizon)[:_COMPANY]
    foresees = is_quick or can_foresee(host)
    questions = {
        name: _questions(name, group, frozenset(company), foresees and roles[name] == "afterwards")
        for name, group in _stand_ins(grid).items()
    }
    variants = list(dict.fromkeys(variant for asked in questions.values() for variant in asked.variants))
    total = len(variants) * n_folds
    with tqdm(total=total, desc="inputs", unit="fit", disable=None if progress else True, leave=False) as bar:
        trial = (quick_trial if is_quick else backtest_trial)(host, sample, variants, n_folds, bar.update)
    rows = {name: {"known": roles[name], **_answers(asked, trial)} for name, asked in questions.items()}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("input").sort_values("change", kind="stable")


def _questions(name: str, group: tuple[str, ...], company: frozenset[str], is_foreseen: bool) -> Questions:
    stand_ins = [other for other in group if other != name]
    present = company | {name}
    if present.isdisjoint(stand_ins):
        present |= set(stand_ins[:1])
    together = (Variant(company.union(group)), Variant(company.difference(group))) if stand_ins else None
    perfect = (Variant(present, foreseen=name), Variant(present)) if is_foreseen else None
    return Questions((Variant(present), Variant(present - {name})), stand_ins, together, perfect)


def _answers(asked: Questions, trial: Trial) -> dict[str, Any]:
    alone = _change(asked.alone, trial)
    row = {"change": alone.mean, "change_low": alone.low, "change_high": alone.high, "verdict": _word(alone)}
    row |= {"stand_ins": ", ".join(asked.stand_ins), "together_change": np.nan, "together_verdict": ""}
    row |= {"perfect_change": np.nan, "perfect_verdict": ""}
    sentences = [f"It {_effect(alone, ending='s')}."]
    if asked.together:
        together = _change(asked.together, trial)
        row |= {"together_change": together.mean, "together_verdict": _word(together)}
        sentences.append(f"{row['stand_ins']} can stand in for it; together they {_effect(together)}.")
    if asked.perfect:
        perfect = _change(asked.perfect, trial)
        row |= {"perfect_change": perfect.mean, "perfect_verdict": _word(perfect)}
        sentences.append(f"A perfect forecast of it would {_effect(perfect)}.")
    return row | {"explanation": " ".join(sentences)}


def _change(pair: Pair, trial: Trial) -> Change:
    """As a share of the error."""
    having, lacking = (trial.errors[variant] for variant in pair)
    usual = np.nanmean(lacking) or 1
    change = change_by_folds(having / usual, lacking / usual, trial.origins, trial.length)
    return change if abs(change.mean) >= _LEAST_CHANGE else replace(change, verdict=Verdict.UNCLEAR)


def _word(change: Change) -> str:
    return _WORDS.get(change.verdict, Verdict.UNCLEAR.value)


def _effect(change: Change, ending: str = "") -> str:
    if change.verdict not in _WORDS:
        return f"make{ending} no clear difference"
    verb = "lower" if change.mean < 0 else "raise"
    return f"{verb}{ending} the error by {abs(change.mean):.0%}"


def _stand_ins(grid: Grid) -> dict[str, tuple[str, ...]]:
    """For each input, the set that it is linked to by strong correlations within segments."""
    segment, names = grid.segment_of, list(grid.inputs)
    frame = pd.DataFrame(grid.inputs, dtype=float)
    by_segment = frame.groupby(segment)
    series = CentredRows(((frame - by_segment.transform("mean")) / by_segment.transform("std")).to_numpy().T)
    group = connected_components(abs(series.correlations(series, 8)) >= _ALIKE)[1]
    return {
        name: tuple(other for other, its in zip(names, group, strict=True) if its == own)
        for name, own in zip(names, group, strict=True)
    }
