"""Making a workload's pods from its template, and having them admitted."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Mapping

from kschedctl.api.decoding import from_document
from kschedctl.api.meta import Document, Object
from kschedctl.api.pod import Pod
from kschedctl.controllers.manifest import generated
from kschedctl.simulation.api_server import admitted
from kschedctl.simulation.state import State

_LONGEST_PREFIX = 58


class PodMaker:
    def __init__(self, state: State, workload: Object) -> None:
        self._state, self._workload, self._serials = state, workload, itertools.count()
        # The last pod to be admitted, before and after.
        self._prototype: tuple[Pod, Pod] | None = None

    def name(self, prefix: str) -> str:
        pods, namespace = self._state.cluster.pods, self._workload.namespace
        while (
            pods.find(name := f"{prefix}-"[:_LONGEST_PREFIX] + generated(next(self._serials), 5), namespace)
            is not None
        ):
            pass
        return name

    def pod(
        self, template: Document, name: str, owner: Object, labels: Mapping[str, str], **spec: object
    ) -> Pod:
        written = template.get("metadata") or {}
        metadata = {
            "name": name,
            "namespace": owner.namespace,
            "ownerReferences": [reference_to(owner)],
            "labels": {**(written.get("labels") or {}), **labels},
            "annotations": written.get("annotations") or {},
        }
        document = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"] | spec}
        return from_document(Pod, document, self._workload.origin)

    def admitted(self, pod: Pod, *, has_sidecars: bool) -> Pod:
        """Admit a pod, once for all replicas that differ only in name. Raises RejectedError."""
        if self._prototype is not None:
            model, stored = self._prototype
            if model.spec == pod.spec and model.labels == pod.labels:
                return stored.renamed(pod.name)
        self._prototype = pod, admitted(self._state, pod, has_sidecars=has_sidecars)
        return self._prototype[1]


def reference_to(owner: Object) -> Document:
    identity = {"apiVersion": owner.group_version, "kind": type(owner).__name__, "name": owner.name}
    return identity | {"uid": owner.metadata.uid, "controller": True}


def with_added(template: Document, added: Mapping[str, list[Document]]) -> Document:
    """Copy a template, with more containers in each of the named lists."""
    template = copy.deepcopy(template)
    spec = template["spec"] = template.get("spec") or {}
    for group, containers in added.items():
        spec[group] = [*(spec.get(group) or ()), *containers]
    return template
