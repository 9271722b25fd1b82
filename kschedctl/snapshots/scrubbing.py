"""Leaving out of a snapshot what may be secret and has no bearing on scheduling."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec
from msgspec import Raw

from kschedctl.api.event import LONG_AGO, Event
from kschedctl.api.meta import Document, Object
from kschedctl.api.pod import Pod
from kschedctl.errors import InputError
from kschedctl.sources.capture import FoundConfig
from kschedctl.sources.clock import time_of_capture
from kschedctl.sources.coverage import SCRUBBED_FIELDS
from kschedctl.sources.documents import read_documents
from kschedctl.sources.inventory import Inventory

_LEFT_OUT = SCRUBBED_FIELDS | {"managedFields"}
# The fields on the way to those. Going no further spares a label that is named `env`, and much time.
_LEAD_THERE = frozenset(
    {"metadata", "spec", "template", "jobTemplate", "volumeClaimTemplates"}
    | {"containers", "initContainers", "ephemeralContainers"}
    | {"livenessProbe", "readinessProbe", "startupProbe", "lifecycle", "postStart", "preStop"}
    | {"exec", "httpGet", "strategy", "canary", "blueGreen", "steps", "analysis"}
)
# Deployment tools keep a copy of the whole manifest in an annotation.
_COPY_KEY = re.compile(r"last-applied|/applied$|/original$")
_COPY_TEXT = re.compile(r'"(env|command|args)\\*"\s*:')
_AUTOSCALERS = re.compile("karpenter|autoscaler", re.IGNORECASE)


def scrubbed(inventory: Inventory) -> Inventory:
    """A copy that gives the same answers."""
    copy = replace(inventory, read_at=time_of_capture(inventory), config_maps={}, dry_run=None)
    copy.drop_duplicates()
    events = set(_telling_events(copy.objects))
    copy.objects = [_scrubbed(obj) for obj in copy.objects if type(obj) is not Event or obj in events]
    copy.scheduler_configs = list(map(_without_credentials, inventory.scheduler_configs))
    return copy


def _scrubbed(obj: Object) -> Object:
    try:
        document = obj.document()
    except (msgspec.DecodeError, RecursionError) as error:  # in a field that nothing has read so far
        raise InputError(f"{obj.origin}: {type(obj).__name__} {obj.key}: {error}") from None
    _scrub(document)
    # The source may have told these by a list or a path.
    document |= {"apiVersion": obj.api_version or obj.group_version, "kind": type(obj).__name__}
    document["metadata"] |= {"name": obj.name} | ({"namespace": obj.namespace} if obj.namespace else {})
    return msgspec.structs.replace(obj, packed=Raw(msgspec.json.encode(document)))


def _scrub(value: Any) -> None:
    if isinstance(value, list):
        for item in value:
            _scrub(item)
    elif isinstance(value, dict):
        for key in _LEFT_OUT.intersection(value):
            del value[key]
        for key in _LEAD_THERE.intersection(value):
            _scrub(value[key])
        if isinstance(notes := value.get("annotations"), dict):
            value["annotations"] = {key: note for key, note in notes.items() if not _is_copy(key, note)}


def _is_copy(key: str, note: object) -> bool:
    return bool(_COPY_KEY.search(key) or _COPY_TEXT.search(str(note)))


def _telling_events(objects: list[Object]) -> Iterator[Event]:
    """Those of pods that run are many, and may quote a probe's output."""
    pods = (obj for obj in objects if type(obj) is Pod)
    pending = {pod.key for pod in pods if not pod.spec.node_name or pod.status.phase == "Pending"}
    traces = {}
    for event in sorted(
        (obj for obj in objects if type(obj) is Event), key=lambda e: e.last_seen or LONG_AGO
    ):
        about = event.subject
        if about.kind == "Pod":
            if f"{about.namespace or event.namespace}/{about.name}" in pending:
                yield event
        elif about.kind == "PersistentVolumeClaim" or event.reason in ("FailedCreate", "SuccessfulCreate"):
            yield event
        if _AUTOSCALERS.search(event.reporter):  # one event shows that it runs here
            traces[event.reporter] = event
    yield from traces.values()


def _without_credentials(found: FoundConfig) -> FoundConfig:
    if found.text is None:
        return found
    try:
        (document,) = read_documents(found.text.encode(), found.origin)
        config = msgspec.json.decode(document.raw, type=Document)
    except (InputError, ValueError, msgspec.DecodeError):
        return FoundConfig(found.origin)
    config.pop("clientConnection", None)
    extenders = config.get("extenders")
    for extender in extenders if isinstance(extenders, list) else ():
        if isinstance(extender, dict):
            extender.pop("tlsConfig", None)
            if isinstance(url := extender.get("urlPrefix"), str):
                extender["urlPrefix"] = re.sub(r"//[^/]*@", "//", url)
    return FoundConfig(found.origin, msgspec.json.encode(config).decode())
