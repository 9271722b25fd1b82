"""Which features a scenario has, for the counts that `compare` prints."""

from collections import Counter

from tests.referee.scenarios.objects import PREFERRED, REQUIRED
from tests.referee.scenarios.volumes import MIGRATED

INLINE = ("csi", "iscsi", "rbd", "azureDisk", *MIGRATED)


def topology_keys(spec):
    rules = [spec.get("affinity", {}).get(kind, {}) for kind in ("podAffinity", "podAntiAffinity")]
    terms = [term for rule in rules for term in rule.get(REQUIRED, [])]
    terms += [term["podAffinityTerm"] for rule in rules for term in rule.get(PREFERRED, [])]
    return [each.get("topologyKey") for each in terms + spec.get("topologySpreadConstraints", [])]


def features_of(case):
    def of_kind(kind):
        return [obj for obj in case["cluster"] if obj["kind"] == kind]

    spec, pods = case["manifest"]["spec"], of_kind("Pod")
    statuses = [pod.get("status", {}) for pod in (*pods, case["manifest"])]
    reports = [each for status in statuses for each in status.get("containerStatuses", [])]
    volumes = spec.get("volumes", [])
    sources = volumes + [volume["spec"] for volume in of_kind("PersistentVolume")]
    found = {
        "Nominated pods": any(status.get("nominatedNodeName") for status in statuses),
        "Terminating pods": any("deletionTimestamp" in pod["metadata"] for pod in pods),
        "In-place resize": any("resources" in each or "allocatedResources" in each for each in reports),
        "Ephemeral volumes": any("ephemeral" in volume for volume in volumes),
        "Inline volumes": any(kind in volume for volume in volumes for kind in INLINE),
        "VolumeAttachments": of_kind("VolumeAttachment"),
        "In-tree volumes under CSI migration": of_kind("CSINode")
        and any(kind in source for source in sources for kind in MIGRATED),
        "Several constraints on one key": max(Counter(topology_keys(spec)).values(), default=0) > 1,
        "More than 100 nodes": len(of_kind("Node")) > 100,
        "Several features at once": case["name"].startswith("combined"),
        "A config": case.get("config"),
        "Feature gates": case.get("featureGates"),
        "Preemption": case.get("expected", {}).get("outcome") == "Preempts",
    }
    return [name for name, is_there in found.items() if is_there]
