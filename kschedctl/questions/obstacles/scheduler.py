"""A pod that no scheduler has tried."""

from __future__ import annotations

import re

from kschedctl.api.paths import map_at, maps_in
from kschedctl.api.pod import DEFAULT_SCHEDULER, Pod
from kschedctl.api.queues import SCHEDULER_LEASE, Lease
from kschedctl.phrases import did_you_mean, roughly
from kschedctl.questions.events import events_about, waited
from kschedctl.questions.obstacles.components import components, outage
from kschedctl.questions.obstacles.obstacle import PATIENCE, Obstacle, ObstacleCode, reference
from kschedctl.simulation.state import State
from kschedctl.sources.schedulers import OPENSHIFT_NAMESPACE

_RESTART = (
    "Get the scheduler running again. Its log says why it stops, "
    "often a flag or a config that this version refuses."
)
_SHARED_LEASE = (
    "Give the second scheduler a lease of its own (leaderElection.resourceName in its config), or turn its "
    "leader election off, and restart it."
)


def is_untried(state: State, pod: Pod) -> bool:
    if pod.spec.node_name or pod.spec.scheduling_gates or pod.status.phase != "Pending":
        return False
    if pod.status.condition("PodScheduled") or pod.status.nominated_node_name:
        return False
    has_event = any(event.reason == "FailedScheduling" for event in events_about(state.cluster, pod))
    return waited(pod, state.basis.now) >= PATIENCE and not has_event


def scheduler_obstacle(state: State, name: str) -> Obstacle:
    """Look for the reason why the scheduler of this name leaves pods untried."""
    cluster, silence = state.cluster, "no scheduler has tried to place it"
    is_default = name == DEFAULT_SCHEDULER
    schedulers = components(cluster, r"scheduler\b|volcano|kai-")
    own = [pod for pod in schedulers if (_is_default(pod) if is_default else name in pod.name)]
    if down := outage(state, own, ObstacleCode.SCHEDULER_DOWN, f"{silence}, because", _RESTART):
        return down
    lease_namespace, lease_name = SCHEDULER_LEASE
    lease = cluster.get(Lease, lease_name, lease_namespace)
    others = [pod for pod in schedulers if not _is_default(pod)]
    if lease is not None and lease.spec.holder_identity:
        holder = lease.spec.holder_identity.rpartition("_")[0]
        rival = next((pod for pod in others if pod.name == holder), None)
        if is_default and rival is not None:
            summary = f"{silence}, because {rival.key}, a second scheduler, holds kube-scheduler's lease"
            return Obstacle(ObstacleCode.SCHEDULER_DOWN, summary, reference(rival), _SHARED_LEASE)
        renewed, now = lease.spec.renew_time, state.basis.now
        if is_default and renewed and now and now - renewed >= PATIENCE:
            summary = f"{silence}, and none has renewed kube-scheduler's lease for {roughly(now - renewed)}"
            advice = "Start kube-scheduler again; on a managed cluster, report the outage to the provider."
            return Obstacle(ObstacleCode.SCHEDULER_DOWN, summary, reference(lease), advice)
    check = state.basis.kubectl("get", "lease", lease_name, "-n", lease_namespace)
    if sharer := next((pod for pod in (others if is_default else own) if _may_share_lease(pod)), None):
        summary = f"{silence}; {sharer.key} is a second scheduler, and may share kube-scheduler's lease"
        advice = f"See who holds the lease. If it is that pod: {_SHARED_LEASE}"
        return Obstacle(ObstacleCode.SCHEDULER_SILENT, summary, reference(sharer), advice, check)
    if is_default:
        advice = (
            "Check that kube-scheduler renews its lease. "
            "On a managed cluster, only the provider can see more."
        )
        return Obstacle(
            ObstacleCode.SCHEDULER_SILENT, f"{silence}, and the input does not show why", None, advice, check
        )
    seen = "" if own else ", and no pod here looks like it"
    advice = (
        f"Check that a scheduler named {name} "
        f"runs{did_you_mean(name, state.profiles) or ', or take schedulerName out of the pod.'}"
    )
    return Obstacle(
        ObstacleCode.SCHEDULER_SILENT, f"the scheduler {name} has not tried to place it{seen}", None, advice
    )


def _is_default(pod: Pod) -> bool:
    """Tell whether a pod is the control plane's own scheduler, which is static wherever it is visible."""
    return "kube-scheduler" in pod.name and (pod.is_static or pod.namespace == OPENSHIFT_NAMESPACE)


def _may_share_lease(pod: Pod) -> bool:
    """Tell whether a pod runs kube-scheduler with no flag that keeps it off the default lease."""
    containers = maps_in(map_at(pod.document(), "spec"), "containers")
    words = " ".join(str(each.get(key) or "") for each in containers for key in ("image", "command", "args"))
    return "kube-scheduler" in words and not re.search("leader-elect=false|leader-elect-resource-name", words)
