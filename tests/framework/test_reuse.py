"""Results that are carried over from one replica to the next equal those that are worked out afresh."""

import random

import numpy as np
import pytest

from kschedctl.api.kinds import find_kind, from_document
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.config.schema import Configuration
from kschedctl.framework.reuse import Reuse
from kschedctl.framework.schedule_one import schedule_one
from kschedctl.simulation.assembly import SchedulerChoice, assemble
from kschedctl.sources.inventory import Inventory
from tests.referee.recorded import cases_in

CASES = [case for case in cases_in("1.34", "drawn") if "pod" in case and not case.get("config")]


def outcome(attempt):
    alone = attempt.filtering.alone.items()
    verdicts = {name: each and [each[node] for node in range(len(each))] for name, each in alone}
    scores = attempt.scoring and {name: each.raw.tolist() for name, each in attempt.scoring.plugins.items()}
    return attempt.outcome, attempt.message, attempt.best_nodes, verdicts, scores


def disturb(rng, cluster, model, step):
    node = rng.choice(cluster.nodes.rows)
    placed = np.flatnonzero(cluster.node_of >= 0).tolist()
    match rng.choice(["add", "add", "add", "delete", "cordon"]):
        case "add":
            document = model.document()
            document["metadata"]["name"], document["spec"]["nodeName"] = f"copy-{step}", node.name
            cluster.put(from_document(Pod, document))
        case "delete" if placed:
            cluster.delete(cluster.pods[rng.choice(placed)])
        case "cordon":
            cluster.put(
                from_document(Node, node.document() | {"spec": {"unschedulable": rng.random() < 0.5}})
            )


@pytest.mark.parametrize("seed", range(40))
def test_reused_results_equal_fresh_ones_whatever_changes(seed):
    rng = random.Random(seed)
    case = rng.choice(CASES)
    documents = [*case["cluster"], case["pod"]]
    objects = [from_document(kind, o) for o in documents if (kind := find_kind(o["apiVersion"], o["kind"]))]
    simulation = assemble(Inventory("a case", objects=objects), SchedulerChoice(Configuration()))
    cluster, pod, reuse = simulation.cluster, objects[-1], Reuse()
    profile = simulation.profile_for(pod)

    def check():
        reused = simulation.cycle(pod, profile, results=reuse.results_for(cluster, pod.spec))
        assert outcome(schedule_one(reused)) == outcome(simulation.attempt(pod, profile))

    for step in range(5):
        with cluster.transaction():
            disturb(rng, cluster, pod, "undone")
            check()
        disturb(rng, cluster, pod, step)
        check()
