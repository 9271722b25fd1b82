"""A snapshot's index: its pods as shapes and particulars. Shapes are in columns, each distinct value once.

The index only saves time. It records a hash of the Pod model that it was made for, and a release with
another model decodes the pods' documents instead.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import repeat
from operator import attrgetter
from typing import Any, get_args

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import fields

from kschedctl.api.decoding import decode_value, encode_value
from kschedctl.api.meta import Object, ObjectMeta, annotations_of
from kschedctl.api.pod import Pod, PodSpec, PodStatus
from kschedctl.api.shapes import PackedPods, Particulars, Shape
from kschedctl.phrases import quoted

_PARTS: dict[str, type[Struct]] = {"metadata": ObjectMeta, "spec": PodSpec, "status": PodStatus}


class _Column(Struct, omit_defaults=True):
    values: Raw
    # For each shape, which value it has. Left out if all have the same one, or each its own.
    codes: Raw = Raw()


class _Index(Struct):
    model: str
    shapes: int
    columns: dict[str, _Column]
    shape_of: list[int]
    names: list[str]
    nodes: _Column
    particulars: Raw
    annotation_keys: _Column | None = None


def build_index(pods: Sequence[Pod]) -> bytes:
    # Shapes are compared by their JSON, since 1Gi equals 1073741824 and must still print as it was written.
    known: dict[bytes, tuple[int, Shape]] = {}
    shape_of = [known.setdefault(encode_value(each), (len(known), each))[0] for each in map(Shape.of, pods)]
    shapes = [shape for _, shape in known.values()]
    paths = [f"{part}.{name}" for part, struct in _PARTS.items() for name in struct.__struct_fields__]
    keys = [set[str]() for _ in shapes]
    for pod, shape in zip(pods, shape_of, strict=True):
        keys[shape].update(annotations_of(pod))
    index = _Index(
        _model(),
        len(shapes),
        {path: _column(map(attrgetter(path), shapes)) for path in paths},
        shape_of,
        [pod.name for pod in pods],
        _column(pod.spec.node_name for pod in pods),
        Raw(encode_value(list(map(Particulars.of, pods)))),
        _column(map(sorted, keys)),
    )
    return msgspec.json.encode(index)


def indexed_pods(
    text: bytes, objects: int, document: Callable[[int], Raw], origin: str, damage: Callable[[str], Exception]
) -> PackedPods | None:
    """Return the pods, which are the last of the objects, or None if this release cannot use the index."""
    try:
        index = msgspec.json.decode(text, type=_Index)
        count = len(index.names)
        if index.model != _model() or not 0 < index.shapes <= count == len(index.shape_of) <= objects:
            return None
        parts = [map(struct, *_fields(index, part, struct)) for part, struct in _PARTS.items()]
        shapes = [Shape(*each).as_pod() for each in zip(*parts, strict=True)]
        nodes = list(_cells(index.nodes, str, count))
        keys = (
            list(_cells(index.annotation_keys, frozenset[str], len(shapes))) if index.annotation_keys else []
        )
        if len(nodes) != count or len(keys) not in (0, len(shapes)):
            return None
        if not 0 <= min(index.shape_of) <= max(index.shape_of) < len(shapes):
            return None
    except (ValueError, LookupError, RecursionError, msgspec.DecodeError):
        return None
    entries = cache(lambda: msgspec.json.decode(index.particulars, type=list[Raw]))

    def particulars(row: int) -> Particulars:
        try:
            return decode_value(Particulars, entries()[row])
        except (LookupError, RecursionError, msgspec.DecodeError) as error:
            raise damage(f"its index: {error}") from None

    def line(row: int) -> Raw:
        """Return a pod's JSON, checked here because nothing has read it yet and callers trust it."""
        raw = document(objects - count + row)
        with suppress(RecursionError, msgspec.DecodeError):
            if decode_value(Object, raw).name == index.names[row]:
                return raw
        raise damage(f"its index has a pod {quoted(index.names[row])} that its objects lack")

    return PackedPods(
        origin, shapes, index.shape_of, index.names, nodes, particulars, lambda row: partial(line, row), keys
    )


def _column(cells: Iterable[object]) -> _Column:
    known: dict[bytes, int] = {}
    codes = [known.setdefault(encode_value(cell), len(known)) for cell in cells]
    values = Raw(b"[%b]" % b",".join(known))
    return _Column(values) if len(known) in (1, len(codes)) else _Column(values, Raw(encode_value(codes)))


def _fields(index: _Index, part: str, struct: type[Struct]) -> Iterator[Iterable[Any]]:
    for field in fields(struct):
        yield _cells(index.columns[f"{part}.{field.name}"], field.type, index.shapes)


def _cells(column: _Column, kind: Any, count: int) -> Iterable[Any]:
    values = decode_value(list[kind], column.values)
    if column.codes:
        return map(values.__getitem__, decode_value(list[int], column.codes))
    return repeat(values[0], count) if len(values) == 1 else values


@cache
def _model() -> str:
    """Hash the Pod model. The hash changes if a field is added, dropped, retyped or given another default."""
    described = _described(tuple[Pod, Particulars], set())
    return hashlib.sha256("\n".join(described).encode()).hexdigest()[:16]


def _described(annotation: Any, seen: set[type]) -> Iterator[str]:
    for argument in get_args(annotation):
        yield from _described(argument, seen)
    if isinstance(annotation, type) and issubclass(annotation, Struct) and annotation not in seen:
        seen.add(annotation)
        for field in fields(annotation):
            if not field.encode_name.startswith("$"):
                yield f"{field.encode_name}: {field.type} = {field.default!r}"
                yield from _described(field.type, seen)
