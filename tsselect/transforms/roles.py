"""Which of a dataset's columns a transform works on."""

from collections.abc import Iterable
from dataclasses import dataclass

from etna.datasets import TSDataset

from tsselect._utils.names import FeatureNames, as_names, listed, named_features
from tsselect._utils.warn import warn
from tsselect.features.plan import LEVEL, SIZE
from tsselect.panel.wide import TARGET, dataset_features


@dataclass
class Roles:
    candidates: list[str]
    outside: list[str]  # left alone: `features_to_use` does not name them, or they carry a search's reference level
    unknown: list[str]  # not known in advance, and so of no use to ETNA's models


def normalise_names(features_to_use: FeatureNames) -> str | list[str]:
    if not isinstance(features_to_use, Iterable):
        raise TypeError(f"features_to_use must be 'all', a name or a list of names; got {features_to_use!r}.")
    return features_to_use if isinstance(features_to_use, str) else as_names(features_to_use)


def require_named_regressors(ts: TSDataset) -> None:
    if None in ts.regressors:
        raise ValueError("An earlier transform, such as TrendTransform, left its column unnamed. Give it out_column.")


def assign_roles(ts: TSDataset, features_to_use: FeatureNames, known_only: bool = True) -> Roles:
    require_named_regressors(ts)
    if TARGET in as_names(features_to_use):
        raise ValueError("features_to_use names 'target', which is what the features predict.")
    everything = dataset_features(ts)
    features = [name for name in everything if name not in (LEVEL, SIZE)]
    named = named_features(features_to_use, features)
    if named is not None:
        return Roles(sorted(named), [name for name in everything if name not in named], [])
    regressors = set(ts.regressors)
    known = [name for name in features if name in regressors and known_only]
    unknown = [name for name in features if name not in regressors] if known else []
    if unknown:
        warn(
            f"Dropping {listed(unknown)}: not known in advance, so ETNA's models would ignore them. "
            "Lag them, list them in known_future, or name them in features_to_use."
        )
    return Roles(known or features, [name for name in everything if name in (LEVEL, SIZE)], unknown)
