"""Argo Rollouts. Every pause is taken to end, and every analysis to pass."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated

from msgspec import Meta, field

from kschedctl.api.affinity import PREFERRED, REQUIRED
from kschedctl.api.changes import Edit, apply_edits
from kschedctl.api.controllers import Deployment
from kschedctl.api.meta import Document, Object, Value
from kschedctl.api.node import HOSTNAME
from kschedctl.api.operators import Count
from kschedctl.api.pod import Pod
from kschedctl.controllers.base import Controller
from kschedctl.controllers.lineage import revision_of
from kschedctl.controllers.making import with_added
from kschedctl.controllers.manifest import WorkloadManifest
from kschedctl.controllers.revision_sets import RevisionSet, RevisionSetsController
from kschedctl.controllers.specs import RollingUpdate, Spec
from kschedctl.sources.withheld import DIGEST_ANNOTATION

Weight = Annotated[int, Meta(ge=0)]


class _Preference(Value, frozen=True):
    weight: int = 1


class _AntiAffinity(Value, frozen=True):
    preferred: _Preference | None = field(default=None, name=PREFERRED)


class _CanaryScale(Value, frozen=True):
    replicas: Count | None = None
    weight: Weight | None = None


class _Step(Value, frozen=True):
    set_weight: Weight | None = None
    set_canary_scale: _CanaryScale | None = None


class _Routing(Value, frozen=True):
    max_traffic_weight: Annotated[int, Meta(ge=1)] = 100


class _Method(RollingUpdate, frozen=True):
    anti_affinity: _AntiAffinity | None = None
    traffic_routing: _Routing | None = None
    dynamic_stable_scale: bool = False
    min_pods_per_replica_set: Count = 0
    steps: tuple[_Step, ...] = ()


class _Strategy(Value, frozen=True):
    canary: _Method | None = None
    blue_green: _Method | None = None


class _WorkloadRef(Value, frozen=True):
    kind: str = ""
    name: str = ""
    scale_down: str = "never"


class RolloutSpec(Spec, frozen=True):
    strategy: _Strategy = _Strategy()
    paused: bool = False
    workload_ref: _WorkloadRef | None = None

    def field_errors(self) -> Iterator[str]:
        yield from super().field_errors()
        yield from (self.strategy.canary or RollingUpdate()).field_errors("strategy.canary")


class RolloutController(RevisionSetsController):
    spec_type = RolloutSpec
    spec: RolloutSpec
    # With `workloadRef`: what has the template, and its controller if its pods are to make way.
    lender: Object | None = None
    predecessor: Controller | None = None
    _stage = 0

    @property
    def strategy(self) -> str:
        if self.spec.strategy.blue_green is not None:
            return "BlueGreen"
        return "RollingUpdate" if self.spec.strategy.canary is None else "Canary"

    @property
    def rolling_update(self) -> _Method:
        return self.spec.strategy.blue_green or self.spec.strategy.canary or _Method()

    @property
    def rolls(self) -> bool:
        return not self.spec.paused

    def source_of(self, pod: Pod) -> Object:
        return self.lender or self.manifest.obj

    def representative_pods(self) -> list[Pod]:
        surge, unavailable = self.limits(self.wanted)
        if not (surge or self._keeps_both_sets):
            self.delete(self.first_to_go(self.old)[:unavailable])
        return [self.next_pod()]

    def resize(self) -> None:
        stable = self._stable_set
        if not self.rolls:
            (stable or self.latest).size = self.wanted
        elif stable is None and self._keeps_both_sets:
            self._resize(self.wanted, 0)
        elif not self._keeps_both_sets:
            self.roll()
        else:
            stages = list(self._stages())
            while self._stage + 1 < len(stages) and self._has_reached(*stages[self._stage]):
                self._stage += 1
            self._resize(*stages[self._stage])
        self._retire_predecessor()

    def _resize(self, new: int, stable: int) -> None:
        self.latest.size = new
        for each in self.earlier:  # an update that was cut short takes no traffic
            each.size = stable if each is self._stable_set else 0

    def _has_reached(self, new: int, stable: int) -> bool:
        is_sized = self._stable_set is not None and (self.latest.size, self._stable_set.size) == (new, stable)
        return is_sized and self.ready(self.latest.names) >= new

    def _stages(self) -> Iterator[tuple[int, int]]:
        """Yield the sizes of the new set and the stable one. Traffic shifts once the new pods are ready."""
        method, wanted, stable = self.rolling_update, self.wanted, self.wanted
        whole = method.traffic_routing.max_traffic_weight if method.traffic_routing else 100

        def pods_for(weight: int) -> int:
            count = max(-(-weight * wanted // whole), 0)
            return count and max(count, min(method.min_pods_per_replica_set, wanted))

        weight, scale = 0, _CanaryScale()
        for step in method.steps:
            weight, scale = (
                weight if step.set_weight is None else step.set_weight,
                step.set_canary_scale or scale,
            )
            new = (
                pods_for(weight if scale.weight is None else scale.weight)
                if scale.replicas is None
                else scale.replicas
            )
            yield new, stable
            yield new, (stable := pods_for(whole - weight) if method.dynamic_stable_scale else wanted)
        yield from ((wanted, stable), (wanted, 0))

    def _retire_predecessor(self) -> None:
        if self.predecessor is not None and self.spec.workload_ref is not None:
            missing = max(self.wanted - self.ready(self.new), 0)
            if not missing or self.spec.workload_ref.scale_down == "progressively":
                self.predecessor.wanted = min(self.predecessor.wanted, missing)

    @property
    def _keeps_both_sets(self) -> bool:
        return self.strategy == "BlueGreen" or self.rolling_update.traffic_routing is not None

    @cached_property
    def _stable_set(self) -> RevisionSet | None:
        """Return the earlier set that takes the traffic. It is None if this template's set does."""
        named = self.live and self.live.at(("status", "stableRS"))
        if named and any(revision_of(pod) == named for pod in self.current):
            return None
        sets = [each for each in self.earlier if each.model]
        return next(
            (each for each in sets if each.model and revision_of(each.model) == named), next(iter(sets), None)
        )

    @cached_property
    def template(self) -> Document:
        """Return the template, with the rule by which `antiAffinity` keeps new pods from the stable ones."""
        template = with_added(self.manifest.template, self.sidecars)
        rule, stable = self.rolling_update.anti_affinity, self._stable_set
        if rule is not None and stable is not None and stable.model is not None:
            same = {
                "key": self.manifest.revision_label,
                "operator": "In",
                "values": [revision_of(stable.model)],
            }
            term = {"labelSelector": {"matchExpressions": [same]}, "topologyKey": HOSTNAME}
            weighted = rule.preferred and {"weight": rule.preferred.weight, "podAffinityTerm": term}
            path = ("spec", "affinity", "podAntiAffinity", PREFERRED if weighted else REQUIRED)
            apply_edits(template, [Edit("append", path, weighted or term)])
        return template

    def _read(self, stored: Object) -> WorkloadManifest:
        manifest = WorkloadManifest(stored)
        reference = manifest.spec(RolloutSpec).workload_ref
        lender = reference and self.cluster.get(Deployment, reference.name, stored.namespace)
        return with_borrowed_template(manifest, WorkloadManifest(lender)) if lender else manifest

    def _current_pods(self) -> list[Pod]:
        # The controller adds to a ReplicaSet's template, so its own word on the revision comes first.
        named = self._noted_revision or (self.live and self.live.at(("status", "currentPodHash")))
        if self.live is not None and named and self.has_template_of(self.live):
            return [pod for pod in self.before if revision_of(pod) == named]
        return super()._current_pods()


def with_borrowed_template(rollout: WorkloadManifest, lender: WorkloadManifest) -> WorkloadManifest:
    """Fill in the template and the selector that a Rollout takes from its `workloadRef`."""
    spec = (
        {"selector": lender.at(("spec", "selector"))}
        | rollout.document["spec"]
        | {"template": lender.template}
    )
    document = rollout.document | {"spec": spec, "metadata": copy.deepcopy(rollout.document["metadata"])}
    if digest := lender.at(("metadata", "annotations", DIGEST_ANNOTATION)):
        apply_edits(document, [Edit("set", ("metadata", "annotations", DIGEST_ANNOTATION), digest)])
    return WorkloadManifest(rollout.obj, document)
