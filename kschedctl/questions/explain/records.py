"""The answer of `explain`, as plain values that outlive the state that they were worked out on."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kschedctl.api.caveats import Caveat
from kschedctl.api.maps import FrozenMap
from kschedctl.fixes.ranking import Harm
from kschedctl.fixes.report import FixReport
from kschedctl.framework.cycle import Step
from kschedctl.framework.failure import Barrier
from kschedctl.framework.schedule_one import Outcome
from kschedctl.questions.decision import Answer, Decision
from kschedctl.questions.obstacles.obstacle import Obstacle
from kschedctl.simulation.moves import Move


class Verdict(NamedTuple):
    verdict: str
    reasons: tuple[str, ...] = ()
    detail: str | None = None


class Score(NamedTuple):
    raw: int
    normalized: int
    weight: int
    # The facts behind it, for the few nodes that are looked at closely.
    facts: str = ""

    @property
    def weighted(self) -> int:
        return self.normalized * self.weight


@dataclass(frozen=True, slots=True)
class NodeReport:
    name: str
    feasible: bool
    total: int | None
    filters: FrozenMap[Verdict]
    scores: FrozenMap[Score]


class CauseReport(NamedTuple):
    plugin: str
    summary: str
    field: str
    nodes: list[str]
    barrier: Barrier


@dataclass(frozen=True)
class GroupReport:
    name: str
    size: int
    barrier: Barrier
    # For each plugin that fails somewhere in the group, on how many of its nodes.
    failing: dict[str, int]
    # Empty unless the group is shown.
    reasons: list[str]
    # The extenders that were not asked about these nodes.
    unasked: Sequence[str]
    is_meant: bool


class Lead(NamedTuple):
    """The cause to read first, and the nodes that came nearest if it is about nodes."""

    what: str
    where: str = ""
    # The part of the pod that is responsible.
    field: str = ""
    # What lies behind it, as a whole sentence.
    because: str = ""
    # Equal for pods that fail for one reason, though by different amounts.
    key: Hashable = None


class Advice(NamedTuple):
    """A remedy that no trial can prove."""

    text: str
    # It removes the true cause, so it comes before any fix.
    leads: bool = False
    command: str = ""

    @classmethod
    def on(cls, obstacle: Obstacle | None, *, leads: bool) -> list[Advice]:
        return [cls(obstacle.advice, leads, obstacle.command)] if obstacle else []

    def __str__(self) -> str:
        return f"{self.text} {self.command}".rstrip()


_WAIT = Advice("Wait. A new node takes a few minutes.")


class VictimReport(NamedTuple):
    move: Move
    violated_budgets: tuple[str, ...]


class RecordCheck(NamedTuple):
    """Our result beside what the real scheduler recorded."""

    matches: bool
    sentence: str


class AutoscalerWord(NamedTuple):
    node_is_coming: bool
    sentence: str
    # Further sentences: on other pools, and on what the autoscaler itself has said.
    details: tuple[str, ...] = ()
    advice: tuple[Advice, ...] = ()
    caveat: Caveat | None = None
    # Whether every pool is meant for other pods.
    is_for_others: bool = False

    def __str__(self) -> str:
        return " ".join((self.sentence, *self.details))


@dataclass(frozen=True)
class Analysis:
    """All that holds alike for identical pods."""

    node_count: int = 0
    feasible_count: int = 0
    best_nodes: list[str] = field(default_factory=list)
    # The filters that ran, and those that skip this pod.
    filters: list[str] = field(default_factory=list)
    skipped_filters: list[str] = field(default_factory=list)
    # Feasible nodes by rank, then the others nearest miss first. As many as were asked for.
    nodes: list[NodeReport] = field(default_factory=list)
    # Those of --node.
    chosen: list[NodeReport] = field(default_factory=list)
    # The nearest node's causes come first.
    causes: list[CauseReport] = field(default_factory=list)
    lead: Lead | None = None
    groups: list[GroupReport] = field(default_factory=list)
    # For the nodes that were never an option: each rule, and how many it takes out.
    not_meant: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    advice: list[Advice] = field(default_factory=list)
    margin: str = ""
    preemption: str = ""
    victims: list[VictimReport] = field(default_factory=list)
    trace: list[Step] = field(default_factory=list)
    # How many nodes each of upstream's reasons rules out.
    reasons: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class PodReport:
    decision: Decision
    workload: str | None
    analysis: Analysis
    fixes: list[FixReport] = field(default_factory=list)
    # Sentences on the pod's state that come before the analysis.
    situation: list[str] = field(default_factory=list)
    record: RecordCheck | None = None
    autoscaler: AutoscalerWord | None = None
    # For Unknown: too little of the cluster is known, whichever scheduler the pod has.
    lacks_input: bool = False
    has_gates: bool = False
    # How many pods its workload should have, and how long this one has waited. 0 and empty if unknown.
    replicas: int = 0
    waited: str = ""

    @property
    def advice(self) -> list[Advice]:
        obstacle = self.decision.obstacle
        has_own_fix = obstacle is not None and obstacle.has_remedy and bool(self.fixes)
        if self.node_is_coming:
            return [*Advice.on(obstacle, leads=True), _WAIT]
        # Advice on today's nodes is beside the point where a pool can serve the pod.
        is_served = any(fix.needs_autoscaler and fix.is_sound for fix in self.fixes)
        on_nodes = [] if is_served else self.analysis.advice
        return Advice.on(obstacle, leads=not has_own_fix) + self._on_autoscaling + on_nodes

    @property
    def is_stuck(self) -> bool:
        return self.decision.outcome is Outcome.UNSCHEDULABLE or self.decision.obstacle is not None

    @property
    def node_is_coming(self) -> bool:
        return self.autoscaler is not None and self.autoscaler.node_is_coming

    @property
    def autoscaler_leads(self) -> bool:
        """Tell whether the autoscaler's word comes first. It does not if the fix lies elsewhere."""
        if (word := self.autoscaler) is None:
            return False
        if word.node_is_coming or any(fix.needs_autoscaler for fix in self.fixes[:1]):
            return True
        is_about_no_node = self.analysis.lead is not None and not self.analysis.lead.where
        return not (is_about_no_node or (word.is_for_others and any(fix.is_sound for fix in self.fixes)))

    @property
    def _on_autoscaling(self) -> list[Advice]:
        """List the advice on a pool, unless a proven fix changes the pool or does no harm."""
        is_settled = any(
            fix.is_sound and (fix.needs_autoscaler or fix.harm < Harm.CAPACITY) for fix in self.fixes
        )
        return list(self.autoscaler.advice) if self.autoscaler and not is_settled else []


class WaitingReason(NamedTuple):
    """Pods that are missing or pending through no fault of the scheduler."""

    subject: str
    reason: str
    message: str
    obstacle: Obstacle | None = None
    fixes: Sequence[FixReport] = ()
    # Whether the obstacle bears on the exit status.
    counts: bool = True

    @property
    def advice(self) -> list[Advice]:
        return Advice.on(self.obstacle, leads=not self.fixes)


@dataclass(frozen=True)
class Explanation(Answer):
    pods: list[PodReport]
    # Where pending pods were sought, if they were not named.
    scope: str | None = None
    waiting: list[WaitingReason] = field(default_factory=list)
    never_created: list[WaitingReason] = field(default_factory=list)

    def outcomes(self) -> list[Outcome]:
        obstacles = [pod.decision.obstacle for pod in self.pods]
        obstacles += [each.obstacle for each in (*self.waiting, *self.never_created) if each.counts]
        return [self.outcome_of(pod.decision) for pod in self.pods] + [
            each.outcome for each in obstacles if each
        ]
