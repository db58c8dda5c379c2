"""What each input column is worth, by backtests with and without it."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from tqdm import tqdm

from tsselect._utils.checks import check_count
from tsselect._utils.docs import documented
from tsselect.analysis.input_trials import Trial, Variant, direct_errors
from tsselect.backtest.compare import backtest, data_for, host_of
from tsselect.backtest.data import Data
from tsselect.backtest.direct import DirectHost
from tsselect.backtest.folds import fold_origins
from tsselect.backtest.hosts import Host
from tsselect.backtest.metrics import resolve_metrics
from tsselect.backtest.running import Arm
from tsselect.backtest.verdict import Change, Verdict, paired_change
from tsselect.kernels.correlation import CentredRows
from tsselect.panel.frames import Keys
from tsselect.panel.grid import Grid

_ALIKE = 0.8  # |r| from which one input can stand in for another
_LEAST_CHANGE = 0.01  # of the error: any change to a model's columns moves it by less than this
_WORDS = {Verdict.BETTER: "helps", Verdict.WORSE: "hurts"}
SAMPLED_CELLS = 300_000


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
    host = host_of(forecaster, horizon or getattr(forecaster, "horizon", None))
    found = data_for([host.forecaster], data, host.horizon, known_future, Keys(time_col, segment_col, target_col))
    grid, known = found.grid, found.known_or_all()
    if not grid.inputs:
        raise ValueError("The data has no input columns, only its keys and the target.")
    grid = grid.sample(SAMPLED_CELLS)
    static, groups = found.static(found.end), _stand_ins(grid)
    variants = [
        Variant(),
        *(Variant(without=names) for names in dict.fromkeys([*((name,) for name in grid.inputs), *groups.values()])),
    ]
    variants += [Variant(foreseen=name) for name in grid.inputs if name not in (*known, *static)]
    with tqdm(
        total=len(variants) * n_folds, desc="inputs", unit="fit", disable=None if progress else True, leave=False
    ) as bar:
        measure = direct_errors if isinstance(host, DirectHost) else _host_errors
        trial = measure(host, replace(found, whole=grid, known=known, dataset=None), variants, n_folds, bar.update)

    def change(variant: Variant, than: Variant) -> Change:
        usual = np.nanmean(trial.errors[than]) or 1
        result = paired_change(
            trial.errors[variant] / usual, trial.errors[than] / usual, trial.origins, trial.length, 1
        )
        return replace(result, verdict=Verdict.UNCLEAR) if not abs(result.mean) >= _LEAST_CHANGE else result

    rows = {}
    for name in grid.inputs:
        alone, together = (change(Variant(), Variant(without=names)) for names in ((name,), groups[name]))
        others, foreseen = [other for other in groups[name] if other != name], Variant(foreseen=name)
        perfect = change(foreseen, Variant()) if foreseen in trial.errors else None
        rows[name] = {
            "known": "always" if name in static else "in advance" if name in known else "afterwards",
            "change": alone.mean,
            "change_low": alone.low,
            "change_high": alone.high,
            "verdict": _word(alone),
            "stand_ins": ", ".join(others),
            "together_change": together.mean if others else np.nan,
            "together_verdict": _word(together) if others else "",
            "perfect_change": perfect.mean if perfect else np.nan,
            "perfect_verdict": _word(perfect) if perfect else "",
            "explanation": _explanation(alone, others, together, perfect),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("input").sort_values("change", kind="stable")


def _word(change: Change) -> str:
    return _WORDS.get(change.verdict, Verdict.UNCLEAR.value)


def _explanation(alone: Change, others: list[str], together: Change, perfect: Change | None) -> str:
    def effect(change: Change, verb: str) -> str:
        if change.verdict not in _WORDS:
            return f"make{verb} no clear difference"
        return f"{'lower' if change.mean < 0 else 'raise'}{verb} the error by {abs(change.mean):.0%}"

    sentences = [f"It {effect(alone, 's')}."]
    sentences += [f"{', '.join(others)} can stand in for it; together they {effect(together, '')}."] if others else []
    return " ".join(sentences + ([f"A perfect forecast of it would {effect(perfect, '')}."] if perfect else []))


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


def _host_errors(host: Host, data: Data, variants: list[Variant], n_folds: int, tick: Any) -> Trial:
    """A host's features cannot be traced to their inputs, so an input is taken away by making it constant."""
    grid, errors = data.grid, {}
    span = max(n_folds - 1 + host.horizon, (grid.end + 1) // 2)
    origins = fold_origins(grid.timeline, grid.end, host.horizon, n_folds, None, span)
    sizes = pd.DataFrame(abs(grid.window(0, grid.end + 1)), columns=grid.segments).mean().replace(0, np.nan)
    for variant in variants:
        usual = {
            name: np.nanquantile(np.nan_to_num(grid.inputs[name][grid.has_row]), 0.5, method="lower")
            for name in variant.without
        }
        inputs = grid.inputs | {name: np.full(len(grid.target), value) for name, value in usual.items()}
        known = [*data.known_or_all(), *([variant.foreseen] if variant.foreseen else [])]
        changed = replace(data, whole=replace(grid, inputs=inputs), known=known, never_static=variant.without)
        results = backtest({"": Arm(host)}, changed, origins, resolve_metrics("MAE", grid.target), 1, None, False)[""]
        if failure := next((result.error for result in results if result.error), None):
            raise ValueError(f"The backtest failed. {failure}")
        errors[variant] = np.array([(result.metrics["MAE"] / sizes).mean() for result in results])
        tick(n_folds)
    return Trial(errors, np.array(origins), host.horizon)
