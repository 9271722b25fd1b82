"""Completing the pods of a hand-written snapshot, as an API server would have on storing them."""

from __future__ import annotations

import dataclasses
from functools import cache
from typing import cast

from msgspec.structs import replace

from kschedctl.admission import priority
from kschedctl.admission.defaulting import with_defaults, with_late_defaults
from kschedctl.admission.label_keys import with_label_keys_merged
from kschedctl.api.affinity import Affinity
from kschedctl.api.meta import Object
from kschedctl.api.pod import Pod, PodSpec
from kschedctl.api.policy import PriorityClass
from kschedctl.api.versions import Behaviours
from kschedctl.cluster.cluster import Cluster
from kschedctl.sources.inventory import Inventory

_NO_AFFINITY = Affinity()


def as_stored(objects: list[Object], behaviours: Behaviours) -> list[Object]:
    """Fill in pods' defaults, refusing none. Skip a real dump's pods, which have a uid and a priority."""
    classes = priority.by_name(obj for obj in objects if type(obj) is PriorityClass)

    @cache
    def defaulted(spec: PodSpec) -> PodSpec:
        pod = with_late_defaults(with_defaults(Pod(spec=spec), behaviours), behaviours)
        return priority.with_priority_if_absent(pod, classes).spec

    def completed(pod: Pod) -> Pod:
        if pod.spec.priority is not None and pod.metadata.uid:
            return pod
        # Replicas differ only in these, which get no defaults, so they share the work.
        own = pod.spec
        shared = defaulted(replace(own, node_name="", volumes=(), affinity=_NO_AFFINITY))
        pod = replace(
            pod, spec=replace(shared, node_name=own.node_name, volumes=own.volumes, affinity=own.affinity)
        )
        return pod if pod.metadata.uid else with_label_keys_merged(pod, behaviours, again=True)

    return [completed(obj) if type(obj) is Pod else obj for obj in objects]


def cluster_of(inventory: Inventory, behaviours: Behaviours) -> Cluster:
    objects, packed = inventory.objects, inventory.packed
    stored = as_stored([*objects, *(packed.shapes if packed else ())], behaviours)
    shapes = cast(list[Pod], stored[len(objects) :])
    return Cluster(stored[: len(objects)], packed and dataclasses.replace(packed, shapes=shapes))
