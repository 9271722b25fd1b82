"""Jobs and CronJobs: the pods that run at once."""

from __future__ import annotations

from functools import cached_property

from kschedctl.admission.field_errors import FieldError, FieldErrors
from kschedctl.api.controllers import Job
from kschedctl.api.meta import Object, annotations_of
from kschedctl.api.pod import Pod
from kschedctl.controllers.base import IMMUTABLE
from kschedctl.controllers.hooks import is_hook
from kschedctl.controllers.manifest import WorkloadManifest
from kschedctl.controllers.replica_set import ReplicaSetController
from kschedctl.controllers.revisions import Revision
from kschedctl.controllers.specs import JobSpec

# Argo CD and Flux are told by these to delete a Job that has changed, and to create it anew.
_FORCING = {"argocd.argoproj.io/sync-options": "force=true", "kustomize.toolkit.fluxcd.io/force": "enabled"}
# A Job that has never been resumed may still be steered by these.
_STEERING = ("affinity", "nodeSelector", "tolerations", "schedulingGates")


class JobController(ReplicaSetController):
    """Makes the pods of a Job, or of one more run of a CronJob."""

    spec_type = JobSpec
    spec: JobSpec

    @cached_property
    def wanted(self) -> int:
        spec, job = self.spec, self._under_way
        has_ended = job is not None and any(
            each.type in ("Complete", "Failed") and each.status == "True" for each in job.status.conditions
        )
        if spec.suspend or self.manifest.at(("spec", "suspend")) or has_ended:
            return 0
        parallelism = spec.parallelism if self.replicas is None else self.replicas
        if spec.completions is None:
            return parallelism
        succeeded = job and self.live and self.live.at(("status", "succeeded"))
        return max(min(parallelism, spec.completions - (succeeded if isinstance(succeeded, int) else 0)), 0)

    def update_errors(self, live: WorkloadManifest) -> FieldErrors:
        marks = {**annotations_of(self.manifest.obj), **self.manifest.obj.labels}
        is_forced = any(word in str(marks.get(key)).lower() for key, word in _FORCING.items())
        if self.manifest.kind != "Job" or is_forced or is_hook(self.manifest.obj):
            return
        now, then = self.spec, live.spec(JobSpec)
        is_elastic = now.completion_mode == "Indexed" and now.completions == now.parallelism
        changed = {
            "completions": _completions(self.manifest) != _completions(live) and not is_elastic,
            "template": not (self.has_template_of(live) or self._only_steers(live)),
            "completionMode": (now.completion_mode == "Indexed") != (then.completion_mode == "Indexed"),
            "podFailurePolicy": _actions(now) != _actions(then),
            "backoffLimitPerIndex": now.backoff_limit_per_index != then.backoff_limit_per_index,
        }
        yield from (
            FieldError(f"spec.{name}", "Invalid value", detail=IMMUTABLE) for name in changed if changed[name]
        )

    def _only_steers(self, live: WorkloadManifest) -> bool:
        if not live.at(("spec", "suspend")) or live.at(("status", "startTime")):
            return False
        free = _STEERING + ("containers", "initContainers") * self.simulation.behaviours.suspended_jobs_resize
        now, then = (
            {k: v for k, v in each.template.get("spec", {}).items() if k not in free}
            for each in (self.manifest, live)
        )
        return Revision({"spec": now}, None).is_alike(Revision({"spec": then}, None))

    def start(self) -> None:
        policy = self.manifest.at(("spec", "concurrencyPolicy"))
        if self.manifest.kind == "CronJob" and policy not in ("Forbid", "Replace"):
            self.new.clear()  # the runs overlap
        elif self._under_way is None:
            self.delete(self.before)
        super().start()

    def next_pod(self) -> Pod:
        job, spec = self._job, self.spec
        uid = job.metadata.uid or self.manifest.template_hash
        labels = {
            f"{prefix}{key}": value
            for prefix in (() if spec.manual_selector else ("batch.kubernetes.io/", ""))
            for key, value in (("job-name", job.name), ("controller-uid", uid))
        }
        if spec.completion_mode != "Indexed":
            return self.from_template(self.maker.name(job.name), job, labels)
        index = str(len(self.new) + len(self.refused))
        labels["batch.kubernetes.io/job-completion-index"] = index
        return self.from_template(self.maker.name(f"{job.name}-{index}"), job, labels)

    @cached_property
    def _under_way(self) -> Job | None:
        """Return the stored Job, if this is still that one. Another template means a new Job."""
        if is_hook(self.manifest.obj) or self.live is None or not isinstance(self.live.obj, Job):
            return None
        return self.live.obj if self.has_template_of(self.live) else None

    @cached_property
    def _job(self) -> Object:
        obj = self.manifest.obj
        return self._under_way or (
            obj if isinstance(obj, Job) else self.child(Job, f"{obj.name}-next", {}, {})
        )


def _completions(job: WorkloadManifest) -> object:
    """Return the completions, which are 1 by default unless `parallelism` is set."""
    given = job.at(("spec", "completions"))
    return 1 if given is None and job.at(("spec", "parallelism")) is None else given


def _actions(spec: JobSpec) -> list[str]:
    return [rule.action for rule in spec.failure_rules]
