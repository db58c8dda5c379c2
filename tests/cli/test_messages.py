"""What the commands say of a file, and what they need before they can say it."""

import errno
import os
import shlex
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tsselect as ts
from tsselect._utils.writing import replacing
from tsselect.cli.arguments import build_parser
from tsselect.cli.main import main
from tsselect.cli.series import read_series
from tsselect.cli.shared import records
from tsselect.cli.written_keys import with_own_keys

MONTHS = pd.date_range("2018-01", periods=36, freq="MS")


def series_of(line, plan=None):
    return read_series(build_parser().parse_args(shlex.split(line)), plan)


def test_one_message_has_every_option_that_a_file_needs(capsys):
    keys = pd.MultiIndex.from_product([["Köln", "Bonn"], ["a", "b", "c"], MONTHS], names=["Town", "Item no", "Month"])
    frame = keys.to_frame(index=False).assign(Price=2, Sales=[f"{1 + at}.{at % 7}25" for at in range(len(keys))])
    frame.loc[[3, 4], "Sales"] = ["closed", "812"]
    frame = pd.concat([frame, frame.tail(1)])
    frame.to_csv("my sales.csv", index=False, sep=";", encoding="cp1252", date_format="%d/%m/%Y")
    assert main(["forecast", "my sales.csv"]) == 1
    reasons, line = capsys.readouterr().err.splitlines()
    assert "day-first or month-first" in reasons
    series = series_of(line.removeprefix("tsselect "))
    assert (len(series.grid.segments), series.grid.timeline.stamps[1]) == (6, MONTHS[1])
    assert (np.nanmin(series.grid.target), np.nanmax(series.grid.target)) == (812, 216_525)


def test_in_python_the_options_are_keywords():
    Path("data.csv").write_text("ds,y\n01/02/2021,1\n01/03/2021,none\n01/03/2021,3\n")
    with pytest.raises(ValueError, match=r"needs: missing=\['none'\], date_format='month-first', duplicates='last'"):
        ts.read_table("data.csv")


@pytest.mark.parametrize(("future", "is_kept"), [(41, True), (0, False), (np.nan, False)])
def test_an_input_that_gives_the_target_is_kept_if_it_is_known_in_the_future(future, is_kept):
    frame = pd.DataFrame({"ds": MONTHS, "Booked": np.random.default_rng(0).poisson(40, 36).astype(float)})
    frame["y"] = 25 * frame.Booked[:-3]
    frame.loc[33:, "Booked"] = future
    frame.to_csv("data.csv", index=False)
    series = series_of("forecast data.csv --known-future booked")
    assert (series.known, series.leaks.left_out) == ((["Booked"], []) if is_kept else ([], ["Booked"]))


def test_a_plan_finds_its_columns_in_another_letter_case():
    sales = ts.make_sales().rename(columns={"target": "Sold", "timestamp": "Day"})
    options = {"known_future": ["promotion"], "time_col": "Day", "target_col": "Sold"}
    plan = ts.FeatureSearch(7, selector="passthrough", **options).fit(sales).plan_
    sales.rename(columns=str.upper).to_csv("data.csv", index=False)
    series = series_of("forecast data.csv", plan)
    assert (series.table.keys.target, series.known) == ("SOLD", ["promotion"])


def test_totals_may_lack_the_time_or_the_segment():
    keys = pd.MultiIndex.from_product([["x", "y"], ["a"], MONTHS.year.unique(), range(1, 13)])
    keys.to_frame(index=False, name=["store", "item", "year", "month"]).assign(y=range(72)).to_csv("data.csv")
    series = series_of("forecast data.csv --segment store --segment item --horizon 1")
    whole = pd.DataFrame({"q0.9": [2], "year + month": pd.Timestamp("2021-02"), "store + item": "y / a", "forecast": 1})
    expected = {"store": "y", "item": "a", "year": 2021, "month": 2, "q0.9": 2, "forecast": 1}
    assert list(with_own_keys(whole, series).iloc[0].items()) == list(expected.items())
    assert list(with_own_keys(whole.drop(columns="year + month"), series)) == ["store", "item", "q0.9", "forecast"]
    assert list(with_own_keys(whole.drop(columns="store + item"), series)) == ["year", "month", "q0.9", "forecast"]


def test_json_keeps_the_local_day():
    table = pd.DataFrame({"ds": pd.date_range("2024-03-01", periods=1, tz="Asia/Tokyo")})
    assert records(table, index=False) == [{"ds": "2024-03-01T00:00:00.000+09:00"}]


def test_a_failed_write_names_its_file():
    with pytest.raises(OSError, match=r"Cannot write out\.csv: No space") as caught, replacing("out.csv") as draft:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(draft))
    assert caught.value.errno == errno.ENOSPC
    assert not list(Path().iterdir())


def test_reading_and_the_check_for_leaks_compile_nothing_and_import_little():
    script = """
import sys
from pathlib import Path
from numba.core.dispatcher import Dispatcher
from tsselect.cli.leaks import Leaks
from tsselect.files.options import ReadOptions
from tsselect.files.reading import read_file

table = read_file(Path(sys.argv[1]), ReadOptions(absent="gap"))
assert Leaks(table.frame.assign(copy=table.frame.target), table.keys, 14, [], []).left_out == ["copy"]
ours = [module for name, module in sys.modules.items() if name.startswith("tsselect")]
print([it for module in ours for it in vars(module).values() if isinstance(it, Dispatcher) and it.signatures])
print([name for name in ("matplotlib", "tsselect.selectors") if name in sys.modules])
"""
    line = [sys.executable, "-c", script, str(files("tsselect.files") / "flights.csv")]
    assert subprocess.run(line, capture_output=True, text=True, check=True).stdout.split() == ["[]", "[]"]
