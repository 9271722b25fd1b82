"""Times a scale-up against `place` for the same pods when they fit, as a Markdown table. It asserts nothing.

It counts CPU time, from the loaded cluster to the record.
"""

import argparse
import gc
import json
import time
from random import Random

from kschedctl.autoscalers.finding import find_autoscalers
from kschedctl.cli import collector
from kschedctl.controllers.applying import apply_manifests
from kschedctl.questions.place import place
from kschedctl.sources.adding import add_file
from kschedctl.sources.inventory import Inventory
from tests.autoscalers import asking, building
from tests.autoscalers.asking import simulation_of
from tests.bench import clusters
from tests.explain.building import pod
from tests.referee.scenarios.objects import ZONE

NODES, WORKLOADS, POOLS = 1000, 100, 10


def cluster(*, is_full):
    """The nodes have thirty pods each, and three DaemonSets. When full, one more pod takes each one's CPU."""
    objects = list(clusters.uniform(Random(1), NODES))
    nodes = [each for each in objects if each["kind"] == "Node"]
    for index, node in enumerate(nodes):
        labels = node["metadata"]["labels"]
        labels["pool"] = labels["eks.amazonaws.com/nodegroup"] = f"pool-{index % POOLS}"
        labels[ZONE] = building.ZONES[index % POOLS % 3]
        if is_full:
            name = node["metadata"]["name"]
            objects.append(pod(f"filler-{index}", node["status"]["allocatable"]["cpu"], on=name))
    return objects + [building.daemon_set(f"agent-{i}") for i in range(3)]


def karpenter():
    """Ten pools. The even ones may use every type of the table, and the odd ones its usual three kinds."""
    usual = [building.need(f"{building.AWS}/instance-category", "In", "c", "m", "r")]
    pools = [
        building.pool(
            f"pool-{i}", usual * (i % 2), labels={"pool": f"pool-{i}"}, weight=i, limits={"cpu": "100k"}
        )
        for i in range(POOLS)
    ]
    return [building.node_class(), *pools]


def cluster_autoscaler():
    groups = (building.group(building.eks(f"pool-{i}"), NODES // POOLS, 5000) for i in range(POOLS))
    return [building.status(*groups), building.cluster_autoscaler("--balance-similar-node-groups")]


def manifests(replicas):
    rng, inventory = Random(2), Inventory("the workloads")
    for index in range(WORKLOADS):
        workload = clusters.workload(rng, "Deployment", f"new-{index}", index)
        workload["spec"]["replicas"] = replicas
        add_file(inventory, json.dumps(workload).encode(), "workloads.json")
    return inventory


def timed(function, *arguments):
    gc.unfreeze()
    gc.collect()
    collector.pause()
    collector.resume()  # as the command line does once the cluster is loaded
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


def scaled(simulation, workloads):
    apply_manifests(simulation, workloads)
    return asking.scaled(simulation, find_autoscalers(simulation))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="the best of so many counts")
    rounds = range(parser.parse_args().rounds)
    roomy, full = cluster(is_full=False), cluster(is_full=True)
    print("| Run | Pods | New nodes | Left | CPU seconds | Against `place` |\n|---|--:|--:|--:|--:|--:|")
    base = min(timed(place, simulation_of(roomy), manifests(50))[0] for _ in rounds)
    print(f"| `place`, when they fit | {WORKLOADS * 50:,} | | | {base:.2f} | 1.0 |", flush=True)
    search = min(timed(find_autoscalers, simulation_of(roomy))[0] for _ in rounds)
    print(f"| Finding that there is no autoscaler | | | | {search:.3f} | {search / base:.3f} |", flush=True)
    times = {}
    for name, objects, replicas in (
        ("Karpenter", karpenter(), 50),
        ("Karpenter", karpenter(), 500),
        ("cluster-autoscaler", cluster_autoscaler(), 50),
    ):
        runs = (timed(scaled, simulation_of(full + objects), manifests(replicas)) for _ in rounds)
        seconds, found = min(runs, key=lambda run: run[0])
        counts = f"{WORKLOADS * replicas:,} | {len(found.nodes):,} | {len(found.refused):,}"
        print(f"| {name} | {counts} | {seconds:.2f} | {seconds / base:.1f} |", flush=True)
        times[name, replicas] = seconds
    growth = times["Karpenter", 500] / times["Karpenter", 50]
    print(f"\nThe target for 5,000 pods is 3. Ten times the pods cost {growth:.1f} times. The target is 12.")


if __name__ == "__main__":
    main()
