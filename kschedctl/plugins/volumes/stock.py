"""The PersistentVolumes that exist, and which of them a claim would get on each node."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kschedctl.api.node import Node
from kschedctl.api.selectors import NodeSelector, NodeSelectorTerm, Requirement
from kschedctl.api.storage import PersistentVolume, PersistentVolumeClaim
from kschedctl.api.versions import Behaviours
from kschedctl.cluster.arrays import Ints, Mask, ints
from kschedctl.cluster.cluster import Cluster, Revision
from kschedctl.cluster.following import Follower
from kschedctl.cluster.nodes import Label, matching
from kschedctl.cluster.sums import PodDelta
from kschedctl.cluster.table import Column, Measure, keep_recent
from kschedctl.plugins.volumes.provisioning import mismatch

_CLAIM_SPECS_KEPT = 32


class _Reach:
    """The index that pairs the position of each of some node affinities with every node that it selects."""

    def __init__(self, affinities: Iterable[NodeSelector | None]) -> None:
        # A local volume asks for one label, and there may be as many such affinities as nodes.
        self.by_label: dict[str, dict[str | None, int]] = defaultdict(dict)
        self._others: list[tuple[int, NodeSelector | None]] = []
        for position, affinity in enumerate(affinities):
            match affinity:
                case NodeSelector([NodeSelectorTerm([Requirement(key, "In", [value]) as sole], ())]) if (
                    not sole.parse_errors("")
                ):
                    self.by_label[key][value] = position
                case _:
                    self._others.append((position, affinity))

    def __call__(self, cluster: Cluster) -> tuple[Ints, Ints]:
        pairs = [(ints(()), ints(()))]
        for key in self.by_label:
            by_node = cluster.nodes.weights(_Reached(self, key)) - 1
            pairs.append((by_node[by_node >= 0], np.flatnonzero(by_node >= 0)))
        for position, affinity in self._others:
            nodes = matching(cluster, affinity, by_name=False).nonzero()[0]
            pairs.append((np.full_like(nodes, position), nodes))
        affinities, nodes = map(np.concatenate, zip(*pairs, strict=True))
        return affinities, nodes


class _Reached(Measure[Node, str | None], frozen=True):
    """The position, counted from 1, of the affinity that asks for a node's value of a label."""

    reach: _Reach
    key: str

    @property
    def trait(self) -> Label:
        return Label(self.key)

    def weigh(self, value: str | None) -> int:
        return self.reach.by_label[self.key].get(value, -1) + 1


class Shelf:
    """Some volumes, smallest first, which is the order in which they are offered."""

    def __init__(self, cluster: Cluster, volumes: Iterable[PersistentVolume]) -> None:
        self._cluster = cluster
        self.volumes = sorted(volumes, key=_offering_order)

    @cached_property
    def _affinities(self) -> Column[NodeSelector | None]:
        return Column(volume.spec.node_affinity.required for volume in self.volumes)

    @cached_property
    def _reach(self) -> _Reach:
        return _Reach(self._affinities.values)

    def near(self, nodes: Mask) -> list[PersistentVolume]:
        """List the volumes that any of these nodes can reach."""
        affinities, reached = self._cluster.cached_index(self._reach)
        rows = self._affinities.rows_with(affinities[nodes[reached]].tolist())
        return [self.volumes[row] for row in rows.tolist()]

    def first_on_each_node(self, offered: Mask, taken: Sequence[Ints] = ()) -> Ints:
        """Give each node the first offered volume in its reach that no rival has taken there.

        A volume is given by its index, and none by the length of the shelf.
        """
        (affinities, nodes), none = self._cluster.cached_index(self._reach), len(self.volumes)
        choice, left = np.full(len(self._cluster.nodes), none), offered.nonzero()[0]
        for _ in range(len(taken) + 1):  # each rival may have taken the best that is left
            best = np.full(len(self._affinities.values), none)
            np.minimum.at(best, self._affinities.codes[left], left)
            volumes = best[affinities]
            for rival in taken:
                volumes[rival[nodes] == volumes] = none
            np.minimum.at(choice, nodes, volumes)
            left = np.setdiff1d(left, best, assume_unique=True) if taken else left
        return choice


class Match(NamedTuple):
    """The existing volume that a claim gets on each node."""

    shelf: Shelf
    choice: Ints

    @property
    def is_unmatched(self) -> Mask:
        return np.equal(self.choice, len(self.shelf.volumes))

    def on(self, node: int) -> PersistentVolume | None:
        index = self.choice.item(node)
        return self.shelf.volumes[index] if index < len(self.shelf.volumes) else None


class _Unclaimed(Shelf):
    """The volumes of a class that had no claimRef. Those that are claimed later keep their place."""

    def __init__(self, cluster: Cluster, volumes: Iterable[PersistentVolume]) -> None:
        super().__init__(cluster, volumes)
        self.places = {volume: index for index, volume in enumerate(self.volumes)}
        self.is_there = np.ones(len(self.volumes), np.bool_)
        self._fitting: dict[Hashable, Mask] = {}

    def offered(self, behaviours: Behaviours, claim: PersistentVolumeClaim) -> Mask:
        """Mark the volumes that are still there, and can serve the claim."""
        key = behaviours, claim.spec
        if (fits := self._fitting.pop(key, None)) is None:
            fits = np.array([mismatch(behaviours, each, claim) is None for each in self.volumes], np.bool_)
        keep_recent(self._fitting, key, fits, _CLAIM_SPECS_KEPT)
        return fits & self.is_there


class Stock(Follower):
    """The volumes that are reserved for each claim, and those of each class that are open to all."""

    of_nodes = False

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self._reserved: dict[tuple[str, str], set[PersistentVolume]] = defaultdict(set)
        self._open: dict[str, set[PersistentVolume]] = defaultdict(set)
        self._shelves: dict[str, _Unclaimed] = {}
        self._is_filled = False

    def follow(self, moves: Sequence[PodDelta], revisions: Sequence[Revision]) -> None:
        if not self._is_filled:
            revisions = [
                Revision(PersistentVolume, None, each) for each in self.cluster.all(PersistentVolume)
            ]
            self._is_filled = True
        for kind, *versions in revisions:
            for volume in filter(None, versions) if kind is PersistentVolume else ():
                self._toggle(volume)

    def _toggle(self, volume: PersistentVolume) -> None:
        """Note that the volume has come, or has gone if it was there."""
        if (ref := volume.spec.claim_ref) is not None:
            self._reserved[ref.namespace, ref.name] ^= {volume}
            return
        self._open[volume.class_name] ^= {volume}
        if (shelf := self._shelves.get(volume.class_name)) is not None:
            if volume in shelf.places:
                shelf.is_there[shelf.places[volume]] ^= True
            else:
                del self._shelves[volume.class_name]

    def reserved_for(self, behaviours: Behaviours, claim: PersistentVolumeClaim) -> PersistentVolume | None:
        """Return the first volume that names the claim, and can serve it."""
        named = self._reserved.get((claim.namespace, claim.name), ())
        fitting = (
            v for v in named if v.class_name == claim.class_name and not mismatch(behaviours, v, claim)
        )
        return min(fitting, key=_offering_order, default=None)

    def first_open(self, behaviours: Behaviours, claim: PersistentVolumeClaim) -> PersistentVolume | None:
        """Return the first volume that names no claim, and can serve this one."""
        shelf = self._shelf(claim.class_name)
        return next((shelf.volumes[index] for index in shelf.offered(behaviours, claim).nonzero()[0]), None)

    def match(
        self, behaviours: Behaviours, claims: Sequence[PersistentVolumeClaim]
    ) -> dict[PersistentVolumeClaim, Match]:
        """Give each claim of a pod a volume on each node. Smaller claims choose first."""
        chosen: dict[PersistentVolumeClaim, Match] = {}
        for claim in sorted(claims, key=lambda claim: claim.size):
            if (reserved := self.reserved_for(behaviours, claim)) is not None:
                shelf, offered = Shelf(self.cluster, [reserved]), np.ones(1, np.bool_)
            else:
                shelf = unclaimed = self._shelf(claim.class_name)
                offered = unclaimed.offered(behaviours, claim)
            taken = [rival.choice for rival in chosen.values() if rival.shelf is shelf]
            chosen[claim] = Match(shelf, shelf.first_on_each_node(offered, taken))
        return chosen

    def _shelf(self, class_name: str) -> _Unclaimed:
        if class_name not in self._shelves:
            self._shelves[class_name] = _Unclaimed(self.cluster, self._open[class_name])
        return self._shelves[class_name]


def _offering_order(volume: PersistentVolume) -> tuple[int, str]:
    return volume.size, volume.name


def shelves_by_class(cluster: Cluster) -> dict[str, Shelf]:
    """Index all volumes, claimed or not."""
    volumes = defaultdict(list)
    for volume in cluster.all(PersistentVolume):
        volumes[volume.class_name].append(volume)
    return defaultdict(
        lambda: Shelf(cluster, ()), {name: Shelf(cluster, each) for name, each in volumes.items()}
    )
