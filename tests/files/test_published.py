"""Made-up files in the shapes in which statistical offices, sensors and spreadsheets publish theirs."""

import gzip
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tsselect as ts
from tsselect.files.options import ReadOptions
from tsselect.files.reading import read_file

MONTHS = pd.date_range("2018-01", periods=48, freq="MS")
HOURS = pd.date_range("2024-03-11 01:00", periods=72, freq="h")
MONTHLY = pd.Series(np.arange(48) * 1.5 + 10, MONTHS)
HOURLY = pd.Series(np.arange(72) * 1.5 + 10, HOURS)
DAILY = pd.Series(np.arange(59) * 1.5 + 10, pd.date_range("2023", periods=59))
YEARLY = pd.Series(np.arange(20) * 1.5 + 10, range(2000, 2020))
BY_YEAR = pd.DataFrame(MONTHLY.to_numpy().reshape(4, 12), pd.Index(range(2018, 2022), name="Year"))
DATE_PARTS = {"Year": "%Y", "Month": "%m", "Day": "%d"}
NAMES = list(MONTHS[:12].strftime("%b"))


def read(content, name="data.csv", **options):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv()
    if content is not None:
        Path(name).write_text(content, encoding="utf-8")
    return read_file(Path(name), ReadOptions(**options), ("target", "timestamp"))


def values(table):
    return table.frame.set_index(table.keys.time)[table.keys.target].dropna().sort_index().to_dict()


def rows(series, pattern):
    return "".join(f"{time:{pattern}},{value}\n" for time, value in series.items())


BODY = rows(MONTHLY, "%Y-%m-%d")
YEARS, AMOUNTS = ",".join(map(str, YEARLY.index)), ",".join(map(str, YEARLY))
ONE_SERIES = {
    "a date and a number": ("Date,Price\n" + BODY, MONTHLY),
    "no header": (BODY, MONTHLY),
    "an unnamed index": (",Price\n" + BODY, MONTHLY),
    "many comments": ("# Free, with credit\n#\n\n" * 200 + "Date,Price\n" + BODY, MONTHLY),
    "a commented header": ("# Prices\n# Date,Price\n" + BODY, MONTHLY),
    "notes as wide as the table": ("Source,A survey\nUpdated,2022-01-25\n\nDate,Price\n" + BODY, MONTHLY),
    "footnotes": ("Date,Price\n" + BODY + "\nSource: a survey of 2021,\nAll rights reserved\n", MONTHLY),
    "marks for missing": ("Date,Price\n" + BODY + "2022-01-01,.\n2022-02-01,..\n2022-03-01,***\n", MONTHLY),
    "year and month": ("year,month,mean\n" + rows(MONTHLY, "%Y,%m"), MONTHLY),
    "year and month name": ("Year,Month,mean\n" + rows(MONTHLY, "%Y,%B"), MONTHLY),
    **{pattern: ("Period,Value\n" + rows(MONTHLY, pattern), MONTHLY) for pattern in ("%YM%m", "%Y %b", "%m/%Y")},
    "coded months": ("year,period,value\n" + rows(MONTHLY, "%Y,M%m"), MONTHLY),
    "year and month without a header": (rows(MONTHLY, "%Y,%m"), MONTHLY),
    "unnamed year and month": ("Prices\n,,Index\n" + rows(MONTHLY, "%Y,%B"), MONTHLY),
    "packed dates": ("Date,Value\n" + rows(MONTHLY, "%Y%m%d"), MONTHLY),
    "decimal years": (MONTHLY.set_axis(2018 + np.arange(48) / 12).rename_axis("time").to_frame("x"), MONTHLY),
    "ranges": ("When,Load\n" + rows(HOURLY, "%d.%m.%Y %H:%M - %d.%m.%Y %H:59"), HOURLY),
    "a row number and the day of the download": (
        MONTHLY.rename_axis("Day").reset_index(name="Price").assign(No=range(48), Saved="2024-01-01"),
        MONTHLY,
    ),
    "a column per day": (
        DAILY.groupby([DAILY.index.strftime(code).rename(name) for name, code in DATE_PARTS.items()]).sum().unstack(),
        DAILY,
    ),
    "a column per month": (BY_YEAR.set_axis(NAMES, axis=1), MONTHLY),
    "numbered months": (BY_YEAR.set_axis(range(1, 13), axis=1), MONTHLY),
    "German months": (
        BY_YEAR.set_axis([*NAMES[:2], "Mär", "Apr", "Mai", *NAMES[5:9], "Okt", "Nov", "Dez"], axis=1).rename_axis(None),
        MONTHLY,
    ),
    "a column per year": (BY_YEAR.set_axis(NAMES, axis=1).T, MONTHLY),
    "a column per quarter": (BY_YEAR.iloc[:, ::3].set_axis(["Q1", "Q2", "Q3", "Q4"], axis=1), MONTHLY[::3]),
    "a column per hour": (
        pd.DataFrame(HOURLY.to_numpy().reshape(3, 24), HOURS[::24].date, [f"H{hour}" for hour in range(1, 25)]),
        HOURLY,
    ),
    "years in the header": (f'"Source","A bank",\n\nCountry,Code,{YEARS},\nNorth,NOR,{AMOUNTS},\n', YEARLY),
    "decorated years": (f"Country,{','.join(f'{y} [YR{y}]' for y in YEARLY.index)}\nNorth,{AMOUNTS}\n", YEARLY),
    "flagged values": (
        "unit,geo\\TIME_PERIOD\t"
        + YEARS.replace(",", " \t")
        + " \t2020 \nNR,AA\t"
        + AMOUNTS.replace(",", " p\t")
        + "\t: c\n",
        YEARLY,
    ),
    **{
        pattern: ("Date,Time,Load\n" + rows(HOURLY, f"%d/%m/%Y,{pattern}"), HOURLY)
        for pattern in ("%H:%M", "%H.%M.%S", "%I:%M %p", "%H%M", "%H")
    },
}


@pytest.mark.parametrize("form", ONE_SERIES)
def test_a_published_series_needs_no_option(form):
    content, expected = ONE_SERIES[form]
    assert values(read(content)) == expected.to_dict()


def test_a_years_total_and_a_row_of_units_are_left_out_with_a_warning():
    table = BY_YEAR.set_axis(NAMES, axis=1).assign(Annual=BY_YEAR.sum(axis=1))
    with pytest.warns(ts.TSSelectWarning, match="'Annual'"):
        assert values(read(table, wide=True, timestamp="year")) == MONTHLY.to_dict()
    with pytest.warns(ts.TSSelectWarning, match="line 2.*units"):
        assert values(read("time,height\nUTC,m\n" + BODY)) == MONTHLY.to_dict()


def test_a_last_row_of_totals_is_left_out_with_a_warning():
    with pytest.warns(ts.TSSelectWarning, match="line 50.*totals"):
        table = read("Date,Price\n" + rows(MONTHLY, "%Y.%m.%d") + f"Total,{MONTHLY.sum()}\n")
    assert values(table) == MONTHLY.to_dict()


def test_labels_that_look_the_same_are_one():
    towns = ["Bad Köln", "Bad\u00a0Köln", "Bad Ko\u0308ln"] * 16
    table = read(MONTHLY.to_frame("y").assign(segment=towns))
    assert table.frame.segment.unique().tolist() == ["Bad Köln"]


@pytest.mark.parametrize("names", [[2001, 2002, 2003], [2001, 305, 7], [f"H{number}" for number in range(1, 25)]])
def test_series_with_names_like_periods_stay_series(names):
    table = read(pd.DataFrame(dict.fromkeys(names, HOURLY)), wide=True)
    assert table.frame.groupby("segment", observed=True).target.sum().tolist() == [HOURLY.sum()] * len(names)


def test_the_times_of_single_orders_are_not_the_series_time():
    times = pd.Timestamp("2024") + pd.to_timedelta(np.random.default_rng(0).integers(30 * 1440, size=300), "min")
    orders = pd.DataFrame({"Date": times.date, "Time": times.strftime("%H:%M"), "Sold": 2})
    with pytest.raises(ValueError, match=r"needs: duplicates='sum'$"):
        read(orders)


def test_a_line_that_was_cut_short_is_no_footnote():
    with pytest.raises(ValueError, match="Line 50 has 1 field"):
        read("Date,Price\n" + BODY + "2022-0")


def test_absent_rows_get_their_own_parts_of_the_time():
    table = read("year,month,sold\n" + rows(MONTHLY.drop(MONTHS[5:7]), "%Y,%b"), absent="zero")
    assert table.frame.iloc[4:8][["month", "sold"]].to_numpy().tolist() == [
        ["May", 16],
        ["Jun", 0],
        ["Jul", 0],
        ["Aug", 20.5],
    ]


def test_remarks_beside_wide_series_are_left_out():
    with pytest.warns(ts.TSSelectWarning, match="'Remarks'"):
        assert values(read(MONTHLY.to_frame("North").assign(Remarks="checked"), wide=True)) == MONTHLY.to_dict()


def test_a_fiscal_year_is_not_read_as_a_calendar_year():
    with pytest.raises(ValueError, match="two calendar years"):
        read(BY_YEAR.set_axis(NAMES[3:] + NAMES[:3], axis=1))


def test_a_segment_may_lack_one_of_its_parts():
    table = read("Province,Country,1/21/20,1/22/20,1/23/20\n,North,1,2,3\nCoast,South,4,5,6\n")
    assert table.frame.groupby(table.keys.segment, observed=True).target.sum().tolist() == [6, 15]
    with pytest.raises(ValueError, match="Line 3, column 'Region' is empty"):
        read("Region,Item,2020,2021\nNorth,a,1,2\n,b,3,4\nSouth,a,5,6\n,b,7,8\n")


@pytest.mark.parametrize(
    ("columns", "later"),
    [
        ({"Date": HOURS.date, "Time": HOURS.strftime("%H.%M.%S")}, ["2024-03-15", "00.00.00"]),
        ({"Date": HOURS.shift(-1).date, "Hour": HOURS.shift(-1).hour + 1}, ["2024-03-14", "24"]),
        (
            {"Year": HOURS.year, "Month": HOURS.strftime("%b"), "Day": HOURS.day, "Hour": HOURS.hour},
            ["2024", "Mar", "15", "0"],
        ),
    ],
)
def test_later_times_are_written_as_the_file_writes_its_own(columns, later):
    table = read(pd.DataFrame(columns).assign(y=HOURLY.to_numpy()).to_csv(index=False))
    assert values(table) == HOURLY.to_dict()
    assert table.time_parts.write(pd.Series([pd.Timestamp("2024-03-15")])).astype(str).iloc[0].tolist() == later


@pytest.mark.parametrize("code", [-200, -999, -99.99, 9999, -1])
def test_a_code_for_missing_values_is_blanked_in_every_column_unless_it_is_real(code):
    frame = pd.DataFrame({"ds": HOURS, "y": HOURLY.to_numpy() + 400, "wide": np.arange(72.0) * 100})
    frame.loc[10:20, ["y", "wide"]] = code
    frame.to_csv("data.csv", index=False)
    with pytest.warns(ts.TSSelectWarning, match=f"{code} as a missing value"):
        found = ts.read_table("data.csv")
    assert found[["y", "wide"]].isna().sum().tolist() == [11, 11]
    assert ts.read_table("data.csv", missing=code).equals(found)
    assert ts.read_table("data.csv", real=code).y.equals(frame.y)


def test_closures_returns_caps_and_a_dear_item_are_no_codes():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"segment": np.repeat(["a", "b"], 100), "y": random.normal(500, 5, 200)})
    frame.loc[::7, "y"] = 0
    frame["returns"] = np.maximum(random.poisson(8, 200) - 5, -1)
    frame["capped"] = np.minimum(random.normal(95, 5, 200).round(), 99)
    frame["price"] = np.where(frame.segment == "a", 999, random.uniform(1, 20, 200))
    frame["sign"] = random.choice([-1, 1], 200)
    frame.to_csv("data.csv", index=False)
    assert ts.read_table("data.csv").notna().all(axis=None)


def write_sheet(*cells):
    book = openpyxl.Workbook()
    for row in cells:
        book.active.append(row)
    book.save("data.xlsx")


@given(st.integers(-(10**7), 10**7).map(lambda number: number / 1000), st.sampled_from([None, ","]))
def test_a_number_cell_keeps_its_value_beside_any_text(number, decimal):
    write_sheet(["y", "mixed"], [number, "1.200,5"], [1.459, number], [2.25, "0,25"])
    found = ts.read_table("data.xlsx", decimal=decimal)
    assert found.to_dict("list") == {"y": [number, 1.459, 2.25], "mixed": [1200.5, number, 0.25]}


def test_an_error_cell_is_named():
    write_sheet(["y"], [1], ["#N/A"], ["#DIV/0!"], [2])
    with pytest.raises(ValueError, match="Line 4, column 'y': '#DIV/0!'"):
        ts.read_table("data.xlsx")


def test_an_archive_with_metadata_and_a_capital_ending():
    with zipfile.ZipFile("data.zip", "w") as archive:
        archive.writestr("Metadata_Country.csv", "a,b\n")
        archive.writestr("prices.csv", BODY)
    Path("DATA.CSV.GZ").write_bytes(gzip.compress(BODY.encode()))
    assert values(read(None, "data.zip")) == values(read(None, "DATA.CSV.GZ")) == MONTHLY.to_dict()


def test_parquet_from_polars_and_with_an_index():
    frame = pd.DataFrame({"store": [1, 1, 2, 2], "kind": list("aabb"), "y": [0.0, 1, 2, 7]})
    polars.from_pandas(frame).write_parquet("run=7", partition_by=["store", "kind"])
    assert ts.read_table("run=7").astype({"kind": str}).to_dict("list") == frame.to_dict("list")
    for series, name in ((MONTHLY, None), (YEARLY, "ds")):
        series.rename_axis(name).to_frame("y").to_parquet("run=7/lone.parquet")
        table = read(None, "run=7/lone.parquet")
        assert (values(table), table.frame.shape[1]) == (series.to_dict(), 2)


def test_columns_are_named_in_any_letter_case():
    text = "Date,Größe,Note,Code\n" + BODY.replace("\n", ",x,7\n")
    frame = read(text, timestamp="DATE", target="GRO\u0308SSE", ignore="note", categorical="code").frame
    assert (list(frame), frame.Code.dtype) == (["Date", "Größe", "Code"], "category")
