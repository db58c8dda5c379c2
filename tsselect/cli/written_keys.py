"""A forecast's time and segment, written back as the file has them."""

import pandas as pd

from tsselect.cli.series import SeriesFile
from tsselect.files.dates import with_written_zone


def with_own_keys(forecast: pd.DataFrame, series: SeriesFile) -> pd.DataFrame:
    """The file's own key columns, then every other column of `forecast`. Totals may lack the time or the segment."""
    table = series.table
    time, segment = table.keys.time, table.keys.segment
    columns = dict(forecast.reset_index(drop=True).items())
    if time in columns and table.zoned_times is not None:
        columns[time] = with_written_zone(columns[time], table.zoned_times)
    if time in columns and table.time_parts is not None:
        columns.update(table.time_parts.write(columns.pop(time)).items())
    if segment in columns and len(table.parts["segment"]) > 1:
        parts = table.frame.set_index(segment)[table.parts["segment"]]
        columns.update(parts.loc[columns.pop(segment)].reset_index(drop=True).items())
    key_names = {*table.parts["timestamp"], *table.parts["segment"]}
    keys = {name: columns.pop(name) for name in table.frame if name in key_names and name in columns}
    return pd.DataFrame(keys | columns, copy=False)
