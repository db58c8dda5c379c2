"""The three things that make a forecaster stale. Each must be beyond chance, and large enough to matter."""

import numpy as np

from tsselect.forecast.checking.chance import margin
from tsselect.forecast.checking.replay import Replay, naive_forecast
from tsselect.forecast.checking.result import Finding
from tsselect.panel.grid import Grid

_RISKS = {"errors": 0.025, "bias": 0.005, "naive": 0.005}  # of a false alarm, each shared among its tests
_LATEST_HORIZONS = 4
_LEAST_GROWTH = 1.4
_LEAST_ERROR, _LEAST_BIAS, _LEAST_LOSS = 0.5, 0.5, 0.1  # in usual errors
_ALL = "all segments"


def grown_errors(near: Replay, every: Replay, horizon: int) -> Finding:
    """Errors one step ahead are nearly independent, so they tell soonest; some faults show only further on."""
    findings = []
    for replay, words in ((every, "The mean error"), (near, "One step ahead, the mean error")):
        before, since = replay.by_time(replay.comparable_sizes)
        lengths = _lengths(len(since), horizon)
        for length in lengths:
            usual, now = max(before.mean(), 1e-9), since[-length:].mean()
            by_chance = np.exp(min(margin(before, length, horizon, _RISKS["errors"] / 2 / len(lengths)) / usual, 9))
            is_stale = bool(now > max(usual * by_chance, usual * _LEAST_GROWTH, _LEAST_ERROR))
            rows = _latest(replay, length)
            found, expected = abs(replay.forecast - replay.actual)[rows].mean(), replay.unit[rows].mean()
            verdict = "has grown to" if is_stale else "is"
            sentence = f"{words} {_when(length, len(since))} {verdict} {found:.3g}; {expected:.3g} was to be expected."
            findings.append(Finding("errors", _ALL, float(expected), float(found), is_stale, sentence))
    return _first_stale(findings)


def new_bias(replay: Replay, horizon: int) -> Finding:
    before, since = replay.by_time(replay.errors)
    lengths, findings = _lengths(len(since), horizon), []
    expected = _bias(replay, replay.time <= 0)
    for length in lengths:
        now = since[-length:].mean()
        by_chance = margin(before, length, horizon, _RISKS["bias"] / 2 / len(lengths))
        is_stale = bool(abs(now - before.mean()) > max(by_chance, _LEAST_BIAS) and abs(now) > abs(before.mean()))
        found = _bias(replay, _latest(replay, length))
        verdict = "a new bias" if is_stale else "no clear change"
        sentence = (
            f"Forecasts {_when(length, len(since))} are off by {found:+.1%} in total, and were by {expected:+.1%} "
            f"before the fit: {verdict}."
        )
        findings.append(Finding("bias", _ALL, expected, found, is_stale, sentence))
    return _first_stale(findings)


def naive_wins(replay: Replay, grid: Grid, horizon: int, period: int, metric: str) -> Finding:
    power = 1 if metric == "MAE" else 2
    own, findings = abs(replay.errors) ** power, []
    periods = dict.fromkeys([period, 1])
    for steps in periods:
        forecast = naive_forecast(grid, replay.index, steps)
        naive = abs(replay.errors_of(np.where(np.isnan(forecast), replay.forecast, forecast))) ** power
        before, since = replay.by_time(own - naive)
        by_chance = margin(before, len(since), horizon, _RISKS["naive"] / len(periods))
        # Chance moves larger errors further.
        by_chance *= max(1, own[replay.time > 0].mean() / max(own[replay.time <= 0].mean(), 1e-9))
        is_stale = bool(since.mean() - max(before.mean(), 0) > max(by_chance, _LEAST_LOSS))
        expected, found = (
            float(((own[rows].mean() + 1e-9) / (naive[rows].mean() + 1e-9)) ** (1 / power))
            for rows in (replay.time <= 0, replay.time > 0)
        )
        name = "the last value" if steps == 1 else f"last {grid.timeline.frequency.season(steps)}'s value"
        verdict = "A naive forecast now wins: our" if is_stale else "Our"
        sentence = f"{verdict} error is {found:.2f} times that of repeating {name}; before the fit, {expected:.2f}."
        findings.append(Finding("naive", _ALL, expected, found, is_stale, sentence))
    return _first_stale(sorted(findings, key=lambda finding: -finding.found))


def _lengths(since: int, horizon: int) -> list[int]:
    """All the time since the fit and, so that a long good run cannot hide it, the latest part."""
    latest = _LATEST_HORIZONS * horizon
    return [since, latest] if since > 1.5 * latest else [since]


def _latest(replay: Replay, length: int) -> np.ndarray:
    return replay.time >= np.unique(replay.time)[-length]


def _when(length: int, since: int) -> str:
    return "since the fit" if length == since else f"over the last {length} steps"


def _bias(replay: Replay, rows: np.ndarray) -> float:
    total = max(abs(replay.actual[rows]).sum(), replay.unit[rows].sum())
    return float((replay.forecast - replay.actual)[rows].sum() / total)


def _first_stale(findings: list[Finding]) -> Finding:
    return next((finding for finding in findings if finding.is_stale), findings[0])
