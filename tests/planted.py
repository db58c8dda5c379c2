"""Leaks and honest features, made from a long frame that is sorted by segment and time."""

import numpy as np
import pandas as pd


def planted(frame, horizon):
    """Leaks with the shift that cures each (None if there is none), and honest features."""
    y, by_segment = frame.target, frame.groupby("segment").target
    noise = np.random.default_rng(1).normal(size=len(y)) * by_segment.transform("std")

    def window(name, size, shift=0, **options):
        return by_segment.transform(lambda own: own.shift(shift).rolling(size, **options).agg(name))

    leaks = {
        "copy": (y, horizon),
        "logarithm": (np.arcsinh(y / by_segment.transform("std")).round(4), horizon),
        "proxy": (y + 0.3 * noise, horizon),
        "lag 1": (by_segment.shift(1), horizon - 1),
        "last short lag": (np.cbrt(by_segment.shift(horizon - 1)), 1),
        "lead": (by_segment.shift(-2), horizon + 2),
        "mean": (window("mean", 7), horizon),
        "odd mean": (window("mean", 37, 2), horizon - 2),
        "centred": (window("mean", 7, center=True), horizon + 3),
        "median": (window("median", 5), horizon),
        "maximum": (window("max", 7, 1), horizon - 1),
        "deviation": (window("std", 14), horizon),
        "smoothed": (by_segment.transform(lambda own: own.ewm(span=9).mean()), horizon),
        "difference": (by_segment.diff(), horizon),
        "weekly change": (y / by_segment.shift(7) - 1, horizon),
        "season mean": (y.groupby([frame.segment, by_segment.cumcount() % 7]).transform("mean"), None),
        "month mean": (y.groupby(frame.timestamp.dt.month).transform("mean"), None),
    }
    if frame.segment.nunique() > 1:
        total = y.groupby(frame.timestamp).transform("sum")
        leaks |= {"share": (y / total, horizon), "total of all": (total, horizon)}
    cycle = by_segment.cumcount() // 6
    leaks |= {
        "period total": (y.groupby([frame.segment, cycle]).transform("sum"), horizon + 5),
        "total to date": (y.groupby([frame.segment, cycle]).cumsum(), horizon),
        "band": (by_segment.transform(lambda own: pd.qcut(own, 4, labels=False, duplicates="drop")), horizon),
    }
    honest = {f"lag {lag}": by_segment.shift(lag) for lag in (horizon, horizon + 1, 2 * horizon, horizon + 40)}
    honest |= {
        f"{name} {size}": window(name, size, horizon)
        for name in ("mean", "std", "max", "median")
        for size in (3, 17, 28)
    }
    honest["old total to date"] = leaks["total to date"][0].groupby(frame.segment).shift(horizon)
    honest["old period total"] = leaks["period total"][0].groupby(frame.segment).shift(horizon + 5)
    honest |= {"change": by_segment.shift(horizon).diff(), "noise": noise}
    honest |= {"clock": frame.timestamp.dt.day_of_year, "weekday": frame.timestamp.dt.day_of_week}
    return leaks, honest | {
        "wave": np.sin(frame.timestamp.dt.day_of_year * 2 * np.pi / 7),
        "size": pd.factorize(frame.segment)[0],
    }
