"""Which pods a node lacks or has too near, and whose rule says so."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from kschedctl.api.affinity import PREFERRED, REQUIRED, PodAffinityTerm, WeightedPodAffinityTerm
from kschedctl.api.changes import Edit, as_written
from kschedctl.api.controllers import TEMPLATE_HASH, DaemonSet, Job, ReplicaSet, StatefulSet
from kschedctl.api.label_keys import similar_key
from kschedctl.api.node import HOSTNAME
from kschedctl.api.paths import Path, value_at
from kschedctl.api.pod import Pod
from kschedctl.api.selectors import Requirement
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.measures import Selected, identity, pods_counted
from kschedctl.cluster.nodes import label_keys
from kschedctl.cluster.topology import Topology
from kschedctl.framework.failure import Barrier, Failure, Pointer, pod_name
from kschedctl.framework.remedy import IF_A_TYPO, Kind, Remedy, moving
from kschedctl.framework.status import unresolvable, unschedulable
from kschedctl.phrases import listed, near_miss, they_have
from kschedctl.plugins.inter_pod_affinity.terms import SelectedByAll, ViolatedTerms, rules_of
from kschedctl.plugins.revisions import revision_label_against


def _place(key: str) -> str:
    return "on the node" if key == HOSTNAME else f"in the same {key}"


def _same_domain(failure: Failure, key: str, nodes: Ints | int) -> Mask:
    """Return all the nodes that share a topology domain with these."""
    topology = Topology.of(failure.cycle.cluster, key)
    chosen = failure.mask(nodes).astype(int)
    return topology.shared(chosen) > 0


@dataclass(eq=False)
class OwnTerm(Failure):
    """A failure of one of the incoming pod's own required terms."""

    group: str
    index: int
    term: PodAffinityTerm

    def field(self) -> Path:
        return ("spec", "affinity", self.group, REQUIRED, self.index)

    def softened(self, risk: str) -> Iterator[Remedy]:
        pod = self.cycle.pod
        try:
            written = value_at(pod.document(), self.field())
        except LookupError:
            return
        preferred = as_written(WeightedPodAffinityTerm(100)) | {"podAffinityTerm": written}
        changes = self.editing(
            Edit("remove", self.field()), Edit("append", (*self.field()[:3], PREFERRED), preferred)
        )
        rule = "affinity" if self.group == "podAffinity" else "anti-affinity"
        summary = f"make the {rule} to {self.term.label_selector or 'no pod'} preferred instead of required"
        yield Remedy(Kind.SOFTEN_RULE, self.group, summary, changes, risk)

    def setting(
        self, path: Path, value: object, summary: str, risk: str = IF_A_TYPO, kind: Kind = Kind.CORRECT_TYPO
    ) -> Remedy:
        return Remedy(
            kind, self.group, summary, self.editing(Edit("set", (*self.field(), *path), value)), risk
        )


@dataclass(eq=False)
class AffinityUnmet(OwnTerm):
    partners: SelectedByAll

    status = unresolvable("node(s) didn't match pod affinity rules")

    @property
    def pointer(self) -> Pointer:
        return Pointer.AFFINITY

    @cached_property
    def anchors(self) -> list[Pod]:
        """List the pods that this one may be near."""
        return pods_counted(self.cycle.cluster, self.partners)

    def problem(self) -> str:
        if self.term.label_selector is None:
            return "its affinity term has no labelSelector"
        return f"needs a pod with {self.term.label_selector} {_place(self.term.topology_key)}"

    def found(self, nodes: Ints) -> str:
        has_key = Topology.of(self.cycle.cluster, self.term.topology_key).has_key[nodes]
        return "" if has_key.any() else f"{they_have(nodes)} no label {self.term.topology_key}"

    def notes(self, nodes: Ints) -> Iterator[str]:
        cluster, own = self.cycle.cluster, self.partners.terms[self.index]
        if own.selector is None:
            yield "An affinity term without a labelSelector matches no pod."
        elif partners := self.anchors:
            places = listed(f"{pod.key} on {pod.spec.node_name}" for pod in partners)
            yield f"The pods that it can join: {places}."
        elif all(pods_counted(cluster, term) for term in self.partners.terms):
            yield "Each affinity term matches some pod, but one and the same pod must match all of them."
        elif not pods_counted(cluster, own):
            scope = f" in namespace {listed(sorted(own.namespaces), last='or')}" if own.namespaces else ""
            outside = listed(pod.key for pod in self._in_other_namespaces())
            hint = f" The term does not look into other namespaces, where {outside} would match."
            yield f"No pod with {own.selector}{scope} is on any node.{hint if outside else ''}"

    def remedies(self, node: int) -> Iterator[Remedy]:
        cluster, term, own = self.cycle.cluster, self.term, self.partners.terms[self.index]
        if not Topology.of(cluster, term.topology_key).has_key.any():
            if meant := similar_key(term.topology_key, label_keys(cluster)):
                yield self.setting(("topologyKey",), meant, f"correct the topologyKey to {meant}")
        elif not pods_counted(cluster, own):
            near = _same_domain(self, term.topology_key, node)
            for name in sorted({pod.namespace for pod in self._in_other_namespaces(near)})[:1]:
                # A term that names no namespace looks into the pod's own, and must go on doing so.
                is_implied = not term.namespaces and term.namespace_selector is None
                names = [*([self.cycle.pod.namespace] if is_implied else term.namespaces), name]
                risk = "those pods may be another team's, with the same labels by chance"
                yield self.setting(
                    ("namespaces",), names, f"let the affinity look into namespace {name}", risk
                )
            yield from self._typo_remedies(own)
        elif all(
            cluster.nodes[cluster.node_of[cluster.pod_row(pod)]].spec.unschedulable for pod in self.anchors
        ):
            yield from moving(self.anchors[:1], Kind.MOVE_ANCHOR)
        yield from self.softened("the pod may land far from the pods that it needs")

    def advice(self) -> str:
        if self.term.label_selector is None:
            return "Give the affinity term a labelSelector."
        if self.anchors:
            return ""
        return f"Check that the pods with {self.term.label_selector} are deployed, and scheduled themselves."

    def _in_other_namespaces(self, nodes: Mask | None = None) -> list[Pod]:
        return pods_counted(
            self.cycle.cluster, replace(self.partners.terms[self.index], namespaces=None), nodes
        )

    def _typo_remedies(self, own: Selected) -> Iterator[Remedy]:
        others = self.cycle.cluster.pods.values(identity)
        for key, value in own.selector.match_labels.items() if own.selector else ():
            known = {pod.labels[key] for pod in others if key in pod.labels}
            if value not in known and (meant := near_miss(value, known)):
                yield self.setting(
                    ("labelSelector", "matchLabels", key), meant, f"correct {key}={value} to {key}={meant}"
                )


@dataclass(eq=False)
class AntiAffinityUnmet(OwnTerm):
    rivals: Selected

    status = unschedulable("node(s) didn't match pod anti-affinity rules")
    barrier = Barrier.CROWDED

    def problem(self) -> str:
        place = _place(self.term.topology_key)
        return f"its anti-affinity forbids a pod with {self.term.label_selector} {place}"

    def found(self, nodes: Ints) -> str:
        return f"found {listed(map(pod_name, self.near(nodes)), 2)}"

    def notes(self, nodes: Ints) -> Iterator[str]:
        if (label := self._revision_label(nodes)) == TEMPLATE_HASH:  # only Deployments surge by default
            yield (
                f"Pods of another revision ({label}) hold the places, "
                "so a rollout that starts a new pod before it stops an old one cannot go on. "
                "A maxUnavailable of 1 or more lets it stop one first."
            )

    def remedies(self, node: int) -> Iterator[Remedy]:
        if (label := self._revision_label(node)) and self.cycle.behaviours.pod_affinity_label_keys:
            term = replace(self.term, match_label_keys=(*self.term.match_label_keys, label))
            summary = f"add {label} to the anti-affinity's matchLabelKeys"
            risk = "old and new pods may be together during a rollout"
            if self.cycle.pod.metadata.uid and term.label_selector:  # a stored pod has its keys merged
                own = Requirement(label, "In", (self.cycle.pod.labels[label],))
                merged = replace(term, label_selector=term.label_selector.narrowed([own]))
                yield self.setting((), as_written(merged), summary, risk, Kind.REFINE_RULE)
            else:
                keys = list(term.match_label_keys)
                yield self.setting(("matchLabelKeys",), keys, summary, risk, Kind.REFINE_RULE)
        yield from moving(self.near(node))
        yield from self.softened("the pods may end up together")

    def near(self, nodes: Ints | int) -> list[Pod]:
        return self.blamed(self.rivals, _same_domain(self, self.term.topology_key, nodes))

    def _revision_label(self, nodes: Ints | int) -> str | None:
        return revision_label_against(self.cycle.pod, self.near(nodes))


@dataclass(eq=False)
class ExistingAntiAffinityUnmet(Failure):
    objectors: ViolatedTerms

    status = unschedulable("node(s) didn't satisfy existing pods anti-affinity rules")
    barrier = Barrier.CROWDED

    def problem(self) -> str:
        return f"a pod {_place(self.objectors.key)} has anti-affinity to this one"

    def field(self) -> Path:
        return ("metadata", "labels")

    def found(self, nodes: Ints) -> str:
        pods = self._near(nodes)
        selectors = listed(dict.fromkeys(str(term.label_selector) for term in self._terms(pods)), 2)
        return (
            f"{listed(map(pod_name, pods), 2)} {'keeps' if len(pods) == 1 else 'keep'} away from {selectors}"
        )

    def remedies(self, node: int) -> Iterator[Remedy]:
        pod, objectors = self.cycle.pod, self._near(node)
        yield from moving(objectors)
        # A label that the objectors carry too is the workload's own, and its controller selects by it.
        for key, value in pod.labels.items():
            others = {name: kept for name, kept in pod.labels.items() if name != key}
            is_own = key in self._selected_keys() or any(
                other.labels.get(key) == value for other in objectors
            )
            if not (is_own and pod.controller) and not any(
                t.selects_labels(others) for t in self._terms(objectors)
            ):
                changes = self.editing(Edit("remove", (*self.field(), key)))
                risk = "it defeats the other pods' rule, and Services or controllers may select by the label"
                yield Remedy(Kind.DROP_RULE, key, f"remove the pod's label {key}={value}", changes, risk)

    def _near(self, nodes: Ints | int) -> list[Pod]:
        return self.blamed(self.objectors, _same_domain(self, self.objectors.key, nodes))

    def _selected_keys(self) -> set[str]:
        """Return the label keys that the pod's workload selects by, which its template must keep."""
        pod, cluster = self.cycle.pod, self.cycle.cluster
        owners = (
            cluster.get(kind, pod.controller.name, pod.namespace)
            for kind in (ReplicaSet, StatefulSet, DaemonSet, Job)
            if pod.controller and pod.controller.kind == kind.__name__
        )
        selectors = (owner.spec.selector for owner in owners if owner and owner.spec.selector)
        return {requirement.key for selector in selectors for requirement in selector.requirements}

    def _terms(self, pods: list[Pod]) -> list[PodAffinityTerm]:
        violated_terms = map(self.objectors.incoming.violated_terms, dict.fromkeys(map(rules_of, pods)))
        return [term for terms in violated_terms for term in terms if term.topology_key == self.objectors.key]
