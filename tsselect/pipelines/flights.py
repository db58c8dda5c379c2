"""The demo panel."""

from importlib.resources import as_file, files

from etna.datasets import TSDataset

from tsselect.files.options import ReadOptions
from tsselect.files.reading import read_table
from tsselect.pipelines.from_table import to_dataset


def load_flights() -> TSDataset:
    """Daily departures of New York's eight busiest airport-carrier pairs in 2013, from the CC0 nycflights13 data.

    `scheduled` flights are known in advance; `temperature`, `wind`, `rain` and `visibility` only afterwards.
    """
    with as_file(files("tsselect.pipelines") / "flights.csv") as path:
        return to_dataset(read_table(path, ReadOptions()), ["scheduled"], "D", tested_steps=0)
