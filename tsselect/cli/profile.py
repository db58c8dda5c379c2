"""`tsselect profile`."""

from argparse import Namespace

from tsselect.analysis.profile import plot_correlation, profile
from tsselect.cli.shared import draw_to_files, print_json, read_options, records, save_figure
from tsselect.files.reading import read_file
from tsselect.files.saving import check_outputs
from tsselect.report.text import terminal_table


def run(arguments: Namespace) -> None:
    check_outputs([arguments.file], [arguments.plot])
    table = read_file(arguments.file, read_options(arguments), required=())
    frame, keys = table.data, table.keys
    options = {"method": arguments.correlation, "segment_col": keys.segment, "time_col": keys.time}
    found = profile(frame, **options)
    if arguments.plot:
        draw_to_files()
        save_figure(plot_correlation(frame, **options), arguments.plot)
    n_segments = 1 if keys.segment is None else frame[keys.segment].nunique()
    if arguments.json:
        print_json({"rows": len(frame), "segments": n_segments, "profile": records(found)})
    else:
        span = "" if keys.time is None else f", from {frame[keys.time].min()} to {frame[keys.time].max()}"
        print(f"{len(frame):,} rows in {n_segments:,} segments{span}\n\n{terminal_table(found)}")
