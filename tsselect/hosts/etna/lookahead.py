"""Proof that a pipeline's feature reads the target within the horizon: change the target there, and see it move."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from etna.datasets import TSDataset

from tsselect.features.plan import LEVEL, SIZE
from tsselect.panel.wide import TARGET, dataset_features, dataset_grid
from tsselect.transforms.dropping import DroppingTransform
from tsselect.transforms.search import FeatureSearchTransform

_SEGMENTS = 4


def reach_of_features(transforms: Sequence[Any], ts: TSDataset, horizon: int, refit: bool) -> dict[str, int | None]:
    """For each feature that moves, how many steps before its own time it reads the target, at the least.

    That is negative if it reads ahead. With `refit`, it is None for one that moves only when the transforms are
    fitted again, as an encoding of the whole series does. Our own transforms only choose, so they are left out.
    """
    stop = next((at for at, step in enumerate(transforms) if isinstance(step, FeatureSearchTransform)), None)
    steps = [step for step in transforms[:stop] if not isinstance(step, DroppingTransform)]
    if not steps:
        return {}
    ts = ts if ts.has_hierarchy() else _few_segments(ts)
    end = dataset_grid(ts, []).end
    origin = end - horizon

    def features(data: TSDataset, fitted: list[Any] | None) -> tuple[dict[str, np.ndarray], list[Any]]:
        data, own = deepcopy(data), fitted or deepcopy(steps)
        data.transform(own) if fitted else data.fit_transform(own)
        names = [name for name in dataset_features(data) if name not in (LEVEL, SIZE)]
        grid = dataset_grid(data, names)
        return {name: grid.window(0, end + 1, name) for name in grid.inputs}, own

    before, fitted = features(ts, None)
    changed = _with_other_targets(ts, origin)
    found: dict[str, int | None] = {}
    for own in (fitted, None)[: 1 + refit]:
        for name, values in features(changed, own)[0].items():
            moved = np.flatnonzero(~np.isclose(values, before.get(name, values), 1e-7, 0, equal_nan=True).all(axis=1))
            if len(moved) and name not in found:
                found[name] = int(moved[0]) - origin - 1 if own else None
    return found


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
