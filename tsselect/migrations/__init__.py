"""What earlier releases pickled, under the names that those pickles ask for.

A field that was added to a class since has a default which means what its absence meant, so most objects need nothing.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# The module and class that a pickle names, and the module that has that class now.
_MOVED = {
    "tsselect.search.forecaster": {"DirectForecaster": "tsselect.forecast.forecaster"},
    "tsselect.search.plan_model": {"PlanModel": "tsselect.migrations.release_0_2"},
    "tsselect.search.intervals": {"Intervals": "tsselect.migrations.release_0_2"},
}


class _MovedModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in _MOVED[self.__name__]:
            raise AttributeError(name)
        return getattr(import_module(_MOVED[self.__name__][name]), name)


def register_moved_modules() -> None:
    for name in _MOVED:
        sys.modules[name] = _MovedModule(name)
