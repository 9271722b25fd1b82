"""The three-way merge of `kubectl apply`: the manifest, the stored object, and what was applied before."""

from __future__ import annotations

import enum
from typing import Any, NamedTuple

from kschedctl.api.applied import Fields, applied_fields, by_merge_key, fields_of, note_applied_fields
from kschedctl.api.decoding import without_nulls
from kschedctl.api.meta import Document, Namespace, Object, annotations_of
from kschedctl.api.paths import has_value
from kschedctl.api.server_defaults import default_pull_policy
from kschedctl.controllers.base import Controller
from kschedctl.controllers.revisions import differ
from kschedctl.sources.withheld import DIGEST_ANNOTATION, take_out

_SERVERS_OWN = ("uid", "creationTimestamp", "deletionTimestamp", "ownerReferences", "generation")
# Their fields exclude each other, so those that the manifest does not name go.
_ONE_OF = ("strategy", "volumes[]", "resourceClaims[]")


class Reading(enum.Enum):
    """What becomes of the stored fields that a manifest lacks, if nothing records who set them."""

    # They go, but for the count of replicas, which is what people and autoscalers set by other means.
    LIKELY = enum.auto()
    ALL_GO = enum.auto()
    ALL_STAY = enum.auto()


class Merged(NamedTuple):
    document: Document
    # Nothing recorded the last manifest, so a `Reading` stood in for it.
    is_presumed: bool


def merged(written: Object, stored: Object, reading: Reading, *, is_own_record: bool = False) -> Merged:
    """Return the object as applying would leave it.

    `is_own_record` is for a stored object that is still the very manifest that it was made from.
    """
    manifest, current = written.document(), stored.document()
    record = applied_fields(current) or (fields_of(current) if is_own_record else None)
    manifest = without_nulls(manifest) if record is None else manifest
    if record is None and reading is Reading.ALL_STAY:
        take_out(current)  # a snapshot lacks these, and must give the answer that its source gives
    before = record or _presumed(current, Reading.ALL_STAY if isinstance(stored, Namespace) else reading)
    merge = _Merge(is_strategic=not stored.is_custom, is_exact=record is not None)
    result = merge.of(manifest, current, before, "") | {"status": current.get("status") or {}}
    result["metadata"] |= {key: value for key, value in current["metadata"].items() if key in _SERVERS_OWN}
    note_applied_fields(result, fields_of(manifest))
    if DIGEST_ANNOTATION not in annotations_of(written):  # it stands for fields that the manifest has itself
        result["metadata"]["annotations"].pop(DIGEST_ANNOTATION, None)
    if isinstance(spec := result.get("spec"), dict) and has_value(current, ("spec", "replicas")):
        spec.setdefault("replicas", 1)
    return Merged(result, record is None)


def reads_otherwise(controller: Controller, reading: Reading) -> bool:
    """Tell whether that reading would give the workload another spec than it was given."""
    manifest, live = controller.manifest, controller.live
    if live is None:
        return False
    other, ours = without_nulls(merged(manifest.obj, live.obj, reading).document), manifest.document
    return differ(ours.get("spec"), other.get("spec"))


def _presumed(current: Document, reading: Reading) -> Fields:
    spec = {} if reading is Reading.ALL_STAY else fields_of(current.get("spec"))
    if reading is Reading.LIKELY:
        spec.pop("f:replicas", None)
    return {"f:spec": spec}


class _Merge:
    """Built-in kinds merge some lists item by item. A custom kind replaces every list whole."""

    def __init__(self, *, is_strategic: bool, is_exact: bool) -> None:
        self._is_strategic, self._is_exact = is_strategic, is_exact

    def of(self, written: Any, stored: Any, before: Any, field: str) -> Any:
        before = before if isinstance(before, dict) else {}
        if isinstance(written, dict) and isinstance(stored, dict):
            return self._map(written, stored, before, field)
        ours, theirs = by_merge_key(written, field), by_merge_key(stored, field)
        if not self._is_strategic or ours is None or theirs is None:
            return written
        items = {
            key: self.of(item, theirs.get(key), before.get(key), f"{field}[]") for key, item in ours.items()
        }
        items |= {key: item for key, item in theirs.items() if key not in ours and key not in before}
        is_in_order = list(ours) == [key for key in theirs if key in ours]
        return [items[key] for key in (theirs if is_in_order else items) if key in items]

    def _map(self, written: Document, stored: Document, before: Fields, field: str) -> Document:
        kept = () if self._is_strategic and field in _ONE_OF else stored
        result = {key: stored[key] for key in kept if key not in written and f"f:{key}" not in before}
        for key, value in written.items():
            if value is not None:
                result[key] = self.of(value, stored.get(key), before.get(f"f:{key}"), key)
        if self._is_exact and "imagePullPolicy" in stored:  # the server fills it in again
            result.setdefault("imagePullPolicy", default_pull_policy(str(result.get("image"))))
        return result
