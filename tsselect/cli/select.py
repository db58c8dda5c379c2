"""`tsselect select`."""

import json
from argparse import Namespace
from typing import Any

from tsselect.cli.shared import build_selector, draw_to_files, print_json, read_options, tell
from tsselect.files.reading import Keys, find_keys, is_parquet, read_table
from tsselect.files.saving import check_outputs, save_table
from tsselect.report.text import terminal_table

_LARGE_FILE_BYTES = 50 * 2**20


def run(arguments: Namespace) -> None:
    check_outputs([arguments.file], [arguments.save, arguments.report], table=arguments.output)
    selector = build_selector(arguments.method, top_k=arguments.top_k, horizon=arguments.horizon)
    if arguments.top_k is not None and not hasattr(selector, "top_k"):
        raise ValueError(f"--method {arguments.method} chooses how many features to keep; leave out --top-k.")
    if arguments.scheduler:
        selection = _on_cluster(selector, arguments)
    else:
        if arguments.file.is_file() and arguments.file.stat().st_size > _LARGE_FILE_BYTES:
            tell(f"Reading {arguments.file} ...")
        table = read_table(arguments.file, read_options(arguments))
        selection = _fit(selector, table.frame, table.keys)
        if arguments.output:
            kept = {*table.keys.names, *selection.kept}
            reduced = table.frame.drop(columns=[name for name in table.frame if name not in kept])
            if table.zoned_times is not None:
                reduced[table.keys.timestamp] = table.zoned_times
            save_table(reduced, arguments.output)
    document = selection.to_json(arguments.save)
    if arguments.report:
        draw_to_files()
        selection.to_html(arguments.report)
    if arguments.json:
        print_json(json.loads(document))
    else:
        print(terminal_table(selection.to_frame()) + (f"\n\n{selection.note}" if selection.note else ""))


def _fit(selector: Any, frame: Any, keys: Keys) -> Any:
    selector.set_params(segment_col=keys.segment, time_col=keys.timestamp)
    features = frame.copy(deep=False)
    target = features.pop(keys.target)
    return selector.fit(features, target).selection_


def _on_cluster(selector: Any, arguments: Namespace) -> Any:
    if not is_parquet(arguments.file):
        raise ValueError("--scheduler needs a Parquet file or folder that the workers can read.")
    if arguments.output:
        raise ValueError("--output writes one local file, so it cannot go with --scheduler. Use --save.")
    try:
        import dask.dataframe as dd
        from distributed import Client
    except ImportError as error:
        raise ImportError("--scheduler needs Dask. Install tsselect with its dask extra, tsselect[dask].") from error
    options = read_options(arguments)
    with Client(arguments.scheduler, timeout=10):
        frame = dd.read_parquet(arguments.file.resolve(), index=False)
        keys = find_keys(list(frame.columns), options, ("target", "segment"))
        frame = frame.drop(columns=list(options.ignore)).astype(dict.fromkeys(options.categorical, "category"))
        tell(f"Selecting from {frame.npartitions} partitions ...")
        return _fit(selector, frame, keys)
