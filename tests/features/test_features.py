"""Each feature against a slow statement of it in pandas, at a few rows."""

from dataclasses import replace

import holidays
import numpy as np
import pandas as pd
import pytest
from series import rich

from tsselect.features import (
    anniversaries,
    blends,
    calendar,
    changes,
    inputs,
    lags,
    last_year,
    peers,
    seasons,
    smoothing,
    static,
    trends,
    windows,
)
from tsselect.features.encoding import encoded
from tsselect.features.rows import Rows
from tsselect.features.sample import Column

WINDOW = 50
US = holidays.US(years=range(2020, 2027))


class Seen:
    """What one row may know: the target up to its origin, and the inputs up to its own time."""

    def __init__(self, frame, time, step):
        self.all, self.time, self.step = frame, time, step
        self.frame = frame[frame.segment == "shop1"].set_index("timestamp").loc[:time]
        self.y = self.frame.target.iloc[:-step]

    def column(self, name):
        return self.frame[name].iloc[: -self.step]

    def season(self, period, series=None):
        series = self.y if series is None else series
        return series[(self.time - series.index).days % period == 0]

    @property
    def cushion(self):
        return 0.1 * self.y.tail(WINDOW).replace(0, np.nan).abs().mean()

    def moved(self, base, value, then):
        return base + (value - then) / (then + self.cushion) * (base + self.cushion)


def smooth(series, halflife, size=None):
    series = series.tail(size or 4 * halflife)
    weights = 0.5 ** (np.arange(len(series))[::-1] / halflife) * series.notna()
    return (series * weights).sum() / weights.sum()


def profile(series, period, halflife):
    """What each time's own point of the season foretold for it."""
    return pd.Series(
        [smooth(series.iloc[at % period : at : period], halflife) for at in range(len(series) - 90, len(series))],
        series.index[-90:],
    )


def level_and_season(s):
    expected = profile(s.y, 7, 3)
    pairs = pd.DataFrame({"y": s.y, "usual": expected}).tail(8)
    level, usual = (smooth(pairs[name].where(pairs.notna().all(axis=1)), 2) for name in pairs)
    return s.moved(level, smooth(s.season(7), 3), usual)


def growth(s):
    then = [s.time - pd.Timedelta(days=364 * back) for back in (1, 2)]
    value = np.mean([s.y[day - pd.Timedelta(days=1) : day + pd.Timedelta(days=1)].mean() for day in then])
    before = np.mean([s.y[: day - pd.Timedelta(days=s.step)].tail(7).mean() for day in then])
    return s.moved(s.y.tail(7).mean(), value, before)


def anniversary(s):
    day = pd.Timestamp("2023-11-23") if s.time == pd.Timestamp("2024-11-28") else s.time - pd.DateOffset(years=1)
    usual = s.y.reindex([day - pd.Timedelta(weeks=back) for back in range(1, 6)]).median()
    return s.moved(s.season(7).tail(5).median(), s.y[day], usual)


def regression(s):
    y, x = s.y - profile(s.y, 7, 2), s.column("price") - profile(s.column("price"), 7, 2)
    pairs = pd.DataFrame({"x": x, "y": y}).tail(60).dropna()
    slope = (pairs.x @ pairs.y) / (pairs.x @ pairs.x) / (1 + 10 / len(pairs))
    return smooth(s.season(7), 2) + slope * (s.frame.price.iloc[-1] - smooth(s.season(7, s.column("price")), 2))


def is_off(days):
    return np.array([day in US or day.day_of_week > 4 for day in days])


def pooled(s, name):
    wide = s.all.pivot(index="timestamp", columns="segment", values=name)
    return (wide / wide.replace(0, np.nan).abs().rolling(WINDOW, min_periods=1).mean()).mean(axis=1)[: s.time]


def alike(series, is_match, halflife):
    return smooth(series.tail(7 * halflife)[is_match[-7 * halflife :]].dropna(), halflife, 999)


def pattern(y, period):
    """The departures from the centred mean that are known, and at each time, how reliable their pattern has been."""
    delay = period // 2
    departures = y - y.rolling(period, center=True, min_periods=1).mean()
    known = departures.iloc[:-delay]
    foretold = pd.Series([smooth(known.iloc[at % period : at : period], 4) for at in range(len(known))], known.index)
    pairs = pd.DataFrame({"both": known * foretold, "square": (foretold**2).where(known.notna())})
    sums = pairs.rolling(4 * period, min_periods=1).sum()
    return known, (sums.both / sums.square).clip(0, 1).shift(delay, freq="D")


def seasonal_trend(s):
    known, reliability = pattern(s.y.tail(250), 7)
    latest = s.y.index[-1]
    own = smooth(known[(latest - known.index).days % 7 == 0], 4)
    return s.y.iloc[-1] + reliability[latest] * (smooth(s.season(7, known), 4) - own)


def line(y, slope, halflife, step):
    """The forecast `step` ahead from the end of `y`, with a long run of 20 steps."""
    moves = y.tail(60).diff()
    limit = 3 * moves.abs().rolling(11, min_periods=1).mean().shift()
    moves = moves.clip(-limit, limit)
    weights = 0.5 ** np.arange(4)
    calm = np.convolve(moves.fillna(0), weights)[: len(moves)] / np.convolve(moves.notna(), weights)[: len(moves)]
    calm = pd.Series(calm)
    slopes = {"flat": 0, "steady": calm.tail(40).mean(), "recent": smooth(calm, 4), "latest": smooth(moves, 1)}
    damping = {"flat": 0, "steady": 1, "recent": 0.95, "latest": 0.85}[slope]
    level = y.iloc[-1]
    if halflife:
        lag = smooth(pd.Series(np.arange(4.0 * halflife)[::-1]), halflife)
        level = smooth(y, halflife) + lag * slopes[slope]
    return level + slopes[slope] * sum(damping**k for k in range(1, step + 1))


def fitted_smoothing(s):
    def errors(trend, lead):
        ends = range(len(s.y) - 20, len(s.y))
        return pd.Series([abs(s.y.iloc[at] - line(s.y.iloc[: at - lead + 1], *trend, lead)) for at in ends])

    contenders = [(trend.slope, trend.halflife) for trend in SMOOTHING.contenders]
    lead = 1 if s.step == 1 else 3  # the other steps that are tested lie beyond it
    weights = pd.Series([(errors(it, lead).mean() + 0.2 * smooth(errors(it, 1), 2)) ** -8 for it in contenders])
    forecasts = pd.Series([line(s.y, *trend, s.step) for trend in contenders])
    return (weights * forecasts).sum() / weights[forecasts.notna()].sum()


def grown_last_year(s):
    pairs = pd.DataFrame({"now": s.y, "then": s.y.shift(364)}).tail(30).dropna()
    value = s.y[s.time - pd.Timedelta(days=364)]
    return value + (s.moved(value, pairs.now.mean(), pairs.then.mean()) - value) * len(pairs) / (len(pairs) + 3)


def usual_change(s, lag):
    return np.sqrt(s.y.diff(lag).abs()).tail(WINDOW).mean() ** 2


def shift(s):
    gaps = np.array([s.y.tail(7).mean(), s.y.iloc[-14:-7].mean()]) - s.y.tail(WINDOW).mean()
    return abs(gaps).min() / usual_change(s, 1) if gaps.prod() > 0 else 0


def fading_combination(s):
    weight = np.interp(np.sqrt((s.step - 1) / 6), [0, 1], [0.5, 0.1]) * np.interp(shift(s), [0.1, 0.2], [1, 0])
    return (1 - weight) * s.y.tail(9).mean() + weight * s.y.tail(3).mean()


SMOOTHING = trends.FittedSmoothing(1, 20, False, lead=3)
SHIFT = changes.Shift(1, 2 * WINDOW, False, 7, largest=0.1)
FADING = {"far_weights": (0.1,), "horizon": 7, "shift": SHIFT}
SLOW = {
    lags.Lag(2): lambda s: s.y.iloc[-3],
    lags.Lag(0, "rain"): lambda s: s.column("rain").iloc[-1],
    lags.DelayedInput("rain", 4): lambda s: s.column("rain").get(s.time - pd.Timedelta(days=4), np.nan),
    lags.Step(): lambda s: s.step,
    windows.Window(9): lambda s: s.y.tail(9).mean(),
    windows.Window(9, "median"): lambda s: s.y.tail(9).median(),
    windows.Window(9, "minimum", "rain"): lambda s: s.column("rain").tail(9).min(),
    windows.Window(9, "maximum"): lambda s: s.y.tail(9).max(),
    windows.Volatility(9): lambda s: s.y.diff().abs().tail(9).mean(),
    windows.Size(): lambda s: np.log(10 * s.cushion),
    windows.ZeroShare(99): lambda s: (s.y.tail(99).dropna() == 0).mean(),
    windows.SinceNonZero(9): lambda s: (s.y.index[-1] - s.y[s.y > 0].index[-1]).days,
    seasons.SeasonalLag(3, 1): lambda s: s.season(3).iloc[-2],
    seasons.SeasonalWindow(3, 4, "median"): lambda s: s.season(3).tail(4).median(),
    seasons.SeasonalGrowth(364, 7, 2, 3): growth,
    seasons.SameKindOfDay(1, 2, ("US",)): lambda s: alike(s.y, is_off(s.y.index) == is_off([s.time]), 2),
    smoothing.Smoothed(3): lambda s: smooth(s.y, 3),
    smoothing.SeasonalSmoothed(7, 2): lambda s: smooth(s.season(7), 2),
    smoothing.LevelAndSeason(7, 2, 3): level_and_season,
    smoothing.Surprise(7, 3): lambda s: (
        (s.y - pd.concat([s.y.shift(7 * k) for k in range(1, 5)], axis=1).mean(axis=1)).tail(3).mean()
    ),
    blends.Blend("b", (lags.Lag(0), windows.Window(3))): lambda s: np.nanmean([s.y.iloc[-1], s.y.tail(3).mean()]),
    blends.Combination(windows.Window(9), (windows.Window(3),), (0.25,)): lambda s: (
        0.75 * s.y.tail(9).mean() + 0.25 * s.y.tail(3).mean()
    ),
    blends.Combination(windows.Window(9), (windows.Window(3),), (0.5,), **FADING): fading_combination,
    trends.Trend(7, 20, False, "flat"): seasonal_trend,
    trends.Trend(1, 20, False, "steady", 2): lambda s: line(s.y, "steady", 2, s.step),
    trends.Trend(1, 20, False, "recent"): lambda s: line(s.y, "recent", 0, s.step),
    trends.Trend(1, 20, False, "latest"): lambda s: line(s.y, "latest", 0, s.step),
    last_year.LastYear(364, 30): grown_last_year,
    SMOOTHING: fitted_smoothing,
    changes.RelativeChange(7): lambda s: min(usual_change(s, 1), usual_change(s, 7)) / (10 * s.cushion),
    SHIFT: shift,
    anniversaries.Anniversary(7, 1, ("US",)): anniversary,
    calendar.Calendar("weekday"): lambda s: s.time.day_of_week,
    calendar.Calendar("day_of_year"): lambda s: s.time.replace(year=2023).day_of_year,
    calendar.YearWave(2, "cos"): lambda s: np.cos(4 * np.pi * (s.time - pd.Timestamp(0)).days / 365.25),
    calendar.Phase(10): lambda s: (s.time - pd.Timestamp(0)).days % 10,
    calendar.Elapsed(): lambda s: (s.time - pd.Timestamp(0)).days,
    calendar.Holiday("US"): lambda s: s.time in US,
    calendar.Holiday("US", "until"): lambda s: min(
        14, *((day - s.time.date()).days for day in US if day >= s.time.date())
    ),
    calendar.Holiday("US", "since"): lambda s: min(
        14, *((s.time.date() - day).days for day in US if day <= s.time.date())
    ),
    calendar.DayOff(("US",)): lambda s: is_off([s.time])[0],
    inputs.KnownInput("price", 1): lambda s: s.frame.price.iloc[-2],
    inputs.InputChange("price", 5, 1, True): lambda s: s.frame.price.iloc[-1] / s.column("price").tail(5).mean(),
    inputs.InputChange("price", 2, 7): lambda s: s.frame.price.iloc[-1] - s.season(7, s.column("price")).tail(2).mean(),
    inputs.ScaledInput("plan", 3): lambda s: (
        s.frame.plan.iloc[-1] * smooth(s.y, 3) / smooth(s.column("plan").where(s.y.notna()), 3)
    ),
    inputs.SameInput(1, 4, "promo"): lambda s: alike(s.y, (s.column("promo") == s.frame.promo.iloc[-1]).to_numpy(), 4),
    inputs.Regression(7, 2, 60, ("price",), False): regression,
    static.Static("kind"): lambda s: 1,
    static.SegmentNumber(("shop2", "shop0", "shop1")): lambda s: 2,
    peers.Peers(lags.Lag(0), 5): lambda s: (own := pooled(s, "target").iloc[: -s.step]).iloc[-1] - own.tail(5).mean(),
    peers.PeersInput("price"): lambda s: pooled(s, "price").iloc[-1],
}


@pytest.mark.parametrize("feature", SLOW, ids=lambda feature: feature.name)
def test_a_feature_equals_its_slow_statement(feature):
    frame, plan = rich()
    grid = plan.read(frame)[1]
    times, steps = pd.to_datetime(["2024-11-28", "2024-08-14", "2024-10-02"]), np.array([7, 1, 5])
    ticks = grid.timeline.stamps.get_indexer(times)
    others = replace(plan, size_window=WINDOW, causes=type(plan.causes)(), columns=(Column("tested", feature),)).peers(
        grid
    )
    with np.errstate(all="ignore"):
        found = feature.values(Rows(encoded(grid, plan.encodings), np.ones(3, dtype=int), ticks, steps, WINDOW, others))
        expected = [
            float(SLOW[feature](Seen(frame, time, step))) for time, step in zip(times, steps.tolist(), strict=True)
        ]
    assert np.isfinite(expected).any()
    np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-9)
    assert feature.sentence(plan.frequency).endswith(".")


def test_every_kind_of_candidate_has_a_slow_statement():
    written, stated = {type(feature) for feature in rich()[1].all_features}, set(map(type, SLOW))
    only_sometimes = {calendar.Phase, calendar.Elapsed, changes.Shift, last_year.LastYear}
    assert stated - written == only_sometimes
    assert not written - stated
