"""Sets of remedies that are worth putting to the test."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from kschedctl.api.affinity import HARD
from kschedctl.api.changes import Change, Create, Edit, Patch, merged
from kschedctl.api.node import INSTANCE_TYPE, ZONE, Node
from kschedctl.api.paths import has_value
from kschedctl.api.pod import Pod
from kschedctl.api.policy import SYSTEM_PRIORITY_CLASSES, PriorityClass
from kschedctl.autoscalers.node_template import NodeTemplate
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import allowed_for, label_column
from kschedctl.fixes.ranking import Rank, rank
from kschedctl.framework.diagnosis import Cause, Diagnosis
from kschedctl.framework.failure import Barrier
from kschedctl.framework.remedy import Kind, Remedy
from kschedctl.phrases import capitalized, counted, listed
from kschedctl.plugins.taints.node_unschedulable import Cordoned

_NODES_TRIED = 24
_NODES_TRIED_IN_A_GROUP = 4
# One remedy can end several causes, so a node is tried even if it has more than MAX_CHANGES.
_MOST_CAUSES = 5
_MOST_NEW_NODES = 256
# A pod that is pinned to a full node can only displace others, and DaemonSets commonly may.
_DAEMON_CLASS = "system-node-critical"


@dataclass(frozen=True)
class Candidate:
    remedies: tuple[Remedy, ...]
    # Whether it leaves other pods in the way, for the scheduler to evict.
    preempts: bool = False

    @property
    def rank(self) -> Rank:
        return rank(self.remedies, preempts=self.preempts)

    @property
    def approach(self) -> frozenset[tuple[Kind, str]]:
        """Return the ideas that it is made of, whichever node they are sized for."""
        return frozenset((remedy.kind, remedy.subject) for remedy in self.remedies)

    def risk(self, *further: str) -> str:
        """Join the risks of the remedies, and those that a trial has shown."""
        return "; ".join(filter(None, (*dict.fromkeys(each.risk for each in self.remedies), *further)))

    @property
    def summary(self) -> str:
        return capitalized(listed(dict.fromkeys(each.summary for each in self.remedies), len(self.remedies)))

    @property
    def changes(self) -> tuple[Change, ...]:
        return tuple(merged(change for remedy in self.remedies for change in remedy.changes))

    @property
    def consequences(self) -> tuple[Change, ...]:
        return tuple(change for remedy in self.remedies for change in remedy.consequences)

    def has(self, *kinds: Kind) -> bool:
        return any(remedy.kind in kinds for remedy in self.remedies)

    def without(self, remedy: Remedy) -> Candidate:
        return replace(self, remedies=tuple(other for other in self.remedies if other is not remedy))


def candidates(cluster: Cluster, pod: Pod, diagnosis: Diagnosis) -> list[Candidate]:
    """List the candidates for the nodes that came nearest."""
    by_group = [
        group.nodes[:_NODES_TRIED_IN_A_GROUP].tolist()
        for group in diagnosis.exact_groups
        if len(group.causes) <= _MOST_CAUSES
    ]
    nodes = [node for turn in itertools.zip_longest(*by_group) for node in turn if node is not None]
    found = (each for node in nodes[:_NODES_TRIED] for each in _for_node(cluster, pod, diagnosis, node))
    return list(dict.fromkeys(each for each in found if each.remedies))


def _for_node(cluster: Cluster, pod: Pod, diagnosis: Diagnosis, node: int) -> Iterator[Candidate]:
    causes = diagnosis.at(node)
    options = {cause: list(_options(diagnosis, cause, node)) for cause in causes}

    def combined(wanted: list[Cause], *extra: Remedy, preempts: bool = False) -> Iterator[Candidate]:
        for choice in itertools.product(*(options[cause] for cause in wanted)):
            yield Candidate(tuple(dict.fromkeys((*itertools.chain(*choice), *extra))), preempts)

    if not diagnosis.avoided[node]:
        yield from combined(causes)
    # A new node has neither the other pods nor the cordon.
    lasting = [
        c for c in causes if c.failure.barrier is not Barrier.CROWDED and not isinstance(c.failure, Cordoned)
    ]
    if len(lasting) == len(causes):
        return
    if not pod.is_daemon and all(cause.failure.barrier is not Barrier.UNAVAILABLE for cause in lasting):
        yield from combined(lasting, _adding_nodes(cluster, pod, node, 1))
    lasting = [cause for cause in causes if cause.failure.barrier is not Barrier.CROWDED]
    if len(lasting) == len(causes) or diagnosis.avoided[node]:
        return
    if (lowest := min((other.priority for other in cluster.residents(node)), default=None)) is not None:
        if lowest < pod.priority:
            yield from combined(lasting, preempts=True)
        for remedy in _raising_priority(cluster, pod, lowest):
            yield from combined(lasting, remedy, preempts=True)


def _options(diagnosis: Diagnosis, cause: Cause, node: int) -> Iterator[tuple[Remedy, ...]]:
    """Yield the ways to end a cause on a node. To tolerate the nodes that the pod asks for is no harm."""
    is_asked_for = diagnosis.is_chosen and diagnosis.meant[node]
    for option in cause.failure.remedies(node) if cause.failure.where[node] else ():
        if isinstance(option, tuple):
            yield option
        elif option.kind in (Kind.TOLERATE, Kind.TOLERATE_CONTROL_PLANE) and is_asked_for:
            risk = "check that the pod is one of those that these nodes are set aside for"
            yield (replace(option, kind=Kind.TOLERATE_CHOSEN, risk=risk),)
        elif option.kind is not Kind.TOLERATE_CONTROL_PLANE:
            yield (option,)


def _adding_nodes(cluster: Cluster, pod: Pod, node: int, count: int) -> Remedy:
    models = _models(cluster, pod, node)[:count]
    sources = itertools.cycle([NodeTemplate.like(cluster, model).copies(cluster) for model in models])
    nodes, objects = [], []
    with cluster.transaction():  # so that each gets a name of its own
        for source in itertools.islice(sources, count):
            new, own = next(source)
            nodes.append(new)
            objects += own
            if count > 1:
                cluster.put(new)
    how_many = "a node" if count == 1 else counted(count, "node")
    zones = f" over {len(models)} zones" * (len(models) > 1)
    return Remedy(
        Kind.ADD_NODE,
        "",
        f"add {how_many} like {models[0].name}{zones}",
        tuple(map(Create, nodes)),
        f"it costs {how_many}",
        count / _MOST_NEW_NODES,
        tuple(map(Create, objects)),
        lambda replicas: [
            partial(_adding_nodes, cluster, pod, node, more)
            for more in range(2, min(replicas + 1, _MOST_NEW_NODES) + 1)
        ],
    )


def _models(cluster: Cluster, pod: Pod, node: int) -> list[Node]:
    """Return the node, and one like it from each other zone if the pod must be spread over zones."""
    like = cluster.nodes[node]
    rules = (rule for rule in pod.spec.topology_spread_constraints if rule.when_unsatisfiable == HARD)
    if ZONE not in (rule.topology_key for rule in rules):
        return [like]
    usable = allowed_for(cluster, pod)
    usable &= label_column(cluster, INSTANCE_TYPE).among([like.labels.get(INSTANCE_TYPE)])
    zones = label_column(cluster, ZONE)
    others = (zone for zone in zones.distinct(usable) if zone != like.labels.get(ZONE))
    return [like, *(cluster.nodes[int((usable & zones.among([zone])).argmax())] for zone in others)]


def _raising_priority(cluster: Cluster, pod: Pod, above: int) -> Iterator[Remedy]:
    classes = [
        found
        for found in cluster.all(PriorityClass)
        if found.value > above and found.value >= pod.priority and found.preemption_policy != "Never"
        if found.name not in (*SYSTEM_PRIORITY_CLASSES, pod.spec.priority_class_name)
    ]
    classes = sorted(classes, key=lambda found: (found.value, found.name))[:3]
    if pod.is_daemon and pod.spec.priority_class_name != _DAEMON_CLASS:
        classes.append(SYSTEM_PRIORITY_CLASSES[_DAEMON_CLASS])
    written, kind = pod.document(), Kind.DAEMON_PRIORITY if pod.is_daemon else Kind.RAISE_PRIORITY
    for place, found in enumerate(classes):
        derived = {"priority": found.value, "preemptionPolicy": found.preemption_policy}
        edits = [Edit("set", ("spec", "priorityClassName"), found.name)]
        edits += [
            Edit("set", ("spec", key), value)
            for key, value in derived.items()
            if has_value(written, ("spec", key))
        ]
        summary = f"give it PriorityClass {found.name} ({found.value})"
        risk = "it may evict pods of lower priority from now on"
        yield Remedy(kind, "", summary, (Patch(pod, tuple(edits)),), risk, 1 + place / 10)
