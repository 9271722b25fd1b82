"""The pod that is explained, and the workload that a fix for it must get running."""

from __future__ import annotations

from collections.abc import Container, Hashable, Sequence
from dataclasses import dataclass

from kschedctl.api.changes import Edit, apply_edits
from kschedctl.api.controllers import WORKLOAD_KINDS, CronJob
from kschedctl.api.decoding import from_document
from kschedctl.api.meta import Document, Object
from kschedctl.api.pod import Pod
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.owners import Owner, is_owned_by, owners_of
from kschedctl.controllers.argo_rollout import RolloutController
from kschedctl.controllers.composite import CompositeController
from kschedctl.controllers.lineage import siblings_of
from kschedctl.controllers.registry import controller_for
from kschedctl.controllers.waking import controller_of, workload_of
from kschedctl.errors import InputError
from kschedctl.simulation.simulation import Simulation

# A rollout of more pods than this takes too long to try for each fix, so only the pending ones are tried.
_LARGEST_ROLLOUT = 300


@dataclass(frozen=True)
class Subject:
    pod: Pod
    # What the user gave with -f: the pod itself, or the workload that makes it.
    manifest: Object | None = None
    # Why the API server would not create it.
    rejection: str | None = None

    @property
    def equivalence_key(self) -> Hashable:
        return self.pod if self.manifest is not None else self.pod.equivalence_key


@dataclass(frozen=True)
class Goal:
    """All the pods that a fix has to place."""

    # None for a workload that has no pod to explain.
    pod: Pod | None
    # What people edit: the manifest, or the stored workload, which is guessed if the input lacks it.
    workload: Object | None = None
    is_manifest: bool = False
    wanted: int = 1
    # The pods without a node that were made as `pod` was.
    pending: Sequence[Pod] = ()
    # Whether the workload's controller takes part in a proof. If not, the pending pods are changed alike.
    is_controlled: bool = False
    # The keys of the pods that only a dry run has placed, and that nobody could move.
    imagined: Container[str] = ()
    # What takes the place of a manifest's own count.
    replicas: int | None = None
    # The nodes that are being drained or lost, which no fix may change.
    drained: Container[str] = ()
    # The Rollout whose pods these are, if `workload` only lends it the template.
    borrower: Object | None = None

    @classmethod
    def of(cls, simulation: Simulation, subject: Subject, imagined: Container[str] = ()) -> Goal:
        pod, cluster = subject.pod, simulation.cluster
        if subject.manifest is not None:
            return cls._of_manifest(simulation, subject, subject.manifest, imagined)
        owners = [owner for owner in owners_of(cluster, pod) if owner.kind in WORKLOAD_KINDS]
        workload = (owners[-1].obj or _guessed(owners[-1], pod)) if owners else None
        if pod.controller is None or pod.spec.node_name:
            return cls(pod, workload, pending=[pod], imagined=imagined)
        alike = siblings_of(cluster, pod)
        pending = [other for other in alike if not other.spec.node_name]
        goal = cls.of_workload(simulation, owners[-1].obj) if owners and owners[-1].obj else cls(None)
        wanted = goal.wanted if goal.is_controlled else len(alike)
        return cls(pod, workload, False, wanted, pending, goal.is_controlled, imagined)

    @classmethod
    def _of_manifest(
        cls, simulation: Simulation, subject: Subject, manifest: Object, imagined: Container[str]
    ) -> Goal:
        pod, borrower = subject.pod, _borrower_of(simulation, subject.pod, manifest)
        own = controller_of(simulation, borrower or manifest)
        has_more = own is not None and (own.wanted > 1 or own.is_update or bool(subject.rejection))
        if own is None or not has_more or not 0 < own.wanted <= _LARGEST_ROLLOUT:
            return cls(pod, manifest, True, pending=[pod], imagined=imagined, borrower=borrower)
        replicas = own.replicas if isinstance(own, CompositeController) else own.wanted
        stored = [
            each for each in own.pods({**own.new, **own.old}) if each.metadata.uid and not each.spec.node_name
        ]
        return cls(pod, manifest, True, own.wanted, stored or [pod], True, imagined, replicas, (), borrower)

    @classmethod
    def of_workload(cls, simulation: Simulation, workload: Object) -> Goal:
        """Make the goal of a stored workload. A CronJob's next run says nothing of the one that is stuck."""
        try:
            with simulation.trial():  # its caveats are about a dry run
                wanted = controller_for(workload, simulation).wanted
        except InputError:  # a dump may lack its template
            return cls(None, workload)
        is_controlled = 0 < wanted <= _LARGEST_ROLLOUT and not isinstance(workload, CronJob)
        return cls(None, workload, wanted=wanted, is_controlled=is_controlled)

    @property
    def stored_pending(self) -> list[Pod]:
        """List the pending pods that the real cluster has. The pods of a manifest's dry run have no uid."""
        return [pod for pod in self.pending if pod.metadata.uid or not self.is_manifest]

    def owns(self, cluster: Cluster, other: Pod) -> bool:
        """Tell whether a pod is a replica of this workload, of any revision."""
        if self.pod is not None and self.pod.controller and other.controller == self.pod.controller:
            return other.namespace == self.pod.namespace
        if (workload := self.borrower or self.workload) is None or other.namespace != workload.namespace:
            return False
        return is_owned_by(cluster, other, type(workload).__name__, workload.name)


def _borrower_of(simulation: Simulation, pod: Pod, lender: Object) -> Object | None:
    """Return the Rollout that has made the pod, if it has taken its template from `lender`."""
    workload = workload_of(simulation, pod)
    own = workload and controller_of(simulation, workload)
    return workload if isinstance(own, RolloutController) and own.lender is lender else None


def _guessed(owner: Owner, pod: Pod) -> Object:
    """Make up a missing workload from its pod, less the tolerations that are added to every one."""
    kind, written = WORKLOAD_KINDS[owner.kind], pod.document()
    spec = written.get("spec") or {}
    tolerations = spec.pop("tolerations", None) or ()
    if own := [each for each in tolerations if not str(each.get("key")).startswith("node.kubernetes.io/")]:
        spec["tolerations"] = own
    document: Document = {"metadata": {"name": owner.name, "namespace": pod.namespace}}
    apply_edits(
        document, [Edit("set", kind.template_path, {"metadata": written.get("metadata"), "spec": spec})]
    )
    return from_document(kind.type, document)
