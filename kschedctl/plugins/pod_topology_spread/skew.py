"""The counts per domain of one hard constraint, and the skew that the pod would cause."""

from __future__ import annotations

import numpy as np

from kschedctl.cluster.measures import identity
from kschedctl.cluster.table import Ints, Mask
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.plugins.pod_topology_spread.constraints import Constraint

_NO_MINIMUM = 2**31 - 1


class Tally:
    def __init__(self, cycle: Cycle, constraint: Constraint, has_all_keys: Mask) -> None:
        topology = constraint.topology
        self.constraint = constraint
        self.eligible = has_all_keys & constraint.included(cycle)
        self.counts = topology.per_domain(constraint.per_node(cycle.cluster) * self.eligible)
        # The domains that take part, emptiest first.
        domains = np.flatnonzero(topology.occupied(self.eligible))
        self.domains = domains[np.argsort(self.counts[domains], kind="stable")]
        self.too_few_domains = len(domains) < (constraint.rule.min_domains or 1)
        self.own = constraint.selected.weigh(identity(cycle.pod))

    def counts_at(self, view: View) -> Ints:
        change = view.change(self.constraint.selected) * self.eligible[view.nodes]
        return self.counts[self.constraint.topology.domain_of[view.nodes]] + change

    def skews(self, view: View) -> Ints:
        counts = self.counts_at(view)
        if self.too_few_domains:
            return counts + self.own
        if not view.added and not view.removed:
            return counts + (self.own - int(self.counts[self.domains[0]]))
        # A position that has gained or lost pods may have become the emptiest, or ceased to be.
        domain = self.constraint.topology.domain_of[view.nodes]
        lowest, second = (*self.counts[self.domains[:2]], _NO_MINIMUM)[:2]
        elsewhere = np.where(domain == self.domains[0], second, lowest)
        minimum = np.where(np.isin(domain, self.domains), np.minimum(elsewhere, counts), lowest)
        return counts + self.own - minimum
