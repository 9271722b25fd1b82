"""A pod for which its node can make no sandbox, mostly for want of a network."""

from __future__ import annotations

from kschedctl.api.pod import Pod
from kschedctl.phrases import clipped
from kschedctl.questions.events import events_about, waited
from kschedctl.questions.obstacles.obstacle import PATIENCE, Obstacle, ObstacleCode
from kschedctl.simulation.state import State

_FAILURES = ("FailedCreatePodSandBox", "NetworkNotReady")


def sandbox_obstacle(state: State, pod: Pod) -> Obstacle | None:
    latest = next(iter(events_about(state.cluster, pod)), None)
    if latest is None or latest.reason not in _FAILURES or waited(pod, state.basis.now) < PATIENCE:
        return None
    node = pod.spec.node_name
    if any(words in latest.text for words in ("assign an IP", "no IP addresses", "allocate for range")):
        advice = (
            f"{node} has no addresses left for pods: give its subnet or pool more, "
            "or lower its maxPods to what it has, so that the scheduler sends no more."
        )
    else:
        advice = f"Mend the network plugin or the container runtime on {node}. The kubelet then tries again."
    return Obstacle(
        ObstacleCode.SANDBOX_FAILED, f"{node} says: {clipped(latest.text)}", f"Node/{node}", advice
    )
