"""The objects that a source gave us, and what is known about what it left out."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

import msgspec
from msgspec import Raw

from kschedctl.api.autoscaling import AUTOSCALER_KINDS
from kschedctl.api.decoding import attach, decode_value, describe_decode_error
from kschedctl.api.kinds import KINDS, Kinds, find_kind, full_name, kind_named, matters
from kschedctl.api.meta import Document, Object
from kschedctl.api.pod import Pod
from kschedctl.api.queues import QUEUE_KINDS
from kschedctl.api.shapes import PackedPods
from kschedctl.errors import InputError
from kschedctl.sources.capture import Capture, FoundConfig
from kschedctl.sources.coverage import Coverage
from kschedctl.sources.documents import Contents, Located, as_utf8, split_documents, try_decode
from kschedctl.sources.headers import Header, kind_of
from kschedctl.sources.noise import naming_noise

_SCHEDULER_CONFIG = re.compile(b"KubeSchedulerConfiguration")
_CONTAINER_LIST = re.compile(rb'(?<!\\)"containers"\s*:\s*\[')
_CUSTOM = {kind.__name__ for kind in (*QUEUE_KINDS, *AUTOSCALER_KINDS) if kind.is_custom}
_NEVER_WORKLOADS = ("Secret", "ControllerRevision", "PodTemplate")
# From these, a controller or a tool makes manifests that we do not see.
_RENDERERS = re.compile(r"argoproj\.io/\w+ Application(Set)?|\S* (HelmChart|HelmRelease|Kustomization)")


@dataclass
class Inventory:
    description: str
    default_namespace: str = "default"
    objects: list[Object] = field(default_factory=list)
    skipped_kinds: Counter[str] = field(default_factory=Counter)
    # Skipped objects that hold a pod template or stand for manifests, as Kind/name.
    skipped_workloads: list[str] = field(default_factory=list)
    # Kinds that the source lists in full, even if it has none of them.
    listed_kinds: set[type[Object]] = field(default_factory=set)
    # Kinds of which a file has a page that is not the last, with that file.
    paged_kinds: dict[type[Object], str] = field(default_factory=dict)
    # Kinds that a live cluster would not give us, with its reason.
    refused_kinds: dict[type[Object], str] = field(default_factory=dict)
    server_version: str | None = None
    read_at: datetime | None = None
    # For a live cluster: the pod as its admission would store it.
    dry_run: Callable[[str, Document], bytes] | None = None
    coverage: Coverage = field(default_factory=Coverage)
    scheduler_configs: list[FoundConfig] = field(default_factory=list)
    # Only those that hold a scheduler config, by namespace and name.
    config_maps: dict[tuple[str, str], Raw] = field(default_factory=dict)
    # Pods that are not among `objects` yet, and come before those that are.
    packed: PackedPods | None = None
    # The kinds to keep, by name. Plugins may ask for more than ours.
    kinds: Kinds = field(default_factory=KINDS.copy)
    # Manifests must be as the API server would take them. A dump is as it is.
    has_manifests: bool = False

    def capture(self) -> Capture:
        return Capture(
            self.read_at,
            self.server_version,
            self.default_namespace,
            tuple(sorted(map(full_name, self.listed_kinds))),
            {full_name(kind): reason for kind, reason in self.refused_kinds.items()},
            # Those that share a name with one of ours would pass for what an earlier release dropped.
            {name: count for name, count in self.skipped_kinds.items() if name not in _CUSTOM},
            self.coverage.pod_namespaces,
            self.coverage.denied,
            self.coverage.redacted,
            tuple(self.scheduler_configs),
            self.coverage.pod_sample,
            tuple(self.coverage.unread),
            tuple(sorted(self.coverage.dropped_kinds)),
        )

    def add_capture(self, capture: Capture) -> None:
        self.read_at = capture.captured_at or self.read_at
        self.server_version = capture.server_version or self.server_version
        self.default_namespace = capture.default_namespace or self.default_namespace
        self.listed_kinds.update(
            filter(None, (kind_named(name, self.kinds) for name in capture.listed_kinds))
        )
        for name, reason in capture.refused_kinds.items():
            if kind := kind_named(name, self.kinds):
                self.refused_kinds[kind] = reason
        self.skipped_kinds.update(capture.skipped_kinds)
        self.coverage.dropped_kinds |= {*capture.dropped_kinds, *(capture.skipped_kinds.keys() & _CUSTOM)}
        if capture.pod_namespaces is not None:
            self.coverage.add_pods_of(capture.pod_namespaces)
        self.coverage.pod_sample = capture.pod_sample or self.coverage.pod_sample
        self.coverage.unread += capture.unread
        self.coverage.denied = capture.denied or self.coverage.denied
        self.coverage.redacted |= capture.redacted
        self.coverage.scrubbed = True
        self.scheduler_configs += capture.scheduler_configs

    def drop_duplicates(self) -> None:
        """Keep only the last of the objects that have the same kind, namespace and name."""
        self.objects = list({(type(obj), obj.key): obj for obj in self.objects}.values())

    def add_packed(self, pods: PackedPods) -> None:
        if self.packed is None and Pod not in map(type, self.objects):
            self.packed = pods
        else:
            self.objects += pods

    def unpack(self) -> None:
        if self.packed is not None:
            later = [obj for obj in self.objects if type(obj) is Pod]
            others = [obj for obj in self.objects if type(obj) is not Pod]
            self.objects, self.packed = [*others, *self.packed, *later], None
            if later:
                self.drop_duplicates()

    def add_file(self, data: Contents, origin: str) -> None:
        text = as_utf8(data, origin)
        with naming_noise(text, origin):
            for document in self.documents_in(text, origin):
                self.add_document(*document)

    def documents_in(self, text: Contents, origin: str) -> list[Located]:
        def is_skipped(obj: Document) -> bool:
            match obj:
                case {"apiVersion": str(version), "kind": str(name), "metadata": dict(meta)}:
                    kind = find_kind(version, name, self.kinds)
                    is_kept = kind and matters(kind, meta.get("namespace", ""), meta.get("name", ""))
                    return not (is_kept or name.endswith("List"))
            return False

        return split_documents(text, origin, is_skipped)

    def add_if_list(self, text: Contents, origin: str) -> bool:
        """Add the text if it is one JSON List, and tell whether it was. This saves a large dump one pass."""
        header = try_decode(text, Header)
        if header is None or not header.is_list:
            return False
        with _decoding(origin):
            self._add_list(header, origin)
        return True

    def add_document(self, raw: Raw, origin: str, implied: type[Object] | None = None) -> None:
        """Add an object, a List of any kind, or a bare array of objects."""
        with _decoding(origin):
            self._add(raw, origin, origin, implied)

    def add_items(self, items: Iterable[Raw], origin: str, implied: type[Object] | None = None) -> None:
        """Add a list's items. `implied` is the kind of those that name none, as in the API server's lists."""
        # Items come in runs of one kind, or of a few by turns. Guessing saves a pass over every byte.
        last, successors = implied, dict[type[Object] | None, type[Object] | None]()
        for index, raw in enumerate(items):
            kind = successors.get(last, last)
            if kind and not kind.only and (obj := _decode_if(kind, raw, implied)) is not None:
                self.objects.append(attach(obj, raw, origin, self.default_namespace))
            else:
                kind = successors[last] = self._add(raw, origin, f"{origin}: items[{index}]", implied)
            last = kind

    def _add(
        self, raw: Raw, origin: str, place: str, implied: type[Object] | None = None
    ) -> type[Object] | None:
        """Add a document, and return its kind if it is one object. `place` names it in early errors."""
        opening = bytes(memoryview(raw)[:64]).lstrip()[:1]
        if opening == b"[":
            self.add_items(msgspec.json.decode(raw, type=list[Raw]), origin, implied)
            return None
        if opening != b"{":
            start = bytes(memoryview(raw)[:50]).decode(errors="replace")
            raise InputError(f"{place}: expected a Kubernetes object, got {start}")
        kind = None
        try:
            header = decode_value(Header, raw)
            if header.is_list:
                self._add_list(header, origin)
                return None
            kind = kind_of(header, place, implied, self.kinds, is_manifest=self.has_manifests)
            if kind is None or not matters(kind, header.metadata.namespace, header.metadata.name):
                self._skip(header.kind or (kind or Object).__name__, header, raw)
                return None
            meta = header.metadata
            if not (name := meta.name or meta.generate_name):
                raise InputError(f"{place}: a {kind.__name__} has no metadata.name")
            place = f"{origin}: {kind.__name__} {meta.namespace}{meta.namespace and '/'}{name}"
            self.objects.append(attach(decode_value(kind, raw), raw, origin, self.default_namespace))
        except msgspec.ValidationError as error:
            problem = f"{place}: {describe_decode_error(error)}"
            if self.has_manifests or kind is None or not kind.is_custom:
                raise InputError(problem) from None
            self.coverage.unread.append(problem)  # a version that we do not know may hold anything
        return kind

    def _skip(self, kind: str, header: Header, raw: Raw) -> None:
        self.skipped_kinds[kind] += 1
        meta = header.metadata
        if kind == "ConfigMap":
            if _SCHEDULER_CONFIG.search(memoryview(raw)):
                self.config_maps[meta.namespace, meta.name] = raw
        elif _RENDERERS.fullmatch(f"{header.api_version} {kind}") or (
            kind not in _NEVER_WORKLOADS and _CONTAINER_LIST.search(memoryview(raw))
        ):
            self.skipped_workloads.append(f"{kind}/{meta.name}".rstrip("/"))

    def _add_list(self, header: Header, origin: str) -> None:
        if header.capture is not None:
            self.add_capture(header.capture)
        implied = find_kind(header.api_version, header.kind.removesuffix("List"), self.kinds)
        if header.kind != "List" and implied is None:
            # kubectl applies the items of any list, such as kpt's ResourceList.
            if self.has_manifests and isinstance(header.items, list) and all(map(_has_kind, header.items)):
                self.add_items(header.items, origin)
            elif header.items != []:
                self.skipped_kinds[header.kind] += 1
            return
        if implied is not None and header.metadata.next_page:
            self.paged_kinds[implied] = origin
        elif implied is not None:
            self.listed_kinds.add(implied)
        if not isinstance(header.items, list | None):
            raise InputError(f"{origin}: items: expected a list")
        self.add_items(header.items or (), origin, implied)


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
