"""PodDisruptionBudgets as preemption reads them: by their status, and for each node alone."""

from __future__ import annotations

from collections import Counter
from functools import cache

from kschedctl.api.maps import Labels
from kschedctl.api.pod import Pod
from kschedctl.api.policy import PodDisruptionBudget
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.selecting import selecting


class Budgets:
    def __init__(self, cluster: Cluster, *, stop_at_first: bool = False) -> None:
        @cache
        def covering(namespace: str, labels: Labels) -> list[PodDisruptionBudget]:
            budgets = selecting(cluster, PodDisruptionBudget, namespace, labels)
            return sorted(
                (budget for budget in budgets if budget.covers(labels)), key=lambda budget: budget.name
            )

        self._covering, self._stop_at_first = covering, stop_at_first
        self._has_any = cluster.has_any(PodDisruptionBudget)

    def violated_by(self, pods: list[Pod]) -> dict[Pod, tuple[str, ...]]:
        """Return the budgets that each pod's eviction would break, evicting in order from unspent budgets."""
        spent: Counter[PodDisruptionBudget] = Counter()
        violations: dict[Pod, tuple[str, ...]] = {}
        for pod in pods if self._has_any else ():
            for budget in self._covering(pod.metadata.namespace, pod.metadata.labels):
                if pod.name in (budget.status.disrupted_pods or ()):
                    continue
                spent[budget] += 1
                if spent[budget] > budget.status.disruptions_allowed:
                    violations[pod] = (*violations.get(pod, ()), budget.key)
                    if self._stop_at_first:
                        break
        return violations
