"""The first screen of `diff`: the nodes by pool, what they cost, and the room that is left."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from statistics import mean, median_low

from kschedctl.api.quantity import format_amount, resource_title
from kschedctl.options import Replay
from kschedctl.phrases import counted, listed
from kschedctl.questions.diff.comparison import Diff
from kschedctl.questions.diff.pools import Aftermath, Headroom, PoolUse
from kschedctl.render.capping import capped
from kschedctl.render.diff.summary import spread_of
from kschedctl.render.page import Block, Heading, Item, Items, Row, Table

_HOURS_A_MONTH = 730
_NO_USE = PoolUse(0, 0, 0, 0, is_autoscaled=False)
_HEADINGS = {
    Replay.ROLL: "Nodes in use, once every workload has rolled",
    Replay.REBUILD: "Nodes in use, after an idealised repack onto emptied nodes",
    None: "Nodes in use, with the manifests on top of the cluster",
}


def pool_blocks(diff: Diff, most: int | None) -> Iterator[Block]:
    sides = [[run.aftermath for run in runs] for runs in (diff.runs_a, diff.runs_b)]
    uses = {name: use for side in sides for each in side for name, use in each.pools.items()}
    is_autoscaled = any(use.is_autoscaled for use in uses.values())
    columns: dict[str, Callable[[PoolUse], int]] = {"": lambda use: use.used}
    if is_autoscaled:
        columns["Removable: "] = lambda use: use.spare * use.is_autoscaled
    if any(use.added for side in sides for each in side for use in each.pools.values()):
        columns["Added: "] = lambda use: use.added

    def row(title: str, names: Sequence[str]) -> Row:
        figures = (
            spread_of([sum(measure(each.pools.get(name, _NO_USE)) for name in names) for each in side])
            for measure in columns.values()
            for side in sides
        )
        size = sum(uses[name].nodes - uses[name].added for name in names)
        return Row([title, f"{size:,}", f"{sum(diff.used_today.get(name, 0) for name in names):,}", *figures])

    pools = sorted(uses, key=lambda name: (-uses[name].nodes, name))
    rows = [*[row("All", pools)] * (len(pools) > 1), *(row(name, [name]) for name in pools)]
    headers = ["Pool", "Nodes", "Today", *(each for title in columns for each in (f"{title}A", "B"))]
    table = Table(headers, rows, numeric=frozenset(range(1, len(headers))), footnotes=list(_method(diff)))
    yield Heading(_HEADINGS[diff.replay])
    yield capped(table, most, "pool")
    lines = [_worth(diff, sides, is_autoscaled), _room(sides[0][0].headroom, sides[1][0].headroom)]
    yield Items([Item(line) for line in lines if line])


def _method(diff: Diff) -> Iterator[str]:
    if len(diff.runs_a) > 1:
        yield f"Each figure is the mean and range of {len(diff.runs_a)} runs, in different orders."
    else:
        yield "This is one run: --runs 5 shows how much of a difference is down to chance."
    if diff.is_sampled:
        yield "Nodes are sampled, as percentageOfNodesToScore says."


def _worth(diff: Diff, sides: list[list[Aftermath]], is_autoscaled: bool) -> str:
    spare = "removable or empty" if is_autoscaled else "empty"
    costs = [[each.cost for each in side if each.cost is not None] for side in sides]
    if all(costs):
        a, b = (f"{mean(side) * _HOURS_A_MONTH:,.0f}" for side in costs)
        today = "" if diff.cost_today is None else f" ({diff.cost_today * _HOURS_A_MONTH:,.0f} today)"
        return f"Without the {spare} nodes, a month costs {a} under A and {b} under B{today}."

    def freed(side: list[Aftermath]) -> str:
        amounts = {name: median_low(each.freed.get(name, 0) for each in side) for name in side[0].freed}
        words = (f"{format_amount(name, n)} {resource_title(name)}" for name, n in amounts.items() if n)
        return listed(words) or "nothing"

    a, b = map(freed, sides)
    return f"The {spare} nodes free {_compared(a, b)}." if a != b or a != "nothing" else ""


def _compared(a: str, b: str) -> str:
    return f"{a} under both" if a == b else f"{a} under A, and {b} under B"


def _room(a: Headroom, b: Headroom) -> str:
    left, right = (
        f"{format_amount('cpu', each.cpu)} CPU with {format_amount('memory', each.memory)}" for each in (a, b)
    )
    fates = [
        f"{counted(each.stranded, 'pod')} pending" if each.stranded else "none pending" for each in (a, b)
    ]
    return (
        f"The largest pod that still fits has {_compared(left, right)}. "
        f"Losing the fullest node leaves {_compared(*fates)}."
    )
