"""ResourceQuota admission. Usage is counted from the objects, so it follows every change in memory."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import starmap
from operator import mul

from msgspec.structs import replace

from kschedctl.admission.field_errors import refused_by_admission
from kschedctl.admission.totals import Amounts, container_total, summed
from kschedctl.api.kinds import plural, with_group
from kschedctl.api.meta import Object
from kschedctl.api.pod import Pod, PodSpec, PodStatus
from kschedctl.api.policy import ResourceQuota, ScopeRequirement
from kschedctl.api.quantity import Quantity
from kschedctl.api.requests import STANDARD_RESOURCES, is_extended, is_hugepages
from kschedctl.api.selectors import Requirement
from kschedctl.api.storage import PersistentVolumeClaim
from kschedctl.cluster.cluster import Cluster

_ONE = Quantity(1000)
_MUST_BE_SPECIFIED = {f"{side}{name}" for side in ("", "requests.", "limits.") for name in ("cpu", "memory")}
# The refusal, as `_excess` and the real API server word it.
OVER_QUOTA = re.compile(r"exceeded quota: ([^\s,]+), requested: (\S+), used: (\S+), limited: (\S+)")


def check_pod_quota(pod: Pod, cluster: Cluster) -> None:
    """Raise RejectedError if a quota refuses the pod. A namesake, which it replaces, is not counted."""
    quotas = [quota for quota in _quotas(cluster, pod) if in_scope(quota, pod)]
    for quota in quotas:
        if unspecified := "; ".join(_unspecified(quota, pod)):
            raise refused_by_admission(
                pod, f"failed quota: {quota.name}: must specify {unspecified}", by=_title(quota)
            )
    for quota in quotas:
        check_room(quota, pod, pod_usage(_representative(pod)), cluster)


def check_room(quota: ResourceQuota, pod: Pod, requested: Amounts, cluster: Cluster) -> None:
    """Raise RejectedError if the quota has less than `requested` left for the pod."""
    counts = defaultdict[Pod, int](int)
    for shape, count in cluster.pods.shapes_in(pod.namespace).items():
        counts[_representative(shape)] += count
    if (namesake := cluster.get(Pod, pod.name, pod.namespace)) is not None:
        counts[_representative(namesake)] -= 1
    counted = [sample for sample in counts if in_scope(quota, sample)] if _scopes(quota) else counts
    used = [(pod_usage(sample), counts[sample]) for sample in counted]
    if excess := _excess(quota, requested, used):
        raise refused_by_admission(pod, excess, by=_title(quota))


def check_claim_quota(claim: PersistentVolumeClaim, cluster: Cluster) -> None:
    for quota in _quotas(cluster, claim):
        used = [(_claim_usage(each), 1) for each in cluster.all(PersistentVolumeClaim, claim.namespace)]
        if not _scopes(quota) and (excess := _excess(quota, _claim_usage(claim), used)):
            raise refused_by_admission(claim, excess, by=_title(quota))


def check_count_quota(obj: Object, cluster: Cluster) -> None:
    """Raise RejectedError if a quota allows no more objects of this kind, as `count/jobs.batch` may."""
    for quota in _quotas(cluster, obj):
        one = {f"count/{with_group(plural(type(obj)), type(obj))}": _ONE}
        if not _scopes(quota) and (
            excess := _excess(quota, one, [(one, len(cluster.all(type(obj), obj.namespace)))])
        ):
            raise refused_by_admission(obj, excess, by=_title(quota))


def _title(quota: ResourceQuota) -> str:
    return f"ResourceQuota {quota.key}"


def _quotas(cluster: Cluster, obj: Object) -> list[ResourceQuota]:
    return sorted(cluster.all(ResourceQuota, obj.namespace), key=lambda quota: quota.name)


def _used(name: str, users: Sequence[tuple[Amounts, int]]) -> Quantity:
    """Add up what so many of each user take. As in `summed`, the first that takes any sets the notation."""
    taking = [(amount, count) for usage, count in users if count and (amount := usage.get(name))]
    return Quantity(sum(starmap(mul, taking)), taking[0][0].notation) if taking else Quantity(0)


def _excess(quota: ResourceQuota, requested: Amounts, users: Sequence[tuple[Amounts, int]]) -> str | None:
    hard = quota.spec.hard
    names = sorted(name for name in hard if requested.get(name))
    used = {name: _used(name, users) for name in names}
    if not (over := [name for name in names if used[name] + requested[name] > hard[name]]):
        return None
    parts = {"requested": requested, "used": used, "limited": hard}
    figures = (
        f"{word}: {','.join(f'{name}={amounts[name]}' for name in over)}" for word, amounts in parts.items()
    )
    return f"exceeded quota: {quota.name}, {', '.join(figures)}"


def _unspecified(quota: ResourceQuota, pod: Pod) -> Iterator[str]:
    if pod.spec.resources.requests or pod.spec.resources.limits:
        return
    for name in sorted(_MUST_BE_SPECIFIED & quota.spec.hard.keys()):
        side, _, resource = name.rpartition(".")
        containers = pod.spec.containers + pod.spec.init_containers
        if lacking := sorted(
            c.name for c in containers if resource not in getattr(c.resources, side or "requests")
        ):
            yield f"{name} for: {','.join(lacking)}"


@lru_cache(maxsize=2**18)
def _representative(pod: Pod) -> Pod:
    """Return one object for all pods that quotas count alike, to avoid summing pod by pod."""
    # A terminating pod stops counting once its grace period is over, even if it never goes.
    phase = "Succeeded" if pod.finished or pod.terminating else ""
    return _pod_with(replace(pod.spec, node_name="", volumes=()), phase)


@lru_cache(maxsize=2**14)
def _pod_with(spec: PodSpec, phase: str) -> Pod:
    return Pod(spec, PodStatus(phase))


@lru_cache(maxsize=2**14)
def pod_usage(pod: Pod) -> Amounts:
    usage = {"count/pods": _ONE}
    if pod.finished:
        return usage
    spec = pod.spec
    requests = summed({**container_total(spec, "requests"), **spec.resources.requests}, spec.overhead)
    limits = {**container_total(spec, "limits"), **spec.resources.limits}
    for name, amount in requests.items():
        if name in STANDARD_RESOURCES or is_hugepages(name):
            usage[name] = usage[f"requests.{name}"] = amount
        elif is_extended(name):
            usage[f"requests.{name}"] = amount
    for name, amount in summed(limits, {n: q for n, q in spec.overhead.items() if limits.get(n)}).items():
        if name in STANDARD_RESOURCES:
            usage[f"limits.{name}"] = amount
    return usage | {"pods": _ONE}


@lru_cache(maxsize=2**14)
def _claim_usage(claim: PersistentVolumeClaim) -> Amounts:
    usage = {
        "persistentvolumeclaims": _ONE,
        "requests.storage": claim.spec.resources.requests.get("storage", Quantity(0)),
    }
    of_class = {
        f"{claim.class_name}.storageclass.storage.k8s.io/{name}": amount for name, amount in usage.items()
    }
    return {"count/persistentvolumeclaims": _ONE, **usage, **of_class}


def _scopes(quota: ResourceQuota) -> list[ScopeRequirement]:
    named = [ScopeRequirement(name, "Exists") for name in quota.spec.scopes]
    return [*named, *quota.spec.scope_selector.match_expressions]


def in_scope(quota: ResourceQuota, pod: Pod) -> bool:
    return all(_has_scope(pod, scope) for scope in _scopes(quota))


def _has_scope(pod: Pod, scope: ScopeRequirement) -> bool:
    name, spec = scope.scope_name, pod.spec
    if name in ("Terminating", "NotTerminating"):
        return (spec.active_deadline_seconds is not None) == (name == "Terminating")
    if name in ("BestEffort", "NotBestEffort"):
        sized = (spec.resources, *(container.resources for _, _, container in spec.all_containers()))
        asks = any(
            side.get(r) for each in sized for side in (each.requests, each.limits) for r in ("cpu", "memory")
        )
        return asks == (name == "NotBestEffort")
    if name == "PriorityClass":
        return Requirement(name, scope.operator, scope.values).admits(spec.priority_class_name or None)
    if name == "CrossNamespacePodAffinity":
        rules = spec.affinity.pod_affinity, spec.affinity.pod_anti_affinity
        terms = (
            t for each in rules for t in (*each.required, *(p.pod_affinity_term for p in each.preferred))
        )
        return any(term.namespaces or term.namespace_selector is not None for term in terms)
    return False
