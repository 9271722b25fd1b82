"""The pods' scheduling fields in columns, each distinct value once, so that replicas share their template.

The index only saves time. It names the model that it was made for, and a release with another model
decodes the pods' documents instead.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import repeat
from operator import attrgetter
from typing import Any, get_args

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import fields

from kschedctl.api.kinds import decode_value, encode_value
from kschedctl.api.meta import ObjectMeta
from kschedctl.api.pod import Pod, PodSpec, PodStatus

_PARTS: dict[str, type[Struct]] = {"metadata": ObjectMeta, "spec": PodSpec, "status": PodStatus}


class _Column(Struct, omit_defaults=True):
    values: Raw
    # For each pod, which value it has. Left out if all have the same one, or each its own.
    codes: Raw = Raw()


class _Index(Struct):
    model: str
    pods: int
    columns: dict[str, _Column]


def build_index(pods: Sequence[Pod]) -> bytes:
    names = [f"{part}.{name}" for part, struct in _PARTS.items() for name in struct.__struct_fields__]
    columns = {name: _column(map(attrgetter(name), pods)) for name in names}
    return msgspec.json.encode(_Index(_model(), len(pods), columns))


def indexed_pods(text: bytes, documents: Sequence[Callable[[], Raw]], origin: str) -> list[Pod] | None:
    """The pods that `documents` ends with, or None if this release cannot use the index."""
    try:
        index = msgspec.json.decode(text, type=_Index)
        if index.model != _model() or not 0 < index.pods <= len(documents):
            return None
        parts = [map(struct, *_cells(index, part, struct)) for part, struct in _PARTS.items()]
        return [
            Pod(spec, status, api_version="v1", kind="Pod", metadata=metadata, origin=origin, packed=raw)
            for metadata, spec, status, raw in zip(*parts, documents[-index.pods :], strict=True)
        ]
    except (ValueError, LookupError, RecursionError, msgspec.DecodeError):
        return None


def _column(cells: Iterable[object]) -> _Column:
    # By their JSON, since 1Gi equals 1073741824 and must still print as it was written.
    known: dict[bytes, int] = {}
    codes = [known.setdefault(encode_value(cell), len(known)) for cell in cells]
    values = Raw(b"[%b]" % b",".join(known))
    return _Column(values) if len(known) in (1, len(codes)) else _Column(values, Raw(encode_value(codes)))


def _cells(index: _Index, part: str, struct: type[Struct]) -> Iterator[Iterable[Any]]:
    for field in fields(struct):
        column = index.columns[f"{part}.{field.name}"]
        values = decode_value(list[field.type], column.values)  # type: ignore[name-defined]
        if column.codes:
            yield map(values.__getitem__, decode_value(list[int], column.codes))
        else:
            yield repeat(values[0], index.pods) if len(values) == 1 else values


@cache
def _model() -> str:
    """Changes whenever a field of a pod is added, dropped, retyped or given another default."""
    return hashlib.sha256("\n".join(_described(Pod, set())).encode()).hexdigest()[:16]


def _described(annotation: Any, seen: set[type]) -> Iterator[str]:
    for argument in get_args(annotation):
        yield from _described(argument, seen)
    if isinstance(annotation, type) and issubclass(annotation, Struct) and annotation not in seen:
        seen.add(annotation)
        for field in fields(annotation):
            if not field.encode_name.startswith("$"):
                yield f"{field.encode_name}: {field.type} = {field.default!r}"
                yield from _described(field.type, seen)
