"""Tables as people read them."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd


def number(value: Any, pattern: str = ".4g") -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float) and 1e4 <= abs(value) < 1e12:
        pattern = pattern.replace(".4g", ",.0f").replace(".3g", ",.0f")
    return format(value, pattern) if isinstance(value, float) else str(value)


def printable(text: object) -> str:
    """Control characters in a name must not act on a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], str(text))


def summary_table(summary: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    def column(name: str, pattern: str) -> list[str]:
        return [number(float(value), pattern) for value in summary[name]]

    intervals = zip(column("change_low", "+.3g"), column("change_high", "+.3g"), strict=True)
    table = {
        **{metric: column(metric, ".4g") for metric in metrics},
        "change": column("change", "+.3g"),
        "95% interval": [f"{low} to {high}" if low else "" for low, high in intervals],
        "verdict": list(summary["verdict"]),
        "features": column("n_features", ".0f"),
        "seconds": column("seconds", ".1f"),
        "selecting": column("selection_seconds", ".2f"),
        "rows": column("training_rows", ",.0f"),
        "stability": column("stability", ".0%"),
    }
    if summary["missing_targets"].max() > 0:
        table["skipped targets"] = column("missing_targets", ",.0f")
    return pd.DataFrame(table, index=summary.index)


def terminal_table(table: pd.DataFrame) -> str:
    """Left-aligned columns, the index first."""
    rows = [[str(table.index.name or ""), *map(str, table.columns)]]
    rows += [[printable(number(cell)) for cell in row] for row in table.itertuples()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
