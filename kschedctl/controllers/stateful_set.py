"""StatefulSets: numbered pods, each with claims of its own."""

from __future__ import annotations

from msgspec.structs import replace

from kschedctl.admission.field_errors import FieldErrors, forbidden
from kschedctl.api.maps import Labels
from kschedctl.api.meta import Document
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.controllers.lineage import revision_of
from kschedctl.controllers.making import with_added
from kschedctl.controllers.manifest import WorkloadManifest
from kschedctl.controllers.replica_set import ReplicaSetController
from kschedctl.controllers.specs import StatefulSetSpec
from kschedctl.phrases import listed
from kschedctl.simulation.api_server import create_claim
from kschedctl.simulation.storage import claim_from

_ONLY_THESE_CHANGE = (
    "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', "
    "'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden"
)


class StatefulSetController(ReplicaSetController):
    spec_type = StatefulSetSpec
    spec: StatefulSetSpec
    # So many of the first ordinals are known to be in `new`.
    _taken = 0

    @property
    def strategy(self) -> str:
        return self.spec.update_strategy.name

    @property
    def rolls(self) -> bool:
        return self.strategy != "OnDelete"

    def update_errors(self, live: WorkloadManifest) -> FieldErrors:
        def fixed(spec: StatefulSetSpec) -> tuple[object, ...]:
            claims = [
                (each.metadata.name, each.metadata.labels, each.spec) for each in spec.volume_claim_templates
            ]
            return claims, spec.service_name, spec.pod_management_policy

        if fixed(self.spec) != fixed(live.spec(StatefulSetSpec)) or any(super().update_errors(live)):
            yield forbidden("spec", _ONLY_THESE_CHANGE)

    def start(self) -> None:
        for pod in self.pods(name for name in self._names() if name not in self.new and name not in self.old):
            node = self.cluster.get(Node, pod.spec.node_name)
            if pod.finished or (pod.terminating and not (node and node.is_lost)):
                self.simulation.queue.remove(pod)
            elif not pod.terminating:  # an orphan, which is adopted
                self.new[pod.name] = None
        # Pods below the partition keep their revision, so they are as current as they will get.
        held = [name for name in self._names(self._partition) if name in self.old]
        self.new |= {name: self.old.pop(name) for name in held}
        if held:
            self.notes.append(
                f"{self.manifest} has partition {self._partition}, "
                f"so this template is not tried on {listed(held)}."
            )
        self.is_update = not self.old.keys().isdisjoint(self._names())
        super().start()

    @property
    def placed(self) -> int:
        due = (name for name in self._names() if name in self.new)
        return sum(bool(pod.spec.node_name) and not pod.terminating for pod in self.pods(due))

    @property
    def surplus(self) -> int:
        return len(self.pods({*self.new, *self.old} - set(self._names())))

    @property
    def awaited(self) -> list[Pod]:
        return super().awaited + [
            pod for pod in self.pods(self._names()) if pod.terminating and pod.name not in self.new
        ]

    def next_pod(self) -> Pod:
        """Make the pod with the next ordinal, or in an update the first to be replaced."""
        if self.old and (updated := [name for name in self._names() if name in self.old]):
            return self._pod(updated[-1])
        self._taken = min(self._taken, len(self.new))
        while (name := f"{self.manifest.obj.name}-{self.spec.ordinals.start + self._taken}") in self.new:
            self._taken += 1
        return self._pod(name)

    def forget(self, name: str) -> None:
        super().forget(name)
        self._taken = 0

    def create_claims(self, pod: Pod) -> None:
        selected = self.spec.selector.get("matchLabels") or {}
        for name, template in self._claim_templates.items():
            labels = ((template.get("metadata") or {}).get("labels") or {}) | selected
            if create_claim(self.simulation, claim_from(template, f"{name}-{pod.name}", pod, labels=labels)):
                self.simulation.queue.note_change()  # another workload's pod may be waiting for it

    def step(self) -> bool:
        in_order = self.spec.pod_management_policy != "Parallel"
        names, acted = self._names(), False
        pods = {pod.metadata.name: pod for pod in self.pods(names)}
        for index, name in enumerate(names):
            if name not in pods:
                acted |= self._create_at(index, name)
            if in_order and not (name in pods and pods[name].is_ready):
                return acted
        if acted or self.refused:  # a failure ends the real controller's turn too
            return acted
        surplus = sorted(
            self.pods({*self.new, *self.old} - pods.keys()), key=lambda pod: (len(pod.name), pod.name)
        )
        if surplus and in_order:  # the highest goes first, unless it is unready and not the first that is
            top = surplus[-1]
            return self.delete([top] if top.is_ready or all(pod.is_ready for pod in surplus[:-1]) else [])
        return self.delete(surplus) or self.delete(
            self._due_for_update([pods[name] for name in reversed(names)])
        )

    def _due_for_update(self, highest_first: list[Pod]) -> list[Pod]:
        behaviours, old = self.simulation.behaviours, [pod for pod in highest_first if pod.name in self.old]
        if not behaviours.stateful_set_max_unavailable:
            first = next((pod for pod in highest_first if pod.name in self.old or not pod.is_ready), None)
            return [pod for pod in old[:1] if pod is first and not pod.terminating]
        allowed = max(self.spec.update_strategy.limits.unavailable(1, self.wanted, round_up=False), 1)
        spare = max(allowed - sum(not pod.is_ready for pod in highest_first), 0)
        old = [pod for pod in old if not pod.terminating]
        if behaviours.stateful_set_replaces_unready_first:
            return [pod for pod in old if not pod.is_ready] + [pod for pod in old if pod.is_ready][:spare]
        return old[:spare]

    def _create_at(self, index: int, name: str) -> bool:
        """Create a missing pod. Below the partition, it gets the revision from before the update."""
        self.forget(name)
        if index >= self._partition or (earlier := self._earlier_pod(name)) is None:
            return self.create(self._pod(name))
        if is_made := self.create(earlier[0], is_copy=earlier[1]):
            self.stale.add(name)
        return is_made

    def _earlier_pod(self, name: str) -> tuple[Pod, bool] | None:
        """Make a pod of the revision from before the update, if any, and tell whether it is a copy."""
        if (live := self.live) is None:
            return None
        settled = live.at(("status", "currentRevision"))
        latest = self._noted_revision or live.at(("status", "updateRevision"))
        models = [pod for pod in self.before if pod not in self.current and revision_of(pod) == settled]
        if settled != latest and models:
            model = next((pod for pod in models if pod.name == name), models[0]).unbound().renamed(name)
            own = self._pod(name)
            claims = own.spec.volumes[: len(self._claim_templates)]
            volumes = claims + tuple(
                each for each in model.spec.volumes if each.name not in self._claim_templates
            )
            labels = Labels({**model.labels, **_identity(name)})
            return replace(
                model.with_spec(volumes=volumes), metadata=replace(model.metadata, labels=labels)
            ), True
        if settled != latest or self.has_template_of(live):
            return None
        revision = {self.manifest.revision_label: settled or live.template_hash}
        return self._pod(name, with_added(live.template, self.sidecars), revision), False

    @property
    def _partition(self) -> int:
        return self.spec.update_strategy.limits.partition

    def _latest_revision(self, live: WorkloadManifest) -> str | None:
        return live.at(("status", "updateRevision")) or super()._latest_revision(live)

    def _names(self, count: int | None = None) -> list[str]:
        prefix, first = self.manifest.obj.name, self.spec.ordinals.start
        return [f"{prefix}-{n}" for n in range(first, first + (self.wanted if count is None else count))]

    def _pod(self, name: str, template: Document | None = None, revision: Document | None = None) -> Pod:
        template, claims = template or self.template, self._claim_templates
        volumes = [
            {"name": each, "persistentVolumeClaim": {"claimName": f"{each}-{name}"}} for each in claims
        ]
        volumes += [each for each in template["spec"].get("volumes") or () if each.get("name") not in claims]
        labels = _identity(name) | (revision or self.revision_labels)
        return self.maker.pod(template, name, self.manifest.obj, labels, volumes=volumes)

    @property
    def _new_revision(self) -> str:
        return f"{self.manifest.obj.name}-{super()._new_revision}"

    @property
    def _claim_templates(self) -> dict[str, Document]:
        names = (typed.metadata.name for typed in self.spec.volume_claim_templates)
        return dict(zip(names, self.manifest.at(("spec", "volumeClaimTemplates")) or (), strict=True))


def _identity(name: str) -> dict[str, str]:
    return {
        "statefulset.kubernetes.io/pod-name": name,
        "apps.kubernetes.io/pod-index": name.rpartition("-")[2],
    }
