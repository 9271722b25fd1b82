"""Replacing a file at once or not at all."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from kschedctl.errors import InputError, file_errors


def real_path(path: str | Path) -> Path:
    """Resolve symbolic links, so that a link stays a link, as when a shell writes through it."""
    return Path(os.path.realpath(path))


def replace_file(path: str | Path, chunks: Iterable[bytes], like: os.stat_result | None = None) -> int:
    """Replace the file and return its size. It has the mode and owner of `like`, or else is private."""
    target = real_path(path)
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=".kschedctl-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            size = sum(map(file.write, chunks))
            file.flush()
            os.fsync(descriptor)
        if like is not None:
            Path(draft).chmod(like.st_mode)
            with suppress(AttributeError, PermissionError):  # only root may, and Windows cannot
                os.chown(draft, like.st_uid, like.st_gid)
        Path(draft).replace(target)
    finally:
        Path(draft).unlink(missing_ok=True)
    return size


def check_writable(path: str) -> None:
    """Raise InputError if `path` cannot be written, so as to fail before a large cluster is read."""
    with file_errors("write", path):
        target = real_path(path)
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file; - is standard output")
        tempfile.TemporaryFile(dir=target.parent).close()
