"""How full the nodes are that the pods may use, before and after."""

from __future__ import annotations

from collections.abc import Iterator

from kschedctl.api.meta import Document
from kschedctl.api.quantity import format_amount, resource_title
from kschedctl.cluster.arrays import Ints
from kschedctl.phrases import counted
from kschedctl.questions.place import Placement
from kschedctl.questions.utilisation import Pool
from kschedctl.render.page import Row, Segment, Table

_BAR_LENGTH = 24
_ALWAYS = ("cpu", "memory", "pods")


def utilisation_table(placement: Placement, most: int | None) -> Table:
    """Show the fullest pools. The sum over a cluster would hide that the only usable one is full."""
    pools = sorted(
        placement.pools,
        key=lambda pool: -max(after / total for _, total, _, after in _amounts(placement, pool)),
    )
    rows = []
    for pool in pools[:most]:
        for index, (name, total, before, after) in enumerate(_amounts(placement, pool)):
            low, high = (
                min(round(_BAR_LENGTH * amount / total), _BAR_LENGTH) for amount in sorted((before, after))
            )
            bar = [
                Segment(low, 0),
                Segment(high - low, 1 if after > before else 3),
                Segment(_BAR_LENGTH - high, None),
            ]
            change = f"{'+' if after >= before else '-'}{format_amount(name, abs(after - before))}"
            shares = f"{100 * before // total}%", f"{100 * after // total}%"
            rows.append(Row([resource_title(name), *shares, change, bar], section="" if index else pool.name))
    hidden = len(pools[most:]) if most else 0
    footnotes = [f"{counted(hidden, 'more pool')}, less full: see --top or -o wide."] * bool(hidden)
    return Table(
        ["Requested", "Before", "After", "Change", ""],
        rows,
        numeric=frozenset([1, 2, 3]),
        footnotes=footnotes,
    )


def _amounts(placement: Placement, pool: Pool) -> Iterator[tuple[str, int, int, int]]:
    """Yield each resource that matters, with what the pool has of it, and the requests before and after."""

    def total(amounts: Ints | None) -> int:
        return 0 if amounts is None else int(amounts[pool.rows[pool.rows < len(amounts)]].sum())

    for name, allocatable in placement.after.allocatable.items():
        before, after = (total(each.requested.get(name)) for each in (placement.before, placement.after))
        if name in _ALWAYS or before != after or (pool.name and after):
            yield name, max(total(allocatable), 1), before, after


def pool_documents(placement: Placement) -> list[Document]:
    return [
        {"name": pool.name or None, "nodes": len(pool.rows)}
        | {
            key: {amounts[0]: amounts[index] for amounts in _amounts(placement, pool)}
            for index, key in enumerate(("allocatable", "before", "after"), 1)
        }
        for pool in placement.pools
    ]


def node_documents(placement: Placement) -> list[Document]:
    before, after = placement.before, placement.after
    tables = {"allocatable": after.allocatable, "before": before.requested, "after": after.requested}
    lists = {
        key: {name: amounts.tolist() for name, amounts in table.items()} for key, table in tables.items()
    }
    return [
        {"name": node}
        | {
            key: {name: amounts[row] for name, amounts in table.items() if row < len(amounts)}
            for key, table in lists.items()
        }
        for row, node in enumerate(after.nodes)
    ]
