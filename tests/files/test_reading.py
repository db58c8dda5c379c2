import gzip
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tsselect.files import cells, reading
from tsselect.files.dates import with_written_zone
from tsselect.files.options import ReadOptions
from tsselect.files.reading import read_file

DATES = pd.date_range("2021-01-10", periods=6)
CLEAN = pd.DataFrame(
    {
        "timestamp": np.tile(DATES, 2),
        "segment": ["007"] * 6 + ["NA"] * 6,
        "target": np.arange(12) * 250.25,
        "price": [1.5, np.nan, -2.25] * 4,
        "kind": ["None", "é, b", "c"] * 4,
    }
)
TEXT = CLEAN.to_csv(index=False)


def read(content, name="data.csv", **options):
    if content is not None:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    table = read_file(Path(name), ReadOptions(**options))
    roles = dict(zip(vars(table.keys).values(), ("timestamp", "segment", "target"), strict=True))
    return table.frame.rename(columns=roles)


def assert_clean(frame):
    frame = frame.astype({"segment": str, "kind": str}).sort_values(["segment", "timestamp"])
    assert frame.fillna({"price": 99}).to_dict("list") == CLEAN.fillna({"price": 99}).to_dict("list")


def with_dates(pattern):
    return CLEAN.to_csv(index=False, date_format=pattern)


def with_target(spell, **options):
    return CLEAN.assign(target=CLEAN.target.map(spell)).to_csv(index=False, **options)


SAVED = {
    "clean": TEXT,
    "semicolons and decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "byte-order mark and CRLF": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "blank rows": "\n" + TEXT.replace("\n", "\n\n,,,,\n  \n", 3),
    "title": 'Sales, 2021,,,\n"exported; by a tool"\n\n' + TEXT,
    "unsorted, with row numbers": CLEAN.sample(frac=1, random_state=0).to_csv(),
    "other names": TEXT.replace("timestamp,segment,target", "DS, Unique_ID ,Y"),
    "words for missing": CLEAN.to_csv(index=False, na_rep="#N/A"),
    "thousands and currency": with_target("${:,.2f}".format),
    "european thousands": with_target(lambda v: f"{v:,.2f}".translate({44: 46, 46: 44}), sep=";", decimal=","),
    **{pattern: with_dates(pattern) for pattern in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%Y%m%d", "%Y/%m/%d")},
    **{pattern: with_dates(pattern) for pattern in ("%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%Y-%m-%dT%H:%M:%S+01:00")},
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(form):
    assert_clean(read(SAVED[form]))


def test_other_formats_read_as_the_clean_one():
    assert_clean(read(gzip.compress(TEXT.encode()), "data.csv.gz"))
    with zipfile.ZipFile("data.zip", "w") as archive:
        archive.writestr("data.csv", TEXT)
    CLEAN.set_index("timestamp").to_parquet("data.parquet")
    with pd.ExcelWriter("data.xlsx") as book:
        pd.DataFrame({"About": ["notes"]}).to_excel(book, sheet_name="notes")
        CLEAN.to_excel(book, sheet_name="sales", index=False, startrow=2, startcol=1)
    for name in ("data.zip", "data.parquet", "data.xlsx"):
        assert_clean(read(None, name))


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (TEXT.encode("cp1252"), "Line 3 is not utf-8.*--encoding", {"encoding": "cp1252"}),
        (TEXT.encode("utf-16"), "Line 1 is not utf-8.*--encoding", {"encoding": "utf-16"}),
        (
            CLEAN.to_csv(index=False, na_rep="closed"),
            "Line 3, column 'price': 'closed'.*--missing",
            {"missing": ["closed"]},
        ),
        (TEXT + "\n" + TEXT.splitlines()[2], "Lines 3 and 15.*duplicate.*'007'.*--duplicates", {"duplicates": "mean"}),
        (TEXT.replace("target", "sold"), "target or y.*'sold'.*--target", {"target": "SOLD"}),
        (with_dates("%y-%m-%d"), "Line 2.*day-first or month-first.*--date-format", {"date_format": "%y-%m-%d"}),
        (
            CLEAN.assign(timestamp=np.tile(44206 + np.arange(6), 2)).to_csv(index=False),
            "excel",
            {"date_format": "excel"},
        ),
    ],
)
def test_the_message_names_the_option_that_settles_it(content, message, options):
    with pytest.raises(ValueError, match=message):
        read(content)
    assert_clean(read(content, **options))


def test_ambiguous_dates_and_numbers_are_not_guessed():
    dates, numbers = "ds,y\n01/02/2021,1\n01/03/2021,2\n", "y;x\n1,234;1\n987;2\n"
    with pytest.raises(ValueError, match=r"Line 2, column 'ds'.*day-first"):
        read(dates)
    assert read(dates, date_format="day-first").timestamp.dt.month.tolist() == [2, 3]
    assert read(dates, date_format="month-first").timestamp.dt.day.tolist() == [2, 3]
    for text, as_comma, as_point in ((numbers, 1.234, 1234), (numbers.replace(",", "."), 1234, 1.234)):
        with pytest.raises(ValueError, match=r"Line 2, column 'y'.*--decimal"):
            read(text)
        assert [read(text, decimal=mark).target.iloc[0] for mark in ",."] == [as_comma, as_point]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (TEXT.splitlines()[0], "no rows"),
        (TEXT + "Total,,1,2,\n", "Line 14, column 'timestamp': 'Total' is not a date"),
        (TEXT + "2021-02-30,007,1,2,c\n", "Line 14.*not a date"),
        (TEXT + "2021-02-01,007,1\n", "Line 14 has 3 fields"),
        (TEXT + "2021-02-01,,1,2,c\n", "Line 14, column 'segment' is empty"),
        (TEXT.replace("kind", "price"), "'price' twice"),
        (TEXT.replace("price", "y"), "could each be the target"),
    ],
)
def test_a_broken_file_is_explained(content, message):
    with pytest.raises(ValueError, match=f"^data.csv: .*{message}"):
        read(content)


def test_booleans_beside_decimal_commas():
    assert read("y;on\n1,5;TRUE\n2;false\n3;\n").fillna(9).to_dict("list") == {"target": [1.5, 2, 3], "on": [1, 0, 9]}


@pytest.mark.parametrize(("freq", "zone", "shift"), [("h", "Asia/Tokyo", 0), ("D", "CET", 0), ("h", "CET", 1)])
def test_zoned_times_stay_local_unless_a_change_of_clocks_breaks_the_hours(freq, zone, shift):
    stamps = pd.date_range("2021-03-27", periods=60, freq=freq, tz=zone)
    frame = pd.DataFrame({"ds": stamps, "y": range(60)})
    frame.to_parquet("data.parquet")
    expected = pd.date_range(pd.Timestamp("2021-03-27") - pd.Timedelta(hours=shift), periods=60, freq=freq)
    text = frame.to_csv(index=False)
    for found in (read(text), read(text, date_format="%Y-%m-%d %H:%M:%S%z")):
        assert found.timestamp.tolist() == expected.tolist()
        assert with_written_zone(found.timestamp, frame.ds.astype(str)).iloc[-1] == stamps[-1]
    assert read(None, "data.parquet").timestamp.tolist() == stamps.tolist()


def test_quarters_as_pandas_writes_them():
    assert read("ds,y\n2000Q1,1\n2000Q2,2\n").timestamp.dt.month.tolist() == [1, 4]


@pytest.mark.parametrize("months", [("01/2022", "2/2022"), ("2022M01", "2022M2")])
def test_months_as_statistics_offices_write_them(months):
    assert read("ds,y\n{},1\n{},2\n".format(*months)).timestamp.dt.strftime("%F").tolist() == [
        "2022-01-01",
        "2022-02-01",
    ]


def test_a_pattern_for_weeks_needs_no_weekday():
    assert read("ds,y\n202052,1\n202053,2\n202101,3\n", date_format="%G%V").timestamp.dt.day.tolist() == [21, 28, 4]


def test_the_frame_that_users_get_can_be_changed():
    CLEAN.to_parquet("data.parquet")
    frame = reading.read_table("data.parquet")
    frame.loc[0, "target"] = 7
    assert frame.target[0] == 7


def test_limits_on_size(monkeypatch):
    monkeypatch.setattr(cells, "MAX_TEXT_BYTES", 1000)
    monkeypatch.setattr(reading, "MAX_CELLS", 50)
    CLEAN.to_parquet("data.parquet")
    for content, name in (
        (TEXT * 9, "data.csv"),
        (gzip.compress(TEXT.encode() * 9), "data.csv.gz"),
        (None, "data.parquet"),
    ):
        with pytest.raises(ValueError, match="limit"):
            read(content, name)
