"""Replay the times since the fit, and set their errors against those before it."""

from dataclasses import replace

import numpy as np

from tsselect.features.origins import RowIndex
from tsselect.features.plan import FeaturePlan
from tsselect.forecast.checking.drift import drifted_inputs, drifted_segments
from tsselect.forecast.checking.replay import Forecasting, replay
from tsselect.forecast.checking.result import Check, Finding
from tsselect.forecast.checking.verdicts import grown_errors, naive_wins, new_bias
from tsselect.forecast.errors.movements import natural_period
from tsselect.forecast.feeds import feed_problems
from tsselect.forecast.fit_record import FitRecord
from tsselect.panel.grid import Grid

_WANTED_ROWS, _MOST_ROWS = 100_000, 1_000_000
_HISTORY_FACTOR = 3  # times the steps since the fit, that are replayed before it at least
_DRAWN_ROWS, _MOST_DRAWS = 20_000, 4
_LEAST_TIMES = 6


def check_forecasts(
    plan: FeaturePlan, record: FitRecord, grid: Grid, held_out: Forecasting, real: Forecasting
) -> Check:
    """`held_out` forecasts any rows by small models that have not seen them."""
    fitted_to = record.last_ticks(grid)
    feed = [
        Finding("feed", "the data", np.nan, np.nan, False, problem)
        for problem in feed_problems(plan, record, grid, None, plan.horizon)
    ]
    new_steps = grid.observed[1] - fitted_to
    if new_steps.max() <= 0:
        return Check("There is nothing to check yet: the data has no target from after the fit.", tuple(feed))

    segments = np.flatnonzero(new_steps > 0)
    most = max(1, _MOST_ROWS // ((1 + _HISTORY_FACTOR) * int(new_steps.max())))
    chosen = np.random.default_rng(0).permutation(segments)[:most]
    span = max(_WANTED_ROWS // len(chosen), _HISTORY_FACTOR * int(new_steps.max()))

    # A segment's first steps were forecast from little history, so their errors say too much.
    first = grid.observed[0]
    start = np.maximum(fitted_to - span, first + np.minimum(plan.size_window, (fitted_to - first) // 3))

    def rows(draws: int) -> RowIndex:
        index = plan.training_rows(grid, draws, after=int(start[chosen].min()))
        return index[np.isin(index.segment, chosen) & (index.tick > start[index.segment])]

    index = rows(1)
    near = replay(grid, replace(index, step=np.ones_like(index.step)), fitted_to, held_out, real)
    if len(np.unique(near.time[near.time <= 0])) < _LEAST_TIMES:
        raise ValueError(
            "check compares the errors since the fit with those before it, so the data must hold the same segments "
            f"on both sides of the fit, with over {plan.warm_up + 2 * _LEAST_TIMES} steps before it. "
            "Give it the whole history."
        )
    draws = int(np.clip(_DRAWN_ROWS // len(index), 1, min(_MOST_DRAWS, plan.horizon)))
    every = replay(grid, rows(draws), fitted_to, held_out, real)

    verdicts = [
        grown_errors(near, every, plan.horizon),
        new_bias(every, plan.horizon),
        naive_wins(every, grid, plan.horizon, natural_period(plan.frequency), plan.metric),
    ]
    cut = int(fitted_to[chosen].max())
    inputs = drifted_inputs(record, grid.take(np.sort(chosen)), max(0, cut - span), cut)
    state = "is stale, so fit it again" if any(it.is_stale for it in verdicts) else "shows no sign of being stale"
    looked_at = "" if len(chosen) == len(segments) else f", in {len(chosen):,} of {len(segments):,} segments"
    verdict = f"After {plan.frequency.span(int(near.time.max()), '1 ')}{looked_at}, the forecaster {state}."
    return Check(verdict, (*verdicts, *inputs, *drifted_segments(grid, near), *feed))
