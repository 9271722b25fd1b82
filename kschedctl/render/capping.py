"""Cutting a long table or list short, and saying where the rest is."""

from __future__ import annotations

from collections.abc import Iterator, Sized
from dataclasses import replace

from kschedctl.phrases import counted
from kschedctl.render.page import (
    Block,
    Item,
    Items,
    Paragraph,
    Span,
    Table,
    Tone,
)


def limit_of(top: int | None, wide: bool, usual: int) -> int | None:
    """Return how many entries to show, or None for all."""
    return top or (None if wide else usual)


def capped(table: Table, most: int | None, noun: str, hint: str = "--top or -o wide") -> Table:
    if most is None or len(table.rows) <= most:
        return table
    hidden = f"{counted(len(table.rows) - most, f'more {noun}')}: see {hint}."
    return replace(table, rows=table.rows[:most], footnotes=[hidden, *table.footnotes])


def capped_items(items: list[Item], most: int | None, hint: str) -> Items:
    if most is None or len(items) <= most:
        return Items(items)
    return Items([*items[:most], Item(Span(f"{len(items) - most:,} more: see {hint}", Tone.FAINT))])


def more_blocks(entries: Sized, most: int | None, noun: str, plural: str = "") -> Iterator[Block]:
    """Say how many of the entries were left out, where each has blocks of its own."""
    if most is not None and len(entries) > most:
        hidden = counted(len(entries) - most, noun, plural)
        yield Paragraph([Span(f"{hidden}: see --top or -o wide.", Tone.FAINT)])
