"""Thread limits, outputs of every kind, and places that cannot be written to."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import pytest
from threadpoolctl import threadpool_limits

from tsselect._utils import jit
from tsselect._utils.threads import thread_count
from tsselect._utils.writing import write_text


def test_an_outer_thread_limit_is_respected():
    thread_count()
    with threadpool_limits(1):
        assert thread_count() == thread_count(-1) == 1


def test_kernels_compile_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    assert jit.compiled(lambda number: number + 1)(1) == 2


def test_an_output_keeps_its_mode_and_a_read_only_one_is_refused():
    path = Path("out.txt")
    path.touch(0o600)
    write_text("new", path)
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", 0o600)
    path.chmod(0o444)
    with pytest.raises(ValueError, match="read-only"):
        write_text("newer", path)
    assert path.read_text() == "new"


def test_a_named_pipe_is_written_to():
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(Path("pipe").read_text)
        write_text("through", "pipe")
    assert (reading.result(), Path("pipe").is_fifo()) == ("through", True)
