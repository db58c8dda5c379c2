"""The commands on large files, each in a process of its own that is killed if it passes the memory cap."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import openpyxl
import pandas as pd
import psutil
import pyarrow as pa
from common import publish, run_parts, seconds
from pyarrow import csv
from shapes import long_frame, retail

from tsselect.files.options import MAX_SHEET_BYTES

CAP = 8e9
SERIES = "--horizon 28 --known-future price"


def measured(line, is_refused=False):
    start, peak = perf_counter(), 0
    with psutil.Popen([sys.executable, "-m", "tsselect", *line.split()], stdout=subprocess.DEVNULL) as process:
        while process.status() != psutil.STATUS_ZOMBIE:
            peak = max(peak, process.memory_info().rss)
            if peak > CAP:
                process.kill()
            sleep(0.02)
    assert (process.returncode == 1) if is_refused else not process.returncode, line
    row = {"time": seconds(perf_counter() - start), "peak memory": f"{peak / 1e9:.1f} GB"}
    print(line, row, flush=True)
    return row


def _in_a_folder(part):
    def run(_):
        with TemporaryDirectory() as folder:
            os.chdir(folder)
            publish(f"commands {part.__name__}", pd.DataFrame(dict(part())).T)

    run.__name__ = part.__name__
    return run


@_in_a_folder
def usual():
    retail(300, 1000, future=28).to_parquet("data.parquet")
    measured(f"forecast data.parquet {SERIES} --output out.parquet")  # so that no timing includes compiling
    yield "`compare --method auto`, 300 x 1,000 (30 s)", measured(f"compare data.parquet {SERIES} --method auto")
    yield "`compare`, all arms (90 s)", measured(f"compare data.parquet {SERIES}")


@_in_a_folder
def large():
    for segments in (3_049, 30_490):
        retail(segments, 1941, future=28).to_parquet("data.parquet")
        size = f"{segments:,} x 1,941"
        if segments > 10_000:
            size += " (400 s, 8 GB)"
        yield (
            f"`compare --method auto --save`, {size}",
            measured(f"compare data.parquet {SERIES} --method auto --save plan.json"),
        )
        yield f"`forecast --plan`, {size}", measured("forecast data.parquet --plan plan.json --output out.parquet")


@_in_a_folder
def limits():
    retail(49_000, 1941, future=28).to_parquet("data.parquet")
    yield (
        "`forecast`, 98 million rows with the horizon",
        measured(f"forecast data.parquet {SERIES} --output out.parquet"),
    )
    retail(52_000, 1941).to_parquet("data.parquet")
    yield "the same, 101 million: refused", measured(f"forecast data.parquet {SERIES}", is_refused=True)


@_in_a_folder
def tables():
    for segments in (980, 3_150):
        x, y = long_frame(segments, 1000, 100, dtype="float32")
        csv.write_csv(pa.table(x.assign(target=y).round(3).astype({"timestamp": "date32[pyarrow]"})), "data.csv")
        del x
        size = f"{Path('data.csv').stat().st_size / 1e6:,.0f} MB"
        yield f"`select`, CSV of {size} (3x its size)", measured("select data.csv")
    x, y = long_frame(4_850, 1000, 100, dtype="float32")
    x.assign(target=y).to_parquet("data.parquet", compression=None, use_dictionary=False)
    del x
    yield "`select`, Parquet of 500 million cells", measured("select data.parquet")


def _write_sheet(path, rows, columns):
    """Whole numbers of one digit, in cells with no address: the most cells that a sheet of this size can hold."""
    book = openpyxl.Workbook()
    book.active.append(["target", *(f"x{number}" for number in range(1, columns))])
    book.save("header.xlsx")
    digits = np.random.default_rng(0).integers(10, size=(1000, columns))
    block = "".join("<row>" + "".join(f"<c><v>{digit}</v></c>" for digit in row) + "</row>" for row in digits)
    with ZipFile("header.xlsx") as small, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as large:
        for name in small.namelist():
            start, end_of_rows, rest = small.read(name).partition(b"</sheetData>")
            with large.open(name, "w") as member:
                member.write(start)
                for _ in range(rows // 1000 if end_of_rows else 0):
                    member.write(block.encode())
                member.write(end_of_rows + rest)
        return sum(member.file_size for member in large.infolist())


@_in_a_folder
def sheets():
    size = _write_sheet("data.xlsx", 354_000, 100)
    assert 0.99 * MAX_SHEET_BYTES < size <= MAX_SHEET_BYTES
    yield f"`select`, xlsx of {size / 2**20:.0f} MiB unpacked, 35 million cells", measured("select data.xlsx")
    size = _write_sheet("data.xlsx", 360_000, 100)
    yield f"the same, {size / 2**20:.0f} MiB: refused", measured("select data.xlsx", is_refused=True)


if __name__ == "__main__":
    run_parts(__doc__, [usual, large, limits, tables, sheets])
