"""Plugins' names as they stand at the head of a column."""

from __future__ import annotations

_SHORT_NAMES = {
    "NodeUnschedulable": "Cordon",
    "NodeName": "Name",
    "TaintToleration": "Taints",
    "NodeAffinity": "Selector",
    "NodePorts": "Ports",
    "NodeResourcesFit": "Resources",
    "VolumeRestrictions": "Disks",
    "NodeVolumeLimits": "Attach",
    "VolumeBinding": "Volumes",
    "VolumeZone": "Zone",
    "PodTopologySpread": "Spread",
    "InterPodAffinity": "Affinity",
    "DynamicResources": "Devices",
    "NodeResourcesBalancedAllocation": "Balance",
    "ImageLocality": "Images",
}


def short_name(plugin: str) -> str:
    return _SHORT_NAMES.get(plugin, plugin)
