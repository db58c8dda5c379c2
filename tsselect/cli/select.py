"""`tsselect select`."""

import json
from argparse import Namespace
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from tsselect.cli.leaks import Leaks
from tsselect.cli.shared import (
    build_selector,
    draw_to_files,
    named_columns,
    print_json,
    print_lines,
    read_options,
    tell,
)
from tsselect.files.keys import all_parts, key_columns, lacking
from tsselect.files.parquet import is_parquet, open_parquet, pieces_of, read_piece
from tsselect.files.reading import read_file
from tsselect.files.saving import check_outputs, save_table
from tsselect.panel.frames import Keys
from tsselect.report.text import terminal_table

_LARGE_FILE_BYTES = 50 * 2**20


def run(arguments: Namespace) -> None:
    check_outputs([arguments.file], [arguments.save, arguments.report], table=arguments.output)
    selector = build_selector(arguments.method, top_k=arguments.top_k, horizon=arguments.horizon)
    if arguments.top_k is not None and not hasattr(selector, "top_k"):
        raise ValueError(f"--method {arguments.method} chooses how many features to keep; leave out --top-k.")
    leaks: list[dict[str, Any]] = []
    if arguments.scheduler:
        selection = _on_cluster(selector, arguments)
    else:
        selection, leaks = _in_memory(selector, arguments)
    document = selection.to_json(arguments.save)
    if arguments.report:
        draw_to_files()
        selection.to_html(arguments.report)
    if arguments.json:
        print_json({"leaks": leaks} | json.loads(document))
    else:
        print_lines([leak["explanation"] for leak in leaks])
        print(terminal_table(selection.to_frame()))
        if selection.note:
            print(f"\n{selection.note}")


def _in_memory(selector: Any, arguments: Namespace) -> tuple[Any, list[dict[str, Any]]]:
    """The selection and the leaks. The reduced table is written here, if it is asked for."""
    if arguments.file.is_file() and arguments.file.stat().st_size > _LARGE_FILE_BYTES:
        tell(f"Reading {arguments.file} ...")
    table = read_file(arguments.file, read_options(arguments))
    parts = all_parts(table.parts)
    others = [name for name in table.frame if name not in (*parts, *table.keys.names)]
    vouched = named_columns(arguments.known_future, others, "--known-future")
    frame = _only(table.frame, [*table.keys.names, *others])
    leaks = Leaks(frame, table.keys, arguments.horizon or 1, others, vouched, table.is_added)
    selection = _fit(selector, _only(frame, [name for name in frame if name not in leaks.left_out]), table.keys)
    reasons = selection.reasons | dict.fromkeys(leaks.left_out, "leak: a function of the target")
    selection = replace(selection, reasons=reasons)
    if arguments.output:
        reduced = _only(table.frame, [name for name in table.frame if name in (*parts, *selection.kept)])
        if table.zoned_times is not None and table.is_added is None:
            reduced[table.keys.time] = table.zoned_times
        save_table(reduced, arguments.output)
    return selection, leaks.records


def _only(frame: pd.DataFrame, names: list[Any]) -> pd.DataFrame:
    """Without the copy that indexing makes."""
    return pd.DataFrame({name: frame[name] for name in names}, copy=False)


def _fit(selector: Any, frame: Any, keys: Keys) -> Any:
    selector.set_params(segment_col=keys.segment, time_col=keys.time)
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
    data = open_parquet(arguments.file.resolve())
    options = read_options(arguments).spelt_as(data.schema.names)
    parts = key_columns(data.schema.names, options)
    for role in ("target", "segment"):
        if not parts[role]:
            raise ValueError(lacking(role, data.schema.names))
    if max(map(len, parts.values())) > 1 or options.wide:
        raise ValueError("With --scheduler, the data must be long, with one column for each key.")
    names = [name for name in data.schema.names if name not in options.ignore]
    pieces = [piece for fragment in data.get_fragments() for piece in pieces_of(fragment)]
    with Client(arguments.scheduler, timeout=10):
        frame = dd.from_map(partial(read_piece, schema=data.schema, names=names), pieces, enforce_metadata=False)
        tell(f"Selecting from {frame.npartitions} partitions ...")
        frame = frame.astype(dict.fromkeys(options.categorical, "category"))
        return _fit(selector, frame, Keys(*(next(iter(columns), None) for columns in parts.values())))
