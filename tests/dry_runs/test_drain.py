"""`drain`."""

import re

import pytest

from tests.dry_runs.building import apart, budget, deployment, make, nodes, nodes_of, outcomes, running
from tests.explain.building import pod
from tests.referee.scenarios.objects import ZONE, annotate


def moves(result):
    return [(each["from"], each["node"]) for each in result.json["pods"]]


def test_pods_move_and_those_of_the_node_itself_stay(ask):
    annotate(static := pod("etcd", on="n1"), "kubernetes.io/config.mirror", "hash")
    done = pod("done", on="n1", status={"phase": "Succeeded"})
    cluster = [
        *nodes(2),
        static,
        done,
        *running(make("DaemonSet", "agent"), ["n1"]),
        *running(deployment(), ["n1"]),
    ]
    result = ask("drain", cluster, None, "n1")
    assert (result.status, moves(result), result.json["staying"]) == (0, [("n1", "n2")], 2)
    assert result.pod["workload"] == "Deployment/web"


def test_a_zone_goes_at_once_and_what_does_not_fit_is_explained(ask):
    cluster = [*nodes(4), *running(deployment(cpu="3"), ["n1", "n2", "n4"])]
    result = ask("drain", cluster, None, "-l", f"{ZONE}=a")
    assert (result.status, moves(result)) == (1, [("n1", "n3"), ("n4", None)])
    (failure,) = result.json["failures"]
    assert "NodeResourcesFit" in [cause["plugin"] for cause in failure["causes"]]
    assert not {"n1", "n4"} & {fix["node"] for fix in failure["fixes"]}


def test_a_pod_without_a_controller_is_named_and_takes_nobodys_room(ask):
    cluster = [*nodes(2), pod("alone", "2", on="n1", priority=9), *running(deployment(cpu="2"), ["n1", "n2"])]
    result = ask("drain", cluster, None, "n1")
    assert [(each["workload"], each["node"]) for each in result.json["pods"]] == [
        ("Deployment/web", "n2"),
        (None, None),
    ]
    assert "No controller: default/alone." in ask("drain", cluster, None, "n1", output="table").prose


def test_a_pod_marked_do_not_disrupt_is_named_and_still_moves(ask):
    cluster = [*nodes(2), *running(deployment(), ["n1"])]
    annotate(cluster[-1], "karpenter.sh/do-not-disrupt", "true")
    result = ask("drain", cluster, None, "n1")
    assert (result.status, result.pod["doNotDisrupt"]) == (0, "karpenter.sh/do-not-disrupt")


def test_a_pod_that_tolerates_the_cordon_is_not_said_to_have_moved(ask):
    cluster = [*nodes(1), *running(deployment(pods={"tolerations": [{"operator": "Exists"}]}), ["n1"])]
    assert ask("drain", cluster, None, "n1").pod["comesBack"]
    assert ask("drain", cluster, None, "n1", output="table").prose.startswith(
        "Draining n1: 1 of 1 pod would come back"
    )


BUDGETS = {
    "room for both": ({"minAvailable": 1}, [], []),
    "room for one at a time": ({"minAvailable": 2}, [], ["default/web"]),
    "a percentage unavailable rounds up": ({"maxUnavailable": "1%"}, [], ["default/web"]),
    "a percentage available rounds up": ({"minAvailable": "67%"}, ["default/web"], []),
    "all must stay": ({"minAvailable": 3}, ["default/web"], []),
    "none may go": ({"maxUnavailable": 0}, ["default/web"], []),
}


@pytest.mark.parametrize(("rule", "blocking", "slowing"), BUDGETS.values(), ids=BUDGETS)
def test_a_budget_over_three_pods_of_which_two_must_move(ask, rule, blocking, slowing):
    cluster = [*nodes(2), budget(**rule), *running(deployment(), ["n1", "n1", "n2"])]
    result = ask("drain", cluster, None, "n1")
    assert (result.status, result.json["blockedBy"], result.json["slowedBy"]) == (
        len(blocking),
        blocking,
        slowing,
    )
    assert nodes_of(result) == ["n2", "n2"]


def test_a_budget_blocks_once_a_replacement_is_stranded(ask):
    cluster = [*nodes(2), budget(maxUnavailable=1), *running(deployment(cpu="2"), ["n1", "n1", "n2", "n2"])]
    (blocker,) = ask("drain", cluster, None, "n1").json["blockers"]
    assert blocker["pods"] == ["default/web-r1-1"]


def test_two_budgets_block_the_pod_that_they_share_and_no_other(ask):
    wide = budget(name="wide", minAvailable=0)
    wide["spec"]["selector"] = {}
    cluster = [*nodes(2), wide, budget(minAvailable=0), *running(deployment(), ["n1"])]
    result = ask("drain", [*cluster, *running(deployment("other"), ["n1"])], None, "n1")
    assert {each["budget"]: each["pods"] for each in result.json["blockers"]} == {
        "default/wide": ["default/web-r1-0"],
        "default/web": ["default/web-r1-0"],
    }


@pytest.mark.parametrize(
    ("rule", "blocks"),
    [
        ({"minAvailable": 0}, False),
        ({"minAvailable": 1}, False),
        ({"minAvailable": 2}, True),
        ({"minAvailable": 2, "unhealthyPodEvictionPolicy": "AlwaysAllow"}, False),
    ],
)
def test_an_unready_pod_may_go_unless_its_budget_is_short_already(ask, rule, blocks):
    cluster = [*nodes(2), budget(**rule), *running(deployment(), ["n2", "n1"])]
    cluster[-1]["status"]["conditions"] = [{"type": "Ready", "status": "False"}]
    assert bool(ask("drain", cluster, None, "n1").json["blockedBy"]) == blocks


def test_pods_of_another_scheduler_leave_it_in_doubt_and_block_nothing(ask):
    manifest = deployment(pods={"schedulerName": "volcano"})
    result = ask("drain", [*nodes(2), budget(maxUnavailable=1), *running(manifest, ["n1", "n1"])], None, "n1")
    assert (result.status, outcomes(result), result.json["blockedBy"]) == (3, ["Unknown"] * 2, [])


def test_each_batch_comes_back_for_the_next(ask):
    cluster = [*nodes(3), *running(deployment(cpu="3"), ["n1", "n2"])]
    assert ask("drain", cluster, None, "n1", "n2").status == 1
    result = ask("drain", cluster, None, "n1", "n2", "--batch", 1)
    assert (result.status, result.json["batches"]) == (0, [["n1"], ["n2"]])
    assert moves(result) == [("n1", "n3"), ("n2", "n1")]


def test_a_workload_that_is_stranded_in_every_batch_is_explained_once_and_a_surge_node_helps(ask):
    cluster = [*nodes(3), *running(deployment(pods=apart()), ["n1", "n2", "n3"])]
    upgrade = ("-l", ZONE, "--batch", 1)
    (failure,) = ask("drain", cluster, None, *upgrade).json["failures"]
    assert len(failure["pods"]) == 3
    result = ask("drain", cluster, None, *upgrade, "--add-node", "n1")
    assert (result.status, nodes_of(result)) == (0, ["n1-new", "n1", "n2"])


@pytest.mark.parametrize(
    ("targets", "status"),
    [(["-l", ZONE], 0), ([f"[{ZONE}]"], 0), (["n1", "node/n1-new"], 1), (["n1-new", "-l", ZONE], 1)],
)
def test_an_added_node_is_drained_only_by_name(ask, targets, status):
    cluster = [*nodes(1), *running(deployment(), ["n1"])]
    assert ask("drain", cluster, None, *targets, "--add-node", "n1").status == status


@pytest.mark.parametrize(
    ("arguments", "words"),
    [([], "name the nodes"), (["n9"], 'no node "n9"'), (["-l", "pool=x"], "no node has pool=x")],
)
def test_nodes_that_are_not_there(ask, arguments, words):
    result = ask("drain", nodes(2), None, *arguments)
    assert (result.status, result.out) == (2, "")
    assert words in result.err


def test_a_table_of_many_failures_gives_each_the_fix_that_json_puts_first(ask):
    workloads = [make("Deployment", f"app-{number}", cpu=f"{1100 + number}m") for number in range(3)]
    cluster = [
        *nodes(2),
        pod("full", "3", on="n2"),
        *(each for w in workloads for each in running(w, ["n1"])),
    ]
    failures = ask("drain", cluster, None, "n1").json["failures"]
    table = ask("drain", cluster, None, "n1", output="table").prose
    assert [len(each["fixes"]) > 1 for each in failures] == [True] * 3
    assert re.findall(r"Fix: (.*?) \(proven", table) == [each["fixes"][0]["summary"] for each in failures]
