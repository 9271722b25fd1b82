"""Choosing the node on which to preempt."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kschedctl.cluster.arrays import ints
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import name_order
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.extenders import Evictions, run_preempt_extenders
from kschedctl.framework.failure import Floats
from kschedctl.framework.sampling import TieBreaker
from kschedctl.phrases import counted
from kschedctl.plugins.default_preemption.lineups import ENTRY, entry_of
from kschedctl.plugins.default_preemption.victims import Candidates


def _earliest_start(candidates: Candidates) -> Floats:
    """Tell for each node when the first of its victims with the highest priority started."""
    priorities, starts = candidates.victims["priority"], candidates.starts
    is_top = priorities == np.repeat(np.maximum.reduceat(priorities, starts), candidates.counts)
    return np.minimum.reduceat(np.where(is_top, candidates.victims["started"], np.inf), starts)


# In order, and the lowest wins. Score plugins play no part.
_CRITERIA: tuple[tuple[str, Callable[[Candidates], NDArray[Any]]], ...] = (
    ("fewest of its victims break a disruption budget", lambda c: c.violations),
    ("its most important victim has the lowest priority", lambda c: c.victims["priority"][c.starts]),
    (
        "it has the fewest and least important victims",
        lambda c: np.add.reduceat(c.victims["priority"] + 2**31, c.starts),
    ),
    ("it has the fewest victims", lambda c: c.counts),
    ("its victims started last", lambda c: -_earliest_start(c)),
)


def first_found(candidates: Candidates, sought: int, tie_breaker: TieBreaker) -> Candidates:
    """Take candidates from a random start, until there are enough and one of them breaks no budget."""
    order = np.roll(np.arange(len(candidates)), -tie_breaker.draw(len(candidates)))
    harmless = np.flatnonzero(candidates.violations[order] == 0)
    return candidates.picking(order[: max(sought, harmless[0] + 1)] if len(harmless) else order)


def after_extenders(cycle: Cycle, candidates: Candidates) -> Candidates:
    """Let the extenders drop nodes and change victims. Raise PluginError if one fails."""
    if not cycle.profile.extenders:
        return candidates
    ours = candidates.listed(cycle.cluster)
    proposal = {
        node: Evictions(tuple(victim.pod for victim in victims), violations)
        for (node, victims), violations in zip(ours.items(), candidates.violations.tolist(), strict=True)
    }
    violating = {victim.pod for victims in ours.values() for victim in victims if victim.violated_budgets}
    reply = run_preempt_extenders(cycle, proposal)
    entries = [
        entry_of(cycle.cluster, pod, 0, pod in violating) for pods, _ in reply.values() for pod in pods
    ]
    return Candidates(
        ints(reply),
        ints(len(each.pods) for each in reply.values()),
        ints(each.violations for each in reply.values()),
        np.array(entries, ENTRY),
        candidates.budgets,
    )


def pick_one_node(cluster: Cluster, candidates: Candidates) -> tuple[Candidates, str]:
    """Return the best candidate alone, and a sentence that says why it wins."""

    def name() -> str:
        return cluster.nodes[candidates.nodes.item()].name

    if len(candidates) == 1:
        return candidates, f"{name()} is the only node where evicting pods makes room."
    among = f"Evicting pods would make room on {counted(len(candidates), 'node')}."
    for reason, measure in _CRITERIA:
        values = measure(candidates)
        if not (is_best := values == values.min()).all():
            candidates = candidates.picking(is_best.nonzero()[0])
        if len(candidates) == 1:
            return candidates, f"{among} {name()} wins because {reason}."
    winner = candidates.picking(cluster.cached_index(name_order)[candidates.nodes].argsort()[:1])
    return winner, f"{among} {len(candidates):,} of them tie, and the real scheduler may take any of those."
