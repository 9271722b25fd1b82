"""Whether a node comes for some like pods: our result in words, beside what the real autoscaler has said."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from kschedctl.api.caveats import Caveat, CaveatCode
from kschedctl.api.pod import Pod
from kschedctl.autoscalers.events import Word, last_word
from kschedctl.autoscalers.growth import growth
from kschedctl.autoscalers.interface import Autoscaler
from kschedctl.autoscalers.node_facts import TIME_TO_JOIN
from kschedctl.autoscalers.records import TITLES, NewNode, Refusal, ScaleUp, Why
from kschedctl.cluster.nodes import selected_by
from kschedctl.phrases import counted, listed, roughly, sentence
from kschedctl.questions.events import waited
from kschedctl.questions.explain.records import Advice, AutoscalerWord
from kschedctl.simulation.simulation import Simulation

_MOST_POOLS = 4
_UNCHECKED = Caveat(
    CaveatCode.AUTOSCALER, "An autoscaler's event is taken on trust, as the input lacks its pools."
)
_DIFFERS = Caveat(
    CaveatCode.RECORD_DIFFERS,
    "An autoscaler has not done for a pod what was simulated. It may be down, the cluster may have changed "
    "since, or the cloud may offer less (--instance-types).",
)


class Outlook(NamedTuple):
    """What the autoscalers do for some like pods."""

    autoscalers: Sequence[Autoscaler]
    pods: int
    # The nodes that they get: those still to be asked for, and those on their way.
    nodes: Sequence[NewNode]
    on_their_way: Sequence[NewNode]
    # How many are left, and why the first of those is.
    left: int
    refusals: Sequence[Refusal]
    # Whether the pool that comes nearest has grown before it refuses.
    has_grown: bool

    @classmethod
    def of(cls, autoscalers: Sequence[Autoscaler], result: ScaleUp, keys: Sequence[str]) -> Outlook | None:
        hosts = {node.name: node for node in filter(None, map(result.hosts.get, keys))}
        left = list(filter(None, map(result.unplaced.get, keys)))
        if not hosts and not left:
            return None
        coming = [node for node in result.on_their_way if node.name in hosts]
        new = [node for node in hosts.values() if node not in coming]
        refusals = left[0].reasons if left else ()
        has_grown = any(node.pool.name == each.pool for each in refusals[:1] for node in result.nodes)
        return cls(autoscalers, len(keys), new, coming, len(left), refusals, has_grown)

    @property
    def is_for_others(self) -> bool:
        reasons = {each.why for each in self.refusals}
        return self.left == self.pods and reasons <= {Why.TAINT, Why.RESOURCE, Why.LABEL, Why.STATIC}


def autoscaler_word(
    simulation: Simulation, pod: Pod, outlook: Outlook | None, *, exists: bool
) -> AutoscalerWord | None:
    """Say whether a node comes. The autoscaler's event is quoted unless it merely agrees with a refusal."""
    is_today = exists and not simulation.basis.what_if
    said, wait = last_word(simulation, pod) if is_today else None, waited(pod, simulation.basis.now)
    if outlook is None:
        return said and _from_event(said)
    if (
        said
        and outlook.refusals
        and (said.refusals == tuple(outlook.refusals) or _is_unchecked(said, outlook))
    ):
        could_grow = bool(said.refusals) and said.refusals[0].why <= Why.NOT_READY
        advice = _advice(simulation, pod, said.refusals)
        return _from_event(said)._replace(advice=advice, caveat=_UNCHECKED if could_grow else None)
    lines, advice = list(_lines(outlook)), _advice(simulation, pod, outlook.refusals)
    is_coming, differs = not outlook.left, False
    if said is not None:
        differs = bool(said.coming) != bool(outlook.nodes or outlook.on_their_way)
        if differs or said.coming or not outlook.refusals:
            lines.append(f"{'But ' * differs}{said.quotation}")
        if differs and is_coming:
            lines += (each.sentence for each in said.refusals if each.why < Why.BACKOFF)
            is_coming, advice = False, _advice(simulation, pod, said.refusals)
    elif is_today and is_coming and not outlook.on_their_way and wait > TIME_TO_JOIN:
        is_coming, differs, advice = False, True, (_silence(outlook, wait),)
    caveat = _DIFFERS if differs else None
    is_for_others = not differs and outlook.is_for_others
    return AutoscalerWord(is_coming, lines[0], tuple(lines[1:]), advice, caveat, is_for_others)


def _is_unchecked(said: Word, outlook: Outlook) -> bool:
    return bool(said.coming) and outlook.refusals[0].why is Why.UNKNOWN


def _from_event(said: Word) -> AutoscalerWord:
    if said.coming:
        return AutoscalerWord(True, f"A node is on its way. {said.quotation}")
    summaries = (each.summary for each in said.refusals if each.why is not Why.IGNORED)
    reason = "; ".join(list(summaries)[:_MOST_POOLS])
    has_tried = bool(said.refusals) and said.refusals[0].why <= Why.BACKOFF
    opening = "No node has come" if has_tried else "No node will be added"
    return AutoscalerWord(False, sentence(f"{opening}{f': {reason}' * bool(reason)}"), (said.quotation,))


def _lines(outlook: Outlook) -> Iterator[str]:
    served, refusals = outlook.pods - outlook.left, outlook.refusals
    if gain := growth(outlook.nodes, outlook.on_their_way):
        yield sentence(gain + f", for {served:,} of the {outlook.pods:,} pods" * bool(outlook.left))
    if not refusals:
        return
    who = listed(dict.fromkeys(TITLES[each.autoscaler] for each in refusals))
    others = "pod" if outlook.left == 1 else counted(outlook.left, "pod")
    nearest, *rest = refusals
    what = f"{'a further' if outlook.has_grown else 'a'} node" + f" for the other {others}" * bool(served)
    if (nearest.pool is None and not rest) or nearest.summary.startswith(TITLES[nearest.autoscaler]):
        yield nearest.sentence
    elif nearest.why is Why.UNKNOWN:
        yield sentence(f"It is not known whether {who} adds {what}: {nearest.summary}")
    else:
        yield sentence(f"{who} would not add {what}: {nearest.summary}")
    unselected = [each for each in rest if each.why is Why.LABEL]
    shown = [each for each in rest if len(unselected) < 2 or each.why is not Why.LABEL]
    yield from (each.sentence for each in shown[: _MOST_POOLS - 1])
    if hidden := len(shown[_MOST_POOLS - 1 :]):
        yield f"For {counted(hidden, 'more pool')}, see -o json."
    if len(unselected) > 1:
        yield f"{len(unselected)} other pools lack the labels that the pod selects."


def _advice(simulation: Simulation, pod: Pod, refusals: Sequence[Refusal]) -> tuple[Advice, ...]:
    """Give the advice for the nearest miss. It leads if a pool is held back, or only a pool could help."""
    if not refusals or not (nearest := refusals[0]).advice:
        return ()
    is_held_back = nearest.why <= Why.NOT_READY or nearest.why is Why.IGNORED
    is_held_back &= nearest.why is not Why.UNKNOWN or bool(nearest.pool)
    return (Advice(nearest.advice, is_held_back or not selected_by(simulation.cluster, pod).any()),)


def _silence(outlook: Outlook, wait: timedelta) -> Advice:
    name = TITLES[outlook.nodes[0].pool.autoscaler]
    return Advice(
        f"The pod has waited {roughly(wait)}, and the input shows no request for a node. "
        f"Check that {name} runs, and read its log.",
        leads=True,
    )
