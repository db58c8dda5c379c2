"""`tsselect inputs`."""

from argparse import Namespace

import pandas as pd

from tsselect._utils.writing import write_text
from tsselect.analysis.input_plots import plot_inputs
from tsselect.analysis.input_value import SAMPLED_CELLS, input_value
from tsselect.cli.series import read_series
from tsselect.cli.shared import draw_to_files, print_json, print_lines, records
from tsselect.files.saving import check_outputs
from tsselect.report.text import number, terminal_table


def run(arguments: Namespace) -> None:
    check_outputs([arguments.file], [arguments.report])
    series = read_series(arguments)
    data, notes = series.data(SAMPLED_CELLS)
    worth = input_value(data, series.search(arguments), n_folds=arguments.folds)
    notes = [*series.leaks.sentences, *notes]
    if arguments.report:
        draw_to_files()
        from tsselect.report.pages import picture, render, table

        titles = {
            "worth": "What each input is worth",
            "lags": "At which lags it acts",
            "effects": "The shape of its effect",
        }
        sections = {"Read this first": notes, "Inputs": [table(worth[["known", "verdict", "explanation"]])]}
        sections |= {title: [picture(plot_inputs(worth, data, kind), title)] for kind, title in titles.items()}
        helpful = ", ".join(worth.index[worth["verdict"] == "helps"])
        verdict = (
            f"These inputs lower the error: {helpful}." if helpful else "No input clearly lowers the error by itself."
        )
        write_text(render("tsselect: inputs", verdict, sections), arguments.report)
    if arguments.json:
        print_json({"leaks": series.leaks.records, "notes": notes, "inputs": records(worth)})
        return
    print_lines(notes)
    low, high, change = (
        worth[name].map(lambda value: number(value, "+.1%")) for name in ("change_low", "change_high", "change")
    )
    shown = {"known": worth["known"], "error": change, "95% interval": low + " to " + high, "verdict": worth["verdict"]}
    print(terminal_table(pd.DataFrame(shown | {"": worth["explanation"].str.partition(". ")[2]})))
