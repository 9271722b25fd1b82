"""How much of an explanation is worked out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kschedctl.fixes.search import MOST_FIXES


@dataclass(frozen=True)
class Depth:
    """How much to work out. Sentences for 5,000 nodes take longer than scheduling does."""

    # None means all.
    nodes: int | None = 5
    groups: int | None = 6
    chosen: Sequence[int] = ()
    trace: bool = False
    fixes: int = MOST_FIXES
    # Whether many pods will be shown as a list, and not each in full.
    summarises: bool = False

    @classmethod
    def of(cls, top: int | None, *, complete: bool, chosen: Sequence[int] = (), trace: bool = False) -> Depth:
        depth = cls(chosen=chosen, trace=trace, summarises=not (complete or chosen or trace))
        return replace(depth, nodes=top, groups=top) if top or complete else depth
