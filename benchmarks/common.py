"""Timing, arguments, and writing a result into the docs."""

import argparse
import re
import sys
import warnings
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from windows import catalog, load

DOCS = Path(__file__).parent.parent / "docs"
CACHE = DOCS.parent / ".benchmark-cache"


def arguments(description, data=False):
    warnings.simplefilter("ignore")
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=data, help="the folder with catalog.json and the datasets")
    parser.add_argument("parts", nargs="*", help="run only these parts of the script")
    return parser.parse_args()


def run_parts(description, parts, data=False):
    """Call each function of `parts`, or those named on the command line, with the data folder."""
    given = arguments(description, data)
    for part in parts:
        if not given.parts or part.__name__ in given.parts:
            part(given.data)


def best_seconds(function, prepare=lambda: None, budget=1.5):
    """The fastest of as many calls as fit the budget, and of at least two unless the first takes seconds."""
    times = []
    while (sum(times) < budget and len(times) < 30) or (len(times) == 1 and times[0] < 2):
        argument = prepare()
        start = perf_counter()
        function() if argument is None else function(argument)
        times.append(perf_counter() - start)
    return min(times)


def scored_folds(folder, score, names=(), folds=None):
    """A row per dataset, fold and arm, from `score(data, fold)`. Each call has one core."""

    def rows(name, fold):
        warnings.simplefilter("ignore")
        return [
            {"dataset": name, "fold": fold, "arm": arm, **row} for arm, row in score(load(folder, name), fold).items()
        ]

    tasks = [(name, fold) for name in names or catalog(folder) for fold in range(load(folder, name).n_folds)[:folds]]
    found = pd.DataFrame(
        [row for part in Parallel(-1, verbose=3)(delayed(rows)(*task) for task in tasks) for row in part]
    )
    CACHE.mkdir(exist_ok=True)
    found.to_csv(CACHE / f"{Path(sys.argv[0]).stem}.csv", index=False)
    return found


def with_error(ratios):
    """The geometric mean of ratios, with its standard error."""
    logs = np.log(ratios.dropna())
    return f"{np.exp(logs.mean()):.3f} ± {np.exp(logs.mean()) * logs.sem():.3f}"


def seconds(value):
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def times(ratio):
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.2f}x"


def publish(name, table):
    """Print a table, and put it between the markers of that name in the docs."""
    rows = [[table.index.name or "", *table.columns], ["---"] * (table.shape[1] + 1), *table.itertuples()]
    text = "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)
    print(f"\n{name}\n{text}", flush=True)
    block = re.compile(rf"(<!-- {name} -->\n).*?(<!-- /{name} -->)", re.DOTALL)
    for page in [*DOCS.parent.glob("README.md"), *DOCS.rglob("*.md")]:
        content = page.read_text(encoding="utf-8")
        if block.search(content):
            page.write_text(block.sub(lambda found: f"{found[1]}{text}\n{found[2]}", content), encoding="utf-8")
