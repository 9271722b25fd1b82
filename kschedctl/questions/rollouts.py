"""What an update of a workload takes, and how it ends."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kschedctl.api.node import ZONE
from kschedctl.api.pod import Pod
from kschedctl.api.requests import pod_requests, sizing
from kschedctl.cluster.nodes import allowed_for, label_column
from kschedctl.controllers.base import Controller
from kschedctl.controllers.daemon_set import DaemonSetController


@dataclass(frozen=True)
class Rollout:
    strategy: str
    deadlocked: bool
    old_pods_left: int
    # Those of them that are ready.
    old_pods_serving: int
    # The most that its pods requested at once beyond what they did before, `pods` included.
    peak_extra: dict[str, int]
    # By topology key, over the domains that its pods may use.
    skew: dict[str, int]


class RolloutWatch:
    """Follows one update from inside the loop, where it looks and never acts."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        # The pods that had a node when last seen, what they request, and the peak of that.
        self._pods, self._total, self._peak = set[Pod](), Counter[str](), Counter[str]()

    def reconcile(self) -> bool:
        controller = self._controller
        pods = {pod for pod in controller.pods({**controller.old, **controller.new}) if pod.spec.node_name}
        self._total += _requests(controller, pods - self._pods)
        self._total -= _requests(controller, self._pods - pods)
        self._pods, self._peak = pods, self._peak | self._total
        return False

    def report(self) -> Rollout:
        controller = self._controller
        extra = self._peak - _requests(controller, controller.before)
        return Rollout(
            controller.strategy,
            controller.is_stuck,
            len(controller.pods(controller.old)),
            controller.ready(controller.old),
            dict(sorted(extra.items(), key=lambda item: (item[0] != "pods", item[0]))),
            {} if isinstance(controller, DaemonSetController) else _skews(controller),
        )


def _requests(controller: Controller, pods: Iterable[Pod]) -> Counter[str]:
    total: Counter[str] = Counter()
    for size, count in Counter(sizing(pod) for pod in pods if pod.spec.node_name).items():
        each = {"pods": 1, **pod_requests(size, controller.simulation.behaviours.accounting)}
        total.update({name: amount * count for name, amount in each.items()})
    return total


def _skews(controller: Controller) -> dict[str, int]:
    cluster = controller.cluster
    pods = controller.pods({**controller.old, **controller.new})
    if not (rows := [row for pod in pods if (row := cluster.node_row(pod.spec.node_name)) is not None]):
        return {}
    model = pods[-1]
    usable = allowed_for(cluster, model)
    usable[rows] = True
    skews = {}
    for key in dict.fromkeys([ZONE, *(rule.topology_key for rule in model.spec.topology_spread_constraints)]):
        column = label_column(cluster, key)
        domains = np.bincount(column.codes[usable & ~column.among([None])]).nonzero()[0]
        if len(domains) > 1:
            skews[key] = int(np.ptp(np.bincount(column.codes[rows], minlength=len(column.values))[domains]))
    return skews
