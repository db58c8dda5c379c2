"""The one table that finds the code in `hosts` for another library's object, without importing that library."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from tsselect.adapters.protocol import Adapter

# By the package that an object's class, or a class above it, comes from.
_HOSTS = {
    "chronos": "tsselect.hosts.chronos",
    "etna": "tsselect.hosts.etna",
    "mlforecast": "tsselect.hosts.mlforecast",
    "statsforecast": "tsselect.hosts.statsforecast",
}


def host_module(thing: Any, job: str) -> Any:
    """The host's module for a job, such as "arms" or "prune"; None if no host does that job for the object."""
    packages = (kind.__module__.partition(".")[0] for kind in type(thing).__mro__)
    return _module(next((package for package in packages if package in _HOSTS), None), job)


def find_adapter(thing: Any) -> Adapter | None:
    """None if the object is not a forecaster that works from histories alone."""
    if isinstance(thing, Adapter):
        return thing
    module = host_module(thing, "adapter")
    return None if module is None else module.adapt(thing)


def adapter_from(document: dict[str, Any]) -> Adapter:
    """The inverse of `Adapter.to_dict`."""
    settings = dict(document)
    host = settings.pop("host")
    module = _module(host, "adapter")
    if not hasattr(module, "from_settings"):
        raise ValueError(f"it blends with a forecaster of the unknown kind {host!r}")
    return module.from_settings(settings)


def _module(host: str | None, job: str) -> Any:
    if host not in _HOSTS or find_spec(f"{_HOSTS[host]}.{job}") is None:
        return None
    return import_module(f"{_HOSTS[host]}.{job}")
