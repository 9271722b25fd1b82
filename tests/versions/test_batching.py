"""OpportunisticBatching. The expected values are worked out from upstream's source."""

import pytest

from tests.config.building import BALANCE, extender, off, profile
from tests.dry_runs.building import apart, budget, deployment, make, nodes_of, running
from tests.explain.building import node, pod, spread
from tests.referee.scenarios.objects import HOST, PREFERRED, container
from tests.running import kschedctl, saved

NO_DEFAULT_SPREAD = {"PodTopologySpread": {"defaultingType": "List"}}
BATCHING = profile(args=NO_DEFAULT_SPREAD, multiPoint=off(BALANCE))
OFF = ("--feature-gates", "OpportunisticBatching=false")
ONE_A_NODE = [container("main", {"cpu": "1"}, ports=[{"containerPort": 80, "hostPort": 80}])]

# Beside `best`, the slight preference for `liked` counts for less than the room on `roomy`.
# Once `best` is full, it is scaled up to the full score.
NODES = [node("best", "8"), node("liked", "2"), node("roomy", "8")]
LIKES = {"best": 100, "liked": 1}
KEPT, ANEW = ["best", "roomy", "liked"], ["best", "liked", "roomy"]


def liking(weights=LIKES, **fields):
    terms = [
        {
            "weight": weight,
            "preference": {"matchExpressions": [{"key": HOST, "operator": "In", "values": [name]}]},
        }
        for name, weight in weights.items()
    ]
    affinity = {"nodeAffinity": {PREFERRED: terms}}
    return {"containers": ONE_A_NODE, **fields, "affinity": affinity | fields.get("affinity", {})}


def replicas(count=3, weights=LIKES, **fields):
    return [deployment(replicas=count, pods=liking(weights, **fields))]


@pytest.fixture
def ask(tmp_path):
    def ask(manifests, *flags, version="1.35", config=BATCHING, cluster=NODES, command="place"):
        flags += ("-f", saved(tmp_path, "manifests.json", manifests)) if manifests else ()
        flags += ("--config", saved(tmp_path, "config.json", config)) if config else ()
        flags += ("--snapshot", saved(tmp_path, "cluster.json", cluster))
        return kschedctl(command, *flags, "--kubernetes-version", version, "-o", "json")

    return ask


def is_doubted(result):
    return "the scheduler's timing" in result.out


def told(result):
    return nodes_of(result), is_doubted(result)


@pytest.mark.parametrize("version", ["1.35", "1.36", "1.37"])
def test_the_next_replica_takes_the_next_node_of_the_old_ranking(ask, version):
    assert told(ask(replicas(), version=version)) == (KEPT, True)


def test_the_gate_and_older_versions_rank_anew(ask):
    assert told(switched := ask(replicas(), *OFF)) == (ANEW, False)
    assert "feature-gate" not in switched.caveats
    assert told(ask(replicas(), version="1.34")) == (ANEW, False)


@pytest.mark.parametrize("config", [None, BATCHING | {"extenders": [extender()]}])
def test_default_constraints_or_an_extender_stop_it(ask, config):
    assert told(ask(replicas(), config=config)) == (ANEW, False)


@pytest.mark.parametrize(("version", "nodes"), [("1.35", ANEW), ("1.36", KEPT)])
def test_the_gate_for_extended_resources_stops_it_at_first(ask, version, nodes):
    assert nodes_of(ask(replicas(), "--feature-gates", "DRAExtendedResource=true", version=version)) == nodes


@pytest.mark.parametrize(
    "fields",
    [
        apart(),
        {"affinity": {"podAffinity": {}}},
        {"topologySpreadConstraints": spread(HOST, {"app": "web"})},
    ],
)
def test_a_pod_that_looks_at_other_pods_is_not_signed(ask, fields):
    assert told(ask(replicas(**fields))) == (ANEW, False)


@pytest.mark.parametrize(("ignores", "nodes"), [(False, ANEW), (True, KEPT)])
def test_labels_are_signed_unless_other_pods_preferences_are_ignored(ask, ignores, nodes):
    config = profile(
        args=NO_DEFAULT_SPREAD | {"InterPodAffinity": {"ignorePreferredTermsOfExistingPods": ignores}}
    )
    assert nodes_of(ask([make("Pod", name, pods=liking()) for name in "abc"], config=config)) == nodes


@pytest.mark.parametrize(
    ("kind", "field", "nodes"), [("configMap", "name", KEPT), ("hostPath", "path", ANEW)]
)
def test_volumes_are_signed_but_for_config_maps_and_secrets(ask, kind, field, nodes):
    pods = [pod(name, **liking(volumes=[{"name": "v", kind: {field: name}}])) for name in "abc"]
    assert nodes_of(ask(pods)) == nodes


@pytest.mark.parametrize(
    ("between", "second"),
    [({"nodeSelector": {"no": "where"}}, "liked"), ({"schedulingGates": [{"name": "hold"}]}, "roomy")],
)
def test_a_pod_in_between_ends_the_batch_only_if_it_is_tried(ask, between, second):
    result = ask([pod("a", **liking()), pod("b", **between), pod("c", **liking())])
    assert list(filter(None, nodes_of(result))) == ["best", second]


@pytest.mark.parametrize("version", ["1.35", "1.37"])
@pytest.mark.parametrize("containers", [ONE_A_NODE, [container("main", {"cpu": "1"})]])
def test_a_batch_that_changes_nothing_has_no_caveat(ask, version, containers):
    manifests = replicas(20, {"best": 1}, containers=containers)
    assert told(ask(manifests, version=version)) == told(ask(manifests, *OFF, version=version))


@pytest.mark.parametrize("version", ["1.36", "1.37"])
def test_a_ranking_is_kept_once_its_first_node_fills_up(ask, version):
    cluster = [node("best", "2"), *NODES[1:]]
    result = ask(replicas(containers=[container("main", {"cpu": "1"})]), version=version, cluster=cluster)
    assert told(result) == (["best", "best", "roomy"], True)


@pytest.mark.parametrize(("version", "searches"), [("1.36", 2), ("1.37", 1)])
def test_rescoring_keeps_replicas_within_the_first_sample(ask, version, searches):
    cluster = [node(f"n{group}-{index:02}") for group in (0, 1) for index in range(100)]
    result = ask([deployment(replicas=4)], "--sample", version=version, cluster=cluster)
    assert len({name.partition("-")[0] for name in nodes_of(result)}) == searches
    assert is_doubted(result) == (searches == 1)


@pytest.mark.parametrize(("at_once", "nodes"), [(2, KEPT), (1, ANEW)])
def test_a_ranking_is_taken_to_expire_between_evictions_but_is_still_doubted(ask, at_once, nodes):
    cluster = [*NODES, node("old"), *running(replicas(2)[0], ["old", "old"]), budget(maxUnavailable=at_once)]
    assert told(ask(None, "old", cluster=cluster, command="drain")) == (nodes[:2], True)


def test_capacity_and_diff_pass_on_the_doubt(ask, tmp_path):
    assert is_doubted(ask(replicas(), command="capacity"))
    sides = saved(tmp_path, "a.json", profile()), saved(tmp_path, "b.json", BATCHING)
    assert is_doubted(ask(replicas(), *sides, config=None, command="diff"))
