"""How long the commands take on the demo's file, each as a whole process, beside a checkout of version 0.2.0."""

import argparse
import compileall
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import pandas as pd
from common import publish, seconds

ROOT = Path(__file__).resolve().parent.parent
FILE = ROOT / "tsselect" / "files" / "flights.csv"
OPTIONS = ["--horizon", "14", "--known-future", "scheduled", "--holidays", "US"]
FORECAST = ["forecast", FILE, "--horizon", "14", "--output", "forecast.csv"]
COMPARE = ["compare", FILE, *OPTIONS, "--report", "report.html"]
REPEATS = 3


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def installed(checkout, folder):
    """A copy as pip leaves it: with Python's bytecode, and without numba's."""
    shutil.copytree(checkout / "tsselect", folder / "tsselect", ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(folder, quiet=1)
    return folder


def timed(folder, words, clock):
    variables = os.environ | {"PYTHONPATH": str(folder), "NUMBA_CACHE_DIR": str(folder / "kernels")}
    start = clock()
    subprocess.run(
        [sys.executable, "-m", "tsselect", *words], cwd=folder, env=variables, check=True, capture_output=True
    )
    return clock() - start


def waits(folders, clock, with_compare):
    """By command, the seconds of each version. The versions take turns, so that both meet the same machine."""

    def best(words, repeats):
        rounds = [{name: timed(folder, words, clock) for name, folder in folders.items()} for _ in range(repeats)]
        return pd.DataFrame(rounds).min()

    found = {"the first `forecast` after installing": best(FORECAST, 1), "the next one": best(FORECAST, REPEATS)}
    if with_compare:
        found["`compare`"] = best(COMPARE, 2)  # the first compiles the selectors' kernels
    return pd.DataFrame(found).T


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("released", type=Path, help="a checkout of version 0.2.0")
    parser.add_argument("--cpu", action="store_true", help="print CPU seconds, for a busy machine; publish nothing")
    parser.add_argument("--no-compare", action="store_true", help="time `forecast` alone; publish nothing")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        checkouts = {"0.2.0": given.released, "now": ROOT}
        folders = {name: installed(checkout, Path(scratch) / name) for name, checkout in checkouts.items()}
        found = waits(folders, children_cpu_seconds if given.cpu else perf_counter, not given.no_compare)
    table = found.map(seconds)
    table["share (under 50%)"] = (found["now"] / found["0.2.0"]).map("{:.0%}".format)
    if given.cpu or given.no_compare:
        print(table.to_string())
    else:
        publish("waiting", table)


if __name__ == "__main__":
    main()
