"""cluster-autoscaler in the loop: each turn is one of its own, whose nodes arrive at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.autoscalers.cluster_autoscaler import loop
from kschedctl.autoscalers.cluster_autoscaler.estimator import equivalence_groups
from kschedctl.autoscalers.cluster_autoscaler.groups import Group, Survey
from kschedctl.autoscalers.cluster_autoscaler.limits import cluster_limits
from kschedctl.autoscalers.cluster_autoscaler.maxima import with_raised_maxima
from kschedctl.autoscalers.cluster_autoscaler.refusals import auto_provisioning, refusals_of, standstill
from kschedctl.autoscalers.cluster_autoscaler.scale_down import holds
from kschedctl.autoscalers.events import unsimulated
from kschedctl.autoscalers.fitting import disagreement
from kschedctl.autoscalers.interface import Autoscaler
from kschedctl.autoscalers.launches import launched_in_vain, seat
from kschedctl.autoscalers.records import CLUSTER_AUTOSCALER, Hold, Pool, Refusal, Why
from kschedctl.autoscalers.waiting import hopeless, waiting_pods
from kschedctl.framework.profile import Profile
from kschedctl.simulation.state import built_in_profile

_LACK = "the input does not show its node groups"
_ADVICE = "Add the ConfigMap cluster-autoscaler-status to the input."


class ClusterAutoscaler(Autoscaler):
    name = CLUSTER_AUTOSCALER
    # The cluster's generation, and the group of each node then.
    _membership: tuple[int, dict[str, Group]] = (-1, {})

    def reconcile(self) -> bool:
        if not waiting_pods(self.simulation):
            return False
        survey = Survey(self.simulation)
        if not survey.groups or not (pods := self._pods(survey)) or standstill(survey):
            return False
        if has_arrivals := loop.let_nodes_arrive(survey):
            survey = Survey(self.simulation)
        with loop.snapshot_of(survey, self._profile) as snapshot:
            plan = snapshot.fit_on_existing(pods)
            settled = {pod.key for pod, _ in plan} | launched_in_vain(self.cluster, self.name).keys()
            choice = loop.best_option(survey, snapshot, [pod for pod in pods if pod.key not in settled])
        if choice is None and not has_arrivals:
            return False
        seat(self.simulation, plan + (loop.grow(survey, choice) if choice else []))
        return True

    def refusals(self, pods: Sequence[Pod]) -> dict[str, list[Refusal]]:
        simulation, survey, found = self.simulation, Survey(self.simulation), dict[str, list[Refusal]]()
        halt = standstill(survey)
        for pod in pods:
            if what := loop.why_left_alone(survey, pod):
                least = survey.flags.cutoff
                advice = f"If it is worth a new node, give it a priority of {least} or more."
                ignored = Refusal(Why.IGNORED, self.name, None, f"{self.name} ignores {what}")
                found[pod.key] = [replace(ignored, advice=advice) if pod.priority < least else ignored]
            elif refusal := hopeless(simulation, self.name, pod) or halt:
                found[pod.key] = [refusal]
            elif not survey.groups:
                found[pod.key] = unsimulated(simulation, self.name, pod, _LACK, _ADVICE)
        if pods := [pod for pod in pods if pod.key not in found]:
            found |= self._by_group(survey, pods)
        return found

    def with_enough(self, limit: Refusal, pods: Sequence[Pod]) -> Refusal:
        return limit if limit.pool is None else with_raised_maxima(self, limit, limit.pool, pods)

    def pool_of(self, node: Node) -> Pool | None:
        group = self._group_of(node.name)
        return group.pool if group else None

    def holds(self, node: Node) -> list[Hold]:
        group = self._group_of(node.name)
        return holds(group, node) if group else []

    def above_minimum(self, node: Node) -> float:
        group = self._group_of(node.name)
        return group.size - group.status.min_size if group else 0

    def _by_group(self, survey: Survey, pods: Sequence[Pod]) -> dict[str, list[Refusal]]:
        found, limits = dict[str, list[Refusal]](), cluster_limits(survey)
        nodes, of_new_pools = launched_in_vain(self.cluster, self.name), auto_provisioning(survey)
        with loop.snapshot_of(survey, self._profile) as snapshot:
            nodes |= {pod.key: node for pod, node in snapshot.fit_on_existing(self._pods(survey))}
            replicas = equivalence_groups([pod for pod in pods if pod.key not in nodes])
            samples = [own[0] for own in replicas]
            by_group = [refusals_of(snapshot, group, limits, samples) for group in survey.groups]
        for own, refusals in zip(replicas, zip(*by_group, strict=True), strict=True):
            found |= {pod.key: [*refusals, *of_new_pools] for pod in own}
        for pod in (pod for pod in pods if pod.key in nodes):
            group = self._group_of(nodes[pod.key])
            name = group.status.name if group else None
            found[pod.key] = [disagreement(self.simulation, self.name, name, pod, nodes[pod.key])]
        return found

    def _pods(self, survey: Survey) -> list[Pod]:
        return [pod for pod in waiting_pods(self.simulation) if not loop.why_left_alone(survey, pod)]

    def _group_of(self, node: str) -> Group | None:
        if self._membership[0] != self.cluster.generation:
            groups = Survey(self.simulation).groups
            by_node = {each.name: group for group in groups for each in (*group.members, *group.launches)}
            self._membership = self.cluster.generation, by_node
        return self._membership[1].get(node)

    @cached_property
    def _profile(self) -> Profile:
        """Return the profile that it judges every pod by, whatever the pod's scheduler."""
        return built_in_profile(self.simulation.behaviours)
