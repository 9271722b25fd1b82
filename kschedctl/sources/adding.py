"""Decoding the objects of a document or a list, and adding them to an inventory."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec
from msgspec import Raw

from kschedctl.api.decoding import attach, decode_value, describe_decode_error
from kschedctl.api.kinds import find_kind, matters
from kschedctl.api.meta import Document, Object
from kschedctl.errors import InputError
from kschedctl.sources.documents import Contents, Located, as_utf8, split_documents, try_decode
from kschedctl.sources.headers import Header, kind_of
from kschedctl.sources.inventory import Inventory
from kschedctl.sources.noise import naming_noise

_SCHEDULER_CONFIG = re.compile(b"KubeSchedulerConfiguration")
_CONTAINER_LIST = re.compile(rb'(?<!\\)"containers"\s*:\s*\[')
_NEVER_WORKLOADS = ("Secret", "ControllerRevision", "PodTemplate")
# From these, a controller or a tool makes manifests that we do not see.
_RENDERERS = re.compile(r"argoproj\.io/\w+ Application(Set)?|\S* (HelmChart|HelmRelease|Kustomization)")


def add_file(inventory: Inventory, data: Contents, origin: str) -> None:
    text = as_utf8(data, origin)
    with naming_noise(text, origin):
        for document in documents_in(inventory, text, origin):
            add_document(inventory, *document)


def documents_in(inventory: Inventory, text: Contents, origin: str) -> list[Located]:
    def is_skipped(obj: Document) -> bool:
        match obj:
            case {"apiVersion": str(version), "kind": str(name), "metadata": dict(meta)}:
                kind = find_kind(version, name, inventory.kinds)
                is_kept = kind and matters(kind, meta.get("namespace", ""), meta.get("name", ""))
                return not (is_kept or name.endswith("List"))
        return False

    return split_documents(text, origin, is_skipped)


def add_if_list(inventory: Inventory, text: Contents, origin: str) -> bool:
    """Add the text if it is one JSON List, and tell whether it was. This saves a large dump one pass."""
    header = try_decode(text, Header)
    if header is None or not header.is_list:
        return False
    with _decoding(origin):
        _add_list(inventory, header, origin)
    return True


def add_document(inventory: Inventory, raw: Raw, origin: str, implied: type[Object] | None = None) -> None:
    """Add an object, a List of any kind, or a bare array of objects."""
    with _decoding(origin):
        _add(inventory, raw, origin, origin, implied)


def add_items(
    inventory: Inventory, items: Iterable[Raw], origin: str, implied: type[Object] | None = None
) -> None:
    """Add a list's items. `implied` is the kind of those that name none, as in the API server's lists."""
    # Items come in runs of one kind, or of a few by turns. Guessing saves a pass over every byte.
    last, successors = implied, dict[type[Object] | None, type[Object] | None]()
    for index, raw in enumerate(items):
        kind = successors.get(last, last)
        if kind and not kind.only and (obj := _decode_if(kind, raw, implied)) is not None:
            inventory.objects.append(attach(obj, raw, origin, inventory.default_namespace))
        else:
            kind = successors[last] = _add(inventory, raw, origin, f"{origin}: items[{index}]", implied)
        last = kind


def _add(
    inventory: Inventory, raw: Raw, origin: str, place: str, implied: type[Object] | None = None
) -> type[Object] | None:
    """Add a document, and return its kind if it is one object. `place` names it in early errors."""
    opening = bytes(memoryview(raw)[:64]).lstrip()[:1]
    if opening == b"[":
        add_items(inventory, msgspec.json.decode(raw, type=list[Raw]), origin, implied)
        return None
    if opening != b"{":
        start = bytes(memoryview(raw)[:50]).decode(errors="replace")
        raise InputError(f"{place}: expected a Kubernetes object, got {start}")
    kind = None
    try:
        header = decode_value(Header, raw)
        if header.is_list:
            _add_list(inventory, header, origin)
            return None
        kind = kind_of(header, place, implied, inventory.kinds, is_manifest=inventory.has_manifests)
        if kind is None or not matters(kind, header.metadata.namespace, header.metadata.name):
            _skip(inventory, header.kind or (kind or Object).__name__, header, raw)
            return None
        meta = header.metadata
        if not (name := meta.name or meta.generate_name):
            raise InputError(f"{place}: a {kind.__name__} has no metadata.name")
        place = f"{origin}: {kind.__name__} {meta.namespace}{meta.namespace and '/'}{name}"
        inventory.objects.append(attach(decode_value(kind, raw), raw, origin, inventory.default_namespace))
    except msgspec.ValidationError as error:
        problem = f"{place}: {describe_decode_error(error)}"
        if inventory.has_manifests or kind is None or not kind.is_custom:
            raise InputError(problem) from None
        inventory.coverage.unread.append(problem)  # a version that we do not know may hold anything
    return kind


def _skip(inventory: Inventory, kind: str, header: Header, raw: Raw) -> None:
    inventory.skipped_kinds[kind] += 1
    meta = header.metadata
    if kind == "ConfigMap":
        if _SCHEDULER_CONFIG.search(memoryview(raw)):
            inventory.config_maps[meta.namespace, meta.name] = raw
    elif _RENDERERS.fullmatch(f"{header.api_version} {kind}") or (
        kind not in _NEVER_WORKLOADS and _CONTAINER_LIST.search(memoryview(raw))
    ):
        inventory.skipped_workloads.append(f"{kind}/{meta.name}".rstrip("/"))


def _add_list(inventory: Inventory, header: Header, origin: str) -> None:
    if header.capture is not None:
        inventory.add_capture(header.capture)
    implied = find_kind(header.api_version, header.kind.removesuffix("List"), inventory.kinds)
    if header.kind != "List" and implied is None:
        # kubectl applies the items of any list, such as kpt's ResourceList.
        if inventory.has_manifests and isinstance(header.items, list) and all(map(_has_kind, header.items)):
            add_items(inventory, header.items, origin)
        elif header.items != []:
            inventory.skipped_kinds[header.kind] += 1
        return
    if implied is not None and header.metadata.next_page:
        inventory.paged_kinds[implied] = origin
    elif implied is not None:
        inventory.listed_kinds.add(implied)
    if not isinstance(header.items, list | None):
        raise InputError(f"{origin}: items: expected a list")
    add_items(inventory, header.items or (), origin, implied)


@contextmanager
def _decoding(origin: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise InputError(f"{origin}: the document is nested too deeply") from None
    except (UnicodeError, msgspec.DecodeError) as error:
        raise InputError(f"{origin}: not valid UTF-8 JSON: {error}") from None


def _has_kind(raw: Raw) -> bool:
    return "kind" in (try_decode(raw, dict[str, Raw]) or ())


def _decode_if(kind: type[Object], raw: Raw, implied: type[Object] | None) -> Object | None:
    """Decode the object if it is a valid one of this kind, or return None."""
    try:
        obj = decode_value(kind, raw)
    except msgspec.ValidationError:
        return None
    if not obj.metadata.name:
        return None
    if not obj.kind:
        return obj if kind is implied else None
    return obj if obj.kind == kind.__name__ and obj.api_version == kind.group_version else None
