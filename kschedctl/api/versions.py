"""What each Kubernetes version does differently. No other module compares versions."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from kschedctl.api.requests import Accounting
from kschedctl.errors import InputError
from kschedctl.phrases import quoted


class Version(NamedTuple):
    minor: int
    patch: int = 0

    def __str__(self) -> str:
        return f"1.{self.minor}.{self.patch}"


# The newest patch of each minor version that has recorded decisions.
KNOWN_PATCHES = {29: 4, 30: 3, 31: 4, 32: 3, 33: 4, 34: 3, 35: 0, 36: 2}
# The version that every rule is checked against, and the one assumed when nothing names another.
REFERENCE = Version(34, 3)


_ON_SINCE = {
    "DRAAdminAccess": 34,
    "DRAPrioritizedList": 34,
    "DRAConsumableCapacity": 36,
    "DRADeviceBindingConditions": 36,
    "DRADeviceTaints": 36,
    "DRAExtendedResource": 36,
    "DRAPartitionableDevices": 36,
}


def parse_version(text: str) -> Version:
    """Reads `1.34`, `v1.34.3` and vendors' forms such as `v1.33.5-eks-113cf36`."""
    match = re.fullmatch(r"v?1\.(\d{1,3})(?:\.(\d{1,4}))?(?:[-+].*)?", text.strip(), re.ASCII)
    if match is None:
        raise InputError(f"{quoted(text)} is not a Kubernetes version: write it as 1.34 or 1.34.3")
    minor = int(match[1])
    return Version(minor, int(match[2]) if match[2] else KNOWN_PATCHES.get(minor, 0))


def is_fully_modelled(version: Version) -> bool:
    return version.minor == REFERENCE.minor


@dataclass(frozen=True)
class Behaviours:
    scheduling_gates_come_first: bool
    image_locality_counts_init_containers: bool
    image_locality_counts_image_volumes: bool
    pod_affinity_label_keys: bool
    api_merges_spread_label_keys: bool
    victims_sorted_after_reprieve: bool
    attach_limits_count_attachments: bool
    volume_attributes_classes: bool
    balanced_allocation_skips_best_effort: bool
    balanced_allocation_scores_improvement: bool
    resize_status_counts: bool
    scoring_adds_up_sidecars: bool
    scorers_take_nodes_as_filtered: bool
    pod_level_resources: bool
    oversized_request_is_unresolvable: bool
    sidecar_host_ports: bool
    namespace_selector_also_tries_no_labels: bool
    dynamic_resources: bool
    # The feature gates that are on, of those that we model.
    gates: frozenset[str]
    # Wording, as format strings. An empty one leaves the nodes out of the message.
    excluded_by_prefilter: str
    untolerated_taint: str
    volume_node_conflict: str
    read_write_once_pod_conflict: str

    @property
    def accounting(self) -> Accounting:
        """How the pods on a node are added up."""
        return Accounting(
            pod_level=self.pod_level_resources,
            resize_status=self.resize_status_counts,
            non_zero_forgets_sidecars=not self.scoring_adds_up_sidecars,
        )


def behaviours_of(version: Version) -> Behaviours:
    def since(minor: int, patch: int = 0) -> bool:
        return version >= (minor, patch)

    def latest(*wordings: tuple[bool, str]) -> str:
        return [text for applies, text in wordings if applies][-1]

    return Behaviours(
        scheduling_gates_come_first=since(30),
        image_locality_counts_init_containers=since(30),
        image_locality_counts_image_volumes=since(36),
        pod_affinity_label_keys=since(31),
        api_merges_spread_label_keys=since(34),
        victims_sorted_after_reprieve=since(32),
        attach_limits_count_attachments=since(32),
        volume_attributes_classes=since(34),
        balanced_allocation_skips_best_effort=since(33),
        balanced_allocation_scores_improvement=since(36),
        resize_status_counts=since(33),
        scoring_adds_up_sidecars=since(32),
        scorers_take_nodes_as_filtered=since(33),
        pod_level_resources=since(34),
        oversized_request_is_unresolvable=since(34),
        sidecar_host_ports=since(34),
        namespace_selector_also_tries_no_labels=since(34) and not since(37),
        dynamic_resources=since(34),
        gates=frozenset(gate for gate, minor in _ON_SINCE.items() if since(minor)),
        excluded_by_prefilter=latest(
            (True, ""),
            (since(30), "node is filtered out by the prefilter result"),
            (since(30, 2), ""),
            (since(32), "node(s) didn't satisfy plugin(s) [{plugins}]"),
        ),
        untolerated_taint=latest(
            (True, "node(s) had untolerated taint {{{key}: {value}}}"),
            (since(34, 3), "node(s) had untolerated taint(s)"),
        ),
        volume_node_conflict=latest(
            (True, "node(s) had volume node affinity conflict"),
            (since(33), "node(s) didn't match PersistentVolume's node affinity"),
        ),
        read_write_once_pod_conflict=latest(
            (
                True,
                "node has pod using PersistentVolumeClaim with the same name "
                "and ReadWriteOncePod access mode",
            ),
            (
                since(34),
                "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode "
                "already in-use by another pod",
            ),
        ),
    )
