"""`diff`: what changes between two schedulers, in settings, in decisions, and over the whole workload."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from kschedctl.api.caveats import CaveatCode
from kschedctl.cluster.cluster import NOWHERE
from kschedctl.config.differences import Setting
from kschedctl.framework.sampling import NodeSampler, TieBreaker
from kschedctl.framework.schedule_one import Outcome
from kschedctl.options import Replay
from kschedctl.plugins.registry import has_foreign_code
from kschedctl.questions.decision import Answer
from kschedctl.questions.diff.decisions import Change, changes, pods_to_judge
from kschedctl.questions.diff.forking import can_fork, side_by_side
from kschedctl.questions.diff.influence import Influence
from kschedctl.questions.diff.judgement import Judgement, Topic
from kschedctl.questions.diff.load import Replicas, load_of
from kschedctl.questions.diff.metrics import Packing, packing_of
from kschedctl.questions.diff.pools import Pools
from kschedctl.questions.diff.providers import provider_remark
from kschedctl.questions.diff.replay import Run, Script, Setback
from kschedctl.questions.diff.sides import Side, compare_settings
from kschedctl.questions.manifests import subjects_of
from kschedctl.questions.pod_caveats import pod_caveats
from kschedctl.simulation.extenders import ExtenderCalls
from kschedctl.simulation.simulation import Simulation
from kschedctl.sources.inventory import Inventory

if TYPE_CHECKING:
    from kschedctl.autoscalers.instance_types import Offer

_BOTH = "of A or B"
# Pods to replay.
_FORKED_FROM = 5000
_PODS_IN_A_FEW_SECONDS = 4000
_MOST_RUNS = 5


@dataclass(frozen=True)
class Diff(Answer):
    names: tuple[str, str]
    settings: list[Setting]
    judged: int = 0
    changes: list[Change] = field(default_factory=list)
    # The cluster as it is, and each side's replays. None and empty without a cluster.
    today: Packing | None = None
    runs_a: list[Run] = field(default_factory=list)
    runs_b: list[Run] = field(default_factory=list)
    # Whether the replay took all movable pods off their nodes first, and whether it sampled nodes.
    is_repack: bool = False
    is_sampled: bool = False
    # None if manifests were placed instead.
    replay: Replay | None = None
    used_today: dict[str, int] = field(default_factory=dict)
    cost_today: float | None = None
    # Whole sentences on settings that have no effect, and on what the provider lets one change.
    notes: list[str] = field(default_factory=list)

    @cached_property
    def judgement(self) -> Judgement:
        return Judgement.of(self.runs_a, self.runs_b)

    @property
    def regresses(self) -> bool:
        """Tell whether B places fewer pods."""
        return self.judgement.regresses

    @property
    def pending_under_both(self) -> dict[str, Setback]:
        """Return the workloads that have pods without a node after every run."""
        runs = [*self.runs_a, *self.runs_b]
        first = runs[0].pending if runs else {}
        return {name: each for name, each in first.items() if all(name in run.pending for run in runs)}

    def fails(self, fail_on: Collection[str]) -> bool:
        findings = {"regression": self.regresses, "zone-spread": self.judgement.newly_single_zone}
        return any(findings.get(name) for name in fail_on) if fail_on else bool(self.settings)

    def outcomes(self) -> list[Outcome]:
        return [Outcome.UNKNOWN for caveat in self.caveats if caveat.code is CaveatCode.FORBIDDEN]


def diff_settings(a: Side, b: Side) -> Diff:
    basis = replace(a.alone(None).basis, config=_BOTH)
    return Diff(basis, [], (str(a), str(b)), compare_settings(a, b, None))


def diff(
    base: Simulation,
    a: Side,
    b: Side,
    manifests: Inventory | None = None,
    *,
    runs: int | None = None,
    replay: Replay = Replay.ROLL,
    autoscale: bool = False,
    offer: Offer | None = None,
    calls: ExtenderCalls | None = None,
    may_fork: bool = False,
    shows_config: bool = False,
) -> Diff:
    settings = compare_settings(a, b, base)
    if base.coverage.denied is not None:  # too little of the cluster is known to place any pod
        return Diff(replace(base.basis, config=_BOTH), list(base.caveats), (str(a), str(b)), settings)
    names = {*a.alone(base).profiles, *b.alone(base).profiles}
    left, right = a.on(base, names), b.on(base, names)
    if calls is not None:
        calls.connect(left, right)
    with left.trial(keep_caveats=True), right.trial(keep_caveats=True):
        for side in (left, right):  # sampling would make a difference out of where the search starts
            side.sampler, side.tie_breaker = NodeSampler(), TieBreaker()
        subjects = subjects_of(left, manifests) if manifests else None
        pods = pods_to_judge(base) if subjects is None else [s.pod for s in subjects if s.rejection is None]
        changed = list(changes(left, right, pods, influence := Influence(settings)))
        for pod in {(pod.controller, pod.scheduler_name): pod for pod in pods}.values():
            base.add_caveats(pod_caveats(base, pod, Outcome.SCHEDULED))
    sample = base.sampler.is_enabled or any(
        each.path.endswith("percentageOfNodesToScore") for each in settings
    )
    load, pools = manifests or load_of(left, right), Pools(base, offer)
    script, size = Script(load, replay, sample, autoscale, pools), _size(base, load)
    count = runs or min(max(_PODS_IN_A_FEW_SECONDS // max(size, 1), 1), _MOST_RUNS)

    def replays(side: Simulation) -> list[Run]:
        return [script.run(side, (base.tie_breaker.seed or 0) + run) for run in range(count)]

    if not settings:
        runs_a = runs_b = replays(left)
    elif may_fork and size * count >= _FORKED_FROM and _can_fork(right):
        runs_a, runs_b = side_by_side(lambda: replays(left), lambda: replays(replace(right, progress=None)))
    else:
        runs_a, runs_b = replays(left), replays(right)
    base.add_caveats(caveat for run in (*runs_a, *runs_b) for caveat in run.caveats)
    has_effect = any(each.topic is Topic.NODES for each in Judgement.of(runs_a, runs_b).effects)
    remarks = influence.remarks(len(base.cluster.nodes), a.choice.registry.plugins, has_effect=has_effect)
    return Diff(
        replace(base.basis, config=_BOTH),
        list(base.caveats),
        (str(a), str(b)),
        settings,
        len(pods),
        changed,
        packing_of(base),
        runs_a,
        runs_b,
        manifests is None and replay is Replay.REBUILD,
        sample,
        None if manifests else replay,
        dict(pools.used_today),
        pools.cost_today,
        [*dict.fromkeys(remarks), *filter(None, [None if shows_config else provider_remark(base.cluster)])],
    )


def _size(base: Simulation, load: Inventory | list[Replicas]) -> int:
    """Count the pods that one run places. With manifests, the cluster's own stand in for them."""
    if isinstance(load, Inventory):
        return int((base.cluster.node_of != NOWHERE).sum())
    return sum(len(each.running) + len(each.pending) for each in load)


def _can_fork(side: Simulation) -> bool:
    return can_fork() and not any(map(has_foreign_code, side.profiles.values()))
