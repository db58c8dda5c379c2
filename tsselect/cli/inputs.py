"""`tsselect inputs`."""

from argparse import Namespace

import pandas as pd

from tsselect._utils.writing import write_text
from tsselect.analysis.input_plots import plot_inputs
from tsselect.analysis.input_value import SAMPLED_CELLS, input_value
from tsselect.backtest.data import Data
from tsselect.cli.series import read_series
from tsselect.cli.shared import draw_to_files, print_json, print_lines, records
from tsselect.files.saving import check_outputs
from tsselect.report.text import number, terminal_table

_PLOTS = {"worth": "What each input is worth", "lags": "At which lags it acts", "effects": "The shape of its effect"}


def run(arguments: Namespace) -> None:
    check_outputs([arguments.file], [arguments.report])
    series = read_series(arguments)
    data, notes = series.data(SAMPLED_CELLS)
    worth = input_value(data, series.search(arguments), n_folds=arguments.folds)
    notes = [*series.leaks.sentences, *notes]
    if arguments.report:
        write_text(_page(worth, data, notes), arguments.report)
    if arguments.json:
        print_json({"leaks": series.leaks.records, "notes": notes, "inputs": records(worth)})
    else:
        print_lines(notes)
        print(terminal_table(_table(worth)))


def _page(worth: pd.DataFrame, data: Data, notes: list[str]) -> str:
    draw_to_files()
    from tsselect.report.pages import picture, render, table

    sections = {"Read this first": notes, "Inputs": [table(worth[["known", "verdict", "explanation"]])]}
    sections |= {title: [picture(plot_inputs(worth, data, kind), title)] for kind, title in _PLOTS.items()}
    helpful = ", ".join(worth.index[worth["verdict"] == "helps"])
    verdict = f"These inputs lower the error: {helpful}." if helpful else "No input clearly lowers the error by itself."
    return render("tsselect: inputs", verdict, sections)


def _table(worth: pd.DataFrame) -> pd.DataFrame:
    def percent(name: str) -> pd.Series:
        return worth[name].map(lambda value: number(value, "+.1%"))

    after_first_sentence = worth["explanation"].str.partition(". ")[2]
    columns = {
        "known": worth["known"],
        "error": percent("change"),
        "95% interval": percent("change_low") + " to " + percent("change_high"),
        "verdict": worth["verdict"],
        "": after_first_sentence,
    }
    return pd.DataFrame(columns)
