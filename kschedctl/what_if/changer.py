"""Making each kind of change, and rescheduling the pods that the changes put out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from kschedctl.api.changes import Edit, Patch
from kschedctl.api.kinds import KINDS
from kschedctl.api.meta import Namespace, Object
from kschedctl.api.node import UNREACHABLE, ZONE, Node, Taint
from kschedctl.api.pod import Pod
from kschedctl.api.selectors import parse_selector
from kschedctl.cluster.owners import is_owned_by
from kschedctl.controllers.applying import apply_manifests
from kschedctl.controllers.base import Controller
from kschedctl.controllers.daemon_set import sync_daemon_sets
from kschedctl.errors import InputError
from kschedctl.phrases import counted, listed
from kschedctl.simulation.simulation import Simulation
from kschedctl.simulation.starting import tolerating_loss
from kschedctl.sources.inventory import Inventory
from kschedctl.what_if.auto_nodes import AutoNodes
from kschedctl.what_if.lookup import find_named, parse_reference
from kschedctl.what_if.new_nodes import parse_addition, zone_of
from kschedctl.what_if.node_edits import find_nodes, is_selector, split_target, tainting
from kschedctl.what_if.outages import eviction_by, pause_caveats, unready


@dataclass
class Effects:
    """What one run of the changes has set going."""

    # Those of the applied manifests.
    controllers: list[Controller] = field(default_factory=list)
    lost_nodes: set[str] = field(default_factory=set)
    auto: AutoNodes | None = None


class Changer:
    def __init__(
        self, simulation: Simulation, namespace: str, auto: int | None, read: Callable[[str], list[Object]]
    ) -> None:
        self._simulation, self._namespace, self._auto, self._read = simulation, namespace, auto, read
        self._removed: set[str] = set()
        # Those whose labels or taints have changed.
        self._edited: set[str] = set()
        # By pod key, why it has to go.
        self._evicted: dict[str, str] = {}
        self._cluster, self.effects = simulation.cluster, Effects()

    def add_node(self, text: str) -> str | None:
        source, count = parse_addition(self._cluster, text, self._read)
        if count is not None:
            names = [node.name for node in source.add(self._simulation, count)]
            models = listed(each.node.name for each in source.templates[: count or 1])
            return f"add {counted(count, 'node')} like {models} ({listed(names, 2)})"
        if self._auto is None or self.effects.auto is not None:
            raise InputError("auto works only with place and drain, and for one kind of node")
        self.effects.auto = AutoNodes(source, source.add(self._simulation, self._auto))
        return None

    def delete(self, text: str) -> str:
        kind, name = parse_reference(text, KINDS.values())
        if kind is Node:
            return self.remove_node(name)
        namespace, _, name = name.rpartition("/")
        cluster, namespace = self._cluster, namespace or self._namespace
        if kind is Namespace:
            owned = [obj for obj in cluster.objects() if obj.namespace == name]
            namespace = ""
        else:
            owned = [
                obj
                for obj in cluster.objects()
                if obj.namespace == namespace and is_owned_by(cluster, obj, kind.__name__, name)
            ]
        # A snapshot may have a workload's pods without the workload.
        named = [cluster.get(kind, name, namespace)] if owned else find_named(cluster, kind, name, namespace)
        for obj in filter(None, (*owned, *named)):
            cluster.delete(obj)
        return f"delete {kind.__name__} {name}"

    def edit(self, verb: str, text: str, edits: Callable[[Node, str], Iterable[Edit]]) -> str:
        target, setting = split_target(text) if verb in ("label", "taint") else (text, "")
        nodes = find_nodes(self._cluster, target)
        self._edited.update(node.name for node in nodes if setting)
        for node in nodes:
            self._simulation.apply([Patch(node, tuple(edits(node, setting)))])
            edited = self._cluster.get(Node, node.name) or node
            for taint in edited.spec.taints:
                if taint.effect == "NoExecute" and taint not in node.spec.taints:
                    self._evicted |= {
                        pod.key: why
                        for pod in self._cluster.residents(node.name)
                        if (why := eviction_by(taint, pod))
                    }
        return f"{verb} {_names(nodes)} {setting}".rstrip()

    def lose_node(self, text: str) -> str:
        cluster, nodes = self._cluster, find_nodes(self._cluster, text)
        self.effects.lost_nodes.update(node.name for node in nodes)
        if is_selector(text) and {each.key for each in parse_selector(text[1:-1]).requirements} == {ZONE}:
            zones, basis = set(map(zone_of, nodes)), self._simulation.basis
            self._simulation.basis = replace(basis, lost_zones=basis.lost_zones | zones - {""})
        for node in nodes:
            self._simulation.apply([Patch(node, tuple(tainting(node, f"{UNREACHABLE}:NoExecute")))])
            for pod in map(unready, cluster.residents(node.name)):
                cluster.put(pod)
                if why := eviction_by(Taint(UNREACHABLE, effect="NoExecute"), pod):
                    self._evicted[pod.key] = why
                elif not pod.is_daemon_or_static:
                    self._simulation.queue.abandon(pod, "its node is lost", tolerating_loss(node))
        return f"lose {_names(nodes)}"

    def remove_node(self, text: str) -> str:
        nodes = find_nodes(self._cluster, text)
        for node in nodes:
            self._removed.add(node.name)
            self._evicted |= {pod.key: "its node is removed" for pod in self._cluster.residents(node.name)}
        return f"remove {_names(nodes)}"

    def apply(self, manifests: Inventory) -> str:
        controllers = apply_manifests(self._simulation, manifests)
        self.effects.controllers += controllers
        settle_and_record(self._simulation)
        return f"apply {manifests.description}{shortfall_of(controllers)}"

    def reschedule(self) -> None:
        cluster, queue = self._cluster, self._simulation.queue
        for key, reason in self._simulation.in_any_order(self._evicted.items()):
            namespace, _, name = key.partition("/")
            if (pod := cluster.get(Pod, name, namespace)) is None:  # its Job has failed
                continue
            node = None if pod.spec.node_name in self._removed else cluster.get(Node, pod.spec.node_name)
            if pod.is_daemon_or_static or pod.terminating:
                queue.remove(pod)
            else:
                queue.evict(pod, reason, stays=node is not None and node.is_lost)
        if self.effects.lost_nodes:
            self._simulation.add_caveats(pause_caveats(cluster))
        if self._removed:
            cluster.remove_nodes(self._removed)
        sync_daemon_sets(self._simulation, self._edited)
        settle_and_record(self._simulation)


def _names(nodes: Sequence[Node]) -> str:
    return listed(node.name for node in nodes) if len(nodes) <= 3 else counted(len(nodes), "node")


def settle_and_record(simulation: Simulation) -> None:
    """Run the loop, and bring the record of displaced pods up to date."""
    simulation.settle()
    simulation.basis = replace(simulation.basis, displaced=tuple(simulation.queue.moves()))


def shortfall_of(controllers: Iterable[Controller]) -> str:
    missing = sum(max(controller.wanted - controller.placed, 0) for controller in controllers)
    return f" ({counted(missing, 'pod gets', 'pods get')} no node)" if missing else ""
