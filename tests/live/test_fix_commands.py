"""The commands that `explain` prints, run by a shell with the real kubectl."""

import os
import subprocess

import pytest
import yaml

from tests.explain.building import (
    claim,
    mounting,
    node,
    owned,
    pod,
    required,
    spread,
    storage_class,
    taint,
    workload,
)
from tests.live.staging import staged
from tests.referee.scenarios.objects import HOST, build, container
from tests.running import kschedctl, saved

WEB = {"app": "web"}
REVISED = WEB | {"pod-template-hash": "7d9f"}


@pytest.fixture
def run_fix(plane, tmp_path):
    """Runs the commands of the fix whose summary has these words. Returns the fix and their output."""

    def run(words, *arguments):
        asked = arguments or ("web",)
        fixes = kschedctl("explain", *asked, "--kubeconfig", plane.kubeconfig, "-o", "json").pod["fixes"]
        fix = next((fix for fix in fixes if words in fix["summary"]), None)
        assert fix, [each["summary"] for each in fixes]
        assert fix["commands"]
        environment = {
            "PATH": f"{plane.bin_dir}:{os.defpath}",
            "HOME": str(tmp_path),
            "KUBECONFIG": str(plane.kubeconfig),
        }
        script = ["bash", "-e", "-o", "pipefail", "-c", "\n".join(fix["commands"])]
        done = subprocess.run(script, env=environment, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, (fix["commands"], done.stderr)
        return fix, done.stdout

    return run


def from_template(stored):
    """The pod that a controller would make."""
    template = stored["spec"]["template"]
    return build("Pod", "next", "default", template["metadata"]["labels"], spec=template["spec"])


BARE_PODS = {
    "recreated": ([node("a")], pod(cpu="6"), "Lower the CPU"),
    "patched in place": ([node("a", taints=[taint("team", "ml")])], pod(), "Tolerate team=ml"),
    "with matchLabelKeys": (
        [node("a")],
        pod(
            cpu="6",
            labels=REVISED,
            topologySpreadConstraints=spread(HOST, WEB, matchLabelKeys=["pod-template-hash"]),
            affinity=required("podAntiAffinity", HOST, WEB, matchLabelKeys=["pod-template-hash"]),
        ),
        "Lower the CPU",
    ),
    "with its merged term softened": (
        [node("a"), pod("twin", labels=REVISED, on="a")],
        pod(
            labels=REVISED,
            affinity=required("podAntiAffinity", HOST, WEB, matchLabelKeys=["pod-template-hash"]),
        ),
        "preferred",
    ),
    "with a higher priority": (
        [node("a", "2"), build("PriorityClass", "urgent", value=1000)]
        + [pod(f"small-{n}", "500m", on="a", terminationGracePeriodSeconds=0) for n in range(4)],
        pod(cpu="2"),
        "PriorityClass urgent",
    ),
    "uncordon": ([node("a", unschedulable=True)], pod(), "Uncordon a"),
    "label": ([node("a")], pod(nodeSelector={"example.com/team": "search"}), "Label a"),
    "delete": (
        [node("a"), pod("filler", "4", on="a", terminationGracePeriodSeconds=0)],
        pod(),
        "Delete default/filler",
    ),
    "claim": (
        [node("a"), storage_class("fast"), claim("data", "fastt")],
        pod(volumes=mounting("data")),
        "StorageClass fast",
    ),
}


@pytest.mark.parametrize(("cluster", "manifest", "words"), BARE_PODS.values(), ids=BARE_PODS)
def test_a_bare_pod_is_bound_after_the_commands(plane, run_fix, cluster, manifest, words):
    with staged(plane, cluster) as stage:
        assert stage.decision(stage.create(manifest))[0] == "Unschedulable"
        fix, _ = run_fix(words)
        assert stage.node_of(manifest) == fix["node"]


def test_a_running_pod_is_recreated_without_its_node(plane, run_fix):
    running = pod(on="a", nodeSelector={"disk": "nvmee"}, terminationGracePeriodSeconds=0)
    with staged(plane, [node("a"), node("b", labels={"disk": "nvme"}), running]) as stage:
        run_fix("Correct disk=nvmee")
        assert stage.node_of(running) == "b"


def test_a_deployments_template_is_patched_past_an_injected_sidecar(plane, run_fix):
    written = pod(cpu="6", labels=WEB)
    deployment = workload("Deployment", "web", written)
    replicas = owned(workload("ReplicaSet", "web-7d9f", written), "Deployment/web")
    containers = [container("proxy"), *written["spec"]["containers"]]
    pending = pod(labels=REVISED, owner="ReplicaSet/web-7d9f", containers=containers)
    with staged(plane, [node("a", taints=[taint("team", "ml")]), deployment, replicas, pending]) as stage:
        fix, _ = run_fix("Tolerate team=ml:NoSchedule and lower the CPU", "deploy/web")
        successor = stage.create(from_template(stage.read(deployment)))
        assert stage.decision(successor) == ("Scheduled", fix["node"])


def test_a_statefulset_is_patched_and_its_stuck_pod_deleted(plane, run_fix):
    pending = pod("web-0", labels=WEB, owner="StatefulSet/web", nodeSelector={"disk": "nvmee"})
    stateful = workload("StatefulSet", "web", pending)
    with staged(plane, [node("a", labels={"disk": "nvme"}), stateful, pending]) as stage:
        run_fix("Correct disk=nvmee", "sts/web")
        assert plane.call("GET", plane.collection(pending))["items"] == []
        assert stage.decision(stage.create(from_template(stage.read(stateful)))) == ("Scheduled", "a")


def test_a_file_is_printed_with_the_fix_in_it(plane, run_fix, tmp_path):
    limited = pod(containers=[container("main", limits={"cpu": "6"})])
    file = saved(tmp_path, "it's a $pod.json", limited)
    with staged(plane, [node("a")]) as stage:
        _, printed = run_fix("Lower the CPU", "-f", file)
        assert stage.decision(stage.create(yaml.safe_load(printed))) == ("Scheduled", "a")
