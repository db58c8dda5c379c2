"""Warnings that users can filter by our category, and that point at their own code."""

import inspect
import warnings

# A warning raised inside one of these would be hidden by the filters that their users set.
_LIBRARIES = {"tsselect", "etna", "sklearn", "joblib", "mlforecast", "skforecast", "sktime", "darts", "contextlib"}


class TSSelectWarning(UserWarning):
    """The category of every warning that tsselect gives.

    Examples
    --------
    >>> import warnings
    >>> import tsselect
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", tsselect.TSSelectWarning)
    """


def warn(message: str) -> None:
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, TSSelectWarning, stacklevel=level)
