"""The pods that wait for an autoscaler, and those that no new node can help."""

from __future__ import annotations

from kschedctl.api.node import HOSTNAME
from kschedctl.api.pod import Pod
from kschedctl.api.selectors import NodeSelector
from kschedctl.autoscalers.records import TITLES, Refusal, Why
from kschedctl.cluster.cluster import Cluster
from kschedctl.controllers.bystanders import is_marked_unschedulable
from kschedctl.framework.failure import Barrier
from kschedctl.framework.filtering import collect_failures, find_nodes_that_fit
from kschedctl.framework.schedule_one import Outcome
from kschedctl.plugins.volumes.claims import mounts_of, volume_of
from kschedctl.simulation.simulation import Simulation


def waiting_pods(simulation: Simulation) -> list[Pod]:
    """List the pods that have been refused a node, by our scheduler or by one that we do not run."""
    queue, cluster = simulation.queue, simulation.cluster
    foreign = (result.pod for result in queue.results.values() if result.outcome is Outcome.UNKNOWN)
    pods = (*queue.unschedulable, *filter(is_marked_unschedulable, foreign))
    stored = (cluster.get(Pod, pod.name, pod.namespace) for pod in pods)
    return [pod for pod in stored if pod is not None and not pod.spec.node_name]


def why_ignored(pod: Pod) -> str | None:
    """Say why neither autoscaler acts on a pod, as the end of `it ignores ...`."""
    if pod.spec.scheduling_gates:
        return "a pod with scheduling gates"
    if pod.terminating:
        return "a pod that is being deleted"
    if pod.is_daemon_or_static:
        return "the pods of DaemonSets and static pods, which belong to one node"
    return None


def hopeless(simulation: Simulation, autoscaler: str, pod: Pod) -> Refusal | None:
    """Say why no new node could take a pod, whatever it were like, or return None if one might."""

    def refusal(why: Why, summary: str) -> Refusal:
        return Refusal(why, autoscaler, None, summary)

    if what := why_ignored(pod):
        return refusal(Why.IGNORED, f"{TITLES[autoscaler]} ignores {what}")
    if tie := tie_to_nodes(simulation.cluster, pod):
        return refusal(tie[0], f"no new node can help, as {tie[1]}")
    if mounts_of(pod) or pod.spec.resource_claims:
        cycle = simulation.cycle(pod, simulation.default_profile())
        for _, failure in collect_failures(cycle, find_nodes_that_fit(cycle)):
            if failure.barrier is Barrier.POD:
                return refusal(Why.VOLUME, f"no new node can help: {failure.problem()}")
    return None


def tie_to_nodes(cluster: Cluster, pod: Pod) -> tuple[Why, str] | None:
    """Say what keeps a pod to nodes of certain names, if anything does."""
    if HOSTNAME in pod.spec.node_selector or _names_nodes(pod.spec.affinity.node_affinity.required):
        return Why.LABEL, "the pod asks for nodes by name"
    for claim in mounts.existing_claims(cluster) if (mounts := mounts_of(pod)) else ():
        if (volume := volume_of(cluster, claim)) and _names_nodes(volume.spec.node_affinity.required):
            return Why.VOLUME, f"the volume of claim {claim.name} is tied to a node"
    return None


def _names_nodes(selector: NodeSelector | None) -> bool:
    return selector is not None and all(
        any(
            each.key in (HOSTNAME, "metadata.name") and each.operator == "In"
            for each in (*term.match_expressions, *term.match_fields)
        )
        for term in selector.node_selector_terms
    )
