"""How each of a pod's claims would be served on each node. Other pods play no part in it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from kschedctl.api.node import HOSTNAME
from kschedctl.api.selectors import NodeSelector
from kschedctl.api.storage import CSINode, PersistentVolume, PersistentVolumeClaim, StorageClass
from kschedctl.cluster.arrays import Mask
from kschedctl.cluster.nodes import everywhere, matching, name_column
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.failure import Failure, Refusal
from kschedctl.framework.status import error
from kschedctl.phrases import quoted
from kschedctl.plugins.volumes import binding_failures as unserved
from kschedctl.plugins.volumes.claim_failures import MissingClaim, MissingVolume, Unbound, UnusableClaim
from kschedctl.plugins.volumes.claims import Use, class_of, ownership_error, uses_of, volume_of
from kschedctl.plugins.volumes.migration import migration_of, translated_affinity, translation_error
from kschedctl.plugins.volumes.provisioning import largest_provisionable, needs_capacity, reach_of
from kschedctl.plugins.volumes.stock import Stock


def _hostnames(volume: PersistentVolume) -> Iterator[str]:
    for term in (volume.spec.node_affinity.required or NodeSelector()).node_selector_terms:
        if lists := [
            set(e.values) for e in term.match_expressions if (e.key, e.operator) == (HOSTNAME, "In")
        ]:
            yield from set.intersection(*lists)


class BindingPlan:
    def __init__(self, cycle: Cycle) -> None:
        self._cycle, self._view = cycle, View.of_all(cycle.cluster)
        self.uses = list(uses_of(cycle))
        self.delayed: dict[PersistentVolumeClaim, tuple[Use, StorageClass]] = {}
        bound, immediate = [], []
        for use in self.uses:
            if (claim := use.claim) is None:
                continue
            storage_class = class_of(cycle.cluster, claim)
            if claim.is_bound:
                bound.append((use, claim))
            elif storage_class and storage_class.waits_for_consumer and not claim.spec.volume_name:
                self.delayed[claim] = use, storage_class
            else:
                immediate.append(use)

        self.unusable = [failure for use in self.uses if (failure := self._claim_failure(use))]
        reason = "pod has unbound immediate PersistentVolumeClaims"
        self.unusable += [Unbound.of(cycle, self._view, use, reason) for use in immediate]
        free_to_match = [claim for claim in self.delayed if claim.metadata.annotations.selected_node is None]
        self._matches = (
            Stock.of(cycle.cluster).match(cycle.behaviours, free_to_match) if free_to_match else {}
        )
        # In each of the two lists, a node reports only the first that it fails.
        self.of_bound = [check for use, claim in bound for check in self._check_bound(use, claim)]
        self.of_delayed = list(self._check_delayed())
        self._bound = [claim for _, claim in bound]

    @property
    def in_provisioning_order(self) -> list[PersistentVolumeClaim]:
        return [*(claim for claim in self.delayed if claim not in self._matches), *self._matches]

    def named_hosts(self) -> frozenset[str] | None:
        """Return the hostnames that all bound volumes allow, which old versions take for node names."""
        allowed = []
        for claim in self._bound:
            if (volume := volume_of(self._cycle.cluster, claim)) is None:
                return None
            if hosts := frozenset(_hostnames(volume)):
                allowed.append(hosts)
        return frozenset.intersection(*allowed) if allowed else None

    def volume_for(self, claim: PersistentVolumeClaim, node: int) -> PersistentVolume | None:
        """Return the existing volume that the claim gets on the node, or None if one is to be provisioned."""
        return self._matches[claim].on(node) if claim in self._matches else None

    def _claim_failure(self, use: Use) -> UnusableClaim | None:
        cycle, view, claim = self._cycle, self._view, use.claim
        named = f"persistentvolumeclaim {quoted(use.name)}"
        if claim is None:
            awaited = f"waiting for ephemeral volume controller to create the {named}"
            return MissingClaim.of(cycle, view, use, awaited if use.is_ephemeral else use.not_found)
        if claim.status.phase == "Lost":
            reason = f"{named} bound to non-existent persistentvolume {quoted(claim.spec.volume_name)}"
            return MissingVolume.of(cycle, view, use, reason)
        if claim.terminating:
            return UnusableClaim.of(cycle, view, use, f"{named} is being deleted")
        if use.is_ephemeral and (message := ownership_error(claim, cycle.pod)):
            return UnusableClaim.of(cycle, view, use, message)
        return None

    def _check_bound(self, use: Use, claim: PersistentVolumeClaim) -> Iterator[Failure]:
        cycle, cluster = self._cycle, self._cycle.cluster
        if (volume := volume_of(cluster, claim)) is None:
            yield MissingVolume.of(cycle, self._view, use, unserved.VOLUME_GONE.message)
            return
        selector, reach = volume.spec.node_affinity.required, reach_of(cluster, volume)
        if (migration := migration_of(volume)) and migration.zone_key:
            migrated = name_column(cluster).among(
                each.name for each in cluster.all(CSINode) if each.has_migrated(migration.in_tree_plugin)
            )
            if message := translation_error(volume):
                yield Refusal(cycle, self._view, migrated, error(message))
            translated = translated_affinity(volume, migration.zone_key)
            reach = np.where(migrated, matching(cluster, translated, by_name=False), reach)
            selector = translated if migrated.any() else selector
        yield unserved.VolumeElsewhere(
            cycle, self._view, ~reach, use, claim, volume, selector or NodeSelector()
        )

    def _check_delayed(self) -> Iterator[Failure]:
        cycle, cluster = self._cycle, self._cycle.cluster
        selected = [claim for claim in self.delayed if claim not in self._matches]
        for claim in selected:
            elsewhere = ~name_column(cluster).among([claim.metadata.annotations.selected_node or ""])
            yield unserved.OtherNodeSelected(cycle, self._view, elsewhere, self.delayed[claim][0], claim)
        for claim in selected:
            yield from self._check_provisioning(claim, everywhere(cluster))
        for claim, match in self._matches.items():
            yield from self._check_provisioning(claim, match.is_unmatched)

    def _check_provisioning(self, claim: PersistentVolumeClaim, needed: Mask) -> Iterator[Failure]:
        cycle, (use, storage_class) = self._cycle, self.delayed[claim]
        allowed = matching(cycle.cluster, storage_class.allowed_nodes) & storage_class.provisions
        yield unserved.NoVolume(cycle, self._view, needed & ~allowed, use, claim, storage_class)
        if needs_capacity(cycle.cluster, claim, storage_class):
            largest = largest_provisionable(cycle.cluster, storage_class)
            where = needed & allowed & (largest < claim.size)
            yield unserved.NoSpace(cycle, self._view, where, use, claim, storage_class, largest)
