"""Which strings of an object a snapshot keeps: those that an answer reads, and no others.

What a kind declares in `api/` is read, so a new kind needs an entry here only for what is read of it
through `document()`. Numbers, booleans and the structure always stay.
"""

from __future__ import annotations

from functools import cache
from typing import Any

from kschedctl.api import policy, queues, storage
from kschedctl.api.autoscaling import ConfigMap
from kschedctl.api.controllers import WORKLOAD_KINDS, Service
from kschedctl.api.decoding import declared_fields
from kschedctl.api.devices import ResourceSlice
from kschedctl.api.meta import Document, Namespace, Object
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.phrases import word_set

# The API server holds the strings of these to names and keywords, and plugins and extenders may read any.
# Their pod templates and containers' statuses are dealt with apart.
KEPT_WHOLE = frozenset(
    {Node, Pod, Namespace, Service, ResourceSlice}
    | {policy.LimitRange, policy.PodDisruptionBudget, policy.ResourceQuota, policy.RuntimeClass}
    | {storage.CSIDriver, storage.CSINode, storage.CSIStorageCapacity, storage.PersistentVolumeClaim}
    | {kind.type for kind in WORKLOAD_KINDS.values() if not kind.type.is_custom}
)
# Fields that are kept with all that is in them, at any depth.
_OF_EVERY_KIND = "metadata conditions phase reclaimPolicy persistentVolumeReclaimPolicy"
_OF_QUEUES = """
    queue queueName clusterQueue parentQueue state admissionChecks schedulingConditions resourceGroups
    flavorsReservation flavorsUsage minResources capability allocated
"""
_OF_OPERATORS_WORKLOADS = """
    name groupName selector clusterSelector resources dependsOn submissionMode workloadRef maxSurge
    maxUnavailable duration completionMode podFailurePolicy podReplacementPolicy
"""
_OF_CONFIG_MAPS = ("status", "priorities")
# Not even the numbers and keys in these are kept: they are a driver's own, or copies of pod templates.
_DROPPED = frozenset({"data", "parameters", "podSets", "providerSpec"})


def with_read_strings(kind: type[Object], document: Document) -> Document:
    if kind in KEPT_WHOLE:
        return document
    kept: Document = _kept(document, kind, _whole_fields(kind))
    if kind is ConfigMap:
        kept["data"] = {
            key: text for key, text in (document.get("data") or {}).items() if key in _OF_CONFIG_MAPS
        }
    return kept


def is_template(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(spec := value.get("spec"), dict) and "containers" in spec


def _kept(value: Any, struct: type | None, whole: frozenset[str]) -> Any:
    if isinstance(value, list):
        return [_kept(item, struct, whole) for item in value if not isinstance(item, str)]
    if not isinstance(value, dict) or is_template(value):
        return value
    declared, result = declared_fields(struct), {}
    for key, item in value.items():
        if key in _DROPPED:
            continue
        if key in whole or (key in declared and declared[key] is None):
            result[key] = item
        elif not isinstance(item, str):
            result[key] = _kept(item, declared.get(key), whole)
    return result


@cache
def _whole_fields(kind: type[Object]) -> frozenset[str]:
    is_workload = any(kind is each.type for each in WORKLOAD_KINDS.values())
    own = _OF_OPERATORS_WORKLOADS if is_workload else _OF_QUEUES if kind in queues.QUEUE_KINDS else ""
    return word_set(f"{_OF_EVERY_KIND} {own}")
