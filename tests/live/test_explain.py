"""`explain` on a live cluster, about pods that the real scheduler has left pending."""

import pytest

from tests.explain.building import mounting, node, pod, taint
from tests.live.staging import staged
from tests.running import kschedctl

CLUSTER = [
    node("full"),
    node("reserved", taints=[taint("team", "ml")]),
    node("cordoned", unschedulable=True),
    pod("filler", "3", on="full"),
]
PENDING = {
    "short of CPU": (pod(cpu="2"), "Unschedulable", "1 Insufficient cpu"),
    "without its claim": (pod(volumes=mounting("data")), "Unschedulable", '"data" not found'),
    "gated": (pod(schedulingGates=[{"name": "example.com/quota"}]), "Gated", "scheduling gates"),
}


@pytest.mark.parametrize(("manifest", "outcome", "words"), PENDING.values(), ids=PENDING)
def test_explain_gives_the_real_schedulers_message(plane, manifest, outcome, words):
    with staged(plane, CLUSTER) as stage:
        _, message = stage.decision(stage.create(manifest))
        result = kschedctl("explain", "web", "--kubeconfig", plane.kubeconfig, "-o", "json")
        page = kschedctl("explain", "--kubeconfig", plane.kubeconfig)
    assert words in message
    assert (result.status, result.pod["outcome"], result.pod["message"]) == (1, outcome, message)
    assert result.pod["observed"]["message"] == message
    assert result.pod["selfCheck"]["matches"]
    assert result.caveats == []
    assert message in page.prose
    assert "This matches the message on the pod." in page.prose


def test_a_pod_that_the_real_scheduler_has_bound_would_go_there_again(plane):
    with staged(plane, [*CLUSTER, node("empty")]) as stage:
        bound_to = stage.node_of(stage.create(pod()))
        result = kschedctl("explain", "web", "--kubeconfig", plane.kubeconfig, "-o", "json")
    assert (result.status, result.pod["bestNodes"]) == (0, [bound_to])
    assert result.pod["observed"]["node"] == bound_to
