"""The `tsselect` command. Nothing heavy is imported until the arguments are known to be sound."""

import shlex
import sys
import warnings
from collections.abc import Sequence
from functools import partial
from io import TextIOWrapper
from typing import Any

from tsselect._utils.startup import import_for_good
from tsselect.cli.arguments import build_parser
from tsselect.files.doubts import NeedsOptions

_MOST_WARNINGS = 6


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = build_parser().parse_args(words)
    if isinstance(sys.stdout, TextIOWrapper):
        # A name that a terminal cannot show is no reason to fail, and what is piped is data.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = partial(_show_warning, set())
        for library in ("etna", "statsmodels", "pandas"):  # their advice is for those who call them from Python
            warnings.filterwarnings("ignore", module=library)
        warnings.filterwarnings(
            "ignore", "Glyph .* missing"
        )  # a report's tables have the names that a plot cannot draw
        try:
            status = import_for_good(f"tsselect.cli.{arguments.command}").run(arguments)
        except KeyboardInterrupt:
            return 130
        except BrokenPipeError:
            return 141
        except Exception as error:
            if arguments.traceback:
                raise
            print(f"tsselect: error: {_reason(error, words)}", file=sys.stderr)
            return 1
    return status or 0


def _reason(error: Exception, words: list[str]) -> str:
    if isinstance(error, NeedsOptions):
        command = f"tsselect {shlex.join(words)} {error.flags()}"
        return f"{_one_line(error.reasons)} This has the likeliest answers; check them, and run it:\n{command}"
    if isinstance(error, MemoryError):
        return f"Memory ran out. Use fewer segments or columns, or a larger machine. {_one_line(error)}".rstrip()
    if isinstance(error, OSError) and error.strerror and not error.filename:
        return _one_line(error.strerror)
    return _one_line(error) or type(error).__name__


def _one_line(message: object) -> str:
    return " ".join(str(message).split())


def _show_warning(shown: set[str], message: object, *_: Any, **__: Any) -> None:
    """Each once, and only the first few: a backtest gives the same ones in every fold."""
    line = _one_line(message)
    if line in shown or len(shown) > _MOST_WARNINGS:
        return
    shown.add(line)
    if len(shown) > _MOST_WARNINGS:
        line = "There are more warnings."
    print(f"tsselect: warning: {line}", file=sys.stderr)
