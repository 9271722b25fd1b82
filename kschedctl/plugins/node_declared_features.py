"""NodeDeclaredFeatures: a pod that uses a new kubelet feature needs a node that declares it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kschedctl.api.paths import Path, maps_in
from kschedctl.api.pod import Pod
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle, StateKey
from kschedctl.framework.failure import Failure
from kschedctl.framework.interface import FilterPlugin, PreFilterPlugin
from kschedctl.framework.status import SKIP, SUCCESS, Status, unresolvable
from kschedctl.phrases import listed

_NEEDED = StateKey[dict[str, Path]](
    'error reading "PreFilterNodeDeclaredFeatures" from cycle-state: not found'
)


def _uses(pod: Pod) -> Iterator[tuple[str, Path]]:
    """Yield each feature that the pod needs, with the field that needs it."""
    if not pod.may_need_node_features:
        return
    spec = pod.document().get("spec") or {}
    if pod.spec.host_network and spec.get("hostUsers") is False:
        yield "UserNamespacesHostNetworkSupport", ("spec", "hostUsers")
    for group in ("containers", "initContainers"):
        for index, container in enumerate(spec.get(group) or ()):
            actions = (rule.get("action") for rule in maps_in(container, "restartPolicyRules"))
            if "RestartAllContainers" in actions:
                yield "RestartAllContainersOnContainerExits", ("spec", group, index, "restartPolicyRules")
            if any(mount.get("bindMountOptions") for mount in maps_in(container, "volumeMounts")):
                yield "VolumeBindMountOptions", ("spec", group, index, "volumeMounts")


@dataclass(eq=False)
class FeaturesLacking(Failure):
    lacking: dict[str, Path]

    @property
    def status(self) -> Status:
        return unresolvable(self.cycle.behaviours.features_lacking.format(features=", ".join(self.lacking)))

    def problem(self) -> str:
        return f"the kubelet does not declare {listed(self.lacking)}"

    def field(self) -> Path:
        return next(iter(self.lacking.values()))

    def found(self, nodes: Ints) -> str:
        node = self.node(int(nodes[0]))
        return f"{node.name} declares {listed(node.status.declared_features) or 'no features'}"

    def advice(self) -> str:
        return f"Turn on the feature gate {listed(self.lacking)} in the kubelets, which may need an upgrade."


class NodeDeclaredFeatures(PreFilterPlugin, FilterPlugin):
    def pre_filter(self, cycle: Cycle) -> Status:
        known = cycle.behaviours.declarable_features
        needed = {name: path for name, path in sorted(_uses(cycle.pod)) if name in known} if known else {}
        cycle.write(_NEEDED, needed)
        return SUCCESS if needed else SKIP

    def failures(self, cycle: Cycle, view: View) -> Iterator[Failure]:
        needed = cycle.read(_NEEDED) if cycle.behaviours.declarable_features else {}
        nodes = (cycle.cluster.nodes[row] for row in view.nodes.tolist())
        gaps = [tuple(name for name in needed if name not in node.status.declared_features) for node in nodes]
        for gap in filter(None, dict.fromkeys(gaps)):
            where = np.array([each == gap for each in gaps])
            yield FeaturesLacking(cycle, view, where, {name: needed[name] for name in gap})
