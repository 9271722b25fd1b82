"""Carrying the edits of a pod over to the template that it was made from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from kschedctl.api.changes import Edit
from kschedctl.api.meta import Document
from kschedctl.api.paths import Path, has_value, value_at
from kschedctl.api.pod import Pod

_NAMED_LISTS = ("containers", "initContainers", "volumes")
_DERIVED = (("spec", "priority"), ("spec", "preemptionPolicy"))


def rebased(edits: Iterable[Edit], pod: Pod, template: Document, prefix: Path) -> Iterator[Edit]:
    """Move a pod's edits to its template. Raises LookupError for what it lacks, such as a sidecar."""
    written = pod.document()
    for edit in edits:
        path = edit.path
        if path in _DERIVED and not has_value(template, path):
            continue
        if len(path) > 2 and path[1] in _NAMED_LISTS:
            names = [item.get("name") for item in value_at(template, path[:2])]
            if (name := value_at(written, (*path[:3], "name"))) not in names:
                raise LookupError(name)
            path = (*path[:2], names.index(name), *path[3:])
        if edit.action == "remove" and not has_value(template, path) and "requests" in path:
            continue  # it was copied from the limit, which goes too
        yield Edit(edit.action, (*prefix, *path), without_merged_keys(edit.value))


def without_merged_keys(value: Any) -> Any:
    """Undo the merge of matchLabelKeys: the API server refuses a new pod that has been through it."""
    if isinstance(value, list):
        return [without_merged_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    result = {key: without_merged_keys(item) for key, item in value.items()}
    merged = [*(result.get("matchLabelKeys") or ()), *(result.get("mismatchLabelKeys") or ())]
    if merged and has_value(result, ("labelSelector", "matchExpressions")):
        selector = result["labelSelector"]
        selector["matchExpressions"] = [
            each for each in selector["matchExpressions"] if each.get("key") not in merged
        ]
    return result
