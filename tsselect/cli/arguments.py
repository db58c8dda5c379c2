"""What the commands accept."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from tsselect import __version__

METHODS = {
    "mrmr": "MRMRSelector",
    "gale-shapley": "GaleShapleySelector",
    "tree": "TreeSelector",
    "auto": "AutoSelector",
    "relevance": "RelevanceSelector",
    "quality": "QualitySelector",
    "collinearity": "CollinearitySelector",
    "elastic-net": "ElasticNetSelector",
    "sequential": "SequentialSelector",
    "recursive": "RecursiveSelector",
    "shadow": "ShadowSelector",
    "random": "RandomSelector",
}
COMPARED = ["tree", "gale-shapley", "mrmr", "auto"]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"tsselect: error: {message} (see {self.prog} --help)\n")


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1; got {text!r}")
    return int(text)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="tsselect",
        description="Pick the features that a forecasting pipeline should keep, and see whether that helps.",
        epilog="examples:\n  tsselect demo\n  tsselect compare sales.csv --horizon 14\n  tsselect select table.csv",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"tsselect {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *examples: str) -> Any:
        added = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog="examples:\n" + "\n".join(f"  tsselect {name} {example}" for example in examples),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        added.add_argument("--json", action="store_true", help="print the result as JSON")
        added.add_argument("--traceback", action="store_true", help="show where an error arose")
        return added

    demo = command("demo", "compare the selectors on the built-in flights data", "--output results")
    demo.add_argument("--output", type=Path, default="tsselect-demo", metavar="FOLDER", help="default: tsselect-demo")
    compare = command(
        "compare",
        "build features from a long table, and backtest selectors against keeping them all",
        "sales.csv --horizon 14 --holidays US --known-future price",
        "sales.csv --pipeline pipeline.yaml --method mrmr --top-k 10",
    )
    _add_compare(compare)
    select = command(
        "select",
        "rank the columns of a table of ready-made features",
        "features.csv --method mrmr --top-k 20 --output reduced.csv --save selection.json",
        "parquet_folder --scheduler tcp://127.0.0.1:8786 --json",
    )
    _add_select(select)
    profile = command("profile", "describe each column and its faults", "features.csv --plot correlation.png")
    profile.add_argument("--plot", type=Path, metavar="PNG", help="save a clustered correlation heatmap")
    profile.add_argument("--correlation", choices=["pearson", "spearman"], default="pearson")
    for reader in (compare, select, profile):
        _add_reading(reader)
    return parser


def _many(help_text: str, metavar: str, **options: Any) -> dict[str, Any]:
    return {"action": "append", "default": [], "metavar": metavar, "help": f"{help_text} (repeatable)", **options}


def _add_compare(parser: Any) -> None:
    add = parser.add_argument
    add("--horizon", type=_positive, metavar="N", help="steps to forecast; needed unless --pipeline has it")
    add("--known-future", **_many("known in advance; other columns are lagged", "COLUMN[,COLUMN]"))
    add("--holidays", **_many("a country's code, such as US", "CODE"))
    add("--pipeline", type=Path, metavar="YAML", help="your own pipeline, in place of the generic one")
    add("--method", **_many(f"default: {', '.join(COMPARED)}; any of select's", "NAME", choices=METHODS))
    add("--top-k", type=_positive, metavar="K", help="features to keep (default: 20; auto chooses)")
    add("--folds", type=_positive, default=5, metavar="N", help="default: 5")
    add("--metric", choices=["SMAPE", "MAE", "RMSE", "WAPE"], default="SMAPE", help="default: SMAPE")
    add("--iterations", type=_positive, default=250, metavar="N", help="of the generic CatBoost model (default: 250)")
    add("--freq", help="a pandas frequency, such as D or 15min (default: inferred)")
    add("--jobs", type=_positive, default=1, metavar="N", help="processes to spread folds and arms over")
    add("--checkpoint", type=Path, metavar="FOLDER", help="keep finished folds here, and resume from them")
    add("--report", type=Path, default="tsselect-report.html", metavar="HTML", help="default: tsselect-report.html")


def _add_select(parser: Any) -> None:
    add = parser.add_argument
    add("--method", choices=METHODS, default="mrmr", metavar="NAME", help=f"{', '.join(METHODS)} (default: mrmr)")
    add("--top-k", type=_positive, metavar="K", help="features to keep (default: 20, or the method's own choice)")
    add("--horizon", type=_positive, metavar="N", help="steps to forecast, for methods that validate (default: 1)")
    add("--output", type=Path, metavar="TABLE", help="write the reduced table: .csv, .csv.gz or .parquet")
    add("--save", type=Path, metavar="JSON", help="write the selection, for FixedSelector.load")
    add("--report", type=Path, metavar="HTML", help="write a report")
    add("--scheduler", metavar="ADDRESS", help="leave Parquet data on this Dask cluster's workers")


def _add_reading(parser: Any) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="CSV (also .gz, .bz2, .xz, .zip), Parquet or xlsx")
    add = parser.add_argument_group("reading the file").add_argument
    add("--timestamp", metavar="COLUMN", help="default: timestamp or ds, in any case")
    add("--segment", metavar="COLUMN", help="default: segment or unique_id, if there is one")
    add("--target", metavar="COLUMN", help="default: target or y")
    add("--ignore", **_many("leave out", "COLUMN"))
    add("--categorical", **_many("holds labels, not numbers", "COLUMN"))
    add("--missing", **_many("means a missing value", "WORD"))
    add("--encoding", default="utf-8", help="default: utf-8")
    add("--sheet", metavar="NAME", help="of an xlsx file")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    add("--date-format", metavar="FORMAT", help="day-first, month-first, excel, unix, steps, or such as %%d.%%m.%%Y")
    add("--duplicates", choices=["first", "last", "mean", "sum"], help="what to make of a repeated timestamp")
