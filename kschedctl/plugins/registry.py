"""The in-tree plugins, and those that each version runs by default."""

from __future__ import annotations

from functools import lru_cache

from kschedctl.api.versions import Behaviours
from kschedctl.framework.interface import Plugin
from kschedctl.framework.profile import EXTENSION_POINTS
from kschedctl.plugins.default_binder import DefaultBinder
from kschedctl.plugins.default_preemption import DefaultPreemption
from kschedctl.plugins.dynamic_resources import DynamicResources
from kschedctl.plugins.image_locality import ImageLocality
from kschedctl.plugins.inter_pod_affinity import InterPodAffinity
from kschedctl.plugins.node_affinity import NodeAffinity
from kschedctl.plugins.node_name import NodeName
from kschedctl.plugins.node_ports import NodePorts
from kschedctl.plugins.node_prefer_avoid_pods import NodePreferAvoidPods
from kschedctl.plugins.node_resources.balanced_allocation import NodeResourcesBalancedAllocation
from kschedctl.plugins.node_resources.fit import NodeResourcesFit
from kschedctl.plugins.pod_topology_spread import PodTopologySpread
from kschedctl.plugins.priority_sort import PrioritySort
from kschedctl.plugins.scheduling_gates import SchedulingGates
from kschedctl.plugins.taints.node_unschedulable import NodeUnschedulable
from kschedctl.plugins.taints.taint_toleration import TaintToleration
from kschedctl.plugins.volumes.binding import VolumeBinding
from kschedctl.plugins.volumes.limits import NodeVolumeLimits
from kschedctl.plugins.volumes.restrictions import VolumeRestrictions
from kschedctl.plugins.volumes.zone import VolumeZone

# In the default order, with the default score weights.
_WEIGHTS: dict[type[Plugin], int] = {
    SchedulingGates: 0,
    PrioritySort: 0,
    NodeUnschedulable: 0,
    NodeName: 0,
    TaintToleration: 3,
    NodeAffinity: 2,
    NodePorts: 0,
    NodeResourcesFit: 1,
    VolumeRestrictions: 0,
    NodeVolumeLimits: 0,
    VolumeBinding: 0,
    VolumeZone: 0,
    PodTopologySpread: 2,
    InterPodAffinity: 2,
    DynamicResources: 0,
    DefaultPreemption: 0,
    NodeResourcesBalancedAllocation: 1,
    ImageLocality: 1,
    DefaultBinder: 0,
}
IN_TREE = {plugin.__name__: plugin for plugin in _WEIGHTS}
# Old configs name these, and kube-scheduler no longer has them.
RETIRED: dict[str, type[Plugin]] = {NodePreferAvoidPods.__name__: NodePreferAvoidPods}
KNOWN = IN_TREE | RETIRED


@lru_cache
def points_of(name: str) -> tuple[str, ...]:
    """The extension points that a plugin serves; none for an unknown one."""
    plugin = KNOWN.get(name, Plugin)
    return tuple(point for point, interface in EXTENSION_POINTS.items() if issubclass(plugin, interface))


def default_plugins(behaviours: Behaviours) -> dict[str, int]:
    """The default multiPoint list, as names and weights."""
    plugins = dict(_WEIGHTS)
    if not behaviours.dynamic_resources:
        del plugins[DynamicResources]
    if not behaviours.scheduling_gates_come_first:
        plugins[SchedulingGates] = plugins.pop(SchedulingGates)
    return {plugin.__name__: weight for plugin, weight in plugins.items()}
