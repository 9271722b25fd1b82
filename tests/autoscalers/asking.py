"""Putting a cluster's pending pods to its autoscalers."""

import json

from kschedctl.api.pod import Pod
from kschedctl.autoscalers.finding import find_autoscalers
from kschedctl.autoscalers.scale_up import scale_up
from kschedctl.config.v1 import Configuration
from kschedctl.simulation.assembly import SchedulerChoice, assemble
from kschedctl.sources.adding import add_file
from kschedctl.sources.inventory import Inventory


def simulation_of(objects):
    inventory = Inventory("the test's cluster")
    add_file(
        inventory, json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}).encode(), "cluster.json"
    )
    return assemble(inventory, SchedulerChoice(Configuration()))


def pending(simulation):
    return [pod for pod in simulation.cluster.all(Pod) if not pod.spec.node_name and not pod.finished]


def scaled(simulation, autoscalers, pods=None):
    simulation.autoscalers = autoscalers
    simulation.settle()
    return scale_up(simulation, pods)


def settled(simulation, offer=None, changes=()):
    """What the autoscalers do for the pending pods, after these changes."""
    with simulation.trial() as queue:
        simulation.apply(changes)
        pods = pending(simulation)
        for pod in pods:
            queue.add(pod)
        return scaled(simulation, find_autoscalers(simulation, offer), pods)


def ask(objects, offer=None):
    return settled(simulation_of(objects), offer)


def added(result):
    """The pool, the launched type and the zone of each new node."""
    return [(node.pool.title, *node.instance_types[:1], *node.zones[:1]) for node in result.nodes]


def reasons(result):
    """Those of the first pod that is left."""
    return [*result.refused, *result.unknown][0].reasons


def after(remedy, objects, offer=None):
    return settled(simulation_of(objects), offer, remedy.changes)
