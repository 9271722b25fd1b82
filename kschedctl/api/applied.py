"""Which fields of a stored object its last manifest had, which decides what the next one takes away."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import msgspec

from kschedctl.api.meta import Document
from kschedctl.api.paths import maps_in

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
# A snapshot has this in its place.
APPLIED_FIELDS = "kschedctl/applied-fields"

# A tree of paths without values, as in managedFields: `f:NAME` is a field, and `k:KEY` an item of a list.
Fields = dict[str, Any]

# The lists that are merged item by item, each with the field that tells its items apart.
_MERGE_KEYS = {
    **dict.fromkeys(("containers", "initContainers", "env", "volumes", "imagePullSecrets"), "name"),
    **dict.fromkeys(("schedulingGates", "resourceClaims"), "name"),
    "hostAliases": "ip",
    "ports": "containerPort",
    "topologySpreadConstraints": "topologyKey",
    "volumeDevices": "devicePath",
    "volumeMounts": "mountPath",
}


def by_merge_key(value: Any, field: str) -> dict[str, Document] | None:
    """Index the items of a list that is merged one by one. Return None for any other value."""
    key = _MERGE_KEYS.get(field)
    if not isinstance(value, list) or not all(isinstance(item, dict) and key in item for item in value):
        return None
    items = {f"k:{item[key]}": item for item in value}
    return items if key and len(items) == len(value) else None


def fields_of(value: Any, field: str = "") -> Fields:
    if isinstance(value, dict):
        return {f"f:{name}": fields_of(item, name) for name, item in value.items() if item is not None}
    return {key: fields_of(item) for key, item in (by_merge_key(value, field) or {}).items()}


def applied_fields(stored: Document) -> Fields | None:
    """Return the fields of the manifest that was last applied, or None if the object does not tell."""
    metadata = stored.get("metadata") or {}
    notes = metadata.get("annotations") or {}
    # A snapshot names the managers without their fields.
    managers = [each for each in maps_in(metadata, "managedFields") if "fieldsV1" in each]
    if helm := [each for each in managers if str(each.get("manager")).startswith("helm")]:
        return _managed_by(helm, managers, stored)
    with suppress(KeyError, TypeError, msgspec.DecodeError):
        return fields_of(msgspec.json.decode(notes[LAST_APPLIED], type=Document))
    with suppress(KeyError, TypeError, msgspec.DecodeError):
        return msgspec.json.decode(notes[APPLIED_FIELDS], type=Fields)
    appliers = [each for each in managers if each.get("operation") == "Apply" and not each.get("subresource")]
    return _managed_by(appliers, managers, stored) if appliers else None


def note_applied_fields(stored: Document, fields: Fields) -> None:
    """Make `fields` all that the object says of its last manifest."""
    metadata = stored["metadata"]
    metadata.pop("managedFields", None)
    notes = {key: note for key, note in (metadata.get("annotations") or {}).items() if key != LAST_APPLIED}
    metadata["annotations"] = notes | {APPLIED_FIELDS: msgspec.json.encode(fields).decode()}


def keep_applied_paths(stored: Document) -> None:
    """Replace the record of the last manifest, which may hold secrets, with its paths alone."""
    if (fields := applied_fields(stored)) is not None:
        note_applied_fields(stored, _without_variables(fields))


def _without_variables(fields: Any) -> Fields:
    """Drop the names of environment variables, which a snapshot withholds with their values."""
    entries = fields.items() if isinstance(fields, dict) else ()
    return {key: {} if key == "f:env" else _without_variables(inner) for key, inner in entries}


def _managed_by(ours: list[Document], managers: list[Document], stored: Document) -> Fields:
    own = [each.get("fieldsV1") for each in ours]
    others = [each.get("fieldsV1") for each in managers if each not in ours]
    return _owned(fields_of(stored), own, others, "")


def _owned(present: Fields, own: list[Any], others: list[Any], field: str) -> Fields:
    """Keep the paths that some of the trees in `own` have. A leaf there has all that nobody else has."""
    mine, theirs, owned = _branches(own, field), _branches(others, field), {}
    for key in present.keys() & mine.keys():
        if any(mine[key]):
            owned[key] = _owned(present[key], mine[key], theirs.get(key, []), key.removeprefix("f:"))
        elif not any(theirs.get(key, ())):
            owned[key] = present[key]
    return dict(sorted(owned.items()))


def _branches(trees: list[Any], field: str) -> dict[str, list[Any]]:
    """Gather the trees' branches. managedFields names an item of a list by a JSON object of its keys."""
    branches: dict[str, list[Any]] = {}
    for key, inner in (entry for tree in trees if isinstance(tree, dict) for entry in tree.items()):
        if key.startswith("k:"):
            with suppress(msgspec.DecodeError):
                key = f"k:{msgspec.json.decode(key[2:], type=Document).get(_MERGE_KEYS.get(field, ''))}"
        branches.setdefault(key, []).append(inner)
    return branches
