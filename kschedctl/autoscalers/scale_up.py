"""From a settled simulation to the record of what the autoscalers did, and of what they refuse."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from operator import attrgetter

from kschedctl.api.caveats import Caveat, CaveatCode
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.autoscalers.interface import Autoscaler, at_work
from kschedctl.autoscalers.launches import Launch, launches
from kschedctl.autoscalers.records import NewNode, Refusal, ScaleUp, Unplaced, Why
from kschedctl.autoscalers.waiting import waiting_pods
from kschedctl.controllers.bystanders import is_marked_unschedulable
from kschedctl.simulation.simulation import Simulation

_NEAREST_FIRST, _LIMIT = attrgetter("distance"), attrgetter("pool", "subject")
# Sizing a limit takes several runs. With more pods than this, each counts only toward its nearest limit.
_MOST_WITH_ALTERNATIVES = 100


def scale_up(simulation: Simulation, pods: Sequence[Pod] | None = None) -> ScaleUp | None:
    """Say what the autoscalers of a settled simulation have added, and what they refuse.

    `pods` are those to report on if they have no node, by default all that wait in the queue.
    It returns None if there is no autoscaler, or if neither our scheduler nor the real one left it a pod.
    """
    if not (autoscalers := at_work(simulation)):
        return None
    cluster, left = simulation.cluster, waiting_pods(simulation)
    asked = None if pods is None else {pod.key for pod in pods}
    reasons: dict[str, list[Refusal]] = {pod.key: [] for pod in left if asked is None or pod.key in asked}
    left = [pod for pod in left if pod.key in reasons]
    for autoscaler in autoscalers if left else ():
        for key, refusals in _with_enough(autoscaler, autoscaler.refusals(left), left).items():
            reasons[key] += refusals
    unplaced = [Unplaced(key, tuple(sorted(own, key=_NEAREST_FIRST))) for key, own in reasons.items()]
    unknown = [each for each in unplaced if each.reasons[0].why is Why.UNKNOWN]

    if not ((requests := launches(cluster)) or unplaced or any(map(is_marked_unschedulable, pods or ()))):
        return None
    nodes = list(_new_nodes(simulation, autoscalers, requests))
    coming = {each.name for each in requests if each.is_on_its_way}
    doubts = [doubt for each in requests for doubt in each.doubts]
    doubts += (_doubt(reason) for each in unknown for reason in each.reasons if reason.why is Why.UNKNOWN)
    caveats = [Caveat(CaveatCode.AUTOSCALER, doubt) for doubt in dict.fromkeys(doubts)]
    simulation.add_caveats(caveats)
    return ScaleUp(
        [node for node in nodes if node.name not in coming],
        [node for node in nodes if node.name in coming],
        [each for each in unplaced if each.reasons[0].why is not Why.UNKNOWN],
        unknown,
        list(dict.fromkeys(note for each in requests for note in each.notes)),
        caveats,
    )


def _doubt(unknown: Refusal) -> str:
    return f"{unknown.sentence} {unknown.advice}".strip()


def _with_enough(
    autoscaler: Autoscaler, found: dict[str, list[Refusal]], pods: Sequence[Pod]
) -> dict[str, list[Refusal]]:
    """Give each limit one remedy, which is enough for all the pods that it holds back."""
    held: dict[Hashable, list[Pod]] = defaultdict(list)
    largest: dict[Hashable, Refusal] = {}
    for pod in pods:
        limits = sorted((each for each in found[pod.key] if each.why is Why.LIMIT), key=_NEAREST_FIRST)
        for limit in limits if len(pods) <= _MOST_WITH_ALTERNATIVES else limits[:1]:
            held[key := _LIMIT(limit)].append(pod)
            largest[key] = max(largest.get(key, limit), limit, key=lambda each: each.needed or 0)
    sized = {key: autoscaler.with_enough(each, held[key]) for key, each in largest.items()}

    @cache
    def with_remedy(refusal: Refusal) -> Refusal:
        model = sized.get(_LIMIT(refusal), refusal)
        return replace(refusal, remedies=model.remedies, advice=model.advice)

    return {
        key: [with_remedy(each) if each.why is Why.LIMIT else each for each in own]
        for key, own in found.items()
    }


def _new_nodes(
    simulation: Simulation, autoscalers: Sequence[Autoscaler], requests: Iterable[Launch]
) -> Iterator[NewNode]:
    cluster = simulation.cluster
    for each in requests:
        node = cluster.get(Node, each.name)
        assert node is not None
        pods = tuple(pod.key for pod in cluster.residents(each.name) if not pod.is_daemon_or_static)
        price = autoscalers[0].price_of(node)
        yield NewNode(each.name, each.pool, each.instance_types, each.zones, price, pods)
