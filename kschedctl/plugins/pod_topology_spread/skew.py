"""The counts per domain of one hard constraint, and the skew that the pod would cause."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.scoring import extremes
from kschedctl.plugins.pod_topology_spread.constraints import Constraint

_NO_MINIMUM = 2**31 - 1


class Tally:
    def __init__(self, cycle: Cycle, constraint: Constraint) -> None:
        self.constraint, self.eligible = constraint, constraint.eligible
        self.counts = cycle.cluster.current(constraint.per_domain).copy()
        self.too_few_domains = len(constraint.domains) < (constraint.rule.min_domains or 1)

    @cached_property
    def domains(self) -> Ints:
        """Return the domains that have an eligible node, emptiest first."""
        domains = self.constraint.domains
        return domains[np.argsort(self.counts[domains], kind="stable")]

    def skews(self, view: View) -> Ints:
        """Return the skew that the pod would cause at each position of the view."""
        domain, own = view.of(self.constraint.topology.domain_of), self.constraint.own
        if not view.has_moves:
            least = 0 if self.too_few_domains else extremes(self.counts.take(self.constraint.domains))[0]
            return (self.counts + (own - least)).take(domain)
        counts = self.counts[domain] + view.change(self.constraint.selected) * view.of(self.eligible)
        if self.too_few_domains:
            return counts + own
        # A position that has gained or lost pods may have become the emptiest, or ceased to be.
        lowest, second = (*self.counts[self.domains[:2]], _NO_MINIMUM)[:2]
        elsewhere = np.where(domain == self.domains[0], second, lowest)
        minimum = np.where(np.isin(domain, self.domains), np.minimum(elsewhere, counts), lowest)
        return counts + own - minimum
