"""A volume that is never made for its claim."""

from __future__ import annotations

import re

from kschedctl.api.pod import Pod
from kschedctl.api.storage import CSIDriver, CSINode, PersistentVolumeClaim
from kschedctl.phrases import clipped, listed, roughly
from kschedctl.plugins.volumes.claims import claims_of, class_of
from kschedctl.plugins.volumes.migration import driver_of
from kschedctl.questions.events import age, events_about, waited
from kschedctl.questions.obstacles.components import components, outage
from kschedctl.questions.obstacles.obstacle import PATIENCE, Obstacle, ObstacleCode, reference
from kschedctl.simulation.state import State


def provisioning_obstacle(state: State, pod: Pod) -> Obstacle | None:
    unbound = (claim for claim in claims_of(state.cluster, pod) if not claim.spec.volume_name)
    return next(filter(None, (_unprovisioned(state, claim) for claim in unbound)), None)


def _unprovisioned(state: State, claim: PersistentVolumeClaim) -> Obstacle | None:
    cluster, now = state.cluster, state.basis.now
    if (storage_class := class_of(cluster, claim)) is None or not storage_class.provisions:
        return None
    driver = driver_of(storage_class)
    latest = {event.reason: event for event in reversed(events_about(cluster, claim))}
    if failure := latest.get("ProvisioningFailed"):
        summary = (
            f"{driver} fails to make a volume for claim {claim.key}. It said{age(failure, now)}: "
            f"{clipped(failure.text)}"
        )
        advice = (
            f"Mend what that error names, in StorageClass {storage_class.name} or in the driver's rights "
            "and limits. The driver then tries again by itself."
        )
        if "ReadWriteOnce" not in claim.spec.access_modes and re.search(
            r"access ?mode|MULTI_NODE|capabilit", failure.text, re.IGNORECASE
        ):
            advice = (
                f"This driver has no {listed(claim.spec.access_modes)} volumes. Create the claim again as "
                "ReadWriteOnce if one node at a time will do, or with a StorageClass for shared files."
            )
        return Obstacle(ObstacleCode.PROVISIONING_FAILED, summary, reference(claim), advice)
    is_asked_for = (
        not storage_class.waits_for_consumer or claim.metadata.annotations.selected_node is not None
    )
    asked = latest.get("ExternalProvisioning")
    if not (is_asked_for or asked):
        return None
    # A claim may be much older than the first pod that asks for its volume.
    length = waited(asked if asked and asked.metadata.creation_timestamp else claim, now)
    waits = f"claim {claim.key} has waited{f' {roughly(length)}' if length else ''} for {driver}"
    is_overdue = length >= PATIENCE
    if (is_overdue or asked) and "Provisioning" not in latest and _is_absent(state, driver):
        summary = f"{waits}, which is not installed: there is no CSIDriver for it, and no node has it"
        advice = (
            f"Install the CSI driver {driver}, "
            "or create the claim again with a StorageClass whose driver runs."
        )
        return Obstacle(ObstacleCode.PROVISIONER_MISSING, summary, reference(storage_class), advice)
    if not is_overdue:
        return None
    name = max(re.split(r"[./]", driver.replace(".csi.", "-csi.")), key=_telling)
    if servers := components(cluster, f"{re.escape(name)}(?!-node)"):
        advice = f"Get {servers[0].key} running: see why it does not."
        if down := outage(state, servers, ObstacleCode.PROVISIONER_MISSING, f"{waits}, and", advice):
            return down
    advice = f"Check that the provisioner {driver} is installed and running, and read its log."
    if asked and "Provisioning" not in latest and not servers and not _is_csi(driver):
        return Obstacle(
            ObstacleCode.PROVISIONER_MISSING,
            f"{waits}, and nothing has taken it up",
            reference(storage_class),
            advice,
        )
    return Obstacle(
        ObstacleCode.PROVISIONER_SILENT, f"{waits}, which has reported no error", reference(claim), advice
    )


def _telling(part: str) -> tuple[bool, int]:
    """Rank the parts of a provisioner's name, such as `rancher.io/local-path`, as names for its pods."""
    return "-" in part and part != "k8s-sigs", len(part)


def _is_csi(driver: str) -> bool:
    return "csi" in driver


def _is_absent(state: State, driver: str) -> bool:
    """Tell whether the input shows that a CSI driver is not there. Other provisioners register nowhere."""
    cluster = state.cluster
    if not _is_csi(driver) or {CSIDriver, CSINode} <= state.absent_kinds:
        return False
    on_nodes = (each.name for csi_node in cluster.all(CSINode) for each in csi_node.spec.drivers)
    return cluster.get(CSIDriver, driver) is None and driver not in on_nodes
