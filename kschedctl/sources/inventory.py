"""The objects that a source gave us, and what is known about what it left out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from msgspec import Raw

from kschedctl.api.autoscaling import AUTOSCALER_KINDS
from kschedctl.api.kinds import KINDS, Kinds, full_name, kind_named
from kschedctl.api.meta import Document, Object
from kschedctl.api.pod import Pod
from kschedctl.api.queues import QUEUE_KINDS
from kschedctl.api.shapes import PackedPods
from kschedctl.sources.capture import Capture, FoundConfig
from kschedctl.sources.coverage import Coverage

_CUSTOM = {kind.__name__ for kind in (*QUEUE_KINDS, *AUTOSCALER_KINDS) if kind.is_custom}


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
