"""Timing, arguments, and writing a result into the docs."""

import argparse
import re
import warnings
from pathlib import Path
from time import perf_counter

DOCS = Path(__file__).parent.parent / "docs"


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
    for page in DOCS.glob("*.md"):
        content = page.read_text(encoding="utf-8")
        if block.search(content):
            page.write_text(block.sub(lambda found: f"{found[1]}{text}\n{found[2]}", content), encoding="utf-8")
