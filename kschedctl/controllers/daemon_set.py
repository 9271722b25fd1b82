"""DaemonSets: one pod on every node that the template allows."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import filterfalse

import numpy as np

from kschedctl.admission.field_errors import RejectedError
from kschedctl.admission.namespaces import namespace_rules
from kschedctl.api.affinity import REQUIRED
from kschedctl.api.controllers import DaemonSet
from kschedctl.api.maps import Labels
from kschedctl.api.meta import Document
from kschedctl.api.node import untolerated
from kschedctl.api.pod import Pod
from kschedctl.cluster.arrays import Mask
from kschedctl.cluster.nodes import labelled, name_column, selected_by, taint_column
from kschedctl.controllers.base import Controller
from kschedctl.controllers.lineage import revision_of
from kschedctl.controllers.manifest import WorkloadManifest
from kschedctl.controllers.specs import DaemonSetSpec
from kschedctl.simulation.api_server import renew_ephemeral_claims
from kschedctl.simulation.simulation import Simulation

_GENERATION = "pod-template-generation"
_TOLERATED = {
    "not-ready": "NoExecute",
    "unreachable": "NoExecute",
    "disk-pressure": "NoSchedule",
    "memory-pressure": "NoSchedule",
    "pid-pressure": "NoSchedule",
    "unschedulable": "NoSchedule",
}


class DaemonSetController(Controller):
    spec_type = DaemonSetSpec
    spec: DaemonSetSpec
    _is_tidy = False

    @property
    def strategy(self) -> str:
        return self.spec.update_strategy.name

    @cached_property
    def wanted(self) -> int:
        return len(self.nodes)

    @cached_property
    def nodes(self) -> list[str]:
        """List the nodes that should have a pod. Under a NoSchedule taint, one that runs may stay."""
        has_pod = name_column(self.cluster).among(map(node_of, self.current if self.rolls else self.before))
        return self._named(self._allowed("NoSchedule", "NoExecute") | (has_pod & self._allowed("NoExecute")))

    @cached_property
    def _may_start(self) -> dict[str, None]:
        return dict.fromkeys(self._named(self._allowed("NoSchedule", "NoExecute")))

    @cached_property
    def _may_stay(self) -> set[str]:
        return set(self._named(self._allowed("NoExecute")))

    def _named(self, nodes: Mask) -> list[str]:
        return [self.cluster.nodes[row].name for row in np.flatnonzero(nodes).tolist()]

    def next_pod(self) -> Pod:
        if not self.nodes:
            raise self.manifest.error("no node is eligible for it, so it would make no pod")
        return self.pod_for(self.nodes[0])

    def representative_pods(self) -> list[Pod]:
        """Return the pod for the first node without room, if there is one."""
        has_surge = self.spec.update_strategy.limits.surge(0, self.wanted)
        self.delete(self.pods(self.new if has_surge else {**self.new, **self.old}))
        return [next(filterfalse(self._fits, map(self.pod_for, self.nodes)), None) or self.next_pod()]

    def _fits(self, pod: Pod) -> bool:
        try:
            pod = self.admitted(pod)
        except RejectedError:
            return False
        with self.simulation.trial():
            renew_ephemeral_claims(self.simulation, pod)
            profile = self.simulation.profile_for(pod) or self.simulation.default_profile()
            return self.simulation.attempt(pod, profile, preempt=False).node is not None

    def pod_for(self, node: str) -> Pod:
        pin = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
        affinity = self.template["spec"].get("affinity") or {}
        rules = (affinity.get("nodeAffinity") or {}) | {REQUIRED: {"nodeSelectorTerms": [pin]}}
        obj = self.manifest.obj
        spec = {"affinity": affinity | {"nodeAffinity": rules}, "tolerations": self._tolerations}
        return self.from_template(self.maker.name(obj.name), obj, self._labels, **spec)

    def sync_nodes(self, names: Collection[str]) -> None:
        """Give or take the pod of nodes that are new or have changed, and touch no other."""
        present = {node_of(pod): pod for pod in self.before}
        self.delete(pod for node, pod in present.items() if node in names and node not in self._may_stay)
        for node in self.nodes:
            if node in names and node not in present:
                self.create(self.pod_for(node))

    def step(self) -> bool:
        limits, desired = self.spec.update_strategy.limits, len(self._may_start)
        surge = limits.surge(0, desired)
        is_first, self._is_tidy = not self._is_tidy, True
        if is_first and self.delete(self._excess(has_surge=bool(surge))):
            return True
        new, old = ({node_of(pod): pod for pod in self.pods(names)} for names in (self.new, self.old))
        bare = [node for node in self._may_start if node not in new and node not in old]
        if self._create_on(bare):
            return True
        waiting = self.simulation.in_any_order(sorted(old.keys() - new.keys()))
        broken, well = ([node for node in waiting if old[node].is_ready == state] for state in (False, True))
        if not surge:
            unavailable = len(bare) + len(broken) + sum(not pod.is_ready for pod in new.values())
            spare = max((limits.unavailable(1, desired, round_up=True) or 1) - unavailable, 0)
            return self.delete(old[node] for node in broken + well[:spare])
        done = [pod for node, pod in old.items() if node in new and (new[node].is_ready or not pod.is_ready)]
        if self.delete(done + [old[node] for node in well if node not in self._may_start]):
            return True
        # An unready pod gets its successor at once, beyond the surge.
        spare = max(surge - len(old.keys() & new.keys()), 0)
        return self._create_on([node for node in broken if node in self._may_start] + well[:spare])

    def _create_on(self, nodes: list[str]) -> bool:
        return any([self.create(self.pod_for(node)) for node in self.simulation.in_any_order(nodes)])  # noqa: C419 (all are tried)

    def _excess(self, *, has_surge: bool) -> Iterator[Pod]:
        """Yield the pods on nodes that may have none, and all but the first where a node has too many."""
        taken = set()
        for pod in sorted(self.before, key=lambda pod: not pod.spec.node_name):
            place = node_of(pod), has_surge and pod.name in self.new
            if place in taken or place[0] not in self._may_stay:
                yield from self.pods([pod.name])
            taken.add(place)

    def _latest_revision(self, live: WorkloadManifest) -> str | None:
        generation = live.at(("metadata", "annotations", "deprecated.daemonset.template.generation"))
        made_since = (pod for pod in self.before if generation and pod.labels.get(_GENERATION) == generation)
        if (pod := next(made_since, None)) is not None:
            return revision_of(pod)
        if live.at(("status", "desiredNumberScheduled")) and not live.at(
            ("status", "updatedNumberScheduled")
        ):
            return ""
        return super()._latest_revision(live)

    def _allowed(self, *effects: str) -> Mask:
        model = self.from_template("model", self.manifest.obj, {}, tolerations=self._tolerations)
        tolerated = taint_column(self.cluster).where(
            lambda taints: not untolerated(taints, model.spec.tolerations, effects)
        )
        named = name_column(self.cluster).where(lambda name: model.spec.node_name in ("", name))
        imposed = Labels(namespace_rules(self.cluster, model.namespace).daemon_selector)
        return selected_by(self.cluster, model) & labelled(self.cluster, imposed) & tolerated & named

    @cached_property
    def _labels(self) -> dict[str, str]:
        stored = self.live and self.live.at(("metadata", "generation"))
        generation = stored if isinstance(stored, int) else 0
        return {**self.revision_labels, _GENERATION: str(max(generation + self.is_update, 1))}

    @cached_property
    def _tolerations(self) -> list[Document]:
        spec = self.template["spec"]
        states = _TOLERATED | ({"network-unavailable": "NoSchedule"} if spec.get("hostNetwork") else {})
        added = [
            {"key": f"node.kubernetes.io/{state}", "operator": "Exists", "effect": effect}
            for state, effect in states.items()
        ]
        own = spec.get("tolerations") or ()
        return [
            *(
                each
                for each in own
                if {k: v for k, v in each.items() if k != "tolerationSeconds"} not in added
            ),
            *added,
        ]


def sync_daemon_sets(simulation: Simulation, names: Collection[str]) -> set[str]:
    """Queue every DaemonSet's pods for these nodes. Return the keys of those whose template is known."""
    daemon_sets = simulation.cluster.all(DaemonSet) if names else ()
    known = {obj.key: manifest for obj in daemon_sets if (manifest := WorkloadManifest(obj)).template}
    for manifest in known.values():
        DaemonSetController(manifest, simulation).sync_nodes(names)
    return set(known)


def node_of(pod: Pod) -> str:
    """Return the node that a DaemonSet's pod is on, or is pinned to."""
    required = pod.spec.affinity.node_affinity.required
    pins = (
        name
        for term in (required.node_selector_terms if required else ())
        for pin in term.match_fields
        for name in pin.values
    )
    return pod.spec.node_name or next(pins, "")
