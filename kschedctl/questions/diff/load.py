"""The pods that a replay places anew, by workload, and the pace at which each workload rolls."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

import msgspec

from kschedctl.api.decoding import decode_value
from kschedctl.api.meta import Value
from kschedctl.api.pod import Pod
from kschedctl.cluster.owners import Owner, top_owner
from kschedctl.controllers.specs import RollingUpdate
from kschedctl.framework.remedy import is_movable
from kschedctl.simulation.simulation import Simulation


class Pace(NamedTuple):
    surge: int
    unavailable: int
    # A StatefulSet's pods below this ordinal are not updated.
    partition: int = 0


class Replicas(NamedTuple):
    # As `namespace/Kind/name`.
    workload: str
    running: list[Pod]
    pending: list[Pod]
    # None if nothing would create the pods again.
    pace: Pace | None


class _Strategy(Value, frozen=True):
    type: str = ""
    rolling_update: RollingUpdate = RollingUpdate()
    canary: RollingUpdate | None = None
    blue_green: RollingUpdate | None = None


class _Spec(Value, frozen=True):
    strategy: _Strategy = _Strategy()
    update_strategy: _Strategy = _Strategy()


class _Workload(Value, frozen=True):
    spec: _Spec = _Spec()


def workload_name(pod: Pod, owner: Owner | None) -> str:
    return f"{pod.namespace}/{owner or f'Pod/{pod.name}'}"


def load_of(a: Simulation, b: Simulation) -> list[Replicas]:
    """List the pods that could move or are pending. Those of a scheduler that neither side has stay."""
    cluster, by_controller = a.cluster, defaultdict[object, list[Pod]](list)
    for pod in cluster.all(Pod):
        is_free = not (pod.finished or pod.terminating) and (is_movable(pod) or not pod.spec.node_name)
        if is_free and (a.profile_for(pod) or b.profile_for(pod)):
            by_controller[pod.namespace, pod.controller or pod.name].append(pod)
    owners, members = {}, defaultdict[str, list[Pod]](list)
    for pods in by_controller.values():
        owner = top_owner(cluster, pods[0])
        owners[name := workload_name(pods[0], owner)] = owner
        members[name] += pods
    load = []
    for name in sorted(members):
        pods = sorted(members[name], key=lambda pod: (len(pod.name), pod.name))
        running = [pod for pod in pods if pod.spec.node_name]
        pending = [pod for pod in pods if not pod.spec.node_name]
        load.append(Replicas(name, running, pending, _pace(owners[name], running) if running else None))
    return load


def _pace(owner: Owner | None, pods: list[Pod]) -> Pace | None:
    if owner is None or owner.kind == "Job":
        return None
    spec, count = _Spec(), len(pods)
    with suppress(msgspec.ValidationError):
        spec = decode_value(_Workload, owner.obj.raw).spec if owner.obj else spec
    if spec.update_strategy.type == "OnDelete":
        return None
    if spec.strategy.type == "Recreate":
        return Pace(0, count)
    # Other workloads do not surge, and a pod with devices cannot be copied.
    if owner.kind not in ("Deployment", "Rollout") or any(pod.spec.resource_claims for pod in pods):
        return Pace(0, 1, spec.update_strategy.rolling_update.partition)
    if spec.strategy.blue_green is not None:
        return Pace(count, 0)
    limits = spec.strategy.canary or spec.strategy.rolling_update
    try:
        surge, unavailable = limits.surge("25%", count), limits.unavailable("25%", count, round_up=False)
    except ValueError:
        return None
    return Pace(max(surge, 0), max(unavailable, int(surge <= 0)))
