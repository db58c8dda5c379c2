"""Proof that a pipeline's feature reads the target within the horizon: change the target there, and see it move."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from etna.datasets import TSDataset

from tsselect.panel.wide import TARGET, dataset_features, dataset_grid
from tsselect.transforms.search import FeatureSearchTransform
from tsselect.transforms.selection import SelectingTransform

_SEGMENTS = 4


def steps_at_once(pipeline: Any) -> int:
    return min(getattr(pipeline, "step", pipeline.horizon), pipeline.horizon)


def featured(transforms: Sequence[Any], ts: TSDataset) -> TSDataset:
    """The dataset's own target, beside its regressors and all that the transforms make."""
    built = deepcopy(ts)
    built.fit_transform(_feature_steps(transforms))
    built.drop_features(
        [name for name in dataset_features(built) if name in ts.features and name not in built.regressors]
    )
    built.update_features_from_pandas(ts.to_pandas(features=[TARGET]))
    return built


def reach_of_features(transforms: Sequence[Any], ts: TSDataset, horizon: int) -> dict[str, int]:
    """For each feature that moves, the fewest steps before its own time that it reads the target; negative if ahead."""
    steps = _feature_steps(transforms)
    # A sample of the segments is enough, unless some step names them.
    is_plain = not ts.has_hierarchy() and all(type(step).__module__.startswith("etna.") for step in steps)
    ts = _few_segments(ts) if is_plain else deepcopy(ts)
    end = dataset_grid(ts, []).end
    origin, found = end - horizon, {}
    changed = _with_other_targets(ts, origin)
    ts.fit_transform(steps)
    changed.transform(steps)
    before, after = (dataset_grid(data, dataset_features(data)) for data in (ts, changed))
    for name in after.inputs:
        old, new = (grid.window(0, end + 1, name) for grid in (before, after))
        is_same = np.isclose(old, new, rtol=1e-7, atol=0, equal_nan=True)
        if len(moved := np.flatnonzero(~is_same.all(axis=1))):
            found[name] = int(moved[0]) - origin - 1
    return found


def _feature_steps(transforms: Sequence[Any]) -> list[Any]:
    """Copies of all that come before a search, but for our selections, which would hide what they drop."""
    stop = next((at for at, step in enumerate(transforms) if isinstance(step, FeatureSearchTransform)), None)
    return deepcopy([step for step in transforms[:stop] if not isinstance(step, SelectingTransform)])


def _few_segments(ts: TSDataset) -> TSDataset:
    names = sorted(ts.segments)[:: max(1, len(ts.segments) // _SEGMENTS)][:_SEGMENTS]
    few = TSDataset(ts.to_pandas()[names], ts.freq)
    few.regressors.extend(ts.regressors)
    return few


def _with_other_targets(ts: TSDataset, origin: int) -> TSDataset:
    """Some higher and some lower than ever, so that every statistic moves; a positive series stays positive."""
    ts, target = deepcopy(ts), ts.to_pandas(features=[TARGET])
    values = target.to_numpy(dtype=float, copy=True)
    high, low = target.max().to_numpy(), target.min().to_numpy()
    shares = np.random.default_rng(0).uniform(0.2, 0.8, values[origin + 1 :].shape)
    lower = np.where(low >= 0, low * shares, low * (1 + shares))
    is_high = (np.arange(len(shares))[:, None] + np.arange(shares.shape[1])) % 2 == 0
    values[origin + 1 :] = np.where(is_high, high + (high - low + abs(high)) * shares, lower)
    ts.update_features_from_pandas(pd.DataFrame(values, target.index, target.columns))
    return ts
