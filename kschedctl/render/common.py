"""The caveats, the header and the verdict, which every report has, even one about no cluster."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice

from kschedctl.api.caveats import Caveat
from kschedctl.api.meta import Document
from kschedctl.api.versions import Version
from kschedctl.render.page import Block, Heading, Item, Items, Span, Title, Tone, pieces


def caveat_blocks(caveats: Iterable[Caveat]) -> Iterator[Block]:
    if items := [Item([caveat.message, Span(f" ({caveat.code})", Tone.WARNING)]) for caveat in caveats]:
        yield Heading("Caveats")
        yield Items(items)


def header(kind: str, version: Version, caveats: Iterable[Caveat]) -> Document:
    stated = [{"code": str(caveat.code), "message": caveat.message} for caveat in caveats]
    return {"apiVersion": "kschedctl/v1", "kind": kind, "kubernetesVersion": str(version), "caveats": stated}


def with_verdict(document: Document, page: Iterable[Block], status: int) -> Document:
    """Add the exit status and the page's first line to a document."""
    title = next(block for block in page if isinstance(block, Title))
    summary = "".join(piece.text for piece in pieces(title.text) if isinstance(piece, Span))
    return {
        **dict(islice(document.items(), 3)),
        "verdict": {"exitStatus": status, "summary": summary},
    } | document
