"""Times that are written with their offsets from UTC."""

import pandas as pd

ZONE = r"(?<=\d:\d\d)(?:\.0+)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)$"


def offsets(text: pd.Series) -> pd.Series:
    """Each time's offset, 0 where it has none."""
    zones = text.str.extract(ZONE)[0].astype(object).fillna("")
    parts = zones.str.extract(r"(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?")
    shift = 60 * parts["hours"].astype(float).fillna(0) + parts["minutes"].astype(float).fillna(0)
    return pd.to_timedelta(shift.where(parts["sign"] != "-", -shift), unit="min")


def steadier_clock(local: pd.Series, universal: pd.Series) -> pd.Series:
    """Local time, which calendars follow, unless a change of clocks leaves a hole or a repeat that UTC does not."""

    def steadiness(times: pd.Series) -> tuple[int, int]:
        gaps = times.drop_duplicates().sort_values().diff()
        return len(gaps), max(gaps.value_counts(), default=0)

    return universal if steadiness(universal) > steadiness(local) else local


def iso_times(labels: pd.Index) -> pd.Index:
    text = pd.Series(labels, dtype=object)
    local = pd.to_datetime(text.str.replace(ZONE, "", regex=True), format="ISO8601")
    shifts = offsets(text)
    if shifts.nunique() == 1:
        return pd.to_datetime(labels, format="ISO8601")
    times = steadier_clock(local, local - shifts)
    return pd.Index(times) if times is local else pd.DatetimeIndex(times).tz_localize("UTC")
