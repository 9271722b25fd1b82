"""Many pending pods on one screen, grouped by cause."""

from __future__ import annotations

import shlex
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

from kschedctl.framework.schedule_one import Outcome
from kschedctl.phrases import capitalized, counted, listed, sentence
from kschedctl.questions.explain.records import Explanation, PodReport, WaitingReason
from kschedctl.render.capping import capped_items
from kschedctl.render.explain.pod import PHRASES, autoscaler_lines
from kschedctl.render.explain.steps import commands_of, first_step, risk_lines, steps_for, steps_of
from kschedctl.render.page import Block, Heading, Item, Line, Paragraph, Span, Title, Tone

# With more entries than this, the commands are left for the report on one pod.
_MOST_WITH_COMMANDS = 3
_FIXES_PER_ITEM = 3
_ITEMS_PER_TOPIC = 5
_BY_PLUGIN = {
    "NodeResourcesFit": "Not enough resources",
    "TaintToleration": "Taints or cordons",
    "NodeUnschedulable": "Taints or cordons",
    "NodeAffinity": "Node selectors",
    "NodePorts": "Host ports",
    "PodTopologySpread": "Topology spread",
    "InterPodAffinity": "Pod affinity",
    "VolumeBinding": "Volumes",
    "VolumeZone": "Volumes",
    "VolumeRestrictions": "Volumes",
    "NodeVolumeLimits": "Volumes",
}
_BY_OUTCOME = {
    Outcome.PREEMPTS: ("Would preempt", "would preempt"),
    Outcome.GATED: ("Gated", "gated"),
    Outcome.UNKNOWN: ("For another scheduler", "for another scheduler"),
    Outcome.REJECTED: ("Refused by the API server", "refused"),
    Outcome.SCHEDULED: ("Would fit now", "would fit now"),
}


def triage_blocks(
    explanation: Explanation, sets: Sequence[list[PodReport]], top: int | None
) -> Iterator[Block]:
    """List pending pods by topic. Each of `sets` holds identical pods."""
    yield Title(_headline(explanation))
    in_full = len(sets) + len(explanation.waiting) + len(explanation.never_created) <= _MOST_WITH_COMMANDS
    topics: dict[str, dict[Hashable, list[list[PodReport]]]] = defaultdict(lambda: defaultdict(list))
    for alike in sorted(
        sets, key=lambda alike: (not alike[0].is_stuck, alike[0].node_is_coming, -len(alike))
    ):
        topics[_topic(alike[0])][_cause_key(alike[0])].append(alike)
    # What is stuck comes before what is not.
    is_waiting_first = not any(alike[0].is_stuck for alike in sets) and _has_obstacles(explanation)
    if is_waiting_first:
        yield from waiting_blocks(explanation, top, in_full=in_full)
    for index, (topic, causes) in enumerate(topics.items()):
        count = sum(len(alike) for members in causes.values() for alike in members)
        yield Heading(f"{topic} ({counted(count, 'pod')})")
        items = [
            _item(members, in_full or index + place == 0) for place, members in enumerate(causes.values())
        ]
        yield capped_items(items, top or _ITEMS_PER_TOPIC, "--top")
    if not is_waiting_first:
        yield from waiting_blocks(explanation, top, in_full=in_full)
    if not in_full and (passed_over := [_name(alike) for alike in sets if _is_passed_over(alike[0])]):
        yield Paragraph([f"No autoscaler would add a node for {listed(passed_over, 2)}."])
    if sets:
        first = next(iter(next(iter(topics.values())).values()))[0][0].decision
        example = shlex.join(["explain", first.name, "-n", first.namespace])
        hint = f"For the evidence, the risks and other fixes, name a pod, as in: {example}"
        yield Paragraph([Span(hint, Tone.FAINT)])


def waiting_blocks(explanation: Explanation, top: int | None, *, in_full: bool) -> Iterator[Block]:
    sections = {
        "Scheduled, and waiting on the node": explanation.waiting,
        "Pods that were never created": explanation.never_created,
    }
    for heading, entries in sorted(sections.items(), key=lambda each: not any(map(_counts, each[1]))):
        alike: dict[Hashable, list[WaitingReason]] = defaultdict(list)
        for entry in sorted(entries, key=lambda entry: not _counts(entry)):
            alike[entry.obstacle.key if entry.obstacle and not entry.fixes else entry.subject].append(entry)
        if entries:
            yield Heading(heading)
            items = [_waiting_item(members, in_full) for members in alike.values()]
            yield capped_items(items, top or _ITEMS_PER_TOPIC, "--top")


def _is_passed_over(report: PodReport) -> bool:
    return report.autoscaler is not None and not report.autoscaler_leads


def _counts(entry: WaitingReason) -> bool:
    return entry.obstacle is not None and entry.counts


def _has_obstacles(explanation: Explanation) -> bool:
    return any(map(_counts, (*explanation.waiting, *explanation.never_created)))


def _waiting_item(members: Sequence[WaitingReason], in_full: bool) -> Item:
    entry, names = members[0], Span(listed(each.subject for each in members), Tone.STRONG)
    if entry.obstacle is None:
        return Item(names, [entry.message])
    steps = steps_of(entry.fixes, entry.advice)
    lines = [sentence(capitalized(entry.obstacle.summary)), *first_step(steps)]
    if in_full and entry.fixes:
        lines += risk_lines(entry.fixes[0])
        lines += [Span(f"Or: {each.text}", Tone.FAINT) for each in entry.advice]
    return Item(names, lines, commands_of(steps) if in_full else ())


def _headline(explanation: Explanation) -> str:
    judged = [report for report in explanation.pods if not report.lacks_input and not _is_held(report)]
    outcomes = Counter(report.decision.outcome for report in judged if not _awaits_node(report))
    tallies = {"cannot be scheduled": outcomes[Outcome.UNSCHEDULABLE]}
    tallies["would get a new node"] = sum(map(_awaits_node, judged))
    tallies["held up by something else"] = sum(map(_is_held, explanation.pods))
    tallies |= {words: outcomes[outcome] for outcome, (_, words) in _BY_OUTCOME.items()}
    tallies["cannot be judged"] = sum(
        report.lacks_input and not _is_held(report) for report in explanation.pods
    )
    tallies["stuck on a node"] = sum(map(_counts, explanation.waiting))
    tallies["waiting on a node"] = len(explanation.waiting) - tallies["stuck on a node"]
    stuck = sum(entry.counts for entry in explanation.never_created)
    podless = f"{counted(stuck, 'workload')} cannot create pods"
    if not (total := sum(tallies.values())):
        return f"No pending pods {explanation.scope}" + f", but {podless}" * bool(stuck)
    parts = [f"{count:,} {words}" for words, count in tallies.items() if count]
    also = f"; {podless}" * bool(stuck)
    return f"{counted(total, 'pending pod')} {explanation.scope}: {', '.join(parts)}{also}"


def _awaits_node(report: PodReport) -> bool:
    outcome = report.decision.outcome
    return report.autoscaler is not None and (
        outcome is Outcome.SCHEDULED or (outcome is Outcome.UNSCHEDULABLE and report.node_is_coming)
    )


def _is_held(report: PodReport) -> bool:
    return report.decision.obstacle is not None and report.decision.outcome is not Outcome.UNSCHEDULABLE


def _topic(report: PodReport) -> str:
    if (obstacle := report.decision.obstacle) is not None:
        return capitalized(PHRASES[obstacle.code])
    if report.lacks_input:
        return "Too little of the cluster is known"
    if _awaits_node(report):
        return "Waiting for a new node"
    if report.decision.outcome in _BY_OUTCOME:
        return _BY_OUTCOME[report.decision.outcome][0]
    plugin = next((cause.plugin for cause in report.analysis.causes), "Other causes")
    return _BY_PLUGIN.get(plugin, plugin)


def _cause_key(report: PodReport) -> Hashable:
    if (obstacle := report.decision.obstacle) is not None:
        return obstacle.key
    lead, is_stuck = report.analysis.lead, report.decision.outcome is Outcome.UNSCHEDULABLE
    return (
        (lead.key, report.autoscaler_leads and report.autoscaler)
        if is_stuck and lead and lead.key
        else id(report)
    )


def _item(members: Sequence[list[PodReport]], with_commands: bool) -> Item:
    """Explain once the sets of pods that fail for one cause."""
    report = members[0][0]
    names = [Span(listed(map(_name, members)), Tone.STRONG)]
    lines = list(_summary(report))
    lines += autoscaler_lines(report) if with_commands and _is_passed_over(report) else ()
    if not report.is_stuck or report.node_is_coming:
        return Item(names, lines)
    by_step = {repr(first_step(steps_for(alike[0]))): alike[0] for alike in reversed(members)}
    for each in list(reversed(by_step.values()))[:_FIXES_PER_ITEM]:
        lines += first_step(
            steps_for(each), f" for {each.workload or each.decision.name}" * (len(by_step) > 1)
        )
    return Item(names, lines, commands_of(steps_for(report)) if with_commands else ())


def _name(alike: list[PodReport]) -> str:
    report = alike[0]
    if len(alike) > 1 and report.workload:
        return f"{report.decision.namespace}/{report.workload} ({len(alike):,} pods)"
    return report.decision.key + f" (and {len(alike) - 1:,} like it)" * (len(alike) > 1)


def _summary(report: PodReport) -> Iterator[Line]:
    decision, lead = report.decision, report.analysis.lead
    if report.autoscaler_leads:
        yield from autoscaler_lines(report)
    if decision.obstacle is not None:
        yield sentence(capitalized(decision.obstacle.summary))
    elif decision.outcome is Outcome.SCHEDULED:
        yield f"It would go to {decision.node}."
    elif decision.outcome is Outcome.PREEMPTS:
        yield f"It would evict {listed(decision.victims)} from {decision.node}."
    elif decision.outcome is not Outcome.UNSCHEDULABLE:
        yield from report.situation[-1:] or [decision.message or ""]
    elif lead is not None and not report.node_is_coming:
        yield sentence(f"On {lead.where}: {lead.what}" if lead.where else capitalized(lead.what))
        yield from filter(None, [lead.because])
