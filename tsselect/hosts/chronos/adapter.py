"""Chronos-2 behind the adapter protocol. torch is imported, and the model loaded, only when a forecast is needed."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import lru_cache
from importlib.metadata import version
from typing import Any

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.special import ndtri

from tsselect._utils.checks import check_count
from tsselect.adapters.protocol import Adapter, Forecasts, SeriesHistory

_FILES = ["*.json", "*.safetensors"]  # settings and weights, and nothing that could run
_BATCH = 32  # series, inputs included; more is no faster on a CPU, and takes more memory
_EVEN_SHARES = (np.arange(200) + 0.5) / 200  # the mean of the quantiles at these is the mean


@dataclass
class Chronos(Adapter):
    """Amazon's pretrained Chronos-2, for `blend_with` or as a method in `compare`.

    It needs the `pretrained` extra. The model is loaded when it is first used, and once for the whole process.

    Parameters
    ----------
    model : str or path, default "amazon/chronos-2"
        A name on the Hugging Face hub, or a folder that holds the model.
    device : str, default "cpu"
        A torch device, such as "cuda".
    context : int, default 2048
        The most steps of history that it reads. It can read up to 8,192, and takes longer in proportion.
    download : bool, default True
        Whether a named model may be fetched, about 480 MB, if it is not in the Hugging Face cache.

    Examples
    --------
    >>> import tsselect
    >>> search = tsselect.FeatureSearch(horizon=7, known_future=["promotion"])
    >>> forecaster = tsselect.DirectForecaster(search, blend_with=[tsselect.Chronos()])
    >>> forecaster.blend_with[0].model
    'amazon/chronos-2'
    """

    model: str | os.PathLike[str] = "amazon/chronos-2"
    device: str = "cpu"
    _: KW_ONLY
    context: int = 2048
    download: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.model, str | os.PathLike):
            raise TypeError(f"model must be a name or a folder; got {type(self.model).__name__}.")
        check_count(self.context, "context", least=1)

    @property
    def name(self) -> str:
        return "Chronos-2"

    @property
    def reads_inputs(self) -> bool:
        return True

    def check_ready(self) -> None:
        self._pipeline()

    def versions(self) -> dict[str, str]:
        return {name: version(name) for name in ("chronos-forecasting", "torch")}

    def to_dict(self) -> dict[str, Any]:
        return {"host": "chronos", "model": os.fspath(self.model), "device": str(self.device), "context": self.context}

    def forecast(self, histories: Sequence[SeriesHistory], horizon: int, quantiles: Sequence[float]) -> Forecasts:
        pipeline = self._pipeline()
        context = min(self.context, pipeline.model_context_length)
        order = np.argsort([len(history.target) for history in histories])  # a batch is padded to its longest
        tasks = [_task(histories[at], context) for at in order]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "We recommend keeping prediction length")  # validation will judge it
            answers = pipeline.predict(tasks, horizon, batch_size=_BATCH)
        trained = np.empty((len(pipeline.quantiles), len(histories), horizon))
        trained[:, order] = np.stack([answer[0].numpy() for answer in answers], axis=1)
        trained.sort(axis=0)
        mean = np.tensordot(_interpolation(pipeline.quantiles, _EVEN_SHARES).mean(axis=0), trained, 1)
        return Forecasts(mean, np.tensordot(_interpolation(pipeline.quantiles, quantiles), trained, 1))

    def _pipeline(self) -> Any:
        if isinstance(self.model, os.PathLike) and not os.path.isdir(self.model):
            raise ValueError(f"There is no folder {self.model} to load Chronos-2 from.")
        return _loaded(os.fspath(self.model), str(self.device), self.download)


def adapt(thing: Any) -> None:
    raise TypeError(f"Pass tsselect.Chronos(), with the model's name or folder, in place of a {type(thing).__name__}.")


def from_settings(settings: dict[str, Any]) -> Chronos:
    """A file may name any model, so opening one is no request to download."""
    return replace(Chronos(**settings), download=False)


@lru_cache(maxsize=2)
def _loaded(model: str, device: str, download: bool) -> Any:
    try:
        from chronos import BaseChronosPipeline, Chronos2Pipeline
        from huggingface_hub import snapshot_download
    except ImportError as error:
        raise ImportError(
            "Chronos needs torch and chronos-forecasting. Install them with: pip install 'tsselect[pretrained]'"
        ) from error
    try:
        folder = model
        if not os.path.isdir(model):
            folder = snapshot_download(model, allow_patterns=_FILES, local_files_only=not download)
        pipeline = BaseChronosPipeline.from_pretrained(folder, device_map=device)
    except Exception as error:  # the hub, transformers and torch each have errors of their own
        reason = str(error).strip().partition("\n")[0]
        raise ValueError(
            f"The model {model!r} cannot be loaded on {device}: {reason} Fetch Chronos-2 with "
            "`hf download amazon/chronos-2`, or give the folder that holds it."
        ) from error
    if not isinstance(pipeline, Chronos2Pipeline):
        raise ValueError(f"The model {model!r} is not a Chronos-2 model, such as amazon/chronos-2.")
    return pipeline


def _task(history: SeriesHistory, context: int) -> dict[str, Any]:
    return {
        "target": history.target[-context:].astype(np.float32),
        "past_covariates": {name: values[-context:].astype(np.float32) for name, values in history.past.items()},
        "future_covariates": {name: values.astype(np.float32) for name, values in history.future.items()},
    }


def _interpolation(trained: Sequence[float], wanted: Sequence[float] | np.ndarray) -> np.ndarray:
    """Wanted x trained weights. They draw straight lines on a normal scale, which go on past the last quantile."""
    return make_interp_spline(ndtri(trained), np.eye(len(trained)), k=1)(ndtri(wanted))
