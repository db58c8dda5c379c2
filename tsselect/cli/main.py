"""The `tsselect` command. Nothing heavy is imported until the arguments are known to be sound."""

import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from typing import Any

from tsselect.cli.arguments import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show is no reason to fail
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        for library in ("etna", "statsmodels", "pandas"):  # their advice is for those who call them from Python
            warnings.filterwarnings("ignore", module=library)
        try:
            import_module(f"tsselect.cli.{arguments.command}").run(arguments)
        except KeyboardInterrupt:
            return 130
        except BrokenPipeError:
            return 141
        except Exception as error:
            if arguments.traceback:
                raise
            print(f"tsselect: error: {_one_line(error) or type(error).__name__}", file=sys.stderr)
            return 1
    return 0


def _one_line(message: object) -> str:
    return " ".join(str(message).split())


def _show_warning(message: object, *_: Any, **__: Any) -> None:
    print(f"tsselect: warning: {_one_line(message)}", file=sys.stderr)
