"""The page and the document for each kind of answer."""

from __future__ import annotations

from collections.abc import Iterator
from pkgutil import resolve_name

from kschedctl.api.meta import Document
from kschedctl.questions.decision import Answer
from kschedctl.render.common import with_verdict
from kschedctl.render.page import Block

# By name, so that a command imports only its own.
_RENDERERS = {
    "Explanation": ("explain.page:explanation_page", "explain.document:explanation_document"),
    "Placement": ("place:placement_page", "place:placement_document"),
    "Capacity": ("capacity:capacity_page", "capacity:capacity_document"),
    "Drain": ("drain:drain_page", "drain:drain_document"),
    "Diff": ("diff.page:diff_page", "diff.document:diff_document"),
}


def page_of(answer: Answer, *, wide: bool, top: int | None) -> Iterator[Block]:
    name, _ = _RENDERERS[type(answer).__name__]
    yield from resolve_name(f"{__package__}.{name}")(answer, wide=wide, top=top)


def document_of(answer: Answer, top: int | None, status: int) -> Document:
    _, name = _RENDERERS[type(answer).__name__]
    document = resolve_name(f"{__package__}.{name}")(answer, top)
    return with_verdict(document, page_of(answer, wide=False, top=top), status)
