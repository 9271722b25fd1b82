"""Results that are carried over from one replica to the next equal those that are worked out afresh."""

import json
import random

import numpy as np
import pytest

from kschedctl.api.decoding import from_document
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.api.versions import parse_version
from kschedctl.config.schema import parse_config
from kschedctl.config.v1 import Configuration
from kschedctl.framework.replicas import schedule_replica
from kschedctl.framework.result_cache import ResultCache
from kschedctl.framework.schedule_one import schedule_one
from kschedctl.simulation.assembly import SchedulerChoice, assemble
from kschedctl.sources.inventory import Inventory
from tests.referee.recorded import cases_in, known_objects

CASES = [case for case in cases_in("1.34", "1.35-1.36", "drawn", "devices") if "pod" in case]


def decision(attempt):
    return attempt.outcome, attempt.message, attempt.best_nodes, attempt.node


def evidence(attempt):
    alone = attempt.filtering.alone.items()
    verdicts = {name: each and [each[node] for node in range(len(each))] for name, each in alone}
    scores = attempt.scoring and {name: each.raw.tolist() for name, each in attempt.scoring.plugins.items()}
    return decision(attempt), verdicts, scores


def copy_of(model, name, node):
    document = model.document()
    document["metadata"]["name"], document["spec"]["nodeName"] = name, node.name
    return from_document(Pod, document)


def disturb(rng, cluster, pod, name):
    node = rng.choice(cluster.nodes.rows)
    placed = np.flatnonzero(cluster.node_of >= 0).tolist()
    match rng.choice([*["replica"] * 9, "other", "delete", "cordon"]):
        case "replica":
            cluster.put(copy_of(pod, name, node))
        case "other" if placed:
            cluster.put(copy_of(cluster.pods[rng.choice(placed)], name, node))
        case "delete" if placed:
            cluster.delete(cluster.pods[rng.choice(placed)])
        case "cordon":
            spec = {"unschedulable": rng.random() < 0.5}
            cluster.put(from_document(Node, node.document() | {"spec": spec}))


def simulation_of(case):
    objects = known_objects([*case["cluster"], case["pod"]])
    config = parse_config(json.dumps(case["config"]).encode(), "a") if case.get("config") else Configuration()
    choice = SchedulerChoice(config, version=parse_version(case["kubernetesVersion"]))
    return assemble(Inventory("a case", objects=objects), choice), objects[-1]


@pytest.mark.parametrize("seed", range(120))
def test_reused_results_equal_fresh_ones_whatever_changes(seed):
    rng = random.Random(seed)
    simulation, pod = simulation_of(rng.choice(CASES))
    cluster, profile, reuse = simulation.cluster, simulation.profile_for(pod), ResultCache()
    pod = cluster.get(Pod, pod.name, pod.namespace)

    def reusing(subject):
        cycle = simulation.cycle(subject, profile)
        return cycle, reuse.for_shape_of(cycle)

    def check():
        # A copy is not the pod that waits in the cluster.
        subject = pod if rng.random() < 0.7 else pod.with_spec()
        fresh = simulation.attempt(subject, profile)
        assert decision(schedule_replica(*reusing(subject), preempt=True)) == decision(fresh)
        assert evidence(schedule_one(*reusing(subject))) == evidence(fresh)

    for step in range(10):
        if rng.random() < 0.15:
            with cluster.transaction():
                disturb(rng, cluster, pod, "undone")
                check()
        for number in range(rng.choice([1, 1, 1, 2])):
            disturb(rng, cluster, pod, f"copy-{step}-{number}")
        check()
