"""Policy files and beta versions, as v1."""

import json

import pytest

from tests.config.building import (
    FIT,
    config,
    differences,
    effective_of,
    extender,
    findings,
    off,
    on,
    profile,
    validate,
    view,
)
from tests.config.cases import OLD, SHAPE, added, ratio, scoring
from tests.explain.building import node, pod
from tests.referee.scenarios.objects import annotate
from tests.running import kschedctl, saved

OLD_WEIGHTS = {"TaintToleration": 1, "NodeAffinity": 1, "InterPodAffinity": 1}
LEAST = "NodeResourcesLeastAllocated"


def policy(**sections):
    return {"kind": "Policy", "apiVersion": "v1", **sections}


def predicates(*names):
    return [{"name": name} for name in names]


def priorities(**weights):
    return [{"name": name, "weight": weight} for name, weight in weights.items()]


def running(document, point):
    (only,) = effective_of(document)["profiles"]
    return {e["name"]: e.get("weight") for e in only["plugins"].get(point, {}).get("enabled", ())}


def args_of(document, plugin):
    (only,) = effective_of(document)["profiles"]
    return next(entry["args"] for entry in only["pluginConfig"] if entry["name"] == plugin)


def explain(folder, document, *objects):
    cluster = saved(folder, "cluster.json", [*objects, pod(owner="ReplicaSet/web")])
    return kschedctl(
        "explain", "web", "--snapshot", cluster, "--config", "-", "-o", "json", stdin=json.dumps(document)
    )


def test_v1beta3_differs_from_v1_in_its_name_alone():
    assert differences(config(), OLD["v1beta3"]) == {}


def test_v1beta2_keeps_its_own_default_weights():
    assert differences(profile(score=on(**OLD_WEIGHTS)), config("v1beta2")) == {}
    assert "keep v1beta2's weight of 1" in view(config("v1beta2")).err


def test_a_default_that_v1beta2_enables_again_keeps_its_place():
    assert differences(config("v1beta2"), profile("v1beta2", filter=on("InterPodAffinity"))) == {}


def test_a_v1beta1_scorer_becomes_a_strategy():
    resources = [{"name": "cpu", "weight": 3}]
    old = profile(
        "v1beta1",
        args={"NodeResourcesMostAllocated": {"resources": resources}},
        score=off(LEAST) | on(NodeResourcesMostAllocated=4),
    )
    assert args_of(old, FIT) == {"scoringStrategy": {"type": "MostAllocated", "resources": resources}}
    assert running(old, "score").items() >= {FIT: 4, "NodePreferAvoidPods": 10000, **OLD_WEIGHTS}.items()


def test_v1beta1_without_its_default_scorer_does_not_score_resources():
    old = profile("v1beta1", score=off(LEAST))
    assert FIT not in running(old, "score")
    assert FIT in running(old, "filter")


@pytest.mark.parametrize(
    ("predicate", "plugins"),
    [
        ("PodFitsResources", [FIT]),
        ("PodFitsHostPorts", ["NodePorts"]),
        ("PodFitsHost", ["NodeName"]),
        ("HostName", ["NodeName"]),
        ("NoDiskConflict", ["VolumeRestrictions"]),
        ("MatchNodeSelector", ["NodeAffinity"]),
        ("MaxEBSVolumeCount", ["NodeVolumeLimits"]),
        ("GeneralPredicates", [FIT, "NodeName", "NodePorts", "NodeAffinity"]),
        ("CheckNodeMemoryPressure", []),
    ],
)
def test_a_predicate_runs_beside_the_mandatory_ones_and_the_newer_plugins(predicate, plugins):
    old = policy(predicates=predicates(predicate), priorities=[])
    assert set(running(old, "filter")) == {
        "NodeUnschedulable",
        "TaintToleration",
        "DynamicResources",
        *plugins,
    }
    assert findings(validate(old), "warnings") == []


def test_priorities_become_the_only_scorers():
    old = policy(
        priorities=priorities(
            MostRequestedPriority=2,
            BalancedResourceAllocation=3,
            TaintTolerationPriority=4,
            SelectorSpreadPriority=5,
            EvenPodsSpreadPriority=1,
            EqualPriority=1,
        )
    )
    expected = {FIT: 2, "NodeResourcesBalancedAllocation": 3, "TaintToleration": 4, "PodTopologySpread": 5}
    assert running(old, "score") == expected
    assert args_of(old, FIT) == args_of(scoring(type="MostAllocated"), FIT)
    assert args_of(old, "PodTopologySpread") == {"defaultingType": "System"}


def test_even_spread_alone_has_no_default_constraints():
    old = policy(priorities=priorities(EvenPodsSpreadPriority=1))
    assert args_of(old, "PodTopologySpread") == {"defaultingType": "List"}


def test_a_policys_arguments_become_args():
    absent = {"labelsPresence": {"labels": ["retiring"], "presence": False}}
    old = policy(
        predicates=[{"name": "MatchNodeSelector"}, {"name": "Keep", "argument": absent}],
        priorities=[{"name": "Pack", "weight": 2, "argument": {"requestedToCapacityRatioArguments": SHAPE}}],
    )
    affinity = added(matchExpressions=[{"key": "retiring", "operator": "DoesNotExist"}])
    assert args_of(old, "NodeAffinity") == args_of(affinity, "NodeAffinity")
    assert args_of(old, FIT) == args_of(ratio((0, 0), (100, 10)), FIT)
    assert args_of(policy(hardPodAffinitySymmetricWeight=9), "InterPodAffinity")["hardPodAffinityWeight"] == 9


def test_a_policy_of_extenders_needs_no_kind_and_may_use_any_case():
    old = {"extenders": [extender(enableHttps=True, BindVerb="bind", httpTimeout=30 * 10**9)]}
    new = config(extenders=[extender(enableHTTPS=True, bindVerb="bind", httpTimeout="30s")])
    assert effective_of(old) == effective_of(new)


def test_a_priority_needs_a_weight():
    result = view(policy(priorities=predicates("ImageLocalityPriority")))
    assert result.err == "error: standard input: priorities[0].weight: must be greater than 0\n"


@pytest.mark.parametrize(
    ("old", "lost", "advice"),
    [
        (
            policy(predicates=predicates("PodFitsResource")),
            "PodFitsResource",
            'did you mean "PodFitsResources"?',
        ),
        (OLD["a Policy"], "Racks", "anti-affinity"),
        (
            policy(priorities=priorities(LeastRequestedPriority=1, MostRequestedPriority=2)),
            "LeastRequestedPriority",
            "here as MostRequestedPriority",
        ),
        (profile("v1beta1", score=on("NodeResourcesMostAllocated")), LEAST, "in one way only"),
        (profile("v1beta3", score=on("SelectorSpread")), "SelectorSpread", "default constraints"),
    ],
)
def test_what_is_lost_reaches_view_validate_and_explain(tmp_path, old, lost, advice):
    (warning,) = [each for each in findings(validate(old), "warnings") if each.startswith(lost)]
    assert advice in warning
    assert f"warning: {warning}\n" in view(old).err
    (caveat,) = [
        c for c in explain(tmp_path, old, node("a")).json["caveats"] if c["code"] == "unknown-plugin"
    ]
    assert lost in caveat["message"]


@pytest.mark.parametrize("name", OLD)
def test_an_old_config_is_invalid_and_its_view_is_valid(name):
    assert validate(OLD[name]).status == 1
    assert validate(view(OLD[name]).json).status == 0


def test_node_prefer_avoid_pods_shuns_only_the_nodes_that_name_the_controller(tmp_path):
    def avoiding(uid):
        return json.dumps(
            {"preferAvoidPods": [{"podSignature": {"podController": {"kind": "ReplicaSet", "uid": uid}}}]}
        )

    texts = {"ours": avoiding("uid-of-web"), "another": avoiding("2"), "garbled": "{"}
    nodes = list(map(node, texts))
    for each, text in zip(nodes, texts.values(), strict=True):
        annotate(each, "scheduler.alpha.kubernetes.io/preferAvoidPods", text)
    old = policy(priorities=priorities(NodePreferAvoidPodsPriority=10))
    totals = {
        each["name"]: each["total"] for each in explain(tmp_path, old, *nodes, node("plain")).pod["nodes"]
    }
    assert totals == {"ours": 0, "another": 1000, "garbled": 1000, "plain": 1000}
