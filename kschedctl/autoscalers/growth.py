"""What the autoscalers add, in words."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from kschedctl.autoscalers.records import TITLES, NewNode
from kschedctl.phrases import counted, listed

_MOST_POOLS = 3


def additions(nodes: Sequence[NewNode]) -> list[str]:
    """Say what each pool adds: `pool general would add 2 nodes, such as m6i.xlarge in us-east-1a`."""
    by_pool = defaultdict(list)
    for node in nodes:
        by_pool[node.pool].append(node)
    pools = sorted(by_pool.items(), key=lambda each: -len(each[1]))
    shown = len(pools) if len(pools) <= _MOST_POOLS else _MOST_POOLS - 1
    parts = [
        f"{pool.title} would add {counted(len(own), 'node')}{_example(own)}" for pool, own in pools[:shown]
    ]
    if rest := [len(own) for _, own in pools[shown:]]:
        parts.append(f"{len(rest)} more pools would add {sum(rest):,} nodes")
    return parts


def growth(nodes: Sequence[NewNode], on_their_way: Sequence[NewNode]) -> str:
    """Say which nodes come, under their autoscaler's name. It is empty if none does."""
    parts = additions(nodes)
    if on_their_way:
        count = counted(len(on_their_way), "node is on its way", "nodes are on their way")
        parts.insert(0, f"{count} ({listed(node.name for node in on_their_way)})")
    names = listed(dict.fromkeys(TITLES[node.pool.autoscaler] for node in (*on_their_way, *nodes)))
    return f"{names}: {'; '.join(parts)}" if parts else ""


def _example(nodes: Sequence[NewNode]) -> str:
    if not all(node.instance_types for node in nodes):
        return ""
    kinds = Counter(" in ".join((node.instance_types[0], *node.zones[:1])) for node in nodes)
    is_open = len(kinds) > 1 or any(len(node.instance_types) > 1 or len(node.zones) > 1 for node in nodes)
    example = kinds.most_common(1)[0][0]
    return f", such as {example}" if is_open else f" ({example})"
