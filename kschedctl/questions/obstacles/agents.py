"""The system pod that a node waits for: a device plugin, a network plugin or a storage driver."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from kschedctl.api.controllers import DaemonSet
from kschedctl.api.decoding import from_document
from kschedctl.api.node import Node, Taint, untolerated
from kschedctl.api.pod import Pod
from kschedctl.api.selectors import equalities
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import selected_by
from kschedctl.cluster.owners import top_owner
from kschedctl.controllers.daemon_set import node_of
from kschedctl.controllers.manifest import WorkloadManifest
from kschedctl.phrases import listed
from kschedctl.questions.obstacles.components import components, look_into, trouble_of

# These labels are set by another agent, which may be the one at fault.
_LABELLERS = {"feature.node.kubernetes.io/": "node-feature-discovery.*worker|nfd-worker"}


class AgentState(NamedTuple):
    problem: str
    advice: str
    kubectl: Sequence[str] = ()


def agent_state(cluster: Cluster, node: Node, pattern: str, *, is_per_node: bool = True) -> AgentState | None:
    """Say what is wrong with the agent that matches `pattern`. Return None if there is none."""
    pods = components(cluster, pattern)
    if own := [pod for pod in pods if not is_per_node or node_of(pod) == node.name]:
        if not all(map(trouble_of, own)):
            return AgentState(
                f"{own[0].key} runs, and yet has not done its work",
                f"Read the log of {own[0].key}.",
                look_into(own[0]),
            )
        return AgentState(
            str(trouble_of(own[0])), f"Get {own[0].key} running: see why it does not.", look_into(own[0])
        )
    for daemon_set in cluster.all(DaemonSet):
        if re.search(pattern, daemon_set.name):
            return _not_on_node(cluster, daemon_set, node)
    if pods:
        return AgentState(
            f"{top_owner(cluster, pods[0]) or pods[0].key} has no pod on {node.name}",
            f"Let it run on {node.name}.",
        )
    return None


def why_not_on(cluster: Cluster, daemon_set: DaemonSet, node: Node) -> str | None:
    """Say which of its rules keeps a DaemonSet off a node."""
    model = _model(daemon_set)
    if not selected_by(cluster, model)[cluster.node_row(node.name)]:
        return f"needs {_selection(model)}"
    taints = _taints_against(model, node)
    return f"does not tolerate {taints[0]}" if taints else None


def _taints_against(model: Pod, node: Node) -> list[Taint]:
    """List the untolerated taints, less those that only show the node's present state."""
    lasting = (taint for taint in node.spec.taints if not taint.key.startswith("node.kubernetes.io/"))
    return untolerated(lasting, model.spec.tolerations)


def _not_on_node(cluster: Cluster, daemon_set: DaemonSet, node: Node) -> AgentState:
    why = why_not_on(cluster, daemon_set, node)
    problem = f"DaemonSet {daemon_set.key} has no pod on {node.name}" + (f": it {why}" if why else "")
    model = _model(daemon_set)
    if why is None:
        return AgentState(problem, f"The events of DaemonSet {daemon_set.key} say why it creates no pod.")
    if selected_by(cluster, model)[cluster.node_row(node.name)]:
        taint = _taints_against(model, node)[0]
        return AgentState(
            problem, f"Give DaemonSet {daemon_set.key} a toleration for {taint.key} with the operator Exists."
        )
    for prefix, labeller in _LABELLERS.items():
        is_earlier = prefix in _selection(model) and not re.search(labeller, daemon_set.name)
        if is_earlier and (earlier := agent_state(cluster, node, labeller)):
            return earlier._replace(
                problem=f"{problem}. That label comes from feature discovery, and {earlier.problem}"
            )
    return AgentState(
        problem, f"Label {node.name} as DaemonSet {daemon_set.key} requires, or correct its selector."
    )


def _model(daemon_set: DaemonSet) -> Pod:
    spec = WorkloadManifest(daemon_set).template.get("spec")
    return from_document(Pod, {"metadata": {"name": daemon_set.name}, "spec": spec}, daemon_set.origin)


def _selection(pod: Pod) -> str:
    required = pod.spec.affinity.node_affinity.required
    return listed([*map(str, equalities(pod.spec.node_selector)), *([str(required)] if required else ())])
