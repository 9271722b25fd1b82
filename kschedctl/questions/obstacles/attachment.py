"""A volume that a pod cannot get on its node."""

from __future__ import annotations

from datetime import timedelta

from kschedctl.api.pod import Pod
from kschedctl.api.storage import PersistentVolumeClaim, VolumeAttachment
from kschedctl.cluster.cluster import Cluster
from kschedctl.phrases import clipped
from kschedctl.plugins.volumes.claims import claims_of
from kschedctl.questions.events import age, events_about, waited
from kschedctl.questions.obstacles.obstacle import PATIENCE, Obstacle, ObstacleCode, reference
from kschedctl.simulation.state import State

_MOUNT_FAILURES = ("FailedAttachVolume", "FailedMount", "FailedMapVolume")
_VAGUE_MOUNT = "Unable to attach or mount volumes"


def attachment_obstacle(state: State, pod: Pod) -> Obstacle | None:
    """Find out why a pod that has a node does not get its volumes, if that is what it waits for."""
    cluster, now = state.cluster, state.basis.now
    events = events_about(cluster, pod)
    progress = next(
        (i for i, each in enumerate(events) if each.reason in ("Pulling", "Pulled", "Created")), None
    )
    failures = [each for each in events[:progress] if each.reason in _MOUNT_FAILURES]
    if any(each.reason == "SuccessfulAttachVolume" for each in events):
        failures = [each for each in failures if each.reason != "FailedAttachVolume"]
    is_multi_attach = any("Multi-Attach" in each.text for each in failures)
    for claim in claims_of(cluster, pod):
        if (holder := _holder(cluster, pod, claim, is_multi_attach)) is not None:
            summary = (
                f"claim {claim.key} is ReadWriteOnce, and {holder.key} has it on {holder.spec.node_name}, "
                f"so it cannot be attached to {pod.spec.node_name} (Multi-Attach)"
            )
            advice = (
                "Pods on different nodes cannot share this disk: "
                "give each replica its own through a StatefulSet, or use a ReadWriteMany volume."
            )
            return Obstacle(ObstacleCode.MULTI_ATTACH, summary, reference(claim), advice)
    # A young pod often fails once to mount a volume, and then starts.
    if not failures or timedelta() < waited(pod, now) < PATIENCE:
        return None
    failure = next((each for each in failures if not each.text.startswith(_VAGUE_MOUNT)), failures[0])
    summary = (
        f"it cannot get a volume on {pod.spec.node_name}. {failure.reason}{age(failure, now)}: "
        f"{clipped(failure.text)}"
    )
    if is_multi_attach:
        advice = (
            "The disk is still attached to another node. If that node is down for good, "
            "delete it or give it the taint node.kubernetes.io/out-of-service, which frees its disks."
        )
        return Obstacle(ObstacleCode.MULTI_ATTACH, summary, reference(pod), advice)
    advice = "Create or mend what that error names. The kubelet then tries again by itself."
    return Obstacle(ObstacleCode.MOUNT_FAILED, summary, reference(pod), advice)


def _holder(cluster: Cluster, pod: Pod, claim: PersistentVolumeClaim, is_reported: bool) -> Pod | None:
    """Find a pod that will go on using a one-node disk on another node."""
    if any(mode.endswith("Many") for mode in claim.spec.access_modes):
        return None
    attached = {
        each.spec.node_name
        for each in cluster.all(VolumeAttachment)
        if each.spec.source.persistent_volume_name == claim.spec.volume_name
    }
    if not is_reported and (not attached or pod.spec.node_name in attached):
        return None
    users = cluster.pods.select(
        lambda other: not (other.finished or other.terminating) and claim in claims_of(cluster, other),
        pod.namespace,
    )
    return next((other for other in users if other.spec.node_name not in ("", pod.spec.node_name)), None)
