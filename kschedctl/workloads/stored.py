"""Hand-written snapshots: what their pods would hold had an API server stored them."""

from __future__ import annotations

from kschedctl.api.meta import Object
from kschedctl.api.pod import Pod
from kschedctl.api.policy import PriorityClass
from kschedctl.api.versions import Behaviours
from kschedctl.workloads import priority
from kschedctl.workloads.defaulting import with_defaults
from kschedctl.workloads.label_keys import with_label_keys_merged


def as_stored(objects: list[Object], behaviours: Behaviours) -> list[Object]:
    """Nothing is refused. Pods from a real dump, which all have a uid and a priority, are not touched."""
    classes = priority.by_name(obj for obj in objects if type(obj) is PriorityClass)

    def completed(pod: Pod) -> Pod:
        pod = priority.with_priority_if_absent(with_defaults(pod, behaviours), classes)
        return pod if pod.metadata.uid else with_label_keys_merged(pod, behaviours, again=True)

    return [
        completed(obj) if type(obj) is Pod and (obj.spec.priority is None or not obj.metadata.uid) else obj
        for obj in objects
    ]
