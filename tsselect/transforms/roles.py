"""Which of a dataset's columns a transform works on."""

from collections.abc import Iterable
from dataclasses import dataclass

from etna.datasets import TSDataset

from tsselect._utils.names import listed, require_names
from tsselect._utils.warn import warn
from tsselect.panel.wide import TARGET, dataset_features

FeatureNames = str | Iterable[str]


@dataclass
class Roles:
    candidates: list[str]
    outside: list[str]  # left alone because `features_to_use` does not name them
    unknown: list[str]  # not known in advance, and so of no use to ETNA's models


def normalise_names(features_to_use: FeatureNames) -> str | list[str]:
    if isinstance(features_to_use, str):
        return features_to_use
    if not isinstance(features_to_use, Iterable):
        raise TypeError(f"features_to_use must be 'all', a name or a list of names; got {features_to_use!r}.")
    return sorted(features_to_use) if isinstance(features_to_use, set) else list(features_to_use)


def assign_roles(ts: TSDataset, features_to_use: FeatureNames, known_only: bool = True) -> Roles:
    features, names = dataset_features(ts), normalise_names(features_to_use)
    if None in ts.regressors:
        raise ValueError("An earlier transform, such as TrendTransform, left its column unnamed. Give it out_column.")
    if names != "all":
        named = {names} if isinstance(names, str) else set(names)
        if TARGET in named:
            raise ValueError("features_to_use names 'target', which is what the features predict.")
        require_names(sorted(named, key=str), features, "features_to_use")
        return Roles(sorted(named), [name for name in features if name not in named], [])
    regressors = set(ts.regressors)
    known = [name for name in features if name in regressors and known_only]
    unknown = [name for name in features if name not in regressors] if known else []
    if unknown:
        warn(
            f"Dropping {listed(unknown)}: not known in advance, so ETNA's models would ignore them. "
            "Lag them, list them in known_future, or name them in features_to_use."
        )
    return Roles(known or features, [], unknown)
