"""The real kube-scheduler and kschedctl, pointed at the same extender."""

from contextlib import ExitStack

import pytest

from tests.explain.building import node, pod, taint
from tests.referee.control_plane import wait_for
from tests.referee.observing import about, failure
from tests.referee.scenarios.objects import DEFAULT_CONFIG, build
from tests.running import kschedctl, saved
from tests.serving import extender, keeping, names_in

CLASS = build("PriorityClass", "urgent", value=1000)
NODES = [node(f"n{i}", taints=[taint("gpu")] * (i == 4)) for i in range(5)]
NODES[1]["status"]["images"] = [{"names": [pod()["spec"]["containers"][0]["image"]], "sizeBytes": 2**31}]
RUNNING = [
    pod(
        f"old-{i}-{j}",
        f"{500 + 400 * i}m",
        on=f"n{i}",
        status={"phase": "Running", "startTime": f"2026-01-01T0{j}:00:00Z"},
    )
    for i in range(4)
    for j in range(2)
]
BOTH_FORMS = pytest.mark.parametrize("cached", [True, False], ids=["names", "whole-nodes"])


def answer(verb, request):
    if verb == "filter":
        kept = [] if "doomed" in request["Pod"]["metadata"]["name"] else ["n0", "n1", "n3"]
        reasons = {name: f"{name} is busy" for name in names_in(request) if name not in kept and name != "n1"}
        return keeping(
            request, kept, FailedNodes=reasons, FailedAndUnresolvableNodes={"n2": "n2 is reserved"}
        )
    if verb == "prioritize":
        return [{"Host": name, "Score": 2 * int(name[1])} for name in names_in(request)]
    proposed = request["NodeNameToMetaVictims"] or request["NodeNameToVictims"]
    uids = {
        name: [p.get("UID") or p["metadata"]["uid"] for p in each["Pods"]] for name, each in proposed.items()
    }
    return {
        "NodeNameToMetaVictims": {"n3": {"Pods": [{"UID": uid} for uid in uids["n3"]], "NumPDBViolations": 0}}
    }


def comparable(value):
    """Node order and resourceVersion aside."""
    if isinstance(value, dict):
        found = {key: comparable(item) for key, item in value.items() if key != "resourceVersion"}
        for key in ("NodeNames", "items"):
            if found.get(key):
                found[key] = sorted(
                    found[key], key=lambda n: n if isinstance(n, str) else n["metadata"]["name"]
                )
        return found
    return [comparable(item) for item in value] if isinstance(value, list) else value


@pytest.fixture
def both(plane, tmp_path):
    """Ours decides first, as it changes nothing. Gives its answer, the log, and each side's requests."""
    with ExitStack() as stack:

        def run(subject, cached):
            stack.enter_context(plane.created(CLASS, *NODES, *RUNNING, subject))
            url, requests = stack.enter_context(extender(answer))
            verbs = {f"{verb}Verb": verb for verb in ("filter", "prioritize", "preempt")}
            config = DEFAULT_CONFIG | {
                "extenders": [{"urlPrefix": url, "weight": 3, "nodeCacheCapable": cached, **verbs}]
            }
            flags = (
                "--kubeconfig",
                plane.kubeconfig,
                "--config",
                saved(tmp_path, "c.json", config),
                "--call-extenders",
            )
            name = subject["metadata"]["name"]
            ours = kschedctl("explain", name, *flags, "-o", "json").pod
            sent = {verb: comparable(request) for verb, request in reversed(requests)}
            requests.clear()
            log = stack.enter_context(plane.scheduler(config))
            wait_for(
                lambda: failure(log, name) or about(log, name, "Successfully bound pod to node"), "decision"
            )
            return ours, log, sent, {verb: comparable(request) for verb, request in reversed(requests)}

        yield run


@BOTH_FORMS
def test_requests_filter_results_and_totals_are_equal(both, cached):
    ours, log, sent, real = both(pod("web", "100m"), cached)
    assert sorted(real) == ["filter", "prioritize"]
    assert sent == real
    totals = {r["node"]: r["score"] for r in about(log, "web", "Calculated node's final score for pod")}
    assert {each["name"]: each["total"] for each in ours["nodes"] if each["feasible"]} == totals


@BOTH_FORMS
def test_the_message_is_equal_when_the_extender_keeps_no_node(both, cached):
    ours, log, sent, real = both(pod("doomed", "100m"), cached)
    assert (ours["message"], sent["filter"]) == (failure(log, "doomed"), real["filter"])


@BOTH_FORMS
def test_the_victims_are_equal(both, plane, cached):
    subject = pod("urgent", "3500m", priorityClassName="urgent")
    ours, log, sent, real = both(subject, cached)
    assert sent["preempt"] == real["preempt"]

    def evicted():
        return sorted(
            {f"default/{r['victim']['name']}" for r in log if r["msg"].startswith("Preemptor Pod preempted")}
        )

    wait_for(lambda: len(evicted()) >= len(ours["victims"]), "evictions")
    nominated = wait_for(
        lambda: plane.call("GET", plane.url(subject))["status"].get("nominatedNodeName"), "nomination"
    )
    assert (ours["node"], sorted(ours["victims"])) == (nominated, evicted())
    assert nominated == "n3"
