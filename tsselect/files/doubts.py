"""What a file leaves open, and the options that would settle all of it at once."""

import shlex
from typing import Any


class Doubt(ValueError):
    """A question that an option answers. `likely` is the likeliest answer, by the names of `ReadOptions`."""

    def __init__(self, message: str, **likely: Any):
        super().__init__(message)
        self.likely = likely


class NeedsOptions(ValueError):
    """Every doubt about a file. `options` are those to add; a list adds to one that was given."""

    def __init__(self, reasons: str, options: dict[str, Any]):
        super().__init__(reasons, options)
        self.reasons = reasons
        self.options = options

    def __str__(self) -> str:
        keywords = ", ".join(f"{name}={value!r}" for name, value in self.options.items())
        return f"{self.reasons} It most likely needs: {keywords}"

    def flags(self) -> str:
        """The options as a shell takes them."""
        words = []
        for name, values in self.options.items():
            for value in values if isinstance(values, list) else [values]:
                words.append(_flag(name, value))
        return " ".join(words)


def _flag(name: str, value: Any) -> str:
    flag = "--" + name.replace("_", "-")
    if value is True:
        return flag
    joint = "=" if str(value).startswith("-") else " "
    return flag + joint + shlex.quote(str(value))
