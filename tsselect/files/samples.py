"""Data to try things on."""

from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd


def flights() -> pd.DataFrame:
    with (files("tsselect.files") / "flights.csv").open("rb") as file:
        return pd.read_csv(file, parse_dates=["timestamp"])


def make_sales(return_X_y: bool = False) -> Any:
    """Made-up daily sales of three shops, for examples: `promotion` and `weekend` raise them, and `noise` does not.

    Parameters
    ----------
    return_X_y : bool, default False
        Whether to return the features and the target apart, indexed by segment and timestamp.

    Returns
    -------
    DataFrame, or DataFrame and Series
        The frame is long. After 200 days of history it has a week of future rows, whose target is blank.

    Examples
    --------
    >>> import tsselect
    >>> list(tsselect.make_sales().columns)
    ['segment', 'timestamp', 'promotion', 'weekend', 'noise', 'target']
    """
    random = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=207)
    keys = pd.MultiIndex.from_product([["east", "north", "west"], days], names=["segment", "timestamp"])
    frame = keys.to_frame(index=False)
    frame["promotion"] = (random.random(len(frame)) < 0.2).astype(float)
    frame["weekend"] = (frame["timestamp"].dt.day_of_week >= 5).astype(float)
    frame["noise"] = random.normal(size=len(frame))
    pattern = 1 + 0.5 * frame["promotion"] + 0.3 * frame["weekend"] + 0.05 * random.normal(size=len(frame))
    frame["target"] = (np.repeat([40, 100, 250], len(days)) * pattern).where(frame["timestamp"] < days[200])
    if not return_X_y:
        return frame
    history = frame.dropna().set_index(["segment", "timestamp"])
    return history.drop(columns="target"), history["target"]
