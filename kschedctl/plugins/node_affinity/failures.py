"""Which requirement a node does not meet, what it has instead, and how either could change."""

from __future__ import annotations

import itertools
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from kschedctl.api.affinity import PREFERRED, REQUIRED
from kschedctl.api.changes import Edit, Patch, as_written
from kschedctl.api.label_keys import is_managed_label, similar_key
from kschedctl.api.node import ARCH, CONTROL_PLANE, MASTER, OS
from kschedctl.api.paths import Path
from kschedctl.api.selectors import (
    NodeSelector,
    NodeSelectorTerm,
    PreferredSchedulingTerm,
    Requirement,
    equalities,
)
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.nodes import label_column, label_keys, matching, matching_term, meeting, name_column
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.failure import Failure, Floats, Pointer
from kschedctl.framework.remedy import IF_A_TYPO, MAX_CHANGES, Kind, Remedy
from kschedctl.framework.status import unresolvable
from kschedctl.phrases import counted, listed, near_miss, they_have

_RULES: Path = ("spec", "affinity", "nodeAffinity")
_TERMS: Path = (*_RULES, REQUIRED, "nodeSelectorTerms")
# arm64 is no slip for amd64.
_PLATFORMS = {"amd64", "arm64", "arm", "ppc64le", "s390x", "riscv64", "linux", "windows"}


def own_failures(cycle: Cycle, view: View) -> Iterator[Failure]:
    cluster, spec = cycle.cluster, cycle.pod.spec
    for requirement in equalities(spec.node_selector):
        where = ~meeting(cluster, (requirement,))[view.nodes]
        yield UnmetSelector(cycle, view, where, requirement, ("spec", "nodeSelector", requirement.key))
    if (required := spec.affinity.node_affinity.required) is None:
        return
    terms = required.node_selector_terms
    if len(terms) == 1 and not terms[0].is_empty:
        yield from _term_failures(cycle, view, terms[0], 0)
    else:
        yield NoTermMatches(cycle, view, ~matching(cluster, required)[view.nodes], required)


def _term_failures(cycle: Cycle, view: View, term: NodeSelectorTerm, index: int) -> Iterator[Unmet]:
    for i, requirement in enumerate(term.match_expressions):
        where = ~matching_term(cycle.cluster, NodeSelectorTerm((requirement,)))[view.nodes]
        yield UnmetExpression(cycle, view, where, requirement, (*_TERMS, index, "matchExpressions", i), term)
    for i, requirement in enumerate(term.match_fields):
        where = ~matching_term(cycle.cluster, NodeSelectorTerm((), (requirement,)))[view.nodes]
        yield UnmetField(cycle, view, where, requirement, (*_TERMS, index, "matchFields", i))


class Mismatch(Failure):
    status = unresolvable("node(s) didn't match Pod's node affinity/selector")

    @property
    def pointer(self) -> Pointer:
        return Pointer.SELECTOR

    def softened(self) -> Iterator[Remedy]:
        required = self.cycle.pod.spec.affinity.node_affinity.required
        if required is None or self.cycle.pod.is_daemon:  # its controller would pin it again
            return
        terms = [
            term
            for term in required.node_selector_terms
            if not term.is_empty and not any(r.parse_errors("") for r in term.match_expressions)
        ]
        edits = [Edit("remove", (*_RULES, REQUIRED))]
        if terms:
            preferred = [*self.cycle.pod.spec.affinity.node_affinity.preferred]
            preferred += [PreferredSchedulingTerm(100, term) for term in terms]
            edits.append(Edit("set", (*_RULES, PREFERRED), [as_written(term) for term in preferred]))
        summary = (
            "make the node affinity preferred instead of required" if terms else "drop the node affinity"
        )
        risk = "the pod leaves the nodes chosen for it, and may land on any"
        yield Remedy(
            Kind.LEAVE_POOL, "nodeAffinity", summary, self.editing(*edits), risk, 0.7 if terms else 0.9
        )


@dataclass(eq=False)
class Unmet(Mismatch):
    requirement: Requirement
    path: Path

    @abstractmethod
    def remedies(self, node: int) -> Iterator[Remedy]: ...

    def field(self) -> Path:
        return self.path


class UnmetLabel(Unmet):
    @property
    def pointer(self) -> Pointer:
        return Pointer.PLATFORM if self._is_platform else Pointer.SELECTOR

    @property
    def _is_platform(self) -> bool:
        return self.requirement.key.endswith((OS, ARCH))

    @cached_property
    def slips(self) -> Mask:
        return np.equal(self.gaps(), 0)

    def problem(self) -> str:
        wanted = self.requirement
        if wanted.operator == "DoesNotExist":
            return f"needs a node without the label {wanted.key}"
        return f"needs label {wanted}" if wanted.operator in ("In", "Exists") else f"needs {wanted}"

    def found(self, nodes: Ints) -> str:
        key = self.requirement.key
        values = label_column(self.cycle.cluster, key).distinct(nodes)
        if not (present := sorted(value or '""' for value in values if value is not None)):
            is_near = self.correction and not self.gaps()[nodes].any()
            return f"{they_have(nodes)} {self.correction if is_near else 'no such label'}"
        return f"{they_have(nodes)} {listed(present + ['no such label'] * (None in values), last='or')}"

    def gaps(self) -> Floats:
        if self.correction is None:
            return np.ones(len(self.view))
        return np.where(meeting(self.cycle.cluster, (self.correction,)), 0.0, 1.0)

    def notes(self, nodes: Ints) -> Iterator[str]:
        cluster, requirement = self.cycle.cluster, self.requirement
        if requirement.parse_errors(""):
            yield f"{requirement} can never match: the scheduler cannot read its value."
        elif self.correction is not None:
            count = counted(int(meeting(cluster, (self.correction,)).sum()), "node has", "nodes have")
            why = "Kubernetes renamed it." if self._is_renamed else "is it a typo?"
            yield f"No node has {requirement}, but {count} {self.correction}: {why}"
        elif not meeting(cluster, (requirement,)).any():
            yield f"No node in the cluster matches {requirement}."

    @cached_property
    def correction(self) -> Requirement | None:
        """Guess what the author meant, if no node has what they wrote."""
        cluster, wanted = self.cycle.cluster, self.requirement
        if wanted.operator not in ("In", "Exists") or meeting(cluster, (wanted,)).any():
            return None
        if self._is_platform and set(wanted.values) <= _PLATFORMS and "beta." not in wanted.key:
            return None
        if wanted.key == MASTER and (roles := set(label_column(cluster, CONTROL_PLANE).distinct()) - {None}):
            return replace(
                wanted, key=CONTROL_PLANE, values=tuple(sorted(map(str, roles)))[: len(wanted.values)]
            )
        if known := [value for value in label_column(cluster, wanted.key).distinct() if value is not None]:
            guess = replace(wanted, values=tuple(near_miss(value, known) or value for value in wanted.values))
        else:
            guess = replace(wanted, key=similar_key(wanted.key, label_keys(cluster)) or wanted.key)
        return guess if meeting(cluster, (guess,)).any() else None

    @property
    def _is_renamed(self) -> bool:
        key = self.requirement.key
        return bool(self.correction and self.correction.key != key) and (key == MASTER or "beta." in key)

    def advice(self) -> str:
        if self.correction is not None or not self.where.all():
            return ""
        if self._is_platform:
            return (
                f"Add a node with {self.requirement}, "
                "or run an image built for these nodes and drop the rule."
            )
        return (
            f"No node has {self.requirement}: bring up the nodes that should, if their pool is empty or gone."
        )

    def remedies(self, node: int) -> Iterator[Remedy]:
        wanted, target = self.requirement, self.node(node)
        value = target.labels.get(wanted.key)
        if self.correction is not None and self.slips[node]:
            changes = self.editing(*self.rewritten(self.correction))
            risk = "older clusters have only the old label" if self._is_renamed else IF_A_TYPO
            yield Remedy(
                Kind.CORRECT_TYPO, wanted.key, f"correct {wanted} to {self.correction}", changes, risk
            )
            return
        if self._is_platform and value is not None:  # the pod would be scheduled, and never start
            return
        if value is not None and (widened := self.widened(value)) is not None:
            yield self._leaving(f"change {wanted} to {widened}", *self.rewritten(widened))
        if value is None and wanted.operator in ("In", "Exists") and not is_managed_label(wanted.key):
            value = wanted.values[0] if wanted.values else "true"
            patch = Patch(target, (Edit("set", ("metadata", "labels", wanted.key), value),))
            risk = "do it only if the label is true of the node"
            yield Remedy(
                Kind.LABEL_NODE if self.where.all() else Kind.RELABEL_NODE,
                wanted.key,
                f"label {target.name} with {wanted.key}={value}",
                (patch,),
                risk,
            )
        yield from self.dropped()

    @abstractmethod
    def widened(self, value: str) -> Requirement | None:
        """Return the nearest requirement that admits this value."""

    @abstractmethod
    def rewritten(self, requirement: Requirement) -> Iterator[Edit]: ...

    def dropped(self) -> Iterator[Remedy]:
        yield self._leaving(f"drop the need for {self.requirement}", Edit("remove", self.path), size=0.9)

    def _leaving(self, summary: str, *edits: Edit, size: float = Remedy.size) -> Remedy:
        risk = f"the pod leaves the nodes chosen for it, and may depend on {self.requirement}"
        return Remedy(Kind.LEAVE_POOL, self.requirement.key, summary, self.editing(*edits), risk, size)


class UnmetSelector(UnmetLabel):
    def widened(self, value: str) -> Requirement:
        return replace(self.requirement, values=(value,))

    def rewritten(self, requirement: Requirement) -> Iterator[Edit]:
        yield Edit("set", (*self.path[:-1], requirement.key), requirement.values[0])
        if requirement.key != self.requirement.key:
            yield Edit("remove", self.path)


@dataclass(eq=False)
class UnmetExpression(UnmetLabel):
    term: NodeSelectorTerm

    def widened(self, value: str) -> Requirement | None:
        wanted = self.requirement
        if wanted.operator == "In":
            return replace(wanted, values=(*wanted.values, value))
        others = tuple(other for other in wanted.values if other != value)
        return replace(wanted, values=others) if wanted.operator == "NotIn" and others else None

    def rewritten(self, requirement: Requirement) -> Iterator[Edit]:
        yield Edit("set", self.path, as_written(requirement))

    def dropped(self) -> Iterator[Remedy]:
        yield from self.softened()
        # An empty term matches nothing.
        if len(self.term.match_expressions) + len(self.term.match_fields) > 1:
            yield from super().dropped()


class UnmetField(Unmet):
    @property
    def pointer(self) -> Pointer:
        return Pointer.NAME if self.requirement.operator == "In" else Pointer.SELECTOR

    def problem(self) -> str:
        names = listed(self.requirement.values, last="or")
        return f"the pod is {'pinned to' if self.requirement.operator == 'In' else 'barred from'} {names}"

    def notes(self, nodes: Ints) -> Iterator[str]:
        wanted = self.requirement
        if wanted.operator == "In" and not name_column(self.cycle.cluster).among(wanted.values).any():
            yield f"There is no node {listed(wanted.values, last='or')}."

    def remedies(self, node: int) -> Iterator[Remedy]:
        return self.softened()


@dataclass(eq=False)
class NoTermMatches(Mismatch):
    selector: NodeSelector

    @cached_property
    def slips(self) -> Mask:
        by_term = (
            np.logical_and.reduce([~each.where | each.slips for each in term]) for term in self._terms if term
        )
        return np.logical_or.reduce([np.zeros_like(self.where), *by_term]) & self.where  # type: ignore[no-any-return]

    def problem(self) -> str:
        return f"needs {self.selector}"

    def field(self) -> Path:
        return _TERMS

    def found(self, nodes: Ints) -> str:
        unmet = (failure for term in self._unmet(int(nodes[0])) for failure in term[:1])
        lacking = listed(dict.fromkeys(str(failure.requirement) for failure in unmet))
        return f"{self.node(int(nodes[0])).name} fails {lacking}" if lacking else ""

    def notes(self, nodes: Ints) -> Iterator[str]:
        for failures in self._terms:
            for failure in failures:
                yield from failure.notes(nodes)

    def remedies(self, node: int) -> Iterator[Remedy | tuple[Remedy, ...]]:
        for unmet in self._unmet(node):
            if 0 < len(unmet) <= MAX_CHANGES:
                yield from itertools.product(*(failure.remedies(node) for failure in unmet))
        yield from self.softened()

    @cached_property
    def _terms(self) -> list[list[Unmet]]:
        terms = self.selector.node_selector_terms
        return [list(_term_failures(self.cycle, self.view, term, i)) for i, term in enumerate(terms)]

    def _unmet(self, node: int) -> list[list[Unmet]]:
        return [[failure for failure in failures if failure.where[node]] for failures in self._terms]


@dataclass(eq=False)
class SchedulerEnforced(Failure):
    selector: NodeSelector

    status = unresolvable("node(s) didn't match scheduler-enforced node affinity")

    def problem(self) -> str:
        return f"the profile {self.cycle.profile.name} allows only {self.selector}"

    def field(self) -> Path:
        return ("spec", "schedulerName")

    def remedies(self, node: int) -> Iterator[Remedy]:
        for name in sorted(self.cycle.profile.scheduler_names - {self.cycle.profile.name}):
            changes = self.editing(Edit("set", self.field(), name))
            yield Remedy(
                Kind.DROP_RULE,
                "addedAffinity",
                f"switch to the profile {name}",
                changes,
                "all that profile's rules apply",
            )

    def advice(self) -> str:
        return "Check addedAffinity in the scheduler's config."
