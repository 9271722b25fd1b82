"""Reading files, folders and standard input."""

from __future__ import annotations

import mmap
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from importlib import resources
from pathlib import Path

from kschedctl.api.kinds import KINDS, Kinds
from kschedctl.errors import file_errors, readable
from kschedctl.phrases import listed
from kschedctl.sources.adding import add_file
from kschedctl.sources.completeness import finish_coverage
from kschedctl.sources.documents import Contents, Located, read_documents
from kschedctl.sources.dumps import Dump, OtherFormat, Warn
from kschedctl.sources.folders import manifests_in, tree
from kschedctl.sources.gaps import no_cluster_in
from kschedctl.sources.inventory import Inventory
from kschedctl.sources.schedulers import find_configs

STDIN = "-"
# A mapped file must not be rewritten while we run, so only files that take long to copy are mapped.
MAPPED_FROM = 64 * 2**20
# The demo's clock stands still, so that its events keep their age.
DEMO_TIME = datetime(2026, 3, 2, 9, 30, tzinfo=UTC)


def read_file(path: str) -> list[Located]:
    return read_documents(_contents(path), title_of(path))


def read_objects(
    paths: Sequence[str], *, recursive: bool, namespace: str = "default", kinds: Kinds = KINDS
) -> Inventory:
    inventory = Inventory(listed(map(title_of, paths)), namespace, kinds=kinds, has_manifests=True)
    for path in paths:
        with file_errors("read", title_of(path)):
            files = [path] if path == STDIN else manifests_in(path, recursive)
        for file in files:
            add_file(inventory, _contents(file), title_of(file if file == path else readable(file)))
    return inventory


def read_dumps(
    paths: Sequence[str], other_format: OtherFormat | None = None, warn: Warn = id, kinds: Kinds = KINDS
) -> Inventory:
    """Read dumps of any layout. Our snapshots belong to a higher layer, which passes in `other_format`."""
    inventory = Inventory(listed(map(title_of, paths)), kinds=kinds)
    has_all_pods, may_repeat = False, len(paths) > 1
    for path in paths:
        dump = Dump(inventory, other_format, warn)
        with file_errors("read", title_of(path)):
            is_folder = path != STDIN and Path(path).is_dir()
        if is_folder:
            _add_folder(dump, path)
        else:
            dump.add(_contents(path), title_of(path))
        has_all_pods |= dump.finish()
        may_repeat |= dump.may_repeat
    if may_repeat:  # a large single List is spared the search
        inventory.drop_duplicates()
    if not (inventory.objects or inventory.packed or inventory.listed_kinds):
        raise no_cluster_in(inventory)
    finish_coverage(inventory, has_all_pods)
    if not inventory.scheduler_configs:
        inventory.scheduler_configs = find_configs(
            inventory.objects, lambda namespace, name: inventory.config_maps.get((namespace, name))
        )
    return inventory


def read_demo(kinds: Kinds = KINDS) -> Inventory:
    inventory = Inventory("the demo cluster", read_at=DEMO_TIME, kinds=kinds)
    folder = resources.files("kschedctl.sources") / "demo"
    for file in sorted(folder.iterdir(), key=lambda file: file.name):
        add_file(inventory, file.read_bytes(), f"demo/{file.name}")
    return inventory


def title_of(path: str) -> str:
    return "standard input" if path == STDIN else path


def _contents(path: str) -> Contents:
    with file_errors("read", title_of(path)):
        if path == STDIN:
            return sys.stdin.buffer.read() if sys.stdin else b""
        with Path(path).open("rb") as file:
            if os.fstat(file.fileno()).st_size >= MAPPED_FROM:
                with suppress(OSError):  # not every file system can
                    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return file.read()


def _add_folder(dump: Dump, folder: str) -> None:
    for file, place in tree(folder):
        if (size := dump.wanted(place)) == 0:
            continue
        origin = readable(str(file))
        if not file.is_file():
            dump.pass_over(
                origin, place, "is not a regular file" if file.exists() else "is a link to nothing"
            )
        elif size is None:
            dump.add(_contents(str(file)), origin, place)
        else:
            try:
                with file.open("rb") as opened:
                    dump.add(opened.read(size), origin, place)
            except OSError as error:
                dump.pass_over(origin, place, f"cannot be read: {error.strerror}")
