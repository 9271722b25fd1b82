"""Leaving out of a snapshot what may be secret and has no bearing on scheduling."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
from msgspec import Raw

from kschedctl.api.applied import keep_applied_paths
from kschedctl.api.controllers import WORKLOAD_KINDS, HorizontalPodAutoscaler, Job, ReplicaSet, template_path
from kschedctl.api.decoding import encode_value
from kschedctl.api.event import Event
from kschedctl.api.meta import Document, Namespace, Object
from kschedctl.api.node import Node
from kschedctl.api.paths import Path, lookup, map_at, maps_in
from kschedctl.api.pod import Pod
from kschedctl.api.policy import ResourceQuota
from kschedctl.errors import InputError
from kschedctl.snapshots.events import events_to_keep
from kschedctl.snapshots.settings import settings_of
from kschedctl.snapshots.strings import is_template, with_read_strings
from kschedctl.sources.capture import FoundConfig
from kschedctl.sources.clock import time_of_capture
from kschedctl.sources.documents import read_documents
from kschedctl.sources.inventory import Inventory
from kschedctl.sources.masks import BLANK, containers_of, is_mask, mask_free_text
from kschedctl.sources.withheld import DIGEST_ANNOTATION, digest, take_out, withhold

# The kinds whose pods a changed template replaces.
_UPDATED = {Job, *(kind.type for kind in WORKLOAD_KINDS.values() if kind.revision_label)}
# The kinds that a manifest is merged into.
_MERGED = {
    Namespace,
    ResourceQuota,
    HorizontalPodAutoscaler,
    *(kind.type for kind in WORKLOAD_KINDS.values()),
}
_SECRET_NAME = re.compile("(token|password|secret|credentials?|apikey)$", re.IGNORECASE)
_STATUSES = ("initContainerStatuses", "containerStatuses", "ephemeralContainerStatuses")


def scrubbed(inventory: Inventory, *, digests: bool = True) -> Inventory:
    """Return a copy without secrets that gives the same answers. `digests` let it see template changes."""
    copy = replace(inventory, read_at=time_of_capture(inventory), config_maps={}, dry_run=None)
    copy.drop_duplicates()
    events = set(events_to_keep(copy.objects))
    kept = [obj for obj in copy.objects if type(obj) is not Event or obj in events]
    compared, is_whole = set(_compared_with_manifests(kept)), not inventory.coverage.scrubbed
    copy.objects = []
    for obj in kept:
        document = _document(obj)
        managers = _managers(obj, document)
        if type(obj) in _MERGED and obj.controller is None:
            keep_applied_paths(document)
        document = with_read_strings(type(obj), document)
        templates = list(_templates(document))
        containers = [each for template in templates for each in containers_of(template["spec"])]
        settings = list(map(settings_of, containers))
        if not digests:
            (document["metadata"].get("annotations") or {}).pop(DIGEST_ANNOTATION, None)
        elif obj in compared:
            _add_digest(document, template_path(obj), is_whole=is_whole)
        for part in (document, *(template for template in templates if template is not document)):
            take_out(part)
            mask_free_text(part, partial(_blank, keeps_digest=digests))
        for container, own in zip(containers, settings, strict=True):
            container |= own
        document["metadata"] |= managers
        _drop_last_words(document)
        copy.objects.append(msgspec.structs.replace(obj, packed=Raw(encode_value(document))))
    copy.scheduler_configs = list(map(_without_credentials, inventory.scheduler_configs))
    return copy


def _document(obj: Object) -> Document:
    try:
        document = obj.document()
    except (msgspec.DecodeError, RecursionError) as error:  # in a field that nothing has read so far
        raise InputError(f"{obj.origin}: {type(obj).__name__} {obj.key}: {error}") from None
    # The source may have only implied these, by a list's kind or a file's path.
    document |= {"apiVersion": obj.api_version or obj.group_version, "kind": type(obj).__name__}
    document["metadata"] |= {"name": obj.name} | ({"namespace": obj.namespace} if obj.namespace else {})
    return document


def _managers(obj: Object, document: Document) -> Document:
    """Return who writes an object that people may apply, without the fields that each one has set."""
    if obj.controller is not None or type(obj) in (Node, Event):
        return {}
    entries = maps_in(document["metadata"], "managedFields")
    managers = [
        {key: each[key] for key in ("manager", "operation", "subresource") if key in each} for each in entries
    ]
    return {"managedFields": managers} if managers else {}


def _templates(value: Any) -> Iterator[Document]:
    """Yield the pod templates in an object, or the pod itself."""
    if is_template(value):
        yield value
    elif isinstance(value, dict | list):
        inner = (
            (value[key] for key in value.keys() - {"metadata", "status"})
            if isinstance(value, dict)
            else value
        )
        for item in inner:
            yield from _templates(item)


def _blank(value: object, *, keeps_digest: bool) -> str:
    """Mask a text. Only one that has a digest already may keep it."""
    return str(value) if keeps_digest and isinstance(value, str) and is_mask(value) else BLANK


def _drop_last_words(document: Document) -> None:
    """Drop the containers' termination messages, which may be the end of their logs."""
    for status in maps_in(map_at(document, "status"), *_STATUSES):
        for state in ("state", "lastState"):
            map_at(status, state, "terminated").pop("message", None)


def _compared_with_manifests(objects: list[Object]) -> Iterator[Object]:
    """Yield the workloads that get a digest. Each past revision's would reveal more of a shared secret."""
    pods = (obj for obj in objects if type(obj) is Pod)
    owners = {(pod.namespace, owner.name) for pod in pods if (owner := pod.controller)}
    for obj in objects:
        if type(obj) in _UPDATED or (type(obj) is ReplicaSet and (obj.namespace, obj.name) in owners):
            yield obj


def _add_digest(workload: Document, path: Path, *, is_whole: bool) -> None:
    if not isinstance(template := lookup(workload, *path), dict):
        return
    # A template out of an earlier snapshot keeps the digest that it has, or stays without one.
    if (withheld := withhold(template)) or is_whole:
        notes = workload["metadata"]["annotations"] = workload["metadata"].get("annotations") or {}
        if withheld or DIGEST_ANNOTATION not in notes:
            notes[DIGEST_ANNOTATION] = digest(withheld)


def _without_credentials(found: FoundConfig) -> FoundConfig:
    if found.text is None:
        return found
    try:
        (document,) = read_documents(found.text.encode(), found.origin)
        config = msgspec.json.decode(document.raw, type=Document)
    except (InputError, ValueError, msgspec.DecodeError):
        return FoundConfig(found.origin)
    config.pop("clientConnection", None)
    for extender in maps_in(config, "extenders"):
        extender.pop("tlsConfig", None)
        if isinstance(url := extender.get("urlPrefix"), str):
            extender["urlPrefix"] = re.sub(r"(?<=//)[^/]*@|\?.*", "", url)
    return FoundConfig(found.origin, msgspec.json.encode(_without_secret_args(config)).decode())


def _without_secret_args(value: Any) -> Any:
    """Drop the arguments that are named as secrets. The rest stay, since any plugin may be loaded later."""
    if isinstance(value, list):
        return list(map(_without_secret_args, value))
    if not isinstance(value, dict):
        return value
    return {key: _without_secret_args(item) for key, item in value.items() if not _SECRET_NAME.search(key)}
