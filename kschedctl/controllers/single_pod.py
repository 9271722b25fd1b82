"""A bare Pod. It takes the place of one with its name; more replicas are copies."""

from __future__ import annotations

from msgspec.structs import replace

from kschedctl.api.decoding import from_document
from kschedctl.api.pod import Pod, PodStatus
from kschedctl.controllers.base import Controller


class SinglePod(Controller):
    _made = 0

    def next_pod(self) -> Pod:
        obj, document = self.manifest.obj, self.manifest.document
        self._made += 1
        name = obj.name if self._made == 1 else self.maker.name(obj.name)
        metadata = document["metadata"] | {"name": name, "namespace": obj.namespace}
        return from_document(Pod, document | {"metadata": metadata, "status": {}}, obj.origin)

    def reconcile(self) -> bool:
        return not self.awaits and self.step()  # a refusal is kept, since nothing tries again

    def step(self) -> bool:
        """Create the pod once: nothing creates it again, whatever becomes of it."""
        if self._made or not self.wanted:
            return False
        self.delete(self.pods([self.manifest.obj.name]))
        for _ in range(self.wanted):
            self.create(self.next_pod())
        return True

    def _existing_pods(self) -> list[Pod]:
        """Return none: the pods that it may own, as a Spark driver does, are not its replicas."""
        return []


class Copies(SinglePod):
    """Makes more of a stored pod, with all that admission has added to it."""

    # What was asked about, as `Kind/name`: the pod, or a workload whose template the input lacks.
    subject = ""

    def next_pod(self) -> Pod:
        model = self.manifest.obj
        assert isinstance(model, Pod)
        return replace(model.unbound(), status=PodStatus()).renamed(self.maker.name(model.name))
