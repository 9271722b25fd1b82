"""Outcomes, caveats and the exit status that follows from them."""

import pytest

from tests.explain.building import event, explain, mounting, node, pod, unschedulable
from tests.referee.scenarios.objects import build
from tests.running import saved

GKE = "gke.io/optimize-utilization-scheduler"
CLUSTER = [node("a"), node("b"), pod("filler", "2", on="a")]
GATED = pod("held", schedulingGates=[{"name": "example.com/quota"}])
URGENT = [node("a"), pod("filler", "4", on="a"), build("PriorityClass", "urgent", value=10)]


@pytest.mark.parametrize(
    ("objects", "flags", "outcomes", "status"),
    [
        ([*CLUSTER, pod()], (), ["Scheduled"], 0),
        ([*CLUSTER, pod(cpu="5")], (), ["Unschedulable"], 1),
        ([*CLUSTER, GATED], (), ["Gated"], 1),
        ([*CLUSTER, pod(schedulerName="volcano")], (), ["Unknown"], 3),
        ([*CLUSTER, pod(schedulerName="volcano"), GATED], (), ["Gated", "Unknown"], 1),
        ([*URGENT, pod(priorityClassName="urgent")], (), ["Preempts"], 0),
        ([*URGENT, pod(priorityClassName="urgent")], ("--fail-on", "preemption"), ["Preempts"], 1),
        ([*CLUSTER, pod()], ("--fail-on", "preemption", "--strict"), ["Scheduled"], 0),
        ([*CLUSTER, pod(schedulerName=GKE)], (), ["Scheduled"], 0),
        ([*CLUSTER, pod(schedulerName=GKE)], ("--strict",), ["Scheduled"], 3),
        (
            [*CLUSTER, pod(schedulerName=GKE)],
            ("--strict", "--ignore-caveat", "assumed-scheduler"),
            ["Scheduled"],
            0,
        ),
        ([*CLUSTER, pod(schedulerName=GKE)], ("--strict", "--ignore-caveat", "version"), ["Scheduled"], 3),
        ([*CLUSTER, pod(cpu="5", schedulerName=GKE)], ("--strict",), ["Unschedulable"], 1),
        (CLUSTER, (), [], 0),
    ],
)
def test_the_status_follows_the_outcomes_in_every_format(tmp_path, objects, flags, outcomes, status):
    result = explain(tmp_path, objects, *flags, "-o", "json")
    assert ([each["outcome"] for each in result.json["pods"]], result.status) == (outcomes, status)
    for form in ("table", "wide", "yaml", "markdown"):
        assert explain(tmp_path, objects, *flags, "-o", form).status == status


def test_a_manifest_that_the_api_server_would_refuse(tmp_path):
    result = explain(tmp_path, CLUSTER, "-f", saved(tmp_path, "pod.json", pod(priorityClassName="gold")))
    assert result.status == 1
    assert "would be refused by the API server" in result.prose
    assert "no PriorityClass with name gold was found" in result.prose


def test_a_running_pod_does_not_stand_in_its_own_way(tmp_path):
    objects = [node("a"), pod(cpu="4", on="a")]
    found = explain(tmp_path, objects, "web", "-o", "json").pod
    assert (found["outcome"], found["node"], found["observed"]["phase"]) == ("Scheduled", "a", "Running")
    assert "It is on a. Below, it is lifted out" in explain(tmp_path, objects, "web").prose


def test_a_gated_pod_is_told_what_awaits_it(tmp_path):
    prose = explain(tmp_path, [*CLUSTER, GATED], "held").prose
    assert "is gated: without the gate, 2 of 2 nodes fit" in prose
    assert "example.com/quota" in prose


def test_gkes_scheduler_packs_where_the_default_one_spreads(tmp_path):
    packed = explain(tmp_path, [*CLUSTER, pod(cpu="100m", schedulerName=GKE)], "-o", "json")
    assert (packed.pod["node"], packed.caveats) == ("a", ["assumed-scheduler"])
    assert explain(tmp_path, [*CLUSTER, pod(cpu="100m")], "-o", "json").pod["node"] == "b"


def test_another_schedulers_pod_is_unknown_until_a_profile_is_assumed(tmp_path):
    objects = [*CLUSTER, pod(cpu="3", schedulerName="volcano")]
    unknown = explain(tmp_path, objects, "-o", "json").pod
    assert (unknown["node"], unknown["message"], unknown["fixes"]) == (None, None, [])
    assert {each["name"]: each["feasible"] for each in unknown["nodes"]} == {"a": False, "b": True}
    assert "--assume-scheduler volcano=default-scheduler" in explain(tmp_path, objects).prose
    assumed = explain(tmp_path, objects, "--assume-scheduler", "volcano=default-scheduler", "-o", "json")
    assert (assumed.status, assumed.pod["node"], assumed.caveats) == (0, "b", ["assumed-scheduler"])


def test_a_kind_that_the_input_lacks_is_a_caveat_and_not_an_excuse(tmp_path):
    result = explain(tmp_path, [*CLUSTER, pod(volumes=mounting("data"))], "-o", "json")
    assert (result.pod["outcome"], result.caveats) == ("Unschedulable", ["kind-missing"])


def test_an_autoscaler_is_a_caveat_only_where_no_node_fits(tmp_path):
    cluster = [*CLUSTER, node("c", labels={"karpenter.sh/nodepool": "general"})]
    assert explain(tmp_path, [*cluster, pod(cpu="5")], "-o", "json").caveats == ["autoscaler"]
    assert explain(tmp_path, [*cluster, pod()], "-o", "json").caveats == []


def test_a_record_that_differs_is_a_caveat(tmp_path):
    stale = pod(status=unschedulable("0/2 nodes are available: 2 Insufficient cpu."))
    result = explain(tmp_path, [*CLUSTER, stale, event(stale, "Other", "")], "-o", "json")
    assert (result.pod["outcome"], result.caveats) == ("Scheduled", ["record-differs"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("wbe",), 'no pod "wbe"'),
        (("web", "-n", "shop"), "there is one in namespace default"),
        (("shop/web",), "-n"),
        (("deploy/nothing",), 'no deployment "nothing"'),
        (("web", "--node", "z"), 'no node "z"'),
        (("web", "-l", "app=web"), "not both"),
        (("web", "-f", "pod.json"), "not both"),
        (("-l", "app in (web"), "app in (web"),
        (("-f", "absent.yaml"), "absent.yaml"),
        (("-f", "node.json"), "node.json"),
        (("-f", "wordy.json"), "wordy.json"),
        (("--config", "pod.json"), "pod.json"),
        (("--assume-scheduler", "volcano"), "NAME=PROFILE"),
        (("--assume-scheduler", "volcano=packing"), 'no profile is named "packing"'),
        (("--kubernetes-version", "latest"), "latest"),
        (("--ignore-caveat", "everything"), "everything"),
        (("--fail-on", "rain"), "rain"),
        (("--top", "0"), "--top"),
        (("-o", "xml"), "xml"),
        (("--demo",), "name different clusters"),
    ],
)
def test_bad_input_gets_one_message_and_no_answer(tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    for name, content in {"pod": pod(), "node": node("z"), "wordy": pod(cpu="two")}.items():
        saved(tmp_path, f"{name}.json", content)
    result = explain(tmp_path, [*CLUSTER, pod()], *arguments)
    assert (result.status, result.out) == (2, "")
    assert words in result.err
    assert result.err.lower().count("error:") == 1
    assert "Traceback" not in result.err
