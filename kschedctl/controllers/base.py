"""What all controllers share: keeping track of a workload's pods, and creating and deleting them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import ClassVar

from msgspec.structs import replace

from kschedctl.admission.field_errors import FieldErrors, RejectedError, Verbatim, invalid
from kschedctl.api.caveats import CaveatCode
from kschedctl.api.changes import Edit, edited
from kschedctl.api.controllers import Workload
from kschedctl.api.decoding import encode_value
from kschedctl.api.meta import Document, Object
from kschedctl.api.pod import Pod, PodStatus
from kschedctl.controllers.lineage import active_pods, is_rollback_to, revision_of
from kschedctl.controllers.making import PodMaker, with_added
from kschedctl.controllers.manifest import WorkloadManifest
from kschedctl.controllers.sidecars import sidecars_of
from kschedctl.controllers.specs import Spec
from kschedctl.phrases import listed, quoted
from kschedctl.simulation.api_server import create_pod, readmitted
from kschedctl.simulation.results import Result
from kschedctl.simulation.simulation import Simulation

IMMUTABLE = "field is immutable"
# On a workload that a dry run has stored: the revision of its template, of which its status knows nothing.
_REVISION = ("metadata", "annotations", "kschedctl/revision")


class Controller(ABC):
    """Makes one workload's pods. A pod is ready as soon as it has a node, and gone once it is deleted."""

    spec_type: ClassVar[type[Spec]] = Spec

    def __init__(
        self, manifest: WorkloadManifest, simulation: Simulation, replicas: int | None = None
    ) -> None:
        """Find the workload's pods. `replicas` takes the place of the manifest's count."""
        self.manifest, self.simulation, self.replicas = manifest, simulation, replicas
        self.spec = manifest.spec(self.spec_type)
        self.cluster, self.maker = simulation.cluster, PodMaker(simulation, manifest.obj)
        stored = self.cluster.get(type(manifest.obj), manifest.obj.name, manifest.obj.namespace)
        self.live = self._read(stored) if stored is not None else None
        self.before = self._existing_pods()
        # Those of them that were made from this very template.
        self.current = self._current_pods() if self.before else []
        # By name: the pods that may stay, and those that this template supersedes.
        self.new = dict.fromkeys(pod.name for pod in (self.current if self.rolls else self.before))
        self.old = dict.fromkeys(pod.name for pod in self.before if pod.name not in self.new)
        # The names of all pods of another template, whether or not they may stay.
        self.stale = {pod.name for pod in self.before} - {pod.name for pod in self.current}
        self.is_update = bool(self.old)
        # The pods that the API server would not take, when they were last wanted.
        self.refused: list[Result] = []
        # Whether the API server would not take the manifest itself. `refused` then says why.
        self.is_refused = False
        # Whether it is a stored workload that an autoscaler or a flag has set going, and no manifest.
        self.is_follower = False
        # The controllers that must have had their turn before this one acts.
        self.awaits: list[Controller] = []
        self.notes: list[str] = []

    @property
    def strategy(self) -> str:
        return "RollingUpdate"

    @property
    def rolls(self) -> bool:
        """Tell whether a changed template replaces the pods that exist."""
        return self.strategy != "OnDelete"

    @cached_property
    def wanted(self) -> int:
        """Return how many pods the workload should have. Whatever scales it may set this."""
        return 1 if self.replicas is None else self.replicas

    @abstractmethod
    def next_pod(self) -> Pod:
        """Make one more pod, as it is before admission."""

    def representative_pods(self) -> list[Pod]:
        """Return a pod of each template, to explain. First delete the old pods that would go before it."""
        return [self.next_pod()]

    def source_of(self, pod: Pod) -> Object:
        """Return the object, as the user gave it, that has the pod's template."""
        return self.manifest.obj

    def create_claims(self, pod: Pod) -> None:  # noqa: B027 (most make none)
        """Create the claims that the controller makes for a pod. Raises RejectedError."""

    def update_errors(self, live: WorkloadManifest) -> FieldErrors:
        """Yield the changes to the stored workload that the API server does not allow."""
        now, then = self.manifest.applied, live.obj
        if isinstance(now, Workload) and isinstance(then, Workload) and not now.is_custom:
            given, fixed = now.spec.selector, then.spec.selector
            if given is not None and fixed is not None and given != fixed:
                yield invalid("spec.selector", Verbatim(encode_value(given).decode()), IMMUTABLE)

    def reconcile(self) -> bool:
        if self.awaits:
            return False
        self.refused.clear()
        return self.step()

    @abstractmethod
    def step(self) -> bool:
        """Take the next step, and tell whether there was one."""

    def start(self) -> None:
        """Store the workload, queue its pods that are pending already, and join the loop."""
        queue = self.simulation.queue
        self.simulation.controllers.append(self)
        if not isinstance(self.manifest.obj, Pod):
            self.simulation.put(self._with_revision(self.stored()))
        for pod in self.pods(self.new):
            if not pod.spec.node_name:
                # Its phase would keep it from ever counting as ready.
                status = PodStatus(nominated_node_name=pod.status.nominated_node_name)
                self.cluster.put(fresh := replace(pod, status=status))
                queue.forget(pod.key)
                queue.add(fresh)
            elif pod.status.phase == "Pending":
                queue.starting.check(pod)

    def refuse(self, refusal: RejectedError) -> None:
        """Record, in place of starting, that the API server would not take the manifest."""
        self.is_refused, self.is_update = True, False
        self.refused = [self._refused_whole(refusal)]
        self.new, self.old = {}, {**self.new, **self.old}

    def _refused_whole(self, refusal: RejectedError) -> Result:
        """Record a refusal that comes before any pod. One under the workload's name stands for them all."""
        obj = self.manifest.obj
        return Result.rejected(self.from_template(obj.name, obj, {}), refusal)

    def has_template_of(self, stored: WorkloadManifest) -> bool:
        # What `start` has stored may be a copy.
        is_own = (stored.kind, stored.obj.origin) == (self.manifest.kind, self.manifest.obj.origin)
        if is_own and stored.template == self.manifest.template:
            return True
        revision = self.manifest.revision
        is_same = revision.matches(stored.revision)
        if self.simulation.coverage.scrubbed and revision.hinges_on_withheld(stored.revision):
            self.simulation.add_caveat(
                CaveatCode.REDACTED,
                f"{self.manifest} is taken as {'unchanged' if is_same else 'changed'}, but the snapshot has "
                "no digests, and does not tell which env, command and args it runs with. "
                "Save one from the cluster, without --anonymize or --no-digests: kschedctl snapshot FILE",
            )
        return is_same

    def stored(self) -> Object:
        """Return the workload as the API server would keep it."""
        return self.manifest.applied

    @property
    def awaited(self) -> list[Pod]:
        """List the pods that are not ready, if others wait for them. Ask once all has settled."""
        is_held = not self.is_refused and (
            self.pods(self.old) or len(self.new) + len(self.refused) != self.wanted
        )
        return [pod for pod in self.pods({**self.new, **self.old}) if not pod.is_ready] if is_held else []

    @property
    def placed(self) -> int:
        return sum(bool(pod.spec.node_name) for pod in self.pods(self.new))

    @property
    def surplus(self) -> int:
        """Count the pods that a scale-down has yet to remove. Ask once all has settled."""
        return 0

    @property
    def is_stuck(self) -> bool:
        """Tell whether the rollout did not get to its end. Ask once all has settled."""
        return (
            self.is_update and bool(self.pods(self.old) or self.placed < self.wanted) and not self.is_unknown
        )

    @property
    def is_unknown(self) -> bool:
        """Tell whether its pods wait for a scheduler that we cannot stand in for."""
        pending = (pod for pod in self.pods(self.new) if not pod.spec.node_name)
        return any(self.simulation.profile_for(pod) is None for pod in pending)

    def pods(self, names: Iterable[str]) -> list[Pod]:
        pods, namespace = self.cluster.pods, self.manifest.obj.namespace
        return [pods[row] for name in names if (row := pods.find(name, namespace)) is not None]

    def ready(self, names: Iterable[str]) -> int:
        return sum(pod.is_ready for pod in self.pods(names))

    def create(self, pod: Pod, *, is_copy: bool = False) -> bool:
        """Create a pod and queue it. A copy of a stored pod has been through admission once."""
        try:
            self.create_claims(pod)
            pod = readmitted(self.simulation, pod) if is_copy else self.admitted(pod)
            create_pod(self.simulation, pod)
        except RejectedError as refusal:
            self.refused.append(Result.rejected(pod, refusal))
            self.simulation.queue.setbacks += 1
            return False
        self.new[pod.name] = None
        self.simulation.queue.add(pod)
        return True

    def delete(self, pods: Iterable[Pod]) -> bool:
        pods = list(pods)
        for pod in pods:
            self.forget(pod.name)
            self.simulation.queue.remove(pod)
        return bool(pods)

    def forget(self, name: str) -> None:
        self.new.pop(name, None)
        self.old.pop(name, None)
        self.stale.discard(name)

    def complete(self, names: Iterable[str]) -> None:
        """Let the pods that have a node run to their end, which frees their room."""
        for pod in self.pods(names):
            if pod.spec.node_name and not pod.finished:
                self.cluster.put(replace(pod, status=PodStatus("Succeeded")))
                self.simulation.queue.note_change()

    def admitted(self, pod: Pod) -> Pod:
        """Return the pod as the API server would store it. Raises RejectedError."""
        return self.maker.admitted(pod, has_sidecars=bool(self.sidecars))

    def from_template(self, name: str, owner: Object, labels: Mapping[str, str], **spec: object) -> Pod:
        return self.maker.pod(self.template, name, owner, labels, **spec)

    @cached_property
    def revision_labels(self) -> dict[str, str]:
        """Return the label for this template's revision: that of the running pods, if it is theirs."""
        label = self.manifest.revision_label
        current = (pod.labels[label] for pod in self.current if label in pod.labels)
        return {label: next(current, None) or self._new_revision}

    @property
    def _new_revision(self) -> str:
        return self.manifest.template_hash

    @property
    def _noted_revision(self) -> str | None:
        """Return the revision of the stored template, if this dry run has changed that."""
        return self.live.at(_REVISION) if self.live else None

    def _with_revision(self, obj: Object) -> Object:
        """Note this template's revision, so that no later controller takes the old pods for its own."""
        if not self.manifest.revision_label or not (self.stale or self._noted_revision):
            return obj
        (revision,) = self.revision_labels.values()
        return edited(obj, [Edit("set", _REVISION, revision)])

    @cached_property
    def template(self) -> Document:
        return with_added(self.manifest.template, self.sidecars)

    @cached_property
    def sidecars(self) -> dict[str, list[Document]]:
        if self.simulation.webhooks.dry_run is not None or self.live is None or not self.before:
            return {}
        found = sidecars_of(self.cluster, self.before[-1], self.manifest, self.live)
        if names := [quoted(str(each.get("name"))) for containers in found.values() for each in containers]:
            self.notes.append(
                f"{self.manifest} is counted with {listed(names)}, which its running pods have too."
            )
        return found

    def _read(self, stored: Object) -> WorkloadManifest:
        return WorkloadManifest(stored)

    def _current_pods(self) -> list[Pod]:
        """List the pods that have this template. If an update is under way, not all have the stored one."""
        if not self.manifest.revision_label:  # nothing tells them apart, and nothing replaces them
            return self.before
        if (live := self.live) is None:
            return []
        latest = self._noted_revision or self._latest_revision(live)
        if self.has_template_of(live):
            return [pod for pod in self.before if revision_of(pod) in (latest, None)]
        earlier = {revision_of(pod): pod for pod in self.before if revision_of(pod) not in (latest, None)}
        taken_up = [
            each for each, pod in earlier.items() if is_rollback_to(self.simulation, pod, self.manifest, live)
        ]
        return [pod for pod in self.before if revision_of(pod) in taken_up[:1]]

    def _latest_revision(self, live: WorkloadManifest) -> str | None:
        """Return the revision of the stored template."""
        return revision_of(self.before[-1])

    def _existing_pods(self) -> list[Pod]:
        return sorted(active_pods(self.cluster, self.manifest.obj), key=age_order)


def age_order(obj: Object) -> tuple[float, str]:
    created = obj.metadata.creation_timestamp
    return created.timestamp() if created else float("inf"), obj.name
