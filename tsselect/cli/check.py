"""`tsselect check`."""

from argparse import Namespace

from tsselect.cli.arguments import STALE_STATUS
from tsselect.cli.series import read_series
from tsselect.cli.shared import print_json
from tsselect.forecast.forecaster import DirectForecaster
from tsselect.report.text import printable


def run(arguments: Namespace) -> int:
    forecaster = DirectForecaster.load(arguments.model, allow_pickle=arguments.allow_pickle)
    series = read_series(arguments, forecaster.plan_, forecaster.input_names_)
    check = forecaster.check_grid(series.grid)
    if arguments.json:
        print_json(check.to_dict())
    else:
        print("\n".join(map(printable, check.sentences)))
    return STALE_STATUS if check.is_stale else 0
