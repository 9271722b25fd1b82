"""The pods that Karpenter does not try to place, and the pools that it does not use."""

from __future__ import annotations

from kschedctl.api.autoscaling import NODE_CLASS_KINDS, NODE_POOL, NodePool
from kschedctl.api.pod import Pod
from kschedctl.api.selectors import Requirement, equalities
from kschedctl.autoscalers.karpenter.needs import Needs, required_terms
from kschedctl.autoscalers.karpenter.providers import Provider, provider_of
from kschedctl.autoscalers.karpenter.requirements import ABSENT, ALIASES
from kschedctl.autoscalers.karpenter.scheduler import Policy
from kschedctl.autoscalers.karpenter.stock import node_class_of
from kschedctl.autoscalers.karpenter.volumes import claim_fault
from kschedctl.autoscalers.records import KARPENTER, Refusal, Why
from kschedctl.autoscalers.waiting import why_ignored
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import label_column
from kschedctl.phrases import listed


def pod_fault(cluster: Cluster, provider: Provider, policy: Policy, pod: Pod) -> Refusal | None:
    if what := why_ignored(pod):
        return _ignoring(what)
    if node := pod.status.nominated_node_name:
        return _ignoring(f"a pod that waits for a preemption, as this one does on {node}", node)
    if Needs(pod).requirements.get(NODE_POOL) == ABSENT:
        return _ignoring(f"a pod that asks for a node without the label {NODE_POOL}", NODE_POOL)
    terms = required_terms(pod)
    if any(term.match_fields for term in terms):
        return _ignoring("a pod whose node affinity has matchFields")
    expressions = (each for term in terms for each in term.match_expressions)
    for each in (*equalities(pod.spec.node_selector), *expressions):
        if what := _requirement_fault(provider, each):
            return _ignoring(what, each.key)
    if fault := claim_fault(cluster, pod):
        claim, problem = fault
        summary = f"Karpenter ignores the pod, as its claim {claim} {problem}"
        return Refusal(Why.VOLUME, KARPENTER, None, summary, claim)
    if pod.spec.resource_claims and policy.ignores_device_claims:
        return _ignoring("a pod with resource claims")
    if pod.spec.resource_claims:
        return Refusal(Why.UNKNOWN, KARPENTER, None, "the devices of Karpenter's new nodes are not known")
    return None


def _ignoring(what: str, subject: str = "") -> Refusal:
    return Refusal(Why.IGNORED, KARPENTER, None, f"Karpenter ignores {what}", subject)


def _requirement_fault(provider: Provider, requirement: Requirement) -> str | None:
    key = ALIASES.get(requirement.key, requirement.key)
    if provider.is_restricted(key):
        return f"a pod that selects by {key}, which is reserved"
    known = provider.known_values(key)
    if known and requirement.operator == "In" and known.isdisjoint(requirement.values):
        return f"a pod that asks for {requirement}: the values are {listed(sorted(known))}"
    if requirement.operator in ("Gt", "Lt") and not "".join(requirement.values).isdecimal():
        return f"a pod that asks for {requirement}: the bound must be a number from 0"
    return None


def pool_fault(cluster: Cluster, pool: NodePool) -> Refusal | None:
    def refusal(why: Why, problem: str, advice: str = "") -> Refusal:
        return Refusal(why, KARPENTER, pool.name, f"pool {pool.name} {problem}", advice=advice)

    reference = pool.spec.template.spec.node_class_ref
    if pool.spec.replicas is not None:
        return refusal(Why.STATIC, f"has a fixed size of {pool.spec.replicas}, in spec.replicas")
    if pool.terminating:
        return refusal(Why.STATIC, "is being deleted")
    if _lacks_its_class(cluster, pool):
        return refusal(Why.NOT_READY, f"refers to {reference.kind} {reference.name}, which does not exist")
    # A pool that has never been stored, such as one in a manifest, has yet to get its status.
    if pool.status.condition("Ready").status == "True" or not (pool.status.conditions or pool.metadata.uid):
        return None
    node_class = node_class_of(cluster, pool)
    failing = [each for each in pool.status.conditions if each.status != "True" and each.type != "Ready"]
    causes = [f"{each.type} is {each.status}" for each in failing]
    causes = causes or [pool.status.condition("Ready").reason or "Karpenter has not marked it so"]
    if node_class and (ready := node_class.status.condition("Ready")).status == "False":
        causes.append(f"{reference.kind} {reference.name} has {ready.message or ready.reason}")
    advice = f"See why with kubectl describe nodepool/{pool.name} {reference.kind.lower()}/{reference.name}"
    return refusal(Why.NOT_READY, f"is not Ready: {listed(causes)}", f"{advice}.")


def _lacks_its_class(cluster: Cluster, pool: NodePool) -> bool:
    """Tell whether the class is missing from the cluster, and not merely from the input."""
    if provider_of(pool.spec.template.spec.node_class_ref).node_class is None or node_class_of(cluster, pool):
        return False
    has_nodes = label_column(cluster, NODE_POOL).among([pool.name]).any()
    return any(map(cluster.has_any, NODE_CLASS_KINDS)) and not has_nodes
