"""Copies of a pod, each under a profile with one filter, which show what that filter alone refuses."""

import copy
import json

from tests.referee.control_plane import Obj

# Each filter, with the fields of which a scenario must have one for it to be worth a probe.
FILTERS = {
    "NodeResourcesFit": ["containers"],
    "NodeUnschedulable": ["unschedulable"],
    "TaintToleration": ["taints"],
    "NodeAffinity": ["nodeAffinity", "nodeSelector", "addedAffinity"],
    "NodePorts": ["ports"],
    "VolumeRestrictions": ["volumes"],
    "NodeVolumeLimits": ["volumes"],
    "VolumeBinding": ["volumes"],
    "VolumeZone": ["volumes"],
    "PodTopologySpread": ["topologySpreadConstraints", "defaultConstraints"],
    "InterPodAffinity": ["podAffinity", "podAntiAffinity"],
}
PROBE = "probe-"


def probe_profile(plugin: str, original: Obj) -> Obj:
    """A profile whose only filter is `plugin`: the scheduler itself stops at the first failure."""
    enabled = [{"name": name} for name in ("PrioritySort", plugin, "DefaultBinder")]
    return {
        "schedulerName": PROBE + plugin.lower(),
        "percentageOfNodesToScore": 100,
        "plugins": {"multiPoint": {"enabled": enabled, "disabled": [{"name": "*"}]}},
        "pluginConfig": [c for c in original.get("pluginConfig", []) if c["name"] == plugin],
    }


def add_probes(config: Obj, scenario: Obj) -> list[str]:
    """Add a profile for each filter that can be tried alone on this pod, and name those filters."""
    manifest, text = scenario["manifest"], json.dumps(scenario)
    profiles = config.setdefault("profiles", [{}])
    for profile in profiles:
        profile.setdefault("schedulerName", "default-scheduler")
    wanted = manifest["spec"].get("schedulerName", "default-scheduler")
    original = next(p for p in profiles if p["schedulerName"] == wanted)
    # A probe has another name, so it would not own the claims made for this pod.
    owns_claims = any("ephemeral" in v for v in manifest["spec"].get("volumes", []))
    customised = any(original.get("plugins", {}).get(p) for p in ("preFilter", "filter"))
    customised = customised or original.get("plugins", {}).get("multiPoint", {}).get("disabled")
    if owns_claims or customised or manifest["spec"].get("schedulingGates"):
        return []
    probed = [plugin for plugin, fields in FILTERS.items() if any(f'"{field}"' in text for field in fields)]
    profiles += [probe_profile(plugin, original) for plugin in probed]
    return probed


def probe_pod(plugin: str, manifest: Obj) -> Obj:
    probe = copy.deepcopy(manifest)
    probe.pop("status", None)  # a nominated probe would take up room, and try one node only
    probe["metadata"]["name"] = probe["spec"]["schedulerName"] = PROBE + plugin.lower()
    return probe
