"""The pods that two schedulers would treat differently, on the same state."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kschedctl.api.pod import Pod
from kschedctl.cluster.owners import top_owner_name
from kschedctl.framework.interface import PostFilterPlugin, PreEnqueuePlugin
from kschedctl.framework.remedy import is_movable
from kschedctl.framework.result_cache import ResultCache
from kschedctl.framework.schedule_one import Attempt, Outcome, schedule_one
from kschedctl.framework.status import Code
from kschedctl.questions.decision import Decision
from kschedctl.questions.diff.influence import Influence
from kschedctl.simulation.simulation import Simulation


class Points(NamedTuple):
    """A plugin's weighted scores for the node that A chose and for the one that B chose."""

    under_a: tuple[int, int]
    under_b: tuple[int, int]

    @property
    def swing(self) -> int:
        """Return how much further it puts B's node ahead under B than under A."""
        return (self.under_b[1] - self.under_b[0]) - (self.under_a[1] - self.under_a[0])


@dataclass(frozen=True)
class Change:
    workload: str | None
    a: Decision
    b: Decision
    # The one most responsible. None if a side has no profile for the pod.
    plugin: str | None
    # Empty unless both sides scored both nodes. Largest swing first.
    scores: dict[str, Points]


def pods_to_judge(simulation: Simulation) -> list[Pod]:
    """List every pending pod, and one pod of each workload that could move."""
    pods = sorted(
        (pod for pod in simulation.cluster.all(Pod) if not pod.finished and not pod.terminating),
        key=lambda pod: pod.key,
    )
    running = {(pod.namespace, pod.controller or pod.name): pod for pod in reversed(pods) if is_movable(pod)}
    return [pod for pod in pods if not pod.spec.node_name] + list(reversed(running.values()))


def changes(a: Simulation, b: Simulation, pods: list[Pod], influence: Influence) -> Iterator[Change]:
    known: dict[Hashable, Change | None] = {}
    left, right = _Judge(a, partial(influence.watch, 0)), _Judge(b, partial(influence.watch, 1))
    for index, pod in enumerate(pods, 1):
        if (equivalence_key := pod.equivalence_key) not in known:
            known[equivalence_key] = _compare(left, right, pod)
        if (change := known[equivalence_key]) is not None:
            yield replace(change, a=replace(change.a, name=pod.name), b=replace(change.b, name=pod.name))
        if a.progress is not None:
            a.progress(len(pods) - index)


@dataclass(frozen=True)
class _Judge:
    side: Simulation
    watch: Callable[[Attempt], None]
    cache: ResultCache = field(default_factory=ResultCache)

    def attempt(self, pod: Pod) -> Attempt | None:
        if (profile := self.side.profile_for(pod)) is None:
            return None
        cycle = self.side.cycle(pod, profile)
        self.watch(attempt := schedule_one(cycle, self.cache.for_shape_of(cycle)))
        return attempt


def _compare(a: _Judge, b: _Judge, pod: Pod) -> Change | None:
    cluster = a.side.cluster
    with cluster.transaction():
        if (stored := cluster.get(Pod, pod.name, pod.namespace)) is not None and stored.spec.node_name:
            cluster.delete(stored)
            pod = pod.unbound() if pod is stored else pod
        left, right = a.attempt(pod), b.attempt(pod)
        unknown = Decision(pod.namespace, pod.name, Outcome.UNKNOWN)
        decisions = [Decision.of(attempt) if attempt else unknown for attempt in (left, right)]
        if decisions[0].outcome is decisions[1].outcome and not _went_elsewhere(left, right):
            return None
        scores = _points(left, right) if left and right else {}
        plugin = next(iter(scores), None) or (_blocking_plugin(left, right) if left and right else None)
        return Change(top_owner_name(cluster, pod), decisions[0], decisions[1], plugin, scores)


def _went_elsewhere(a: Attempt | None, b: Attempt | None) -> bool:
    """Tell whether the two have no best node in common: either might take a node that both rank first."""
    if a is None or b is None or a.node is None:
        return False
    return set(a.best_nodes or [a.node]).isdisjoint(b.best_nodes or [b.node])


def _points(a: Attempt, b: Attempt) -> dict[str, Points]:
    if a.scoring is None or b.scoring is None or a.node is None or b.node is None:
        return {}
    nodes = np.array([a.node, b.node])
    if not all(np.isin(nodes, scoring.nodes).all() for scoring in (a.scoring, b.scoring)):
        return {}

    def pair(attempt: Attempt, plugin: str) -> tuple[int, int]:
        if attempt.scoring is None or plugin not in attempt.scoring.plugins:
            return 0, 0
        first, second = attempt.scoring.plugins[plugin].weighted[
            np.searchsorted(attempt.scoring.nodes, nodes)
        ]
        return int(first), int(second)

    points = {name: Points(pair(a, name), pair(b, name)) for name in a.scoring.plugins | b.scoring.plugins}
    differing = (name for name in points if points[name].under_a != points[name].under_b)
    return {name: points[name] for name in sorted(differing, key=lambda name: -points[name].swing)}


def _blocking_plugin(a: Attempt, b: Attempt) -> str | None:
    """Name the plugin that rules one side's node out on the other side."""
    for mine, other in ((a, b), (b, a)):
        if mine.outcome is Outcome.GATED:
            return _first_name(mine.cycle.profile.at(PreEnqueuePlugin))
        if mine.outcome is Outcome.SCHEDULED and mine.node is not None:
            verdicts = {name: each for name, each in other.filtering.alone.items() if each is not None}
            failing = [name for name, each in verdicts.items() if not each.ok[mine.node]]
            failing += [name for name, each in verdicts.items() if each.having(Code.ERROR).any()]
            if failing:
                return failing[0]
    preempting = (each for each in (a, b) if each.outcome is Outcome.PREEMPTS)
    return next((_first_name(reversed(each.cycle.profile.at(PostFilterPlugin))) for each in preempting), None)


def _first_name(plugins: Iterable[PreEnqueuePlugin | PostFilterPlugin]) -> str | None:
    return next((plugin.name for plugin in plugins), None)
