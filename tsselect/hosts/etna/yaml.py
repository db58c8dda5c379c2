"""A pipeline in the format of `etna backtest`, which can name any class to be run: load only what you trust."""

from pathlib import Path
from typing import Any

import etna.commands  # noqa: F401  (registers the format's resolvers)
import hydra_slayer
from omegaconf import OmegaConf


def load_pipeline(path: Path, horizon: int | None) -> Any:
    try:
        config: Any = OmegaConf.load(path)
        if horizon is not None:
            config["horizon"] = horizon
        settings: Any = OmegaConf.to_object(config)
        pipeline = hydra_slayer.get_from_params(**{key: settings[key] for key in settings if key != "context_size"})
    except Exception as error:
        raise ValueError(f"{path} is not a pipeline in ETNA's YAML format: {error}") from error
    if not hasattr(pipeline, "horizon"):
        raise ValueError(f"{path} does not describe a pipeline: its top level needs a _target_.")
    return pipeline
