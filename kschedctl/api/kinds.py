"""The kinds that bear on scheduling, and the names that they go by."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping

from kschedctl.api import controllers, policy, storage
from kschedctl.api.autoscaling import AUTOSCALER_KINDS
from kschedctl.api.devices import DEVICE_KINDS
from kschedctl.api.event import Event
from kschedctl.api.meta import Namespace, Object
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.api.queues import QUEUE_KINDS

Kinds = Mapping[str, type[Object]]
_ALL: tuple[type[Object], ...] = (
    Node,
    Pod,
    Namespace,
    storage.PersistentVolumeClaim,
    storage.PersistentVolume,
    storage.StorageClass,
    storage.CSINode,
    storage.CSIDriver,
    storage.CSIStorageCapacity,
    storage.VolumeAttachment,
    *DEVICE_KINDS,
    policy.PriorityClass,
    policy.RuntimeClass,
    policy.LimitRange,
    policy.ResourceQuota,
    policy.PodDisruptionBudget,
    *controllers.OTHER_KINDS,
    *(workload.type for workload in controllers.WORKLOAD_KINDS.values()),
    Event,
    *QUEUE_KINDS,
    *AUTOSCALER_KINDS,
)


def group_of(kind: type[Object]) -> str:
    return kind.group_version.rpartition("/")[0]


def with_group(name: str, kind: type[Object]) -> str:
    """Add the kind's group to one of its names, as in `jobs.batch`. The core group has no name."""
    return f"{name}.{group_of(kind)}".removesuffix(".")


# By name. Of several kinds with one name, all but the first are under `Kind.group`.
KINDS: dict[str, type[Object]] = {}
for _kind in _ALL:
    KINDS[with_group(_kind.__name__, _kind) if _kind.__name__ in KINDS else _kind.__name__] = _kind
_BY_LOWER_CASE = {name.lower(): name for name in KINDS}
_SHORT_NAMES = {
    "hpa": "horizontalpodautoscaler",
    "limits": "limitrange",
    "no": "node",
    "ns": "namespace",
    "pc": "priorityclass",
    "pdb": "poddisruptionbudget",
    "po": "pod",
    "pv": "persistentvolume",
    "pvc": "persistentvolumeclaim",
    "quota": "resourcequota",
    "sc": "storageclass",
    "svc": "service",
    **{kind.short_name: name.lower() for name, kind in controllers.WORKLOAD_KINDS.items() if kind.short_name},
}


def find_kind(api_version: str, name: str, kinds: Kinds = KINDS) -> type[Object] | None:
    """Return a kind's class, or None if it is unknown or of another group, as Knative's Service is."""
    group = api_version.rpartition("/")[0]
    kind = kinds.get(f"{name}.{group}") or kinds.get(name)
    if kind is None or not api_version:
        return kind
    own_groups = (group_of(kind), "events.k8s.io" if kind is Event else "extensions")
    return kind if group in own_groups else None


def full_name(kind: type[Object]) -> str:
    """Return a name that tells the kind from its namesakes: `Pod`, or `Queue.scheduling.run.ai`."""
    return with_group(kind.__name__, kind) if kind.is_custom else kind.__name__


def kind_named(name: str, kinds: Kinds) -> type[Object] | None:
    """Return the kind that has this `full_name`, or the first one that has this bare name."""
    name, _, group = name.partition(".")
    return find_kind(group and f"{group}/", name, kinds)


def kind_for(word: str, kinds: Iterable[type[Object]] = _ALL) -> type[Object] | None:
    """Return the kind that kubectl would take a word for, such as `deploy`, `Pod` or `jobs.batch`."""
    wanted = word.lower().split(".")[0]
    wanted = _SHORT_NAMES.get(wanted, wanted)
    return next((kind for kind in kinds if wanted in (kind.__name__.lower(), plural(kind))), None)


def matters(kind: type[Object], namespace: str, name: str) -> bool:
    """Tell whether this object of the kind is kept. Of most kinds, all are."""
    return not kind.only or any(where in ("", namespace) and what in ("", name) for where, what in kind.only)


def misspelt_kind(api_version: str, name: str) -> str | None:
    """Return the kind or list kind that `name` matches but for case, punctuation or full-width letters."""
    letters = re.sub(r"\W", "", unicodedata.normalize("NFKC", name)).lower()
    if letters == "list" and api_version in ("", "v1"):
        return "List"
    kind = find_kind(api_version, _BY_LOWER_CASE.get(letters.removesuffix("list"), ""))
    return kind.__name__ + ("List" if letters.endswith("list") else "") if kind else None


def plural(kind: type[Object]) -> str:
    """Return the kind's resource name, as used in URLs and RBAC rules."""
    name = kind.__name__.lower()
    if re.search("[^aeiou]y$", name):
        return name[:-1] + "ies"
    return name + ("es" if name.endswith("s") else "s")


def resource_name(kind: type[Object]) -> str:
    """Return the name to give kubectl, which tells a custom kind from its namesakes."""
    return with_group(plural(kind), kind) if kind.is_custom else plural(kind)
