"""What each Kubernetes version does differently. No other module compares versions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

from kschedctl.api.caveats import Caveat, CaveatCode
from kschedctl.api.gates import GATES
from kschedctl.api.requests import Accounting
from kschedctl.errors import InputError
from kschedctl.phrases import did_you_mean, quoted

T = TypeVar("T")


class Version(NamedTuple):
    minor: int
    patch: int = 0

    def __str__(self) -> str:
        return f"1.{self.minor}.{self.patch}"


# The newest patch of each minor version that has recorded decisions.
KNOWN_PATCHES = {29: 4, 30: 3, 31: 4, 32: 3, 33: 4, 34: 3, 35: 0, 36: 2}
# The newest that was checked against a real kube-scheduler program, and so the one assumed by default.
REFERENCE = Version(34, 3)
OLDEST, NEWEST = Version(29, KNOWN_PATCHES[29]), Version(37)

# The minor versions from which these plugins, or these extension points of theirs, exist.
_PLUGINS_SINCE = {"NodeDeclaredFeatures": 35}
_POINTS_SINCE = {
    ("VolumeBinding", "preScore"): 30,
    ("DynamicResources", "preBind"): 30,
    ("DefaultPreemption", "preEnqueue"): 32,
    ("DynamicResources", "score"): 35,
    ("NodeName", "preFilter"): 37,
}
CLOUD_LIMITS = ("EBSLimits", "GCEPDLimits", "AzureDiskLimits", "CinderLimits")
_DECLARABLE_SINCE = {
    "RestartAllContainersOnContainerExits": 35,
    "UserNamespacesHostNetworkSupport": 36,
    "VolumeBindMountOptions": 37,
}
# The patch releases that got 1.32's fixes for hostname labels of volumes, and for the order of victims.
_BACKPORTS_OF_32 = {29: 11, 30: 7, 31: 3}


def parse_version(text: str) -> Version:
    """Parse `1.34`, `v1.34.3` or a vendor's form such as `v1.33.5-eks-113cf36`."""
    match = re.fullmatch(r"v?1\.(\d{1,3})(?:\.(\d{1,4}))?(?:[-+].*)?", text.strip(), re.ASCII)
    if match is None:
        raise InputError(f"{quoted(text)} is not a Kubernetes version: write it as 1.34 or 1.34.3")
    minor = int(match[1])
    return Version(minor, int(match[2]) if match[2] else KNOWN_PATCHES.get(minor, 0))


@dataclass(frozen=True)
class Behaviours:
    # Why these behaviours may not be the cluster's.
    caveats: tuple[Caveat, ...]
    absent_plugins: frozenset[str]
    # Pairs of a plugin and an extension point.
    absent_points: frozenset[tuple[str, str]]
    scheduling_gates_come_first: bool
    node_name_comes_first: bool
    cloud_limits_by_default: bool
    any_pre_filter_rejection_is_final: bool
    narrowing_spares_preemption: bool
    narrowing_to_no_such_node_is_an_error: bool
    one_node_suffices_without_scorers: bool
    gated_pods_keep_nominations: bool
    opportunistic_batching: bool
    batching_rescores: bool
    extended_resources_stop_batching: bool
    image_locality_counts_init_containers: bool
    image_locality_counts_image_volumes: bool
    image_volumes_raise_the_ceiling: bool
    numeric_tolerations: bool
    declarable_features: frozenset[str]
    pod_affinity_label_keys: bool
    api_merges_spread_label_keys: bool
    api_checks_node_affinity_values: bool
    api_quotes_values_as_json: bool
    api_quotes_whole_tolerations: bool
    api_drops_restart_policies: bool
    any_container_has_a_restart_policy: bool
    victims_sorted_after_reprieve: bool
    victims_charge_one_exhausted_budget: bool
    attach_limits_count_attachments: bool
    attach_limits_from_allocatable: bool
    attach_limits_reject_missing_claims: bool
    attach_limits_need_the_driver: bool
    portworx_migration: bool
    portworx_migration_is_universal: bool
    local_volumes_narrow_nodes: bool
    storage_capacity_scoring: bool
    volume_attributes_classes: bool
    balanced_allocation_skips_best_effort: bool
    balanced_allocation_scores_improvement: bool
    resize_status_counts: bool
    pod_level_resize: bool
    resize_compares_totals: bool
    scoring_adds_up_sidecars: bool
    scorers_take_nodes_as_filtered: bool
    pod_level_resources: bool
    pod_level_defaults_come_last: bool
    oversized_request_is_unresolvable: bool
    sidecar_host_ports: bool
    namespace_selector_also_tries_no_labels: bool
    dynamic_resources: bool
    revised_device_allocator: bool
    device_post_filter_is_silent: bool
    device_search_times_out: bool
    device_timeout_is_refused: bool
    device_timeout_is_an_error: bool
    stateful_set_max_unavailable: bool
    stateful_set_replaces_unready_first: bool
    suspended_jobs_resize: bool
    # The newest version of the Pod Security Standards that it knows, as a minor version.
    pod_security_version: int
    # The feature gates that are on, of those that we model.
    gates: frozenset[str]
    # Wording, as format strings. An empty one adds nothing to the message.
    excluded_by_prefilter: str
    untolerated_taint: str
    features_lacking: str
    preemption_found: str
    volume_node_conflict: str
    read_write_once_pod_conflict: str
    device_timeout: str

    @cached_property
    def accounting(self) -> Accounting:
        """Return the rules for adding up the requests of the pods on a node."""
        return Accounting(
            pod_level=self.pod_level_resources,
            resize_status=self.resize_status_counts,
            pod_level_resize=self.pod_level_resize,
            resize_compares_totals=self.resize_compares_totals,
            non_zero_forgets_sidecars=not self.scoring_adds_up_sidecars,
        )


def _nearest(version: Version) -> Version:
    return OLDEST if version.minor < OLDEST.minor else NEWEST if version.minor > NEWEST.minor else version


def _version_caveats(version: Version) -> Iterator[str]:
    if (nearest := _nearest(version)) != version:
        yield (
            f"Kubernetes {version} is outside the modelled range, 1.{OLDEST.minor} to 1.{NEWEST.minor}, "
            f"so the rules of 1.{nearest.minor} were used."
        )
    elif version.minor not in KNOWN_PATCHES:
        yield f"Kubernetes 1.{version.minor} is modelled from its source alone, and may differ."


def _gates(version: Version, asked: Mapping[str, bool]) -> tuple[frozenset[str], list[str]]:
    """Return the gates that are on, and a message for each setting that had to be ignored."""
    on = {name for name, gate in GATES.items() if gate.is_on(version)}
    minor, messages = version.minor, []
    for name, wanted in asked.items():
        setting = f"{name}={str(wanted).lower()}"
        if (gate := GATES.get(name)) is None:
            messages.append(
                f"The feature gate {name} is not modelled and was ignored{did_you_mean(name, GATES) or '.'}"
            )
        elif wanted == (name in on):
            continue
        elif minor < gate.exists:
            messages.append(f"Kubernetes 1.{minor} has no feature gate {name}, so {setting} was ignored.")
        elif minor >= gate.locked:
            messages.append(f"{name} cannot be turned off in Kubernetes 1.{minor}, so {setting} was ignored.")
        elif minor < gate.modelled:
            messages.append(f"{setting} is not modelled for Kubernetes 1.{minor} and was ignored.")
        else:
            on ^= {name}
    return frozenset(on), messages


def behaviours_of(given: Version, feature_gates: Mapping[str, bool] | None = None) -> Behaviours:
    version = _nearest(given)
    gates, gate_messages = _gates(version, feature_gates or {})
    has_backports = version.patch >= _BACKPORTS_OF_32.get(version.minor, 0)

    def since(minor: int, patch: int = 0) -> bool:
        return version >= (minor, patch)

    def not_yet(arrivals: Mapping[T, int]) -> frozenset[T]:
        return frozenset(key for key, minor in arrivals.items() if not since(minor))

    def latest(*wordings: tuple[bool, str]) -> str:
        return [text for applies, text in wordings if applies][-1]

    return Behaviours(
        caveats=(
            *(Caveat(CaveatCode.VERSION, message) for message in _version_caveats(given)),
            *(Caveat(CaveatCode.FEATURE_GATE, message) for message in gate_messages),
        ),
        absent_plugins=not_yet(_PLUGINS_SINCE).union(CLOUD_LIMITS if since(32) else ()),
        absent_points=not_yet(_POINTS_SINCE).union(
            () if "DRAPrioritizedList" in gates else [("DynamicResources", "score")]
        ),
        scheduling_gates_come_first=since(30),
        node_name_comes_first=since(37),
        cloud_limits_by_default=not since(31),
        any_pre_filter_rejection_is_final=not since(30),
        narrowing_spares_preemption=not since(30),
        narrowing_to_no_such_node_is_an_error=not since(29, 5),
        one_node_suffices_without_scorers=since(30),
        gated_pods_keep_nominations=since(37),
        opportunistic_batching="OpportunisticBatching" in gates,
        batching_rescores=since(37),
        extended_resources_stop_batching="DRAExtendedResource" in gates and not since(36),
        image_locality_counts_init_containers=since(30),
        image_locality_counts_image_volumes=since(36),
        image_volumes_raise_the_ceiling=since(37),
        numeric_tolerations="TaintTolerationComparisonOperators" in gates,
        declarable_features=frozenset(
            _DECLARABLE_SINCE.keys() - not_yet(_DECLARABLE_SINCE) if "NodeDeclaredFeatures" in gates else ()
        ),
        pod_affinity_label_keys="MatchLabelKeysInPodAffinity" in gates,
        api_merges_spread_label_keys="MatchLabelKeysInPodTopologySpreadSelectorMerge" in gates,
        api_checks_node_affinity_values=since(33),
        api_quotes_values_as_json=since(34),
        api_quotes_whole_tolerations=not since(32),
        api_drops_restart_policies=version.minor == 34,
        any_container_has_a_restart_policy=since(35),
        victims_sorted_after_reprieve=has_backports,
        victims_charge_one_exhausted_budget=since(37),
        attach_limits_count_attachments=since(32),
        attach_limits_from_allocatable=not since(32),
        attach_limits_reject_missing_claims=since(30),
        attach_limits_need_the_driver="VolumeLimitScaling" in gates,
        portworx_migration="CSIMigrationPortworx" in gates,
        portworx_migration_is_universal=since(36),
        local_volumes_narrow_nodes=not has_backports,
        storage_capacity_scoring="StorageCapacityScoring" in gates,
        volume_attributes_classes="VolumeAttributesClass" in gates,
        balanced_allocation_skips_best_effort=since(33),
        balanced_allocation_scores_improvement=since(36),
        resize_status_counts="InPlacePodVerticalScaling" in gates,
        pod_level_resize="InPlacePodLevelResourcesVerticalScaling" in gates,
        resize_compares_totals=since(37),
        scoring_adds_up_sidecars=since(32),
        scorers_take_nodes_as_filtered=since(33),
        pod_level_resources="PodLevelResources" in gates,
        pod_level_defaults_come_last="PodLevelResourcesFixDefaulting" in gates,
        oversized_request_is_unresolvable=since(34),
        sidecar_host_ports=since(34),
        namespace_selector_also_tries_no_labels=since(34) and not since(37),
        dynamic_resources="DynamicResourceAllocation" in gates,
        revised_device_allocator=since(36),
        device_post_filter_is_silent=since(37),
        device_search_times_out="DRASchedulerFilterTimeout" in gates,
        # Earlier versions do not read the args of DynamicResources at all.
        device_timeout_is_refused=since(34) and "DRASchedulerFilterTimeout" not in gates,
        device_timeout_is_an_error=since(36),
        stateful_set_max_unavailable="MaxUnavailableStatefulSet" in gates,
        stateful_set_replaces_unready_first=since(37),
        suspended_jobs_resize=since(36),
        pod_security_version=version.minor,
        gates=gates,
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
        features_lacking=latest(
            (True, "node declared features check failed - unsatisfied requirements: {features}"),
            (since(36), "node(s) didn't match Pod's required features"),
        ),
        preemption_found=latest(
            (True, ""),
            (
                since(37),
                "preemption: found a potential placement for pod on node {node}, preempting {count} victims",
            ),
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
        device_timeout=latest(
            (True, "timed out trying to allocate devices"),
            (since(36), "node {node}: timed out trying to allocate devices"),
        ),
    )
