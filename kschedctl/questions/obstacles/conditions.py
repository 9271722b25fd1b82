"""The conditions of objects whose status is not decoded."""

from __future__ import annotations

from kschedctl.api.meta import Document
from kschedctl.api.paths import map_at, maps_in


def condition(document: Document, kind: str) -> Document:
    conditions = maps_in(map_at(document, "status"), "conditions")
    return next((each for each in conditions if each.get("type") == kind), {})
