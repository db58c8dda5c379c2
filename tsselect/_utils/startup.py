"""Starting a command quickly."""

import gc
import sys
from importlib import import_module
from types import ModuleType


def import_for_good(name: str) -> ModuleType:
    """Import a module, and keep the garbage collector off all that is loaded by then.

    The libraries make hundreds of thousands of objects that are never freed. Searching them, as they load and
    again at exit, takes much of a short command's time.
    """
    if name in sys.modules or not gc.isenabled():
        return import_module(name)
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()
