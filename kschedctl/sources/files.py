"""Reading files, folders and standard input."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib import resources
from pathlib import Path

from kschedctl.errors import InputError
from kschedctl.phrases import listed
from kschedctl.sources.documents import Located, read_documents
from kschedctl.sources.inventory import Inventory

STDIN = "-"
STDIN_NAME = "standard input"
SUFFIXES = (".json", ".yaml", ".yml")
# The demo's clock stands still, so that its events keep their age.
DEMO_TIME = datetime(2026, 3, 2, 9, 30, tzinfo=UTC)


def read_file(path: str) -> list[Located]:
    if path == STDIN:
        return read_documents(sys.stdin.buffer.read(), STDIN_NAME)
    try:
        return read_documents(Path(path).read_bytes(), path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def read_objects(paths: Sequence[str], *, recursive: bool, namespace: str = "default") -> Inventory:
    inventory = Inventory(listed(STDIN_NAME if path == STDIN else path for path in paths), namespace)
    for path in paths:
        for file in _files(path, recursive):
            for raw, origin in read_file(file):
                inventory.add_document(raw, origin)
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
        for raw, origin in read_documents(file.read_bytes(), f"demo/{file.name}"):
            inventory.add_document(raw, origin)
    return inventory


def _files(path: str, recursive: bool) -> Iterator[str]:
    folder = Path(path)
    if path == STDIN or not folder.is_dir():
        yield path
        return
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
    yield from map(str, found)
