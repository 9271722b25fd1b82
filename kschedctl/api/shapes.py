"""A pod split into its shape, which its replicas share, and its particulars, which set it apart from them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec import Raw
from msgspec.structs import replace

from kschedctl.api.meta import ObjectMeta, Time, Value
from kschedctl.api.pod import Pod, PodSpec, PodStatus
from kschedctl.api.volumes import Volume
from kschedctl.errors import InputError

# Stands for any uid or node name: a shape shows only whether its pods have one.
_SOME = "?"


class Shape(NamedTuple):
    """A pod without its name, uid, node name, times, and the volumes that no plugin reads."""

    metadata: ObjectMeta
    spec: PodSpec
    status: PodStatus

    @classmethod
    def of(cls, pod: Pod) -> Shape:
        meta, spec = pod.metadata, pod.spec
        volumes = spec.volumes and tuple(volume for volume in spec.volumes if not volume.is_inert)
        # An ephemeral volume's claim is named after its pod, and owned by it.
        is_unique = volumes and pod.has_ephemeral_volume
        # A part that is left as it is has its hash already.
        if spec.node_name or volumes != spec.volumes:
            spec = replace(spec, node_name=spec.node_name and _SOME, volumes=volumes)
        return cls(
            meta if is_unique else replace(meta, name="", uid=meta.uid and _SOME, creation_timestamp=None),
            spec,
            replace(pod.status, start_time=None) if pod.status.start_time else pod.status,
        )

    def as_pod(self) -> Pod:
        packed: Any = _no_document
        return Pod(
            self.spec, self.status, api_version="v1", kind="Pod", metadata=self.metadata, packed=packed
        )


def _no_document() -> Raw:
    """Refuse to give a shape's JSON. An empty document would make a plugin's Measure silently wrong."""
    raise InputError("the trait of a Measure is shown a pod's shape, which has no document or annotations")


class Particulars(Value, frozen=True, array_like=True):
    """The fields that a pod has beyond its shape, its name and its node's name."""

    uid: str
    created: Time | None
    started: Time | None
    volumes: tuple[Volume, ...]

    @classmethod
    def of(cls, pod: Pod) -> Particulars:
        return cls(pod.metadata.uid, pod.metadata.creation_timestamp, pod.status.start_time, pod.spec.volumes)


@dataclass(frozen=True)
class PackedPods:
    """Pods that become objects only when asked for. Most questions need just their shapes and nodes."""

    origin: str
    shapes: Sequence[Pod]
    # These three have an entry for each pod.
    shape_of: Sequence[int]
    names: Sequence[str]
    node_names: Sequence[str]
    particulars: Callable[[int], Particulars]
    document: Callable[[int], Callable[[], Raw]]
    # For each shape, the keys of all its pods' annotations. Empty if they are not known.
    annotation_keys: Sequence[frozenset[str]] = ()

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Pod]:
        return map(self.unpack, range(len(self)))

    def unpack(self, row: int) -> Pod:
        shape, own = self.shapes[self.shape_of[row]], self.particulars(row)
        return replace(
            shape,
            metadata=replace(
                shape.metadata, name=self.names[row], uid=own.uid, creation_timestamp=own.created
            ),
            spec=replace(shape.spec, node_name=self.node_names[row], volumes=own.volumes),
            status=replace(shape.status, start_time=own.started),
            origin=self.origin,
            packed=self.document(row),
        )
