"""Controllers that keep a number of interchangeable pods: ReplicaSets, Deployments and Jobs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from kschedctl.api.controllers import Job, ReplicaSet
from kschedctl.api.kinds import from_document
from kschedctl.api.meta import Document, Object, annotations_of
from kschedctl.api.pod import Pod
from kschedctl.api.syntax import parse_int64
from kschedctl.simulation.controllers.base import Controller, age_order
from kschedctl.workloads.blueprint import Pace


class ReplicaSetController(Controller):
    """Also for a ReplicationController."""

    @property
    def rolls(self) -> bool:
        return False

    @cached_property
    def wanted(self) -> int:
        live = self.live.spec.replicas if self.live else None
        counts = (self.context.replicas, self.blueprint.spec.replicas, live, len(self.before) or 1)
        return next(count for count in counts if count is not None)

    def next_pod(self) -> Pod:
        return self.from_template(self.generated_name(self.blueprint.obj.name), self.blueprint.obj, {})

    def reconcile(self) -> bool:
        return self.scale_to(self.wanted)

    def scale_to(self, count: int) -> bool:
        self.refused.clear()
        if (missing := count - len(self.new)) < 0:
            return self.delete(self.first_to_go(self.new)[:-missing])
        return any([self.create(self.next_pod()) for _ in range(missing)])  # noqa: C419 (all are tried)

    def first_to_go(self, names: Iterable[str]) -> list[Pod]:
        """The unscheduled and unready, the cheapest, those that share a node, and then the youngest."""
        pods = sorted(self.pods(names), key=age_order, reverse=True)
        neighbours = Counter(pod.spec.node_name for pod in self.pods({**self.old, **self.new}))

        def value(pod: Pod) -> tuple[int, ...]:
            cost = parse_int64(str(annotations_of(pod).get("controller.kubernetes.io/pod-deletion-cost")))
            return bool(pod.spec.node_name), pod.is_ready, cost or 0, -neighbours[pod.spec.node_name]

        return sorted(pods, key=value)

    def child(self, kind: type[Object], name: str, spec: Document, labels: Document) -> Object:
        """An object that this workload owns, and that owns the pods."""
        obj = self.blueprint.obj
        if (existing := self.cluster.get(kind, name, obj.namespace)) is not None:
            return existing
        owner = {
            "apiVersion": obj.group_version,
            "kind": self.blueprint.kind,
            "name": obj.name,
            "controller": True,
        }
        metadata = {"name": name, "namespace": obj.namespace, "labels": labels, "ownerReferences": [owner]}
        self.cluster.put(made := from_document(kind, {"metadata": metadata, "spec": spec}, obj.origin))
        return made


class DeploymentController(ReplicaSetController):
    """Also for an Argo Rollout, without its pauses."""

    # How many pods the new ReplicaSet has been told to have.
    _target = 0

    @property
    def rolls(self) -> bool:
        return True

    def next_pod(self) -> Pod:
        owner = self._replica_set
        return self.from_template(self.generated_name(owner.name), owner, self._hash_label)

    def reconcile(self) -> bool:
        if not (old := self.pods(self.old)):
            return self.scale_to(self.wanted)
        if self.blueprint.spec.strategy.type == "Recreate":
            return self.delete(old)
        surge, unavailable = self._pace
        self._target = max(self._target, min(self.wanted, self.wanted + surge - len(old)))
        if self.scale_to(self._target):
            return True
        # Old pods go for as long as enough pods stay available. Unready ones add nothing to that.
        ready_old, ready_new, floor = self.ready(self.old), self.ready(self.new), self.wanted - unavailable
        unready = min(len(old) - ready_old, max(len(old) + ready_new - floor, 0))
        return self.delete(self.first_to_go(self.old)[: unready + max(ready_old + ready_new - floor, 0)])

    @cached_property
    def _pace(self) -> tuple[int, int]:
        strategy = self.blueprint.spec.strategy
        pace = (
            Pace("100%", 0) if strategy.blue_green is not None else strategy.canary or strategy.rolling_update
        )
        surge = self.blueprint.share(pace.max_surge, "25%", self.wanted, round_up=True)
        unavailable = self.blueprint.share(pace.max_unavailable, "25%", self.wanted, round_up=False)
        return surge, min(unavailable or int(not surge), self.wanted)

    @cached_property
    def _hash_label(self) -> dict[str, str]:
        label = "rollouts-pod-template-hash" if self.blueprint.kind == "Rollout" else "pod-template-hash"
        return {label: self.revision(label)}

    @cached_property
    def _replica_set(self) -> Object:
        selector, (revision,) = self.blueprint.spec.selector, self._hash_label.values()
        narrowed = selector | {"matchLabels": {**(selector.get("matchLabels") or {}), **self._hash_label}}
        return self.child(
            ReplicaSet, f"{self.blueprint.obj.name}-{revision}", {"selector": narrowed}, self._hash_label
        )


class JobController(ReplicaSetController):
    """The pods that run at once. For a CronJob, those of one more run."""

    @cached_property
    def wanted(self) -> int:
        spec = self.blueprint.spec
        conditions = (self.live and self.live.at(("status", "conditions"))) or ()
        has_ended = any(
            c.get("type") in ("Complete", "Failed") and c.get("status") == "True" for c in conditions
        )
        if spec.suspend or self.blueprint.at(("spec", "suspend")) or has_ended:
            return 0
        parallelism = spec.parallelism if self.context.replicas is None else self.context.replicas
        succeeded = (self.live and self.live.at(("status", "succeeded"))) or 0
        return (
            parallelism
            if spec.completions is None
            else max(min(parallelism, spec.completions - succeeded), 0)
        )

    def start(self) -> None:
        if self.blueprint.kind == "CronJob":
            self.new.clear()
        super().start()

    def next_pod(self) -> Pod:
        job = self._job
        uid = job.metadata.uid or self.blueprint.revision
        labels = {
            f"{prefix}{key}": value
            for prefix in ("batch.kubernetes.io/", "")
            for key, value in (("job-name", job.name), ("controller-uid", uid))
        }
        if self.blueprint.spec.completion_mode != "Indexed":
            return self.from_template(self.generated_name(job.name), job, labels)
        index = str(len(self.new) + len(self.refused))
        labels["batch.kubernetes.io/job-completion-index"] = index
        return self.from_template(self.generated_name(f"{job.name}-{index}"), job, labels)

    @cached_property
    def _job(self) -> Object:
        obj = self.blueprint.obj
        return obj if isinstance(obj, Job) else self.child(Job, f"{obj.name}-next", {}, {})
