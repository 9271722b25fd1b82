"""Why a hard spread constraint rules a node out, and how it could be met or eased."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kschedctl.api.affinity import SOFT
from kschedctl.api.changes import Edit
from kschedctl.api.label_keys import similar_key
from kschedctl.api.node import untolerated
from kschedctl.api.paths import Path
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.nodes import label_keys, tolerated_by
from kschedctl.framework.failure import Barrier, Failure, Floats
from kschedctl.framework.remedy import IF_A_TYPO, Kind, Remedy, is_movable, moving
from kschedctl.framework.status import unresolvable, unschedulable
from kschedctl.phrases import counted, listed
from kschedctl.plugins.pod_topology_spread.skew import Tally
from kschedctl.plugins.revisions import revision_label_against

_REASON = "node(s) didn't match pod topology spread constraints"


@dataclass(eq=False)
class SpreadFailure(Failure):
    tally: Tally

    @property
    def key(self) -> str:
        return self.tally.constraint.rule.topology_key

    def field(self) -> Path:
        index = self.tally.constraint.index
        return () if index is None else ("spec", "topologySpreadConstraints", index)

    def advice(self) -> str:
        return (
            "" if self.field() else "Check PodTopologySpread's defaultConstraints in the scheduler's config."
        )

    def setting(
        self, name: str, value: object, summary: str, kind: Kind, risk: str, size: float = 0.5
    ) -> Iterator[Remedy]:
        if self.field():
            edit = Edit("remove" if value is None else "set", (*self.field(), name), value)
            yield Remedy(kind, name, summary, self.editing(edit), risk, size)

    def softened(self) -> Iterator[Remedy]:
        if not self.field():
            return
        risk = "replicas may end up together"
        rules = self.cycle.pod.spec.topology_spread_constraints
        if any((rule.topology_key, rule.when_unsatisfiable) == (self.key, SOFT) for rule in rules):
            changes = self.editing(Edit("remove", self.field()))
            yield Remedy(
                Kind.DROP_RULE, self.key, f"keep only the {SOFT} spread over {self.key}", changes, risk
            )
            return
        edits = [Edit("set", (*self.field(), "whenUnsatisfiable"), SOFT)]
        if self.tally.constraint.rule.min_domains is not None:  # which only a hard constraint may have
            edits.append(Edit("remove", (*self.field(), "minDomains")))
        yield Remedy(
            Kind.SOFTEN_RULE, self.key, f"make the spread over {self.key} {SOFT}", self.editing(*edits), risk
        )


class MissingKey(SpreadFailure):
    status = unresolvable(f"{_REASON} (missing required label)")

    def problem(self) -> str:
        return f"the label {self.key}, which the pod spreads over, is missing"

    def notes(self, nodes: Ints) -> Iterator[str]:
        if not self.tally.constraint.topology.has_key.any():
            meant = self._meant()
            yield f"No node has the topologyKey {self.key}" + (f"; they have {meant}." if meant else ".")

    def remedies(self, node: int) -> Iterator[Remedy]:
        if meant := self._meant():
            yield from self.setting(
                "topologyKey", meant, f"correct the topologyKey to {meant}", Kind.CORRECT_TYPO, IF_A_TYPO
            )
        yield from self.softened()

    def _meant(self) -> str | None:
        in_use = self.tally.constraint.topology.has_key.any()
        return None if in_use else similar_key(self.key, label_keys(self.cycle.cluster))


@dataclass(eq=False)
class Skewed(SpreadFailure):
    skews: Ints

    status = unschedulable(_REASON)
    barrier = Barrier.CROWDED

    def problem(self) -> str:
        return f"spread over {self.key} allows a skew of {self.tally.constraint.rule.max_skew}"

    def found(self, nodes: Ints) -> str:
        skews = self.skews[nodes]
        return f"it would be {skews.min()}{' or more' * bool(np.ptp(skews))}"

    def gaps(self) -> Floats:
        return np.asarray(1 - self.tally.constraint.rule.max_skew / self.skews.clip(min=1))

    def notes(self, nodes: Ints) -> Iterator[str]:
        tally, constraint = self.tally, self.tally.constraint
        domains = sorted(tally.domains, key=lambda domain: (tally.counts[domain], self._name(domain)))
        counts = listed((f"{self._name(domain)} has {tally.counts[domain]}" for domain in domains), 5)
        if counts:
            yield f"Pods with {constraint.selected.selector}, by {self.key}: {counts}.{self._allowed_note()}"
        if tally.too_few_domains and constraint.rule.min_domains:
            yield (
                f"minDomains is {constraint.rule.min_domains} but the pod's nodes span only "
                f"{counted(len(tally.domains), 'domain')}, so the emptiest is taken to hold 0."
            )
        if barred := self._barred_domains():
            node = self.node(int((tally.eligible & (constraint.topology.domain_of == barred[0])).argmax()))
            taint = untolerated(node.spec.taints, self.cycle.pod.spec.tolerations)[0]
            yield (
                f"The pod cannot enter {listed(map(self._name, barred))} (taint {taint}), "
                "which still sets the minimum because nodeTaintsPolicy is Ignore."
            )
        if label := self._revision_label():
            yield f"Pods of other revisions count too, because matchLabelKeys does not list {label}."

    def remedies(self, node: int) -> Iterator[Remedy]:
        tally, rule, skew = self.tally, self.tally.constraint.rule, int(self.skews[node])
        if self._barred_domains():
            summary = f"set nodeTaintsPolicy: Honor on the spread over {self.key}"
            risk = "replicas gather in the other domains, and stay there when the taint goes"
            yield from self.setting("nodeTaintsPolicy", "Honor", summary, Kind.REFINE_RULE, risk)
        if label := self._revision_label():
            summary = f"add {label} to the spread's matchLabelKeys"
            risk = "each revision is spread on its own, so a rollout may be uneven while it lasts"
            yield from self.setting(
                "matchLabelKeys", [*rule.match_label_keys, label], summary, Kind.REFINE_RULE, risk
            )
        if tally.too_few_domains and len(tally.domains):
            summary, risk = f"lower minDomains to {len(tally.domains)}", "replicas share fewer domains"
            yield from self.setting("minDomains", len(tally.domains), summary, Kind.LOOSEN_SPREAD, risk)
        summary = f"raise maxSkew over {self.key} to {skew}"
        risk, size = "replicas are spread less evenly", 0.5 if skew <= rule.max_skew + 2 else 1
        yield from self.setting("maxSkew", skew, summary, Kind.LOOSEN_SPREAD, risk, size)
        domain_of = tally.constraint.topology.domain_of
        rivals = self.blamed(tally.constraint.counted, tally.eligible & (domain_of == domain_of[node]))
        if not self.field():
            yield from moving(list(filter(is_movable, rivals))[: skew - rule.max_skew])
        yield from self.softened()

    def _allowed_note(self) -> str:
        """Name the nodes that this constraint allows, since two may each allow some and none in common."""
        rules = self.cycle.pod.spec.topology_spread_constraints
        allowed = [self.node(row).name for row in np.flatnonzero(self.tally.eligible & ~self.where).tolist()]
        if sum(rule.when_unsatisfiable != SOFT for rule in rules) < 2 or not allowed:
            return ""
        return f" So this constraint allows only {listed(allowed)}, and a node must meet every constraint."

    def _name(self, domain: int) -> str:
        return self.tally.constraint.topology.names[domain] or '""'

    def _barred_domains(self) -> list[int]:
        """Return the emptiest domains, if they set the minimum and taints keep the pod out of them all."""
        tally = self.tally
        tolerated = tolerated_by(self.cycle.cluster, self.cycle.pod.spec.tolerations)
        is_open = tally.constraint.topology.per_domain(tally.eligible & tolerated)
        emptiest = [d for d in tally.domains.tolist() if tally.counts[d] == tally.counts[tally.domains[0]]]
        return [] if tally.too_few_domains or is_open[emptiest].any() else emptiest

    def _revision_label(self) -> str | None:
        rivals = self.blamed(self.tally.constraint.counted, self.tally.eligible)
        return revision_label_against(self.cycle.pod, rivals)
