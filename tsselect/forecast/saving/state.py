"""A forecaster's attributes, to a file and back."""

import json
import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from tsselect._utils.names import as_names, listed
from tsselect.forecast.saving.archive import PICKLE, read_archive, write_archive
from tsselect.forecast.saving.plain_data import PartsReader, PartsWriter
from tsselect.search.search import FeatureSearch

_STATE = "forecaster.json"
_DAMAGE = (KeyError, TypeError, ValueError, AttributeError, IndexError, RecursionError, OverflowError)


def save_state(attributes: dict[str, Any], path: str | os.PathLike[str]) -> None:
    state = attributes | {"features": _plain_features(attributes), "blend_with": (), "selection_": None}
    writer = PartsWriter()
    document = json.dumps(writer.plain(state)).encode()
    write_archive({_STATE: document, **writer.parts}, path)


def load_state(path: str | os.PathLike[str], allow_pickle: bool) -> dict[str, Any]:
    parts = read_archive(path)
    pickled = dict.fromkeys(name.rpartition("-")[0] for name in parts if name.endswith(PICKLE))
    if pickled and not allow_pickle:
        raise ValueError(
            f"{path} holds {listed(pickled)} as a pickle, which can run any code as it is read. If you trust the "
            "file, load it with allow_pickle=True (or --allow-pickle)."
        )
    with naming_damage(path):
        try:
            state = dict(PartsReader(parts, allow_pickle).restored(json.loads(parts[_STATE])))
        except (ImportError, pickle.UnpicklingError) as error:
            raise ValueError(f"its pickle cannot be read here: {error}") from error
        if state.get("blend_") is not None:
            state["blend_with"] = list(state["blend_"].members)
    return state


@contextmanager
def naming_damage(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(f"{path} is a damaged forecaster: {cause}.") from error


def _plain_features(attributes: dict[str, Any]) -> Any:
    """The search, so that the loaded forecaster can search again; its plan, if the search would need a pickle."""
    features = attributes["features"]
    if not isinstance(features, FeatureSearch):
        return features
    search = replace(features, known_future=as_names(features.known_future), holidays=as_names(features.holidays))
    trial = PartsWriter()
    try:
        trial.plain(search)
    except ValueError:
        return attributes["plan_"]
    return attributes["plan_"] if trial.parts else search
