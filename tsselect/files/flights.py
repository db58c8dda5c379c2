"""The demo panel."""

from importlib.resources import files

import pandas as pd


def flights() -> pd.DataFrame:
    with (files("tsselect.files") / "flights.csv").open("rb") as file:
        return pd.read_csv(file, parse_dates=["timestamp"])
