"""Shapes that make independent series look related. Each takes a generator and a length."""

import numpy as np
from scipy.signal import lfilter


def _filtered(random, n, denominator, noise=None):
    return lfilter([1], denominator, random.normal(size=n + 300) if noise is None else noise(n + 300))[300:]


def _seasonal(period, memory):
    return lambda random, n: _filtered(random, n, [1, *np.zeros(period - 1), -memory])


def _time(n):
    return np.linspace(0, 1, n)


SHAPES = {
    "white noise": lambda random, n: random.normal(size=n),
    "AR(0.9)": lambda random, n: _filtered(random, n, [1, -0.9]),
    "random walks": lambda random, n: _filtered(random, n, [1, -1]),
    "linear trends plus noise": lambda random, n: random.uniform(5, 50) * _time(n) + random.normal(size=n),
    "twice-integrated noise": lambda random, n: random.normal(size=n).cumsum().cumsum(),
    "exponential growth": lambda random, n: np.exp(random.uniform(2, 6) * _time(n) + 0.03 * random.normal(size=n)),
    "logistic curves": lambda random, n: (
        100 * np.tanh(8 * (_time(n) - random.uniform(0.4, 0.6))) + random.normal(size=n)
    ),
    "level shifts": lambda random, n: 8 * (_time(n) > random.uniform(0.45, 0.55)) + random.normal(size=n),
    "weekly autoregressions": _seasonal(7, 0.9),
    "yearly autoregressions": _seasonal(52, 0.8),
    "the same season plus noise": lambda random, n: 4 * np.sin(np.arange(n) * 2 * np.pi / 7) + random.normal(size=n),
    "sparse counts": lambda random, n: 1.0 * random.poisson(0.05, n),
    "growing counts": lambda random, n: 1.0 * random.poisson(np.exp(5 * _time(n) - 2)),
    "heavy tails": lambda random, n: _filtered(random, n, [1, -0.5], lambda size: random.standard_t(2, size)),
}
# A series from a generator and dates, and the flag of its pattern.
CALENDAR_SHAPES = {
    "a spike at month end": (
        lambda random, dates: random.uniform(4, 9) * dates.is_month_end + random.normal(size=len(dates)),
        lambda dates: dates.is_month_end,
    ),
    "counts, closed on Sundays": (
        lambda random, dates: 1.0 * (dates.day_of_week < 6) * random.poisson(30, len(dates)),
        lambda dates: dates.day_of_week == 6,
    ),
}
