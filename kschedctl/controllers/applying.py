"""`kubectl apply`, in memory."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from kschedctl.admission.budgets import Budget
from kschedctl.admission.field_errors import RejectedError
from kschedctl.api.caveats import CaveatCode
from kschedctl.api.changes import rewritten
from kschedctl.api.controllers import WORKLOAD_KINDS, HorizontalPodAutoscaler, Rollout
from kschedctl.api.devices import ResourceClaim
from kschedctl.api.meta import Namespace, Object, Phase
from kschedctl.api.pod import Pod
from kschedctl.api.policy import PodDisruptionBudget, ResourceQuota
from kschedctl.api.storage import PersistentVolume, PersistentVolumeClaim
from kschedctl.controllers.argo_rollout import RolloutController, RolloutSpec, with_borrowed_template
from kschedctl.controllers.base import Controller
from kschedctl.controllers.composite import CompositeController
from kschedctl.controllers.hooks import HookOrder, Stage, is_hook, stage_of
from kschedctl.controllers.manifest import WorkloadManifest
from kschedctl.controllers.merging import Merged, Reading, merged
from kschedctl.controllers.refusals import check_workload
from kschedctl.controllers.registry import is_workload, unchecked_controller
from kschedctl.controllers.scaling import (
    Correction,
    Identity,
    Scales,
    autoscaled,
    by_target,
    controls,
    identity_of,
    stored_workload,
)
from kschedctl.errors import InputError
from kschedctl.phrases import listed
from kschedctl.simulation.api_server import create_claim
from kschedctl.simulation.simulation import Simulation
from kschedctl.sources.inventory import Inventory

_UNSCALED = Scales()


def apply_manifests(
    simulation: Simulation,
    manifests: Inventory,
    replicas: int | None = None,
    *,
    scales: Scales = _UNSCALED,
    reading: Reading = Reading.LIKELY,
) -> list[Controller]:
    """Store the objects, and start the workloads' controllers. They make no pod until the loop runs.

    Stored workloads start too, if the manifests or `scales` change their count or their template.
    """
    stages = {obj: stage for obj in manifests.objects if (stage := stage_of(obj)) is not None}
    latest = {(type(obj), obj.key): obj for obj in stages}
    objects = sorted(latest.values(), key=lambda obj: isinstance(obj, PersistentVolumeClaim))
    release = _Release(simulation, replicas, scales, reading)
    for obj in objects:
        if is_workload(obj):
            release.add(obj)
        else:
            release.store(obj)
    release.add_followers(objects)
    controllers = release.start()
    if skipped := manifests.skipped_workloads:
        message = f"The pods of {listed(skipped)} are not counted: their controller is not modelled."
        simulation.add_caveat(CaveatCode.SKIPPED_MANIFEST, message)
    started = [(stages.get(each.manifest.obj, Stage()), each) for each in controllers if not each.is_refused]
    simulation.later.append(HookOrder(started))
    return controllers


class _Release:
    def __init__(
        self, simulation: Simulation, replicas: int | None, scales: Scales, reading: Reading
    ) -> None:
        self._simulation, self._cluster = simulation, simulation.cluster
        self._replicas, self._scales, self._reading = replicas, scales, reading
        self._manifests: dict[Identity, WorkloadManifest] = {}
        # Those of them that are as the cluster has them.
        self._followers: set[Identity] = set()

    def add(self, obj: Object) -> None:
        result = None if isinstance(obj, Pod) else self._merged(obj)
        manifest = self._manifests[identity_of(obj)] = WorkloadManifest(obj, result and result.document)
        manifest.is_presumed = result is not None and result.is_presumed

    def store(self, obj: Object) -> None:
        simulation, cluster = self._simulation, self._cluster
        if isinstance(obj, PersistentVolumeClaim):
            try:
                create_claim(simulation, obj)
            except RejectedError as refusal:
                simulation.add_caveat(CaveatCode.SKIPPED_MANIFEST, f"A claim would not be created: {refusal}")
        elif isinstance(obj, ResourceClaim):  # its spec cannot change, and it keeps its devices
            simulation.put(cluster.get(ResourceClaim, obj.name, obj.namespace) or obj)
        elif isinstance(obj, PodDisruptionBudget):
            cluster.put(Budget(cluster, obj).with_status())
        elif isinstance(obj, Namespace | ResourceQuota | HorizontalPodAutoscaler) and (
            result := self._merged(obj)
        ):
            cluster.put(rewritten(obj, result.document))
        elif not isinstance(obj, PersistentVolume):
            simulation.put(obj)
        elif cluster.get(PersistentVolume, obj.name) is None:
            cluster.put(obj if obj.status.phase else replace(obj, status=Phase("Available")))

    def add_followers(self, objects: list[Object]) -> None:
        """Add the stored workloads that an autoscaler or a flag scales, or that borrow a changed template."""
        cluster, scales = self._cluster, self._scales
        for identity in scales.counts:
            if identity not in self._manifests and not stored_workload(cluster, identity):
                kind, namespace, name = identity
                raise InputError(
                    f"--scale: there is no {kind} {namespace}/{name} in the cluster or the manifests"
                )
        wanted = [
            *scales.counts,
            *by_target(cluster.all(HorizontalPodAutoscaler) if scales.is_peak else objects),
        ]
        for rollout in cluster.all(Rollout):
            if _lender_of(WorkloadManifest(rollout)) in self._manifests:
                wanted.append(identity_of(rollout))
        for identity in wanted:
            self._follow(identity)

    def start(self) -> list[Controller]:
        simulation, autoscalers = self._simulation, by_target(self._cluster.all(HorizontalPodAutoscaler))
        migrations = dict(self._migrations())
        # All are made before any starts, so that each sees the cluster as it was.
        made = {identity: self._controller(identity) for identity in self._manifests}
        controllers = {identity: each for identity, each in made.items() if each is not None}
        for identity, controller in controllers.items():
            try:
                if identity not in self._followers:
                    check_workload(controller)
            except RejectedError as refusal:
                controller.refuse(refusal)
                continue
            if controller.live is not None:  # an earlier apply may have started one
                simulation.controllers[:] = [
                    each for each in simulation.controllers if not controls(each, identity)
                ]
            if controller.replicas is None and identity in autoscalers:
                controller = controllers[identity] = self._autoscaled(controller, autoscalers[identity])
            controller.start()
        for identity, lender in migrations.items():
            if isinstance(rollout := controllers.get(identity), RolloutController):
                rollout.predecessor = controllers.get(lender)
        return list(controllers.values())

    def _follow(self, identity: Identity) -> None:
        if identity not in self._manifests and (stored := stored_workload(self._cluster, identity)):
            self._manifests[identity] = WorkloadManifest(stored)
            self._followers.add(identity)

    def _migrations(self) -> Iterator[tuple[Identity, Identity]]:
        """Yield each new Rollout that scales its Deployment down, with that Deployment."""
        for identity, manifest in list(self._manifests.items()):
            lender = _lender_of(manifest)
            scales_down = manifest.at(("spec", "workloadRef", "scaleDown")) in ("onsuccess", "progressively")
            if lender is not None and scales_down and stored_workload(self._cluster, identity) is None:
                self._follow(lender)
                yield identity, lender

    def _controller(self, identity: Identity) -> Controller | None:
        manifest, lender = self._manifests[identity], None
        if (reference := _lender_of(manifest)) is not None:
            stored = stored_workload(self._cluster, reference) if reference[0] in WORKLOAD_KINDS else None
            if (
                lender := self._manifests.get(reference) or (WorkloadManifest(stored) if stored else None)
            ) is None:
                self._simulation.add_caveat(
                    CaveatCode.SKIPPED_MANIFEST,
                    f"The pods of {manifest} are not counted: the input lacks "
                    f"{reference[0]}/{reference[2]}, which has their template.",
                )
                return None
            manifest = with_borrowed_template(manifest, lender)
        replicas = self._scales.counts.get(identity, None if identity in self._followers else self._replicas)
        controller = unchecked_controller(manifest, self._simulation, replicas)
        controller.is_follower = identity in self._followers and lender is None
        if isinstance(controller, RolloutController) and lender is not None:
            controller.lender = lender.obj
        if (
            identity in self._followers
            and not isinstance(controller, CompositeController)
            and not manifest.template
        ):
            raise manifest.error("spec.template: the input has no pod template, so it cannot be scaled")
        return controller

    def _autoscaled(self, controller: Controller, autoscaler: HorizontalPodAutoscaler) -> Controller:
        is_peak, is_composite = self._scales.is_peak, isinstance(controller, CompositeController)
        applied = controller.manifest.at(("spec", "replicas")) or 1 if is_composite else controller.wanted
        if (count := autoscaled(autoscaler, applied, is_peak=is_peak)) == applied:
            return controller
        if is_composite:  # its replicas are groups of pods
            controller = unchecked_controller(controller.manifest, self._simulation, count)
        else:
            controller.wanted = count
        if not is_peak:
            bound = "minReplicas" if count > applied else "maxReplicas"
            controller.notes.append(
                f"HorizontalPodAutoscaler {autoscaler.name} takes {controller.manifest} "
                f"from {applied:,} to its {bound}, {count:,}."
            )
            self._simulation.controllers += [Correction(controller, applied)] * (not is_composite)
        return controller

    def _merged(self, obj: Object) -> Merged | None:
        if (stored := self._cluster.get(type(obj), obj.name, obj.namespace)) is None or is_hook(obj):
            return None
        return merged(obj, stored, self._reading, is_own_record=self._simulation.is_added(stored))


def _lender_of(manifest: WorkloadManifest) -> Identity | None:
    """Name the workload from which a Rollout takes its template."""
    reference = manifest.spec(RolloutSpec).workload_ref if isinstance(manifest.obj, Rollout) else None
    return (reference.kind, manifest.obj.namespace, reference.name) if reference else None
