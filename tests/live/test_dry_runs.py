"""`place` and `drain` say beforehand what the real controllers and the real scheduler then do."""

import random
import re
from collections import Counter
from functools import partial

import pytest

from kschedctl.api.pod import Pod
from kschedctl.api.storage import PersistentVolumeClaim
from kschedctl.commands.loading import Loader
from kschedctl.controllers.applying import apply_manifests
from kschedctl.options import Scheduler
from kschedctl.questions.place import place
from kschedctl.sources.files import read_objects
from kschedctl.sources.options import Source
from tests.dry_runs.building import (
    apart,
    budget,
    claim_template,
    make,
    nodes,
    outcomes,
    pace,
    quota,
    revised,
    scratch,
    the_workload,
)
from tests.dry_runs.drawing import drawn_nodes, drawn_workload
from tests.explain.building import mounting, node, spread, storage_class, taint
from tests.live.controlling import DRIVER, PATIENCE, controlled_plane, decision_on, site
from tests.live.injecting import injector
from tests.referee.control_plane import ApiError, wait_for
from tests.referee.scenarios.objects import ZONE, annotate, build, name_of
from tests.running import saved

# Hashes and uids.
GENERATED_LABELS = ("pod-template-hash", "controller-revision-hash", "controller-uid")


@pytest.fixture(scope="module")
def plane(bin_dir):
    with controlled_plane(bin_dir) as started:
        yield started


def loader_of(plane):
    return Loader(Source(kubeconfig=str(plane.kubeconfig)), Scheduler())


def stored_now(here, resource, kind):
    items = [item | {"apiVersion": "v1", "kind": kind} for item in here.all(resource)]
    return read_objects([str(saved(here.plane.work, "stored.json", items))], recursive=False).objects


def plain(name):
    """Without the parts that a controller makes up. No word of ours is five letters without a vowel."""
    return re.sub(r"-([bcdfghj-np-tv-z0-9]{5,10}|next)\b", "", name)


def equivalence_key(pod):
    labels = {k: "generated" if k.endswith(GENERATED_LABELS) else plain(v) for k, v in pod.labels.items()}
    spec, owner = pod.spec, pod.controller
    return repr(
        [
            plain(pod.name),
            sorted(labels.items()),
            owner and (owner.api_version, owner.kind, plain(owner.name)),
            sorted(map(repr, spec.tolerations)),
            spec.affinity,
            sorted(map(repr, spec.volumes)),
            [
                (sorted(c.resources.requests.items()), sorted(c.resources.limits.items()))
                for c in spec.containers
            ],
            spec.priority,
        ]
    )


def claim_likeness(claim):
    owner, is_bound = claim.controller, bool(claim.spec.volume_name)
    parts = plain(claim.name), sorted(claim.labels.items()), claim.class_name, claim.size, is_bound
    return repr([*parts, claim.spec.access_modes, owner and (owner.kind, plain(owner.name))])


def every_kind(namespace):
    made = partial(make, cpu="100m", namespace=namespace)
    evenly = {"topologySpreadConstraints": spread(ZONE, {"app": "web"}, nodeTaintsPolicy="Honor")}
    on_host = {"hostNetwork": True, "tolerations": [{"key": "team", "operator": "Exists"}]}
    return [
        made("Pod", "alone"),
        made("Pod", "gated", pods={"schedulingGates": [{"name": "example.com/wait"}]}),
        made("Deployment", "web", replicas=4, pods=evenly),
        made("Deployment", "paused", replicas=2, paused=True),
        made("Deployment", "cache", replicas=2, pods=scratch()),
        made("ReplicaSet", "apart", replicas=4, pods=apart("apart")),
        made("ReplicationController", "legacy", replicas=2),
        made(
            "StatefulSet", "base", replicas=2, ordinals={"start": 3}, volumeClaimTemplates=[claim_template()]
        ),
        made("StatefulSet", "eager", volumeClaimTemplates=[claim_template(storageClassName="eager")]),
        made("StatefulSet", "ordered", replicas=3, pods={"volumes": mounting("absent")}),
        made("StatefulSet", "huge", cpu="64", replicas=2, podManagementPolicy="Parallel"),
        made("DaemonSet", "agent"),
        made("DaemonSet", "router", pods=on_host),
        made("DaemonSet", "zonal", pods={"nodeSelector": {ZONE: "b"}}),
        made("Job", "batch", parallelism=3, completions=2),
        made("Job", "indexed", parallelism=2, completions=5, completionMode="Indexed"),
        made("Job", "suspended", suspend=True),
        made("CronJob", "nightly", parallelism=2),
    ]


def test_every_kind_of_workload_gives_the_same_pods_claims_and_outcomes(plane):
    annotate(lazy := storage_class("lazy"), "storageclass.kubernetes.io/is-default-class", "true")
    eager = build("StorageClass", "eager", provisioner=DRIVER)
    defaults = {"limits": [{"type": "Container", "default": {"memory": "64Mi"}}]}
    manifests = [build("LimitRange", "defaults", "kinds", spec=defaults), *every_kind("kinds")]
    reserved = node("reserved", labels={ZONE: "a"}, taints=[taint("team")])
    with site(plane, "kinds", [*nodes(3), reserved, lazy, eager]) as here:
        simulation = (loader := loader_of(plane)).simulation
        answer = place(simulation, given := loader.manifests(manifests, "default"))
        apply_manifests(simulation, given)
        simulation.settle()
        foretold = Counter((plain(d.name), str(d.outcome), d.message) for d, _ in answer.pods)
        # A run that was missed starts at once.
        manifests[-1]["status"] = {"lastScheduleTime": "2020-01-01T00:00:00Z"}
        here.add(manifests)
        here.schedule()
        seen = Counter()

        def agree(pods):
            seen.clear()
            seen.update((plain(name_of(pod)), *(decision_on(pod) or ())) for pod in pods)
            return seen == foretold

        try:
            here.until(agree, "agreement")
        finally:
            assert seen == foretold
        pods = stored_now(here, "pods", "Pod")
        claims = stored_now(here, "persistentvolumeclaims", "PersistentVolumeClaim")
    ours = simulation.cluster
    assert Counter(outcome for _, outcome, _ in seen.elements()) == {
        "Scheduled": 29,
        "Unschedulable": 4,
        "Gated": 1,
    }
    assert sorted(map(equivalence_key, ours.all(Pod, "kinds"))) == sorted(map(equivalence_key, pods))
    assert len(claims) == 5
    assert sorted(map(claim_likeness, ours.all(PersistentVolumeClaim, "kinds"))) == sorted(
        map(claim_likeness, claims)
    )


@pytest.mark.parametrize(
    ("name", "hard", "admitted"),
    [
        ("sizes", {"requests.cpu": "2500m", "cpu": "2", "pods": "2", "requests.memory": "3Gi"}, 2),
        ("unstated", {"limits.cpu": "8", "limits.memory": "8Gi"}, 0),
    ],
)
def test_a_quota_refuses_pods_in_the_same_words(plane, name, hard, admitted):
    manifest = make("ReplicaSet", replicas=3, namespace=name)
    manifest["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["memory"] = "1536Mi"
    with site(plane, name, [*nodes(1), quota(hard, name)]) as here:
        result = here.ask("place", [manifest])
        here.add([manifest])

        def refusal():
            status = here.read(manifest)["status"]
            return status["replicas"] == admitted and status.get("conditions")

        (condition,) = wait_for(refusal, "refusal", PATIENCE)
    assert outcomes(result) == ["Scheduled"] * admitted + ["Rejected"] * (3 - admitted)
    assert plain(result.json["pods"][-1]["message"]) == plain(condition["message"])


@pytest.mark.parametrize("group", ["containers", "initContainers"])
@pytest.mark.parametrize("policy", ["Always", "Never", "Sometimes"])
def test_a_containers_restart_policy_is_refused_only_if_the_server_refuses_it(plane, group, policy):
    space = f"restart-{group}-{policy}".lower()
    pod = make("Pod", namespace=space)
    pod["spec"][group] = [{"name": "own", "image": "own", "restartPolicy": policy}]
    with site(plane, space, nodes(1)) as here:
        trusting, asking = (here.ask("place", [pod], *flags) for flags in ([], ["--server-dry-run"]))
    assert outcomes(trusting) == outcomes(asking)


def test_a_server_dry_run_takes_the_servers_word_and_stores_nothing(plane):
    with site(plane, "dry", [*nodes(1), quota({"pods": "10"}, "dry")]) as here:
        labels = {"pod-security.kubernetes.io/enforce": "baseline", "istio-injection": "enabled"}
        plane.call("PATCH", "/api/v1/namespaces/dry", {"metadata": {"labels": labels}})
        forbidden = make("Pod", "router", namespace="dry", pods={"hostNetwork": True})
        manifests = [make("Deployment", replicas=2, namespace="dry"), forbidden]
        trusting = here.ask("place", manifests)
        asking = here.ask("place", manifests, "--server-dry-run")
        homeless = here.ask("place", [make("Pod", namespace="absent")], "--server-dry-run")
        assert here.all("pods") == here.all("deployments", "/apis/apps/v1") == []
        assert here.all("resourcequotas")[0]["status"]["used"] == {"pods": "0"}
        with pytest.raises(ApiError, match="violates PodSecurity") as refusal:
            plane.create(forbidden)
    assert (trusting.status, trusting.caveats) == (1, ["webhooks"])
    assert (asking.status, asking.caveats, outcomes(asking)) == (
        1,
        [],
        ["Scheduled", "Scheduled", "Rejected"],
    )
    assert asking.json["pods"][-1]["message"] == trusting.json["pods"][-1]["message"] == str(refusal.value)
    assert (homeless.status, homeless.caveats) == (0, ["webhooks"])


def all_run(count, image="reg.example/app:1"):
    def has_value(pods):
        states = [(pod["status"]["phase"], pod["spec"]["containers"][0]["image"]) for pod in pods]
        return states == [("Running", image)] * count

    return has_value


def test_a_webhooks_sidecar_is_counted_by_dry_run_and_then_from_the_running_pods(plane, tmp_path):
    one, three = (make("Deployment", replicas=count, namespace="mesh") for count in (1, 3))
    with injector(tmp_path, "mesh") as webhook, site(plane, "mesh", [*nodes(1), webhook]) as here:
        probe = partial(
            plane.call, "POST", "/api/v1/namespaces/mesh/pods?dryRun=All", make("Pod", namespace="mesh")
        )
        wait_for(lambda: len(probe()["spec"]["containers"]) == 2, "injection", PATIENCE)
        unaware, asking = here.ask("place", [three]), here.ask("place", [three], "--server-dry-run")
        here.add([one])
        here.schedule()
        here.until(all_run(1), "first pod")
        borrowing = here.ask("place", [three])
        plane.call("PATCH", plane.url(three), three)
        here.until(lambda pods: len(pods) == 3 and all(map(decision_on, pods)), "decisions")
        real = sorted(decision_on(pod)[0] for pod in here.all("pods"))
    assert outcomes(unaware) == ["Scheduled"] * 3
    assert outcomes(asking) == real == ["Scheduled", "Scheduled", "Unschedulable"]
    assert outcomes(borrowing) == real[1:]


def test_a_rollout_deadlocks_and_is_freed_as_foretold(plane):
    first = make("Deployment", replicas=3, namespace="rollout", pods=apart())
    second, freed = revised(first), revised(first, strategy=pace(1, 1))
    with site(plane, "rollout", [*nodes(3), first]) as here:
        here.schedule()
        here.until(all_run(3), "first revision")
        unchanged, stuck = here.ask("place", [first]), here.ask("place", [second])

        plane.call("PATCH", plane.url(second), second)
        here.until(lambda pods: len(pods) == 4 and all(map(decision_on, pods)), "surge pod")
        decisions = sorted(map(decision_on, here.all("pods")))
        still_stuck, undone, moving = (here.ask("place", [each]) for each in (second, first, freed))

        plane.call("PATCH", plane.url(freed), freed)
        here.until(all_run(3, "reg.example/app:2"), "second revision")
    for result in (unchanged, undone):
        assert (result.status, result.json["pods"], the_workload(result)["kept"]) == (0, [], 3)
    for result in (stuck, still_stuck):
        rollout = the_workload(result)["rollout"]
        assert (result.status, rollout["deadlocked"], rollout["oldPodsLeft"]) == (1, True, 3)
        assert decisions == [("Scheduled", None)] * 3 + [("Unschedulable", result.pod["message"])]
    assert (moving.status, outcomes(moving)) == (0, ["Scheduled"] * 3)


def test_the_budgets_that_block_a_drain_are_those_for_which_eviction_is_refused(plane):
    rules = {
        "strict": {"minAvailable": "51%"},
        "frozen": {"maxUnavailable": 0},
        "easy": {"maxUnavailable": "1%"},
    }
    objects = [make("Deployment", app, "100m", replicas=2, namespace="drain") for app in rules]
    objects += [budget(app, namespace="drain", **rule) for app, rule in rules.items()]
    with site(plane, "drain", [*nodes(1), *objects]) as here:
        here.schedule()
        here.until(all_run(6), "pods")

        def counted():
            return [
                each["status"]["currentHealthy"]
                for each in here.all("poddisruptionbudgets", "/apis/policy/v1")
            ]

        wait_for(lambda: counted() == [2, 2, 2], "budgets", PATIENCE)
        result = here.ask("drain", None, "n1", "--add-node", "n1")
        refused = set()
        for app, pod in {pod["metadata"]["labels"]["app"]: name_of(pod) for pod in here.all("pods")}.items():
            eviction = build("Eviction", pod, "drain") | {"apiVersion": "policy/v1"}
            try:
                plane.call("POST", f"/api/v1/namespaces/drain/pods/{pod}/eviction", eviction)
            except ApiError:
                refused.add(f"drain/{app}")
    assert set(result.json["blockedBy"]) == refused == {"drain/strict", "drain/frozen"}
    assert result.json["slowedBy"] == ["drain/easy"]


def test_each_real_binding_of_200_mixed_pods_on_30_nodes_is_among_our_best(plane):
    chance = random.Random(7)
    workloads = [drawn_workload(chance, index, replicas=10, namespace="replay") for index in range(20)]
    with site(plane, "replay", [*drawn_nodes(chance, 30), *workloads]) as here:
        wait_for(lambda: len(here.all("pods")) == 200, "pods", PATIENCE)
        simulation = loader_of(plane).simulation
        here.schedule()
        wait_for(lambda: all(map(decision_on, here.all("pods"))), "decisions", PATIENCE)
        bound = {name_of(pod): pod["spec"].get("nodeName") for pod in here.all("pods")}

        def logged(message):
            pods = (record["pod"] for record in list(here.log) if record["msg"] == message)
            return [pod["name"] for pod in pods if pod["namespace"] == "replay"]

        placed = {name for name, place in bound.items() if place}
        wait_for(lambda: placed <= set(logged("Successfully bound pod to node")), "log", PATIENCE)
        attempts = logged("Attempting to schedule pod")
    # A pod is bound by its last attempt, if at all.
    steps = list(dict.fromkeys(reversed(attempts)))[::-1]
    cluster, choices = simulation.cluster, []
    for name in steps:
        pod = cluster.get(Pod, name, "replay")
        attempt = simulation.attempt(pod, simulation.profile_for(pod))
        choices.append(best := [cluster.nodes[row].name for row in attempt.best_nodes])
        assert bound[name] in (best or [None]), f"step {len(choices)}, {name}"
        if bound[name]:
            cluster.put(pod.with_spec(node_name=bound[name]))
    assert len(steps) == 200
    assert sum(len(best) == 1 for best in choices) > 100, "too many ties for the test to show much"
