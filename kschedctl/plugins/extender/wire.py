"""The JSON that kube-scheduler and its extenders exchange."""

from __future__ import annotations

import json
from typing import Any, TypeVar

import msgspec
from msgspec import field

from kschedctl.api.changes import as_written
from kschedctl.api.decoding import describe_decode_error, without_nulls
from kschedctl.api.meta import Document, Object
from kschedctl.api.pod import Pod
from kschedctl.framework.status import PluginError

T = TypeVar("T")
# Their keys are node names, which keep their case.
_MAPS = ("failednodes", "failedandunresolvablenodes", "nodenametometavictims")


class _Reply(msgspec.Struct, rename=lambda name: name.replace("_", "")):
    """A part of a reply. Go matches field names in any case, so they are compared in lower case."""


class _Name(_Reply):
    name: str = ""


class _Item(_Reply):
    metadata: _Name = field(default_factory=_Name)


class NodeList(_Reply):
    items: list[_Item] = field(default_factory=list)


class FilterResult(_Reply):
    nodes: NodeList = field(default_factory=NodeList)
    node_names: list[str] | None = None
    failed_nodes: dict[str, str] = field(default_factory=dict)
    failed_and_unresolvable_nodes: dict[str, str] = field(default_factory=dict)
    error: str = ""


class HostPriority(_Reply):
    host: str = ""
    score: int = 0


class _MetaPod(_Reply):
    uid: str = ""


class MetaVictims(_Reply):
    pods: list[_MetaPod] = field(default_factory=list)
    num_pdb_violations: int = 0


class PreemptionResult(_Reply):
    node_name_to_meta_victims: dict[str, MetaVictims] = field(default_factory=dict)


def decode_reply(wanted: type[T], body: bytes, url: str) -> T | None:
    """Decode a reply, or return None for `null`. As in Go, whatever follows the first value is ignored."""
    try:
        value, _ = json.JSONDecoder().raw_decode(body.decode().lstrip())
        return None if value is None else msgspec.convert(without_nulls(_lower_keys(value)), wanted)
    except msgspec.ValidationError as error:
        raise PluginError(f"the reply of {url} is malformed: {describe_decode_error(error)}") from None
    except (ValueError, RecursionError):
        raise PluginError(f"the reply of {url} is not JSON: {body[:60]!r}") from None


def _lower_keys(value: Any, name: str = "") -> Any:
    if isinstance(value, list):
        return [_lower_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    if name in _MAPS:
        return {key: _lower_keys(item) for key, item in value.items()}
    # Of a whole node, only its name is needed.
    wanted = (key for key in value if name != "metadata" or key.lower() == "name")
    return {
        key.lower(): _lower_keys(value[key], key.lower()) for key in wanted if key not in ("spec", "status")
    }


def uid_of(pod: Pod) -> str:
    """Return the pod's UID, or `namespace/name` if no API server has stored it."""
    return pod.metadata.uid or pod.key


def object_as_sent(obj: Object) -> Document:
    """Return the object's JSON without its kind, as the scheduler's informers hold it."""
    return {key: value for key, value in obj.document().items() if key not in ("apiVersion", "kind")}


def pod_as_sent(pod: Pod) -> Document:
    """Return the pod's whole JSON, with what admission has added and with its node in the simulation."""
    document = object_as_sent(pod)
    metadata, spec = document.setdefault("metadata", {}), document.setdefault("spec", {})
    metadata |= {"name": pod.name, "namespace": pod.namespace, "uid": uid_of(pod)}
    if not pod.metadata.uid:
        _overlay(spec, as_written(pod.spec))
    if spec.pop("nodeName", "") != pod.spec.node_name or not document.get("status"):
        document["status"] = {"phase": "Running" if pod.spec.node_name else "Pending"}
    return document | {"spec": spec | ({"nodeName": pod.spec.node_name} if pod.spec.node_name else {})}


def _overlay(written: Any, admitted: Any) -> Any:
    """Merge what admission added into the written spec. It only adds, and its lists grow at their ends."""
    if isinstance(written, dict) and isinstance(admitted, dict):
        written |= {key: _overlay(written.get(key), value) for key, value in admitted.items()}
        return written
    if isinstance(written, list) and isinstance(admitted, list):
        return [*map(_overlay, written, admitted), *admitted[len(written) :]]
    return admitted
