"""One generic set of about 100 candidate features for any frequency and horizon."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from etna.transforms import (
    DateFlagsTransform,
    FilterFeaturesTransform,
    FourierTransform,
    HolidayTransform,
    LagTransform,
    MaxTransform,
    MeanTransform,
    MinTransform,
    StdTransform,
    TimeFlagsTransform,
    Transform,
)

DAY, WEEK, MONTH, YEAR = 1.0, 7.0, 365.25 / 12, 365.25
_ROLLING = {"mean": MeanTransform, "std": StdTransform, "min": MinTransform, "max": MaxTransform}


def candidate_transforms(
    freq: str | None,
    horizon: int,
    history: int,
    *,
    past_only: Sequence[str] = (),
    holidays: Sequence[str] = (),
) -> list[Transform]:
    """The usual recipe, as ETNA transforms: about 100 lags, windows and calendar features, all known a horizon ahead.

    `FeatureSearchTransform` writes better features. These are for comparing selectors, and for building on by hand.

    Parameters
    ----------
    freq : str or None
        The dataset's frequency; None for integer time.
    horizon : int
        The steps to forecast.
    history : int
        The timestamps in the shortest training set. It bounds lags and windows.
    past_only : list of str, default ()
        Columns to replace by their lags.
    holidays : list of str, default ()
        Country codes.

    Returns
    -------
    list of transforms

    Examples
    --------
    >>> import tsselect
    >>> ts = tsselect.to_tsdataset(tsselect.make_sales(), known_future=["promotion", "weekend", "noise"])
    >>> ts.fit_transform(tsselect.candidate_transforms("D", horizon=7, history=120))
    >>> len(ts.regressors) > 80
    True
    """
    if history < 2 * horizon:
        raise ValueError(f"A horizon of {horizon} needs at least {2 * horizon} training timestamps; got {history}.")
    step = None if freq is None else _days_per_step(freq)
    seasons = _seasons(step)
    n_lags = max(1, min(int(np.clip(history // 10, 24, 48)), history // 2 - horizon))
    seasonal_lags = _seasonal_lags(seasons, horizon, history)
    further_lags = sorted({*range(horizon, horizon + n_lags), *seasonal_lags} - {horizon})

    # Each of ETNA's transforms costs as much as the dataset is wide, so the many narrow ones go first.
    transforms: list[Transform] = [LagTransform("target", lags=[horizon], out_column="lag")]
    for window in _windows(seasons, history):
        # ETNA fills an empty window with 0 by default, which would pass for an observation.
        transforms += [
            rolling(f"lag_{horizon}", window=window, fillna=math.nan, out_column=f"rolling_{name}_{window}")
            for name, rolling in _ROLLING.items()
        ]
    for column in past_only:
        column_lags = sorted({horizon, horizon + 1, *seasonal_lags[:1]})
        transforms.append(LagTransform(column, lags=column_lags, out_column=f"{column}_lag"))
    if past_only:
        transforms.append(FilterFeaturesTransform(exclude=list(past_only)))
    if step is not None:
        transforms += _calendar(step, holidays)
    elif holidays:
        raise ValueError("Holidays need dates, but the timestamps are integers.")
    if further_lags:
        transforms.append(LagTransform("target", lags=further_lags, out_column="lag"))
    return transforms


def _days_per_step(freq: str) -> float:
    stamps = pd.date_range("2001-01-01", periods=21, freq=freq)
    return (stamps[-1] - stamps[0]) / pd.Timedelta(days=20)


def _cycles(step: float) -> dict[str, float]:
    """The calendar cycles that matter at this step, with their lengths in steps."""
    if step < DAY:
        return {"day": DAY / step, "week": WEEK / step}
    if step < WEEK:
        return {"week": WEEK / step, "month": MONTH / step, "year": YEAR / step}
    months = round(step / MONTH)
    return {"year": 12 / months} if months else {"month": MONTH / step, "year": YEAR / step}


def _seasons(step: float | None) -> list[int]:
    """Whole-step periods after which a series tends to repeat."""
    if step is None:
        return []
    cycles = _cycles(step)
    if "week" in cycles and "year" in cycles:
        cycles["year"] = 52 * cycles["week"]  # so that the lag falls on the same weekday
    return [round(steps) for name, steps in cycles.items() if name != "month" and round(steps) > 1]


def _seasonal_lags(seasons: list[int], horizon: int, history: int) -> list[int]:
    """The first three usable multiples of each season. A lag costs its length in rows, so later ones must be cheap."""
    lags = []
    for season in seasons:
        first = math.ceil(horizon / season) * season
        if first <= 0.6 * history:
            lags.append(first)
        lags += [lag for lag in (first + season, first + 2 * season) if lag <= history / 4]
    return lags


def _windows(seasons: list[int], history: int) -> list[int]:
    base = seasons[0] if seasons and seasons[0] <= 24 else 4
    return [window for window in sorted({3, base, 2 * base, 4 * base, 8 * base}) if window <= history / 2]


def _calendar(step: float, holidays: Sequence[str]) -> list[Transform]:
    has_days = step < WEEK
    transforms: list[Transform] = []
    if step < YEAR / 1.5:
        transforms.append(
            DateFlagsTransform(
                day_number_in_week=has_days,
                day_number_in_month=has_days,
                is_weekend=has_days,
                week_number_in_month=step < MONTH / 2,
                month_number_in_year=True,
                out_column="date",
            )
        )
    if step < DAY:
        transforms.append(TimeFlagsTransform(minute_in_hour_number=step < DAY / 25, out_column="time"))
    for name, period in _cycles(step).items():
        if period > 2:
            order = min(int(period // 2), 4 if name == "month" else 10)
            transforms.append(FourierTransform(period=round(period, 4), order=order, out_column=f"fourier_{name}"))
    mode = "binary" if has_days else "days_count"
    return transforms + [HolidayTransform(code, mode=mode, out_column=f"holiday_{code}") for code in holidays]
