"""LightGBM's text of a model, checked before LightGBM reads it: a wrong count or index there ends the process."""

import re
from typing import Any

import numpy as np

_END = "\nend of trees\n"
_BY_SPLIT = ("split_feature", "threshold", "decision_type", "left_child", "right_child")


def read_booster(text: str) -> Any:
    import lightgbm

    trees, end, _ = text.partition(_END)
    if not end:
        raise ValueError("a model's text is cut short")
    header, *blocks = re.split(r"\nTree=\d+\n", trees)
    settings = _fields(header)
    if (settings["num_class"], settings["num_tree_per_iteration"]) != ("1", "1"):
        raise ValueError("a model has more than one output")
    for block in blocks:
        _check_tree(_fields(block), int(settings["max_feature_idx"]))
    try:
        # With `tree_sizes`, LightGBM trusts those offsets, and reads on threads that cannot report an error.
        return lightgbm.Booster(model_str=re.sub(r"\ntree_sizes=.*", "", trees) + _END)
    except lightgbm.basic.LightGBMError as error:
        raise ValueError(f"LightGBM cannot read a model: {error}") from error


def _fields(block: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in block.splitlines() if "=" in line)


def _check_tree(fields: dict[str, str], last_feature: int) -> None:
    leaves = int(fields["num_leaves"])
    values = np.array(fields["leaf_value"].split(), dtype=float)
    splits = {name: np.array(fields[name].split(), dtype=float) for name in _BY_SPLIT}
    if len(values) != leaves or {len(it) for it in splits.values()} != {leaves - 1} or not np.isfinite(values).all():
        raise ValueError("a tree's leaves do not fit its splits")
    children = np.array([splits["left_child"], splits["right_child"]])
    # A child is a later split, or a leaf, written as a negative number.
    is_later_split = (children > np.arange(leaves - 1)) & (children < leaves - 1)
    is_leaf = (children < 0) & (children >= -leaves)
    has_feature = (splits["split_feature"] >= 0) & (splits["split_feature"] <= last_feature)
    is_categorical = splits["decision_type"] % 2 == 1
    has_labels = (splits["threshold"] >= 0) & (splits["threshold"] < int(fields["num_cat"]))
    if not ((is_later_split | is_leaf).all() and has_feature.all() and has_labels[is_categorical].all()):
        raise ValueError("a tree points outside itself")
