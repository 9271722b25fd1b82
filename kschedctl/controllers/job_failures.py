"""Whether a Job survives the loss of a pod. An eviction counts against its retries."""

from __future__ import annotations

from kschedctl.api.controllers import Job
from kschedctl.api.meta import annotations_of
from kschedctl.api.pod import Pod
from kschedctl.api.syntax import parse_int64
from kschedctl.controllers.manifest import WorkloadManifest
from kschedctl.controllers.specs import FailureRule, JobSpec
from kschedctl.phrases import counted
from kschedctl.simulation.hindrances import Hindrance, HindranceCode

# What a container exits with on SIGKILL and on SIGTERM.
_SIGNALLED = (137, 143)
_DEFAULT_BACKOFF_LIMIT = 6
_ADVICE = (
    "Wait for the Job to end. For later ones, add a podFailurePolicy rule with the action Ignore "
    "for the condition DisruptionTarget."
)


class Retries:
    """What is left of one Job's patience."""

    def __init__(self, job: Job) -> None:
        manifest = WorkloadManifest(job)
        self._name, self._spec = str(manifest), manifest.spec(JobSpec)
        failed = manifest.at(("status", "failed"))
        self._failures, self._failed_indexes = failed if isinstance(failed, int) else 0, 0
        self._evictions: dict[str, int] = {}
        # Once it is set, the Job has failed, and stops all its pods.
        self.ending: Hindrance | None = None

    @property
    def awaits_termination(self) -> bool:
        """Tell whether a pod is replaced only once its kubelet has reported it dead."""
        return self._spec.pod_replacement_policy == "Failed" or self._spec.pod_failure_policy is not None

    def lose(self, pod: Pod) -> Hindrance | None:
        """Count an eviction, and return what keeps the pod from being replaced, if anything."""
        spec = self._spec
        action = next((rule.action for rule in spec.failure_rules if _matches_eviction(rule)), "Count")
        if self.ending is not None or action == "Ignore":
            return self.ending
        self._failures += 1
        limit = (
            _DEFAULT_BACKOFF_LIMIT
            if spec.backoff_limit is None and spec.backoff_limit_per_index is None
            else spec.backoff_limit
        )
        if action == "FailJob":
            self.ending = self._hindrance("would fail: its podFailurePolicy says FailJob for an evicted pod")
        elif limit is not None and self._failures > limit:
            self.ending = self._hindrance(
                f"would fail: that makes {counted(self._failures, 'failed pod')}, "
                f"and its backoffLimit is {limit}"
            )
        elif spec.backoff_limit_per_index is not None:
            return self._lose_index(pod, spec.backoff_limit_per_index if action == "Count" else 0)
        return self.ending

    def _lose_index(self, pod: Pod, limit: int) -> Hindrance | None:
        earlier = (
            parse_int64(str(annotations_of(pod).get("batch.kubernetes.io/job-index-failure-count"))) or 0
        )
        self._evictions[pod.name] = self._evictions.get(pod.name, earlier) + 1
        if self._evictions[pod.name] <= limit:
            return None
        self._failed_indexes += 1
        if (most := self._spec.max_failed_indexes) is not None and self._failed_indexes > most:
            self.ending = self._hindrance(f"would fail: its maxFailedIndexes is {most}")
        return self.ending or self._hindrance(
            "would fail this pod's index, which has no retry left under backoffLimitPerIndex"
        )

    def _hindrance(self, fate: str) -> Hindrance:
        return Hindrance(HindranceCode.JOB_FAILS, f"{self._name} {fate}", self._name, _ADVICE)


def _matches_eviction(rule: FailureRule) -> bool:
    if (codes := rule.on_exit_codes) is not None:
        return all((code in codes.values) == (codes.operator == "In") for code in _SIGNALLED)
    return any(
        each.type == "DisruptionTarget" and each.status in ("", "True") for each in rule.on_pod_conditions
    )
