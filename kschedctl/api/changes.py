"""Changes to a cluster's objects, as data."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import msgspec

from kschedctl.api.decoding import encode_value, from_document
from kschedctl.api.meta import Document, Object
from kschedctl.api.paths import Path, can_hold, dotted, has_value, pointer, value_at

ObjectT = TypeVar("ObjectT", bound=Object)


@dataclass(frozen=True)
class Edit:
    """One edit of a document. Unlike a JSON patch, it makes the maps and lists that it needs."""

    action: Literal["set", "append", "remove"]
    path: Path
    value: Any = field(default=None, hash=False)


@dataclass(frozen=True)
class Patch:
    target: Object
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class Create:
    obj: Object


@dataclass(frozen=True)
class Delete:
    target: Object


Change = Patch | Create | Delete


def merged(changes: Iterable[Change]) -> list[Change]:
    """Merge the patches of each object into one, and keep the other changes."""
    result: dict[object, Change] = {}
    for change in changes:
        if isinstance(change, Patch):
            earlier = result.get(change.target)
            edits = (earlier.edits if isinstance(earlier, Patch) else ()) + change.edits
            result[change.target] = Patch(change.target, tuple(dict.fromkeys(edits)))
        else:
            result[change] = change
    return list(result.values())


def apply_edits(document: Document, edits: Iterable[Edit]) -> list[Document]:
    """Edit `document` in place, and return the RFC 6902 operations that do the same.

    Indexes refer to the unedited document. Raises LookupError if a path is not in it.
    """
    edits = list(dict.fromkeys(edits))
    removals = sorted((edit.path for edit in edits if edit.action == "remove"), key=_order, reverse=True)
    operations = [_write(document, edit) for edit in edits if edit.action != "remove"]
    for path in removals:
        value_at(document, path)
        del value_at(document, path[:-1])[path[-1]]
        operations.append({"op": "remove", "path": pointer(path)})
    return operations


def as_written(value: msgspec.Struct) -> Any:
    """Convert a typed value to plain JSON values, as a manifest would have it."""
    return msgspec.json.decode(encode_value(value))


def _order(path: Path) -> tuple[str, ...]:
    return tuple(f"{step:09}" if isinstance(step, int) else step for step in path)


def _write(document: Document, edit: Edit) -> Document:
    path, value = edit.path, edit.value
    if edit.action == "append":
        if has_value(document, path):
            if not isinstance(items := value_at(document, path), list):
                raise LookupError(dotted(path))
            items.append(copy.deepcopy(value))
            return {"op": "add", "path": pointer(path) + "/-", "value": value}
        value = [value]
    while not has_value(document, path[:-1]):
        if isinstance(path[-1], int):
            raise LookupError(dotted(edit.path))
        path, value = path[:-1], {path[-1]: value}
    parent: Any = value_at(document, path[:-1])
    if not can_hold(parent, path[-1]):
        raise LookupError(dotted(path))
    operation = "replace" if has_value(document, path) or isinstance(path[-1], int) else "add"
    parent[path[-1]] = copy.deepcopy(value)
    return {"op": operation, "path": pointer(path), "value": value}


def rewritten(obj: ObjectT, document: Document) -> ObjectT:
    """Return the object as it is with another document."""
    return from_document(type(obj), document, obj.origin, obj.namespace)


def edited(obj: ObjectT, edits: Iterable[Edit]) -> ObjectT:
    apply_edits(document := obj.document(), edits)
    return rewritten(obj, document)
