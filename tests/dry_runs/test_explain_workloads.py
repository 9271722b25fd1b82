"""`explain -f` takes workloads, and its fixes patch them as they were written."""

import pytest

from tests.dry_runs.building import claim_template, deployment, make, nodes, quota, revised, running
from tests.explain.applying import applied
from tests.explain.building import node, pod, storage_class, taint

KINDS = [
    "Pod",
    "Deployment",
    "Rollout",
    "ReplicaSet",
    "ReplicationController",
    "StatefulSet",
    "Job",
    "CronJob",
]


@pytest.mark.parametrize("command", ["explain", "place"])
@pytest.mark.parametrize("kind", [*KINDS, "DaemonSet"])
def test_each_fix_applies_to_the_manifest_and_makes_it_fit(ask, command, kind):
    cluster = [node("n1"), node("reserved", taints=[taint("team")]), pod("filler", "3", on="n1")]
    manifest = make(kind, cpu="2")
    answer = ask(command, cluster, [manifest]).json
    (failure,) = answer["pods" if command == "explain" else "failures"]
    assert any(change.get("kind") == kind for fix in failure["fixes"] for change in fix["changes"])
    for fix in failure["fixes"]:
        changed, patched = applied(fix["changes"], cluster, manifest)
        assert ask("explain", changed, [patched]).status == 0, fix["summary"]


def test_a_statefulsets_pod_has_its_claims(ask):
    manifest = make("StatefulSet", volumeClaimTemplates=[claim_template(storageClassName="lazy")])
    result = ask("explain", [*nodes(1), storage_class("lazy")], [manifest])
    assert (result.pod["name"], result.pod["outcome"]) == ("web-0", "Scheduled")


def test_a_quota_rejects_it(ask):
    result = ask("explain", [*nodes(1), quota({"pods": "0"})], [deployment()])
    assert (result.status, result.pod["outcome"]) == (1, "Rejected")


def test_a_daemonset_is_explained_on_the_node_that_has_no_room(ask):
    result = ask("explain", [*nodes(3), pod("filler", "4", on="n2")], [make("DaemonSet")])
    assert (result.status, result.pod["outcome"]) == (1, "Unschedulable")


@pytest.mark.parametrize(
    ("kind", "spec", "status"),
    [
        ("DaemonSet", {}, 0),
        ("StatefulSet", {}, 0),
        ("Deployment", {"strategy": {"type": "Recreate"}}, 0),
        ("Deployment", {}, 1),
    ],
)
def test_an_old_pod_is_in_the_way_only_if_the_update_surges(ask, kind, spec, status):
    manifest = make(kind, cpu="3", **spec)
    assert ask("explain", [*nodes(1), *running(manifest, ["n1"])], [revised(manifest)]).status == status
