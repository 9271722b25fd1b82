"""A queue that shares work between pods places them as one that works everything out afresh."""

import random

import pytest

from kschedctl.api.pod import Pod
from kschedctl.framework.chance import Chance
from kschedctl.framework.reuse import Reuse
from kschedctl.framework.schedule_one import schedule_one
from kschedctl.plugins.volumes.usage import Usages
from tests.config.building import BALANCE, FIT, off, on
from tests.devices.building import GPU_CLASS, gpu, holder
from tests.dry_runs.drawing import drawn_nodes, drawn_workload
from tests.explain.building import claim, mounting, node, pod
from tests.framework.queues import decoded, queue_of, submit
from tests.referee.scenarios.devices import resource_slice
from tests.referee.scenarios.objects import GPU, annotate, build, container, request_exactly

PACKING = {"name": FIT, "args": {"scoringStrategy": {"type": "MostAllocated"}}}
PROFILES = [
    {},
    {"pluginConfig": [PACKING]},
    {"plugins": {"score": off("*")}},
    {"plugins": {"score": off("*") | on("TaintToleration", "ImageLocality")}},
    {"plugins": {"filter": off("NodeAffinity", FIT)}},
    {"plugins": {"preFilter": off("NodeAffinity", "VolumeZone"), "preScore": off("NodeAffinity", BALANCE)}},
    {"plugins": {"preFilter": off("NodePorts")}},
    {"plugins": {"preScore": off("TaintToleration")}},
    # From 1.35 this one is batched.
    {"pluginConfig": [{"name": "PodTopologySpread", "args": {"defaultingType": "List"}}]},
]
SIZES = [{}, {"cpu": "500m", "memory": "1Gi"}, {"cpu": "2", "memory": "256Mi"}]
DRIVERS, HOSTS, RECORDS = ["disk.example", "share.example"], ["a", "b"], ["r1", "r2", "r3"]
CLAIMS, VOLUMES = [f"claim{n}" for n in range(9)], [f"pv{n}" for n in range(9)]


def decisions(queue):
    queue.run()
    return [
        (key, each.outcome, each.node, each.message, [victim.key for victim in each.victims])
        for key, each in queue.results.items()
    ]


def drawn_template(rng, index):
    """Sizes, images and rules are drawn apart, so that pods of different shapes share some gists."""
    main = container("main", rng.choice(SIZES)) | {"image": rng.choice(["small:1", "large:1"])}
    fields = {"containers": [main], "priority": rng.choice([0, 0, 5]), "schedulerName": rng.choice("aab")}
    return drawn_workload(rng, index, 1, **fields)["spec"]["template"]


def drawn_run(seed):
    rng = random.Random(seed)
    nodes = drawn_nodes(rng, rng.choice([3, 8, 8, 130]))
    for each in nodes[::3]:
        each["status"]["images"] = [{"names": ["large:1"], "sizeBytes": 900 * 2**20}]
    profiles = [{"schedulerName": name, **rng.choice([{}, rng.choice(PROFILES)])} for name in "ab"]
    queue = queue_of(nodes, profiles, rng.choice(["1.29", "1.34", "1.36", "1.37"]))
    queue.simulation.chance = Chance(sample=rng.random() < 0.5, seed=rng.choice([None, seed]))
    cluster, templates = queue.simulation.cluster, [drawn_template(rng, index) for index in range(9)]
    for turn in range(14):
        template = rng.choice(templates)
        for replica in range(rng.choice([1, 2, 6])):
            status = {"nominatedNodeName": "n1"} if rng.random() < 0.05 else None
            labels, spec = template["metadata"]["labels"], template["spec"]
            submit(queue, pod(f"p{turn}-{replica}", None, labels, owner="Job/a", status=status, **spec))
        if rng.random() < 0.7:
            yield decisions(queue)
        if rng.random() < 0.3 and (placed := cluster.pods.select(lambda each: each.spec.node_name)):
            rng.choice([queue.remove, queue.replace])(rng.choice(placed))
        if rng.random() < 0.1:
            cluster.put(decoded(rng.choice(drawn_nodes(rng, len(cluster.nodes) + 1)[-2:])))
            queue.note_change()
    yield decisions(queue)


def bound_claim(name, volume):
    bound = claim(name, "")
    bound["spec"]["volumeName"] = volume
    annotate(bound, "pv.kubernetes.io/bind-completed", "yes")
    return bound


def csi_volume(name, driver, handle):
    return build("PersistentVolume", name, spec={"csi": {"driver": driver, "volumeHandle": handle}})


def csi_node(name, limits):
    drivers = [{"name": driver, "allocatable": {"count": count}} for driver, count in limits.items()]
    return build("CSINode", name, spec={"drivers": drivers})


def attachment(name, driver, host, volume):
    spec = {"attacher": driver, "nodeName": host, "source": {"persistentVolumeName": volume}}
    return build("VolumeAttachment", name, spec=spec)


def drawn_storage(rng, name):
    """Something that bears on the count of a node's volumes. Names repeat, so it often replaces another."""
    driver, volume = rng.choice(DRIVERS), rng.choice(VOLUMES)
    if name in CLAIMS:
        return bound_claim(name, volume)
    if name in VOLUMES:
        return csi_volume(name, driver, f"handle-{volume}")
    if name in HOSTS:
        return csi_node(name, {each: rng.randint(1, 3) for each in DRIVERS})
    return attachment(name, driver, rng.choice(HOSTS), volume)


def drawn_run_with_volumes(seed):
    rng, names = random.Random(seed), [*CLAIMS, *VOLUMES, *HOSTS, *RECORDS]
    storage = [drawn_storage(rng, name) for name in names]
    queue = queue_of(
        [*(node(name, "64") for name in HOSTS), *storage], [{}], rng.choice(["1.29", "1.34", "1.36"])
    )
    cluster = queue.simulation.cluster
    for turn in range(30):
        volumes = [mounting(name)[0] | {"name": name} for name in rng.sample(CLAIMS, rng.choice([1, 1, 2]))]
        submit(queue, pod(f"p{turn}", volumes=volumes, priority=rng.choice([0, 0, 0, 5])))
        yield decisions(queue)
        if rng.random() < 0.2 and (placed := cluster.pods.select(lambda each: each.spec.node_name)):
            queue.remove(rng.choice(placed))
        if rng.random() < 0.6:
            cluster.put(decoded(drawn_storage(rng, rng.choice(names))))


def assert_reuse_changes_nothing(monkeypatch, run):
    reused = list(run())
    monkeypatch.setattr(Reuse, "results_for", lambda *_: None)
    monkeypatch.setattr(Usages, "of", lambda _: Usages())
    assert reused == list(run())


@pytest.mark.parametrize("seed", range(40))
def test_pods_of_many_shapes_go_where_they_would_without_reuse(monkeypatch, seed):
    assert_reuse_changes_nothing(monkeypatch, lambda: drawn_run(seed))


@pytest.mark.parametrize("seed", range(20))
def test_pods_with_volumes_go_where_they_would_without_reuse(monkeypatch, seed):
    assert_reuse_changes_nothing(monkeypatch, lambda: drawn_run_with_volumes(seed))


@pytest.mark.parametrize(
    "change",
    [attachment("record", "disk", "a", "spare"), csi_node("a", {"disk": 1})],
    ids=lambda o: o["kind"],
)
def test_a_node_that_had_room_for_one_more_volume_is_counted_anew(change):
    storage = [csi_node("a", {"disk": 2}), attachment("record", "disk", "a", "old")]
    for name in ("old", "new", "spare"):
        storage += [bound_claim(name, name), csi_volume(name, "disk", name)]
    pods = [pod("old", nodeName="a", volumes=mounting("old")), pod("new", volumes=mounting("new"))]
    simulation = queue_of([node("a"), *storage, *pods], [{}], "1.34").simulation
    new = simulation.cluster.get(Pod, "new", "default")
    assert simulation.attempt(new, simulation.profile_for(new)).node == 0
    simulation.cluster.put(decoded(change))
    assert "exceed max volume count" in simulation.attempt(new, simulation.profile_for(new)).message


def test_a_shared_device_that_is_freed_changes_the_balance_of_every_node(monkeypatch):
    backing = GPU_CLASS | {"spec": {**GPU_CLASS["spec"], "extendedResourceName": GPU}}
    cluster = [backing, node("a"), node("b"), resource_slice("a", [gpu(0), gpu(1)], allNodes=True)]
    balance = {"name": BALANCE, "args": {"resources": [{"name": "cpu"}, {"name": GPU}]}}
    request_exactly(wanting := pod("train", "3"), GPU, "1")

    def run():
        queue = queue_of([*cluster, *holder("old", "a", 0), wanting], [{"pluginConfig": [balance]}], "1.36")
        simulation, reuse = queue.simulation, Reuse()
        old, new = (simulation.cluster.get(Pod, name, "default") for name in ("old", "train"))

        def scores():
            cycle = simulation.cycle(new, simulation.profile_for(new))
            cycle.results = reuse.results_for(cycle)
            return schedule_one(cycle).scoring.plugins[BALANCE].raw.tolist()

        yield scores()
        queue.remove(old)
        yield scores()

    assert_reuse_changes_nothing(monkeypatch, run)
