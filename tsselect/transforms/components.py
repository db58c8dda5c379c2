"""ETNA's target components after a search.

ETNA brings them back to the target's units by scaling all of them with the forecast. The model's components explain
only the departure from the reference level, so that would credit them with the level as well.
"""

from functools import partial

import numpy as np
import pandas as pd
from etna.datasets import TSDataset

_METHOD = "_inverse_transform_target_components"


def keep_level_apart(ts: TSDataset, level: pd.DataFrame, name: str) -> None:
    """Call it once the target is back in its units. The components, which ETNA holds back until last, will follow."""
    forecast = _by_segment(ts.to_pandas(features=["target"]))
    setattr(ts, _METHOD, partial(_put_back, ts, _by_segment(level), forecast, f"target_component_{name}"))


def _put_back(
    ts: TSDataset,
    level: pd.DataFrame,
    forecast: pd.DataFrame,
    name: str,
    target_components_df: pd.DataFrame,
    target_df: pd.DataFrame,
) -> None:
    delattr(ts, _METHOD)
    departure, final = _by_segment(target_df), _by_segment(ts.to_pandas(features=["target"]))
    per_departure = ((forecast - level) / departure).replace([np.inf, -np.inf], np.nan).fillna(0)
    parts = target_components_df.mul(per_departure, level="segment")
    for segment in level:
        parts[segment, name] = parts.get((segment, name), 0) + forecast[segment] - parts[segment].sum(axis=1)
    later = (final / forecast).replace([np.inf, -np.inf], np.nan).fillna(1)  # what earlier transforms did, as in ETNA
    if ts.target_components_names:
        ts.drop_target_components()
    ts.add_target_components(parts.mul(later, level="segment").sort_index(axis=1))


def _by_segment(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.droplevel("feature", axis=1)
