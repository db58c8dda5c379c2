"""What the commands accept."""

import argparse
from collections.abc import Sequence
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
METRICS = ["SMAPE", "MAE", "RMSE", "WAPE", "MASE", "BIAS"]
STALE_STATUS = 3  # 1 is an error, and 2 a wrong argument
_SIGNS = {"-1": -1, "-": -1, "1": 1, "+1": 1, "+": 1}
_AIM = "MAE aims at medians, RMSE at means, which add up (default: means where medians would add up short)"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"tsselect: error: {message} (see {self.prog} --help)\n")


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1; got {text!r}")
    return int(text)


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be numbers, with commas between them; got {text!r}") from None


def _bounds(text: str) -> str | tuple[float | None, float | None]:
    if text.lower() == "auto":
        return "auto"
    try:
        least, most = (None if end.strip().lower() in ("", "none") else float(end) for end in text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be LEAST,MOST, such as 0,100 or none,100; got {text!r}") from None
    return least, most


def _signs(text: str) -> list[tuple[str, int]]:
    signs = []
    for item in text.split(","):
        name, _, sign = item.rpartition("=")
        if not name or sign.strip() not in _SIGNS:
            raise argparse.ArgumentTypeError(f"must be such as price=-1 or promotion=+1; got {item!r}")
        signs.append((name.strip(), _SIGNS[sign.strip()]))
    return signs


def _member(text: str) -> dict[str, str]:
    """The settings of a `Chronos`."""
    kind, _, model = text.partition("=")
    if kind.lower() != "chronos":
        raise argparse.ArgumentTypeError(f"must be chronos, or chronos=FOLDER; got {text!r}")
    return {"model": model} if model else {}


def _metric(choices: Sequence[str], help_text: str) -> dict[str, Any]:
    """`auto` is the same as leaving the option out."""
    offered = ["auto", *choices]

    def metric(text: str) -> str | None:
        if text.lower() == "auto":
            return None
        if text.upper() not in choices:
            raise argparse.ArgumentTypeError(f"invalid choice: {text!r} (choose from {', '.join(offered)})")
        return text.upper()

    return {"type": metric, "metavar": "|".join(offered), "help": help_text}


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="tsselect",
        description="Find the features that a forecast should have, and see whether they help.",
        epilog="examples:\n  tsselect demo\n  tsselect compare sales.csv --horizon 14\n"
        "  tsselect forecast sales.csv --horizon 14",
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

    demo = command("demo", "compare the search and the selectors on the built-in flights data", "--output results")
    demo.add_argument("--output", type=Path, default="tsselect-demo", metavar="FOLDER", help="default: tsselect-demo")
    compare = command(
        "compare",
        "backtest the feature search and the selectors against naive forecasts",
        "sales.csv --horizon 14 --holidays US --known-future price --save plan.json",
        "sales.csv --pipeline pipeline.yaml --method mrmr --top-k 10",
    )
    _add_compare(compare)
    forecast = command(
        "forecast",
        "forecast the steps after the last target",
        "sales.csv --horizon 14 --level 80 --output forecast.csv --report forecast.html --save-model model.zip",
        "sales.csv --model model.zip --total-by region --per W --quantiles 0.1,0.9",
        "sales.csv --plan plan.json --explain",
    )
    _add_forecast(forecast)
    check = command(
        "check",
        f"say whether a saved model has gone stale; if so, the exit status is {STALE_STATUS}",
        "sales.csv --model model.zip --json",
    )
    check.add_argument("--model", type=Path, metavar="ZIP", required=True, help="from forecast --save-model")
    _add_pickle(check)
    inputs = command("inputs", "find what each input column is worth", "sales.csv --horizon 14 --known-future price")
    _add_inputs(inputs)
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
    for reader in (compare, forecast, check, inputs, select, profile):
        _add_reading(reader)
    return parser


def _many(help_text: str, metavar: str, **options: Any) -> dict[str, Any]:
    return {"action": "append", "default": [], "metavar": metavar, "help": f"{help_text} (repeatable)", **options}


def _add_series(parser: Any, horizon_help: str, needs_horizon: bool = False) -> None:
    add = parser.add_argument
    add("--horizon", type=_positive, metavar="N", required=needs_horizon, help=horizon_help)
    add("--known-future", **_many("known in advance; of other columns, only the past is used", "COLUMN[,COLUMN]"))
    add("--holidays", **_many("a country's code, such as US", "CODE[,CODE]"))
    add("--freq", help="a pandas frequency, such as D or 15min (default: inferred)")


def _add_signs(parser: Any) -> None:
    help_text = "a known input that may only lower (-1) or only raise (+1) the forecast"
    parser.add_argument("--signs", **_many(help_text, "COLUMN=SIGN", action="extend", type=_signs))


def _add_pickle(parser: Any) -> None:
    parser.add_argument("--allow-pickle", action="store_true", help="open a --model that holds code; trust it first")


def _add_compare(parser: Any) -> None:
    _add_series(parser, "steps to forecast; needed unless --pipeline has it")
    _add_signs(parser)
    add = parser.add_argument
    add("--method", **_many(f"default: {', '.join(COMPARED)}; any of select's", "NAME", choices=METHODS))
    add("--top-k", type=_positive, metavar="K", help="the most features to keep (default: 25; with --pipeline, 20)")
    add("--metric", **_metric(METRICS, "decides (default: SMAPE; WAPE or RMSE among many zeros)"))
    add("--level", type=float, metavar="PERCENT", help="also test intervals that should hold this much, such as 80")
    add("--folds", type=_positive, default=5, metavar="N", help="default: 5")
    add("--stride", type=_positive, metavar="N", help="steps between folds (default: the horizon)")
    add("--span", metavar="STEPS|year", help="spread the folds over this much of the latest history")
    add("--origin", **_many("a fold of your own: the last timestamp to train on", "TIME"))
    add("--save", type=Path, metavar="JSON", help="write the recommended arm's plan, fitted on all the data")
    add("--report", type=Path, default="tsselect-report.html", metavar="HTML", help="default: tsselect-report.html")
    add("--pipeline", type=Path, metavar="YAML", help="your own ETNA pipeline, in place of the feature search")
    add("--iterations", type=_positive, metavar="N", help="boosting rounds of the backtest's models (default: 60)")
    add("--jobs", type=_positive, default=1, metavar="N", help="processes to spread folds and arms over")
    add("--checkpoint", type=Path, metavar="FOLDER", help="keep finished folds here, and resume from them")


def _add_forecast(parser: Any) -> None:
    _add_series(parser, "steps to forecast (default: the plan's, or those of the rows with a blank target)")

    fitting = parser.add_argument_group("the model")
    saved = fitting.add_mutually_exclusive_group().add_argument
    saved("--plan", type=Path, metavar="JSON", help="fit these features, from --save, and search for none")
    saved("--model", type=Path, metavar="ZIP", help="use this model, from --save-model, and fit none")
    _add_pickle(fitting)
    add = fitting.add_argument
    add("--metric", **_metric(METRICS, _AIM))
    add("--top-k", type=_positive, metavar="K", help="the most features for the search to keep (default: 25)")
    _add_signs(fitting)
    add("--bounds", type=_bounds, metavar="LEAST,MOST", help="such as 0,100 or none,none (default: from the history)")
    add("--blend-with", **_many("add Chronos-2, which is downloaded if need be", "chronos[=FOLDER]", type=_member))

    add = parser.add_argument_group("the result").add_argument
    add(
        "--level",
        **_many("add an interval that holds this much, such as 80", "PERCENT", action="extend", type=_numbers),
    )
    add("--quantiles", **_many("add quantiles, such as 0.1,0.9", "SHARE[,SHARE]", action="extend", type=_numbers))
    add("--total-by", **_many("give totals of the series that share this column, or of all", "COLUMN|all"))
    add("--per", metavar="PERIOD", help="give totals over time: horizon, or a frequency such as W or MS")
    add("--explain", action="store_true", help="add the parts that each forecast is the sum of")
    add("--output", type=Path, metavar="TABLE", help=".csv, .csv.gz or .parquet (default: CSV to standard output)")
    add("--report", type=Path, metavar="HTML", help="write a page with pictures of the forecast")
    add("--save", type=Path, metavar="JSON", help="write the plan that was used")
    add("--save-model", type=Path, metavar="ZIP", help="write the fitted model, for --model and check")


def _add_inputs(parser: Any) -> None:
    _add_series(parser, "steps to forecast", needs_horizon=True)
    add = parser.add_argument
    add("--metric", **_metric(["MAE", "RMSE"], _AIM))
    add("--folds", type=_positive, default=6, metavar="N", help="default: 6")
    add(
        "--report", type=Path, metavar="HTML", help="write a report, with each input's lags and the shape of its effect"
    )


def _add_select(parser: Any) -> None:
    add = parser.add_argument
    add("--method", choices=METHODS, default="mrmr", metavar="NAME", help=f"{', '.join(METHODS)} (default: mrmr)")
    add("--top-k", type=_positive, metavar="K", help="features to keep (default: 20, or the method's own choice)")
    add("--horizon", type=_positive, metavar="N", help="steps to forecast, to validate and find leaks by (default: 1)")
    add("--known-future", **_many("really is known in advance, though it looks like a leak", "COLUMN[,COLUMN]"))
    add("--output", type=Path, metavar="TABLE", help="write the reduced table: .csv, .csv.gz or .parquet")
    add("--save", type=Path, metavar="JSON", help="write the selection, for FixedSelector.load")
    add("--report", type=Path, metavar="HTML", help="write a report")
    add("--scheduler", metavar="ADDRESS", help="leave Parquet data on this Dask cluster's workers")


def _add_reading(parser: Any) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="CSV (also .gz, .bz2, .xz, .zip), Parquet or xlsx")
    add = parser.add_argument_group("reading the file").add_argument
    add("--timestamp", **_many("default: timestamp or ds, or the only dates; or parts, as year and week", "COLUMN"))
    add("--segment", **_many("default: segment or unique_id, if there is one", "COLUMN"))
    add("--target", metavar="COLUMN", help="default: target or y, or the only numbers")
    add("--wide", action="store_true", help="each series, or each period, has a column of its own")
    add("--absent", choices=["zero", "gap"], help="what a date without a row means")
    add("--ignore", **_many("leave out", "COLUMN"))
    add("--categorical", **_many("holds labels, not numbers", "COLUMN"))
    add("--missing", **_many("means a missing value; a word, or a number as in --missing=-999", "WORD"))
    add("--zero", **_many("means zero, as in --zero=-", "WORD"))
    add("--real", **_many("is a real value, though it looks like a code for a missing one", "NUMBER"))
    add("--encoding", default="utf-8", help="default: utf-8")
    add("--sheet", metavar="NAME", help="of an xlsx file")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    add("--date-format", metavar="FORMAT", help="day-first, month-first, excel, unix, steps, or such as %%d.%%m.%%Y")
    add("--duplicates", choices=["first", "last", "mean", "sum"], help="what to make of a repeated timestamp")
