"""The zip file: a manifest with the format's version and each part's checksum, and the parts."""

import json
import os
import zipfile
import zlib
from hashlib import sha256
from pathlib import Path
from typing import Any

from tsselect._utils.writing import replacing

FILE_FORMAT, FILE_VERSION = "tsselect-forecaster", 1
MANIFEST = "manifest.json"
PICKLE = ".pickle"
_MOST_INFLATION, _ALWAYS_ALLOWED = 100, 20_000_000  # times the file's size, and bytes
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, KeyError, ValueError, TypeError)


class LaterVersionError(ValueError):
    pass


def write_archive(parts: dict[str, bytes], path: str | os.PathLike[str]) -> None:
    checksums = {name: sha256(content).hexdigest() for name, content in parts.items()}
    manifest = json.dumps({"format": FILE_FORMAT, "version": FILE_VERSION, "sha256": checksums}, indent=1)
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in {MANIFEST: manifest.encode(), **parts}.items():
            # A pickle may shrink so well that it would be taken for a zip bomb.
            method = zipfile.ZIP_STORED if name.endswith(PICKLE) else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), content, method)


def read_archive(path: str | os.PathLike[str]) -> dict[str, bytes]:
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                _check_size(archive, os.fstat(file.fileno()).st_size)
                return {name: _checked(archive, name, checksum) for name, checksum in _manifest(archive, path).items()}
        except LaterVersionError:
            raise
        except _DAMAGE as error:
            cause = str(error).strip('"').rstrip(".")
            raise ValueError(f"{path} is damaged, or is not a saved tsselect forecaster: {cause}.") from error


def _check_size(archive: zipfile.ZipFile, size: int) -> None:
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > max(_ALWAYS_ALLOWED, _MOST_INFLATION * size):
        raise ValueError(f"its {size:,} bytes would unpack to {unpacked:,}")
    if {entry.compress_type for entry in archive.infolist()} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise ValueError("it is packed by another method than deflate")


def _manifest(archive: zipfile.ZipFile, path: Any) -> dict[str, str]:
    manifest = json.loads(_read(archive, MANIFEST))
    if not isinstance(manifest, dict) or manifest.get("format") != FILE_FORMAT:
        raise ValueError("its manifest names another format")
    if manifest.get("version") != FILE_VERSION:
        raise LaterVersionError(
            f"{path} has format version {manifest.get('version')}; this release reads up to {FILE_VERSION}. "
            "Upgrade tsselect."
        )
    return dict(manifest["sha256"])


def _checked(archive: zipfile.ZipFile, name: str, checksum: str) -> bytes:
    content = _read(archive, name)
    if sha256(content).hexdigest() != checksum:
        raise ValueError(f"{name} has changed since it was saved")
    return content


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    """Never more than the entry says that it holds."""
    with archive.open(name) as entry:
        return entry.read(archive.getinfo(name).file_size + 1)
