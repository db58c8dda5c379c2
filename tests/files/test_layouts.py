"""Keys in other forms, rows too many or too few, and Parquet's types."""

from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tsselect as ts
from tsselect.cli.main import main

WEEKS = pd.date_range("2020-12-07", periods=12, freq="7D")
CLEAN = pd.DataFrame(
    {"timestamp": np.tile(WEEKS, 2), "segment": ["a"] * 12 + ["b"] * 12, "target": np.arange(24.0) ** 2 + 1}
)
ISO = CLEAN.timestamp.dt.isocalendar()


def read(frame, **options):
    Path("data.csv").write_text(frame if isinstance(frame, str) else frame.to_csv(index=False), encoding="utf-8")
    return ts.read_table("data.csv", **options)


def assert_clean(found):
    found = found.astype({"segment": str}).sort_values(["segment", "timestamp"])
    assert found[list(CLEAN)].to_dict("list") == CLEAN.to_dict("list")


@pytest.mark.parametrize(
    ("frame", "message", "options"),
    [
        (CLEAN.rename(columns={"timestamp": "day", "segment": "store"}), "--segment 'store'", {"segment": "store"}),
        (CLEAN.pivot(index="timestamp", columns="segment", values="target").reset_index(), None, {"wide": True}),
        (
            CLEAN.astype({"timestamp": str}).pivot(index="segment", columns="timestamp", values="target").reset_index(),
            None,
            {"wide": True},
        ),
        (CLEAN.assign(timestamp=CLEAN.timestamp.dt.strftime("%G-W%V")), None, {}),
        (CLEAN.drop(columns="timestamp").assign(Year=ISO.year, Week=ISO.week), None, {"timestamp": ["Year", "Week"]}),
        (CLEAN.assign(timestamp=CLEAN.timestamp - pd.to_timedelta(CLEAN.index % 2, "ms")), None, {}),
        (CLEAN.assign(target=CLEAN.target.map("{:.2f} EUR".format)), None, {}),
        (CLEAN.rename(columns={"target": "sold\nunits"}).assign(flag="Y"), None, {"target": "sold units"}),
        (CLEAN.rename(columns={"timestamp": "day", "target": "sold"}).assign(flag="Y"), None, {"target": "sold"}),
    ],
)
def test_another_layout_reads_as_the_clean_one(frame, message, options):
    if message:
        with pytest.raises(ValueError, match=message):
            read(frame)
    assert_clean(read(frame, **options))


def test_several_segment_columns_and_months():
    frame = pd.DataFrame(
        {"y": range(8), "s": list("aaaabbbb"), "i": list("xxyy" * 2), "year": 2021, "month": ["Dec", "Jan"] * 4}
    )
    with pytest.raises(ValueError, match="add --segment 'i'"):
        read(frame, segment="s", timestamp=["year", "month"])
    found = read(frame, segment=["s", "i"], timestamp=["year", "month"])
    assert (found.segment.nunique(), found.timestamp.dt.month[:2].tolist()) == (4, [12, 1])


def test_days_without_a_row_are_asked_about():
    frame = CLEAN.assign(price=CLEAN.index).drop([2, 3, 7, 15, 23])
    with pytest.raises(ValueError, match="--absent zero"):
        read(frame)
    assert len(read(frame, absent="gap")) == len(read(frame.assign(target=frame.target - 1))) == 19
    with pytest.warns(ts.TSSelectWarning, match="'price'.*drawn"):
        found = read(frame, absent="zero")
    assert found.target.tolist() == CLEAN.target.where(CLEAN.index.isin(frame.index), 0).tolist()
    assert found.price[frame.index].tolist() == frame.price.tolist()


def test_dashes_thousands_and_totals():
    dashed = "y,x\n - ,1\n3,2\n"
    with pytest.raises(ValueError, match=r"Line 2.*--zero=- or --missing=-"):
        read(dashed)
    assert (
        read(dashed, zero="-").y[0],
        np.isnan(read(dashed, missing="-").y[0]),
        np.isnan(read(dashed + "0,1\n").y[0]),
    ) == (0, True, True)
    with pytest.raises(ValueError, match="--decimal"):
        read("y\tx\n1.059\t7\n758\t10\n")
    with pytest.warns(ts.TSSelectWarning, match="line 26.*totals"):
        assert read(pd.DataFrame({"y": [*CLEAN.target, CLEAN.target.sum()]})).y.tolist() == CLEAN.target.tolist()


def test_long_ids_pass_through_unchanged(capsys):
    ids = ["", *(str(10**17 + 7 * number**2) for number in range(23))]
    CLEAN.assign(id=ids).to_csv("data.csv", index=False)
    assert main(["select", "data.csv", "--method", "random", "--output", "out.csv", "--traceback"]) == 0
    assert pd.read_csv("out.csv", dtype=str, keep_default_na=False).id.tolist() == ids


def test_parquets_types_and_folders():
    for name, extra in {"001": {}, "002": {"late": [1.5, 2.5]}}.items():
        Path(f"data/segment={name}").mkdir(parents=True)
        frame = pd.DataFrame(
            {
                "timestamp": pd.period_range("2021-01", periods=2, freq="M"),
                "target": [Decimal("1.10"), Decimal("0.00")],
                **extra,
            }
        )
        pq.write_table(
            pa.table(frame).append_column("kind", pa.array(["x", "y"], pa.large_string())),
            f"data/segment={name}/0.parquet",
        )
    found = ts.read_table("data")
    assert found.segment.tolist() == ["001", "001", "002", "002"]
    assert (found.timestamp[1], found.target[0], found.late[3], found.kind[1]) == (
        pd.Timestamp("2021-02-01"),
        1.1,
        2.5,
        "y",
    )
