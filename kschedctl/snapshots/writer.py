"""Writing a snapshot, or a plain List."""

from __future__ import annotations

import gzip
import hashlib
from collections.abc import Iterable, Iterator

import msgspec

from kschedctl import __version__
from kschedctl.api.pod import Pod
from kschedctl.snapshots.index import build_index
from kschedctl.snapshots.layout import FORMAT, VERSION, Header
from kschedctl.sources.headers import CAPTURE_KEY
from kschedctl.sources.inventory import Inventory

_OBJECTS_PER_BLOCK = 256


def as_snapshot(inventory: Inventory) -> Iterator[bytes]:
    """Yield a snapshot's bytes. The inventory must be `scrubbed`, which leaves each object on one line."""
    pods = [obj for obj in inventory.objects if type(obj) is Pod]
    lines = [obj.raw for obj in inventory.objects if type(obj) is not Pod] + [pod.raw for pod in pods]
    members = [_member([build_index(pods)])]
    for start in range(0, len(lines), _OBJECTS_PER_BLOCK):
        members.append(_member(lines[start : start + _OBJECTS_PER_BLOCK]))
    header = Header(
        FORMAT,
        VERSION,
        written_by=__version__,
        objects=len(lines),
        objects_per_block=_OBJECTS_PER_BLOCK,
        members=tuple(map(len, members)),
        sha256=hashlib.sha256(b"".join(members)).hexdigest(),
        capture=inventory.capture(),
    )
    yield _member([msgspec.json.encode(header)])
    yield from members


def as_list(inventory: Inventory) -> Iterator[bytes]:
    head = {"apiVersion": "v1", "kind": "List", "metadata": {}, CAPTURE_KEY: inventory.capture()}
    yield msgspec.json.encode(head).removesuffix(b"}") + b',"items":['
    for position, obj in enumerate(inventory.objects):
        yield b"%b\n%b" % (b"," if position else b"", obj.raw)
    yield b"\n]}\n"


def _member(lines: Iterable[bytes | msgspec.Raw]) -> bytes:
    return gzip.compress(b"\n".join([*lines, b""]), compresslevel=6, mtime=0)
