"""Paths into JSON documents, and the values that they lead to."""

from __future__ import annotations

from typing import Any

from kschedctl.api.meta import Document

Path = tuple[str | int, ...]


def dotted(path: Path) -> str:
    """Format a path as `spec.containers[0].resources`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")


def pointer(path: Path) -> str:
    """Format a path as an RFC 6901 JSON pointer."""
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def can_hold(container: object, step: str | int) -> bool:
    return isinstance(container, list if isinstance(step, int) else dict)


def value_at(document: Any, path: Path) -> Any:
    for step in path:
        if not can_hold(document, step):
            raise LookupError(dotted(path))
        document = document[step]
    return document


def lookup(document: Any, *path: str | int) -> Any:
    """Return the value at a path, or None if the document does not have it."""
    try:
        return value_at(document, path)
    except LookupError:
        return None


def has_value(document: Document, path: Path) -> bool:
    """Tell whether the document has a value other than null at `path`."""
    return lookup(document, *path) is not None


def map_at(value: Any, *path: str) -> Document:
    """Return the map at a path, or an empty one."""
    for step in path:
        if not isinstance(value := value.get(step), dict):
            return {}
    found: Document = value
    return found


def maps_in(holder: Document, *names: str) -> list[Document]:
    """Return the maps in these lists. Whatever is of another type counts as absent."""
    lists = (items for name in names if isinstance(items := holder.get(name), list))
    return [item for items in lists for item in items if isinstance(item, dict)]
