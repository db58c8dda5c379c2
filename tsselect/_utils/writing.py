"""Output files that are either whole or not there."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


def check_writable(path: Path) -> None:
    if path.is_dir():
        raise ValueError(f"Refusing to write {path}: it is a folder.")
    if path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise ValueError(f"Refusing to write {path}: it is read-only.")
    if not _is_stream(path):
        folder = next(parent for parent in path.resolve().parents if parent.exists())
        try:
            TemporaryDirectory(dir=folder, prefix=".tsselect-").cleanup()
        except OSError as error:
            raise ValueError(f"Cannot write {path}: {folder}: {error.strerror}.") from error


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if the block succeeds."""
    path = Path(path)
    check_writable(path)
    try:
        with _drafting(path) as draft:
            yield draft
    except BrokenPipeError:
        raise
    except OSError as error:  # it names the draft, or no file at all
        reason = os.strerror(error.errno) if error.errno else str(error)
        raise OSError(error.errno, f"Cannot write {path}: {reason}.") from error


@contextmanager
def _drafting(path: Path) -> Iterator[Path]:
    is_stream = _is_stream(path)
    if not is_stream:
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=None if is_stream else path.resolve().parent, prefix=".tsselect-") as folder:
        draft = Path(folder) / path.name
        yield draft
        if is_stream:
            with draft.open("rb") as source, path.open("wb") as stream:
                shutil.copyfileobj(source, stream)
            return
        if path.exists():
            shutil.copymode(path, draft)
        os.replace(draft, path.resolve())


def write_text(text: str, path: str | os.PathLike[str] | None) -> str:
    """Return `text`, after saving it if there is a `path`."""
    if path is not None:
        with replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")
    return text


def _is_stream(path: Path) -> bool:
    """A pipe or a device, which must be written to and not replaced."""
    return path.exists() and not path.is_file()
