"""Reading files, folders and standard input."""

from __future__ import annotations

import mmap
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib import resources
from pathlib import Path

from kschedctl.errors import InputError
from kschedctl.phrases import listed
from kschedctl.sources.documents import Contents, Located, read_documents
from kschedctl.sources.inventory import Inventory

STDIN = "-"
STDIN_NAME = "standard input"
SUFFIXES = (".json", ".yaml", ".yml")
# A mapped file must not be rewritten while we run, so only files that take long to copy are mapped.
MAPPED_FROM = 64 * 2**20
# The demo's clock stands still, so that its events keep their age.
DEMO_TIME = datetime(2026, 3, 2, 9, 30, tzinfo=UTC)


def read_file(path: str) -> list[Located]:
    return read_documents(_contents(path), _title(path))


def read_objects(paths: Sequence[str], *, recursive: bool, namespace: str = "default") -> Inventory:
    inventory = Inventory(listed(map(_title, paths)), namespace)
    for path in paths:
        with _reading(path):
            files = _files(path, recursive)
        for file in files:
            inventory.add_file(_contents(file), _title(file))
    return inventory


def read_snapshot(paths: Sequence[str]) -> Inventory:
    inventory = read_objects(paths, recursive=True)
    if not inventory.objects and not inventory.listed_kinds:
        raise InputError(
            f"{inventory.description}: no nodes or pods in it; "
            "make a snapshot with `kubectl get nodes,pods -A -o json`"
        )
    return inventory


def read_demo() -> Inventory:
    inventory = Inventory("the demo cluster", read_at=DEMO_TIME)
    folder = resources.files("kschedctl.sources") / "demo"
    for file in sorted(folder.iterdir(), key=lambda file: file.name):
        inventory.add_file(file.read_bytes(), f"demo/{file.name}")
    return inventory


def _title(path: str) -> str:
    return STDIN_NAME if path == STDIN else path


@contextmanager
def _reading(path: str) -> Iterator[None]:
    if not path:  # an unset shell variable, which Path would take for the current folder
        raise InputError("a file name is empty")
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {_title(path)}: {error.strerror}") from None


def _contents(path: str) -> Contents:
    with _reading(path):
        if path == STDIN:
            return sys.stdin.buffer.read() if sys.stdin else b""
        with Path(path).open("rb") as file:
            if os.fstat(file.fileno()).st_size >= MAPPED_FROM:
                with suppress(OSError):  # not every file system can
                    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return file.read()


def _files(path: str, recursive: bool) -> list[str]:
    folder = Path(path)
    if path == STDIN or not folder.is_dir():
        return [path]
    found = sorted(
        file
        for file in folder.glob("**/*" if recursive else "*")
        if file.suffix.lower() in SUFFIXES
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )
    if not found:
        hint = "" if recursive else "; -R looks into its subfolders"
        raise InputError(f"{path}: no {listed(SUFFIXES, last='or')} file in this folder{hint}")
    return list(map(str, found))
