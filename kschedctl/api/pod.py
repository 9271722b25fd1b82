"""Pods."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, Self

from msgspec import Raw, field, json
from msgspec.structs import replace

from kschedctl.api.affinity import Affinity, TopologySpreadConstraint
from kschedctl.api.maps import NO_LABELS, NO_RESOURCES, Labels, ResourceList
from kschedctl.api.meta import Condition, Int32, Object, Time, Value
from kschedctl.api.node import Toleration
from kschedctl.api.volumes import Volume

_EPHEMERAL = attrgetter("ephemeral")
DEFAULT_SCHEDULER = "default-scheduler"


class Resources(Value, frozen=True):
    requests: ResourceList = NO_RESOURCES
    limits: ResourceList = NO_RESOURCES


class ContainerPort(Value, frozen=True):
    container_port: Int32 = 0
    host_port: Int32 = 0
    host_ip: str = field(default="", name="hostIP")
    protocol: str = ""


class Container(Value, frozen=True):
    name: str = ""
    image: str = ""
    resources: Resources = Resources()
    ports: tuple[ContainerPort, ...] = ()
    restart_policy: str = ""

    @property
    def is_sidecar(self) -> bool:
        """Tell whether an init container keeps running beside the others."""
        return self.restart_policy == "Always"


class Named(Value, frozen=True):
    name: str = ""


class PodResourceClaim(Value, frozen=True):
    """A pod's reference to a ResourceClaim. In the status, it names the claim made from a template."""

    name: str = ""
    resource_claim_name: str = ""
    resource_claim_template_name: str = ""


class PodSpec(Value, frozen=True):
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    resources: Resources = Resources()
    overhead: ResourceList = NO_RESOURCES
    node_name: str = ""
    node_selector: Labels = NO_LABELS
    affinity: Affinity = Affinity()
    tolerations: tuple[Toleration, ...] = ()
    topology_spread_constraints: tuple[TopologySpreadConstraint, ...] = ()
    volumes: tuple[Volume, ...] = ()
    host_network: bool = False
    scheduler_name: str = ""
    scheduling_gates: tuple[Named, ...] = ()
    resource_claims: tuple[PodResourceClaim, ...] = ()
    priority: Int32 | None = None
    priority_class_name: str = ""
    preemption_policy: str = ""
    runtime_class_name: str = ""
    active_deadline_seconds: int | None = None

    def all_containers(self) -> Iterator[tuple[str, int, Container]]:
        """Yield every container, after the name of the list that holds it and its index there."""
        for group, containers in (("containers", self.containers), ("initContainers", self.init_containers)):
            for index, container in enumerate(containers):
                yield group, index, container

    def resource_names(self) -> set[str]:
        """Name the resources for which some container has a request or a limit."""
        sized = (container.resources for container in self.containers + self.init_containers)
        return {name for each in sized for name in (*each.requests, *each.limits)}


class ContainerStatus(Value, frozen=True):
    name: str = ""
    resources: Resources | None = None
    allocated_resources: ResourceList = NO_RESOURCES


class PodStatus(Value, frozen=True):
    phase: str = ""
    nominated_node_name: str = ""
    start_time: Time | None = None
    conditions: tuple[Condition, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()
    resource_claim_statuses: tuple[PodResourceClaim, ...] = ()
    extended_resource_claim_status: PodResourceClaim = PodResourceClaim()
    # What the kubelet reports of the pod as a whole.
    resources: Resources | None = None
    allocated_resources: ResourceList = NO_RESOURCES

    def condition(self, condition_type: str) -> Condition | None:
        for condition in self.conditions:
            if condition.type == condition_type:
                return condition
        return None


class Pod(Object, frozen=True):
    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()

    @property
    def priority(self) -> int:
        return self.spec.priority or 0

    @property
    def scheduler_name(self) -> str:
        return self.spec.scheduler_name or DEFAULT_SCHEDULER

    @property
    def finished(self) -> bool:
        return self.status.phase in ("Succeeded", "Failed")

    @property
    def is_ready(self) -> bool:
        """Tell whether the pod has a node and reports no problem. The pods that we place count as ready."""
        ready = self.status.condition("Ready")
        is_well = ready.status == "True" if ready else self.status.phase in ("", "Running")
        return is_well and bool(self.spec.node_name) and not self.terminating

    @property
    def is_daemon(self) -> bool:
        return (owner := self.controller) is not None and owner.kind == "DaemonSet"

    @property
    def is_static(self) -> bool:
        owned_by_node = (owner := self.controller) is not None and owner.kind == "Node"
        return owned_by_node or self.metadata.annotations.mirror_pod is not None

    @property
    def is_daemon_or_static(self) -> bool:
        """Tell whether the pod belongs to its node, and comes and goes with it."""
        return self.is_daemon or self.is_static

    @property
    def has_ephemeral_volume(self) -> bool:
        return any(map(_EPHEMERAL, self.spec.volumes))

    @property
    def claim_names(self) -> list[str]:
        """List the claims that its volumes name, with those that are made for its ephemeral ones."""
        return [name for volume in self.spec.volumes if (name := volume.claim_name(self.name))]

    @property
    def equivalence_key(self) -> Hashable:
        """Return a key that is equal for pending pods that the scheduler cannot tell apart."""
        is_unique = (
            self.spec.node_name or self.status.nominated_node_name or self.status.resource_claim_statuses
        )
        if is_unique or self.has_ephemeral_volume:
            return self
        # PodSpec omits the fields that need node features. A controller's pods with equal labels share them.
        if not self.controller and self.may_need_node_features:
            return self
        volumes = tuple(volume for volume in self.spec.volumes if not volume.is_inert)
        return self.namespace, self.labels, self.controller, replace(self.spec, volumes=volumes)

    @property
    def may_need_node_features(self) -> bool:
        """Tell whether the JSON mentions a field that needs a node feature. Few do, and decoding is slow."""
        text = bytes(self.raw)
        return any(word in text for word in (b"RestartAllContainers", b"hostUsers", b"bindMountOptions"))

    def renamed(self, name: str) -> Self:
        def packed() -> Raw:
            document = self.document()
            document["metadata"]["name"] = name
            return Raw(json.encode(document))

        return replace(self, metadata=replace(self.metadata, name=name), packed=packed)

    def with_spec(self, **changes: Any) -> Self:
        return replace(self, spec=replace(self.spec, **changes))

    def as_terminating(self) -> Self:
        return replace(
            self, metadata=replace(self.metadata, deletion_timestamp=datetime.fromtimestamp(0, UTC))
        )

    def unbound(self) -> Self:
        """Return the pod as it was before it got a node. Its device claims had been made by then."""
        status = PodStatus(resource_claim_statuses=self.status.resource_claim_statuses)
        return replace(self.with_spec(node_name=""), status=status)
