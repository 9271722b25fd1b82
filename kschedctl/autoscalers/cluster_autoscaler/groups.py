"""The node groups as they stand, with the nodes that the simulation has added."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import filterfalse

from kschedctl.api.autoscaling import STATUS_MAP, ConfigMap
from kschedctl.api.event import LONG_AGO
from kschedctl.api.meta import Object
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.autoscalers.cluster_autoscaler import templates
from kschedctl.autoscalers.cluster_autoscaler.cluster_api import (
    annotated_groups,
    declared_node,
    machine_groups,
)
from kschedctl.autoscalers.cluster_autoscaler.flags import Flags
from kschedctl.autoscalers.cluster_autoscaler.membership import GKE, Naming, members_of, naming_of
from kschedctl.autoscalers.cluster_autoscaler.status import GroupStatus, Status, parse_status
from kschedctl.autoscalers.daemons import daemon_pods
from kschedctl.autoscalers.launches import Launch, launches
from kschedctl.autoscalers.node_facts import TIME_TO_JOIN, age_of, node_facts
from kschedctl.autoscalers.node_template import NodeTemplate
from kschedctl.autoscalers.programs import find_program
from kschedctl.autoscalers.records import CLUSTER_AUTOSCALER, Pool
from kschedctl.simulation.simulation import Simulation


class Override(Object, frozen=True, kw_only=True):
    """Lifts a maximum in a trial, under the name of the group or of the cluster-wide limit."""

    namespaced = False

    maximum: int


@dataclass(eq=False)
class Group:
    status: GroupStatus
    # The real nodes, and the requests for those that the simulation has added or finished.
    members: list[Node]
    launches: list[Launch]
    max_size: int
    # Its object, under Cluster API.
    source: Object | None
    survey: Survey

    @cached_property
    def naming(self) -> Naming:
        return naming_of(self.status.name)

    @cached_property
    def short_name(self) -> str:
        """Return what people call the group. On GKE, a pool has one in each zone."""
        pools = (node.labels.get("cloud.google.com/gke-nodepool") for node in self.members)
        return next(filter(None, pools), self.naming.short)

    @cached_property
    def pool(self) -> Pool:
        has_namesake = sum(each.short_name == self.short_name for each in self.survey.groups) > 1
        where = self.naming.key.partition("/")[0] if self.naming.cloud == GKE else self.status.name
        title = f"group {self.short_name} ({where})" if has_namesake else f"group {self.short_name}"
        return Pool(CLUSTER_AUTOSCALER, self.status.name, title)

    @cached_property
    def size(self) -> int:
        """Return the target size, which counts the nodes on their way."""
        if self.status.target is None:
            return len({each.name for each in (*self.members, *self.launches)})
        return self.status.target + sum(not each.is_on_its_way for each in self.launches)

    @property
    def headroom(self) -> int:
        return max(self.max_size - self.size, 0)

    @property
    def may_grow(self) -> bool:
        return self.status.is_healthy and self.status.backoff is None and self.headroom > 0

    @cached_property
    def template(self) -> NodeTemplate | None:
        """Return the group's next node, or None if nothing in the cluster shows it."""
        survey = self.survey
        if member := next(filter(survey.is_ready, sorted(self.members, key=_is_leaving)), None):
            return templates.like_member(survey.cluster, member, survey.daemons, survey.flags)
        node = declared_node(self.source) if self.source else None
        return templates.as_declared(node, survey.daemons) if node else None

    @property
    def starting(self) -> list[Node]:
        """List the members that have registered, and are about to get ready."""
        unready = filterfalse(self.survey.is_ready, self.members)
        if self.status.target is None:
            ages = ((node, age_of(node, self.survey.now)) for node in unready)
            return [node for node, age in ages if age is not None and age < TIME_TO_JOIN]
        count = min(self.status.not_started, self.awaited)
        return nlargest(count, unready, key=lambda node: node.metadata.creation_timestamp or LONG_AGO)

    @property
    def awaited(self) -> int:
        """Count the nodes on their way that the simulation lacks. In backoff, they have failed."""
        arrived = sum(each.is_on_its_way for each in self.launches)
        return 0 if self.status.backoff is not None else max(self.status.upcoming - arrived, 0)

    @property
    def is_growing(self) -> bool:
        return bool(self.awaited or self.starting)


class Survey:
    """All that one loop of cluster-autoscaler knows, before it looks at the pods."""

    def __init__(self, simulation: Simulation) -> None:
        self.simulation, self.cluster = simulation, simulation.cluster
        self.flags = Flags(find_program(self.cluster, CLUSTER_AUTOSCALER))
        found = self.config_map(STATUS_MAP)
        self.status: Status | None = parse_status(found.data.get("status", "")) if found else None
        times = (simulation.basis.now, self.status.written if self.status else None)
        self.now = max(filter(None, times), default=None)
        self._facts = self.cluster.nodes.column(node_facts)

    @cached_property
    def groups(self) -> list[Group]:
        """List the groups of the status. Without one, take them from the flags or from Cluster API."""
        cluster = self.cluster
        statuses: Sequence[GroupStatus] = self.status.groups if self.status else ()
        if not statuses:
            statuses = self.flags.each_parsed("nodes", _static_group) or list(annotated_groups(cluster))
        members, sources, requests = members_of(cluster, statuses), machine_groups(cluster), launches(cluster)
        return [
            Group(
                each,
                members[each.name],
                [request for request in requests if request.pool[:2] == (CLUSTER_AUTOSCALER, each.name)],
                self.maximum(each.name, each.max_size),
                sources.get(each.name),
                self,
            )
            for each in sorted(statuses, key=lambda each: each.name)
        ]

    @cached_property
    def daemons(self) -> list[Pod]:
        return daemon_pods(self.simulation)

    @cached_property
    def usable_nodes(self) -> list[Node]:
        """List the nodes that are ready and not cordoned. Cluster-wide limits count only those."""
        ready = filter(self.is_ready, self.cluster.nodes.rows)
        return [node for node in ready if not node.spec.unschedulable]

    @property
    def broken_nodes(self) -> int:
        """Count the nodes whose kubelet is not ready, although it has had the time."""
        rows = self._facts.where(lambda facts: not facts.is_ready).nonzero()[0].tolist()
        ages = (age_of(self.cluster.nodes[row], self.now) for row in rows)
        return sum(age is None or age >= TIME_TO_JOIN for age in ages)

    def is_ready(self, node: Node) -> bool:
        row = self.cluster.node_row(node.name)
        return row is not None and self._facts[row].is_ready and not templates.is_held_back(node, self.flags)

    def maximum(self, name: str, written: int) -> int:
        override = self.cluster.get(Override, name)
        return written if override is None else override.maximum

    def config_map(self, name: str) -> ConfigMap | None:
        """Find one of its ConfigMaps. Where several namespaces have one, its own comes first."""
        found = (each for each in self.cluster.all(ConfigMap) if each.name == name)
        own = self.flags.text("namespace", "kube-system")
        return min(found, key=lambda each: each.namespace != own, default=None)


def _static_group(text: str) -> GroupStatus:
    """Read `MIN:MAX:NAME`. Some clouds put the machine type and the region before the name."""
    least, most, name = text.split(":", 2)
    return GroupStatus(name if "://" in name else name.rpartition(":")[2], int(least), int(most))


def _is_leaving(node: Node) -> bool:
    return node.spec.unschedulable or any(taint.key == templates.TO_BE_DELETED for taint in node.spec.taints)
