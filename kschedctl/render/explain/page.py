"""The page of `explain`."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from kschedctl.questions.explain.records import Explanation, PodReport
from kschedctl.render.explain.pod import pod_blocks, waiting_report
from kschedctl.render.explain.triage import triage_blocks, waiting_blocks
from kschedctl.render.footer import footer
from kschedctl.render.page import Block

_FOR_TODAY = "The outcomes and the exit status are for today's nodes: --autoscale counts the new ones."


def explanation_page(explanation: Explanation, *, wide: bool, top: int | None) -> Iterator[Block]:
    sets: dict[Hashable, list[PodReport]] = {}
    for report in explanation.pods:
        obstacle = report.decision.obstacle
        key = id(report.analysis), report.decision.outcome, obstacle and obstacle.key
        sets.setdefault(key, []).append(report)
    in_full = (
        explanation.scope is None
        or wide
        or len(sets) == 1
        or any(r.analysis.chosen or r.analysis.trace for r in explanation.pods)
    )
    entries = [*explanation.waiting, *explanation.never_created]
    if not sets and len(entries) == 1 and entries[0].counts and entries[0].obstacle:
        yield from waiting_report(entries[0], entries[0].obstacle)
    elif sets and in_full:
        for alike in sets.values():
            yield from pod_blocks(alike[0], wide=wide, alike=len(alike) - 1)
        yield from waiting_blocks(explanation, top, in_full=False)
    else:
        yield from triage_blocks(explanation, list(sets.values()), top)
    is_for_today = bool(explanation.scale_up and explanation.scale_up.hosts) and not explanation.is_autoscaled
    yield from footer(explanation, *[_FOR_TODAY] * is_for_today)
