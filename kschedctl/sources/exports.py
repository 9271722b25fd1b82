"""Files that hold more than objects: the output of `kubectl cluster-info dump`, and programs' exports."""

from __future__ import annotations

import re
from datetime import datetime, timedelta

import msgspec
from msgspec import Raw

from kschedctl.api.decoding import describe_decode_error
from kschedctl.api.meta import Document, Time
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.errors import InputError
from kschedctl.sources.adding import add_document, add_items
from kschedctl.sources.capture import FoundConfig
from kschedctl.sources.documents import try_decode
from kschedctl.sources.inventory import Inventory
from kschedctl.sources.layouts import kind_by_name

_LOGS_START = re.compile(rb"\n==== START logs for ([^\r\n]*) ====")
_SIGN_OFF = re.compile(rb"\nCluster info dumped to [^\n]*\s*$")
TIME_OFFSET = b"$(time-offset-nanosecond "
_OFFSET = re.compile(re.escape(TIME_OFFSET) + rb"(-?\d{1,19})\)")
_EXPORTED = ("nodes", "pods", "namespaces", "pvs", "pvcs", "storageClasses", "priorityClasses")
_CONFIG_HEAD = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
_AUTOSCALERS_PODS = "cluster-autoscaler's snapshot leaves out the pending pods that fit no node."
_UPCOMING = b"cluster-autoscaler.k8s.io/upcoming-node"


class _NodeAndPods(msgspec.Struct, rename="pascal"):
    node: Raw
    pods: list[Raw] | None = None


class _AutoscalersSnapshot(msgspec.Struct, rename="pascal"):
    node_list: list[_NodeAndPods] | None = None
    unscheduled_pods_can_be_scheduled: list[Raw] | None = None
    error: str = ""
    end_timestamp: Time | None = None


def without_logs(text: bytes) -> bytes:
    """Cut out cluster-info's logs, which may hold JSON or any bytes. Line numbers stay as they were."""
    kept, position = [], 0
    while start := _LOGS_START.search(text, position):
        closing = b"==== END logs for %b ====" % start[1]
        end = text.find(closing, start.end())
        if end < 0:  # cut short: what is left will not parse, and the message names this line
            break
        kept += [text[position : start.start()], b"\n" * text.count(b"\n", start.start(), end)]
        position = end + len(closing)
    return b"".join([*kept, _SIGN_OFF.sub(b"\n", text[position:])])


def with_times(text: bytes, start: datetime) -> bytes:
    """Turn kwokctl's times, which are offsets from the start of the export, into timestamps."""

    def as_time(offset: re.Match[bytes]) -> bytes:
        return f"{start + timedelta(microseconds=int(offset[1]) // 1000):%Y-%m-%dT%H:%M:%S.%fZ}".encode()

    return _OFFSET.sub(as_time, text)


def add_if_export(inventory: Inventory, fields: dict[str, Raw], origin: str) -> bool:
    """Add kube-scheduler-simulator's export, a map of arrays of kindless items. Tell whether it was one."""
    if "kind" in fields or not fields.keys() >= {"nodes", "pods"}:
        return False
    for key in _EXPORTED:
        if key in fields and (kind := kind_by_name(key.lower())):
            inventory.listed_kinds.add(kind)
            if bytes(memoryview(fields[key])[:4]) != b"null":
                add_document(inventory, fields[key], f"{origin}: {key}", kind)
    if "schedulerConfig" in fields:
        name = f"{origin} (schedulerConfig)"
        try:
            config = msgspec.json.decode(fields["schedulerConfig"], type=Document | None)
        except msgspec.DecodeError:
            inventory.scheduler_configs.append(FoundConfig(name))
            return True
        if config:
            whole = config | {key: config.get(key) or value for key, value in _CONFIG_HEAD.items()}
            inventory.scheduler_configs.append(FoundConfig(name, msgspec.json.encode(whole).decode()))
    return True


def add_if_autoscalers_snapshot(inventory: Inventory, fields: dict[str, Raw], raw: Raw, origin: str) -> bool:
    """Add what cluster-autoscaler serves at /snapshotz, and tell whether it was that."""
    if "kind" in fields or "NodeList" not in fields:
        return False
    try:
        snapshot = msgspec.json.decode(raw, type=_AutoscalersSnapshot)
    except msgspec.ValidationError as error:
        raise InputError(f"{origin}: {describe_decode_error(error)}") from None
    if snapshot.error:
        raise InputError(f"{origin}: cluster-autoscaler could not take this snapshot: {snapshot.error}")
    # Among the nodes are its stand-ins for those that it has asked for.
    real = [entry for entry in snapshot.node_list or () if _UPCOMING not in bytes(entry.node)]
    # Its first versions had each pod inside the scheduler's record of it.
    pods = [
        (try_decode(pod, dict[str, Raw]) or {}).get("Pod", pod) for each in real for pod in each.pods or ()
    ]
    add_items(inventory, [entry.node for entry in real], origin, Node)
    add_items(inventory, [*pods, *(snapshot.unscheduled_pods_can_be_scheduled or ())], origin, Pod)
    inventory.listed_kinds |= {Node, Pod}
    inventory.read_at, inventory.coverage.pod_sample = snapshot.end_timestamp, _AUTOSCALERS_PODS
    return True
