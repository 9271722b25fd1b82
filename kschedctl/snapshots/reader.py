"""Opening a snapshot file."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import accumulate, pairwise

import msgspec
from msgspec import Raw
from zlib_ng import zlib_ng as zlib  # it inflates a snapshot in 60% of the time

from kschedctl.api.decoding import decode_value, describe_decode_error
from kschedctl.api.kinds import KINDS, Kinds
from kschedctl.errors import InputError
from kschedctl.snapshots.index import indexed_pods
from kschedctl.snapshots.layout import FORMAT, MAGIC, VERSION, Header, Preamble
from kschedctl.sources.adding import add_items
from kschedctl.sources.documents import Contents, read_documents, try_decode
from kschedctl.sources.dumps import Warn
from kschedctl.sources.files import read_dumps
from kschedctl.sources.inventory import Inventory
from kschedctl.sources.limits import ExpansionLimit

_GZIP = b"\x1f\x8b"
_GZIP_BITS = 16 + zlib.MAX_WBITS
_LONGEST_HEADER = 2**24
_LARGEST_BLOCK = 2**16
_LEAST_OBJECT = 50
_STEP = 2**25
_UNPACKED = re.compile(rb'[{,]\s*"format"\s*:\s*"%b"' % FORMAT.encode())


def open_cluster(
    paths: Sequence[str], *, packed: bool = False, warn: Warn = id, kinds: Kinds = KINDS
) -> Inventory:
    """Read snapshots, and dumps of any layout. `packed` leaves a snapshot's pods as PackedPods."""
    inventory = read_dumps(paths, _add_if_snapshot, warn, kinds)
    if not packed or inventory.coverage.redacted:
        inventory.unpack()
    return inventory


def _add_if_snapshot(inventory: Inventory, data: Contents, origin: str) -> bool:
    with _checked(origin):
        if data[:2] == _GZIP:
            return _add_gzipped(inventory, data, origin)
        # A decompressed snapshot may have been saved again in any encoding and JSON layout.
        if is_ours := bool(_UNPACKED.search(data[: 2**16].replace(b"\0", b""))):
            _add_plain(inventory, data, origin)
        return is_ours


@contextmanager
def _checked(origin: str) -> Iterator[None]:
    try:
        yield
    except (zlib.error, UnicodeError, RecursionError, msgspec.DecodeError) as error:
        raise _damaged(origin, str(error)) from None


def _add_gzipped(inventory: Inventory, data: Contents, origin: str) -> bool:
    try:
        if zlib.decompressobj(_GZIP_BITS).decompress(data[:4096], len(MAGIC)) != MAGIC:
            return False
    except zlib.error:
        return False
    first = zlib.decompressobj(_GZIP_BITS)
    line, _, more = first.decompress(data[:_LONGEST_HEADER], _LONGEST_HEADER).partition(b"\n")
    if more:  # recompressed as one member: the archive reader unpacks it, and passes it here as text
        return False
    if not first.eof:
        raise _damaged(origin, "it is cut short")
    header = _header(line, origin)
    body = memoryview(data)[min(len(data), _LONGEST_HEADER) - len(first.unused_data) :]
    if len(body) < sum(header.members):
        raise _damaged(origin, "it is cut short")
    if hashlib.sha256(body).hexdigest() != header.sha256:
        raise _damaged(origin, "its checksum does not match")
    packed = [body[start:end] for start, end in pairwise(accumulate(header.members, initial=0))]
    size = header.objects_per_block
    if not 0 < size <= _LARGEST_BLOCK or len(packed) != 1 + -(-header.objects // size):
        raise _damaged(origin, f"it has no room for its {header.objects:,} objects")
    limit = ExpansionLimit(origin, len(data))
    limit.expand(header.objects * _LEAST_OBJECT)

    @cache
    def block(number: int) -> list[Raw]:
        with _checked(origin):
            text = b"".join(_inflated(packed[1 + number], limit))
            text.decode()  # the JSON decoder does not check the fields that it skips
        lines = text.splitlines()
        if len(lines) != min(size, header.objects - number * size):
            raise _damaged(origin, f"it has other than its {header.objects:,} objects")
        return list(map(Raw, lines))

    def document(position: int) -> Raw:
        return block(position // size)[position % size]

    index = b"".join(_inflated(packed[0], limit))
    pods = indexed_pods(index, header.objects, document, origin, partial(_damaged, origin))
    inventory.add_capture(header.capture)
    add_items(inventory, map(document, range(header.objects - len(pods or ()))), origin)
    if pods is not None:
        inventory.add_packed(pods)
    return True


def _add_plain(inventory: Inventory, text: Contents, origin: str) -> None:
    """Add a decompressed snapshot, ignoring its index: no checksum covers it, and it may have been edited."""
    values = [document.raw for document in read_documents(text, origin)]
    if len(values) == 1:  # `jq -s` leaves one array
        values = try_decode(values[0], list[Raw]) or values
    header, documents = _header(values[0] if values else b"", origin), values[2:]
    if len(documents) != header.objects:
        raise _damaged(origin, f"it has {len(documents):,} of its {header.objects:,} objects")
    inventory.add_capture(header.capture)
    add_items(inventory, documents, origin)


def _header(line: Raw | bytes, origin: str) -> Header:
    try:
        version = decode_value(Preamble, line).version
        if version > VERSION:
            raise InputError(
                f"{origin}: this snapshot has format version {version}, and this kschedctl reads up to "
                f"version {VERSION}: upgrade kschedctl"
            )
        return decode_value(Header, line)
    except msgspec.ValidationError as error:
        raise _damaged(origin, describe_decode_error(error, "header")) from None


def _inflated(member: memoryview | bytes, limit: ExpansionLimit) -> Iterator[bytes]:
    stream = zlib.decompressobj(_GZIP_BITS)
    while not stream.eof and (chunk := stream.decompress(member, _STEP)):
        limit.expand(len(chunk))
        member = stream.unconsumed_tail
        yield chunk


def _damaged(origin: str, sign: str) -> InputError:
    return InputError(f"{origin}: this snapshot is damaged ({sign}): copy or save it again")
