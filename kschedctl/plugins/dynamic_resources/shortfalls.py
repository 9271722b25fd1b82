"""Why a node's devices cannot meet a pod's requests: which of them match, and who holds those."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from kschedctl.api.changes import Delete, Edit, as_written
from kschedctl.api.devices import Option, Request, ResourceClaim
from kschedctl.api.node import Toleration
from kschedctl.api.paths import Path
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle
from kschedctl.framework.failure import Barrier, Failure, Floats, Pointer, pod_name
from kschedctl.framework.remedy import MAX_CHANGES, Kind, Remedy, moving
from kschedctl.framework.status import SUCCESS
from kschedctl.phrases import counted, listed, they_have
from kschedctl.plugins.dynamic_resources.allocated import AllocatedState, Blocker, DeviceCheck
from kschedctl.plugins.dynamic_resources.allocator import NO_DEVICES, allocate
from kschedctl.plugins.dynamic_resources.claim_failures import editing, path_of
from kschedctl.plugins.dynamic_resources.claims import users_of
from kschedctl.plugins.dynamic_resources.plan import Plan, UnallocatedClaim
from kschedctl.plugins.dynamic_resources.pools import PoolDevice

_BARRIERS = {
    Blocker.HELD: Barrier.CROWDED,
    Blocker.USED_UP: Barrier.CROWDED,
    Blocker.TAINTED: Barrier.UNAVAILABLE,
    Blocker.UNUSABLE: Barrier.UNAVAILABLE,
    Blocker.TOO_SMALL: Barrier.TOO_SMALL,
}
_NODES_NAMED = 3
_NODES_SAMPLED = 50


class Tally(NamedTuple):
    """One node's devices, each checked against one option of a request."""

    option: Option
    checks: list[DeviceCheck]

    def devices(self, *blockers: Blocker) -> list[PoolDevice]:
        return [each.device for each in self.checks if each.blocker in blockers]

    @property
    def matching(self) -> list[PoolDevice]:
        return self.devices(*(blocker for blocker in Blocker if blocker < Blocker.TOO_SMALL))

    @property
    def size(self) -> int:
        return max(len(self.matching), 1) if self.option.takes_all else self.option.least

    @property
    def missing(self) -> int:
        return self.size - len(self.devices(Blocker.NONE))

    @property
    def blocker(self) -> Blocker:
        """Return the worst blocker among the nearest devices that would make up the number."""
        blockers = sorted(each.blocker for each in self.checks)
        if len(self.matching) >= self.size:
            return blockers[self.size - 1]
        return Blocker.TOO_SMALL if self.matching else min(blockers, default=Blocker.CLASS)


def _tally(state: AllocatedState, node: int, option: Option) -> Tally:
    checks: list[DeviceCheck] = []
    for pool in state.pools.by_node[node]:
        floor = Blocker.UNUSABLE if state.pools.is_skipped(pool) else Blocker.NONE
        for check in state.check_devices(pool, option):
            checks.append(check._replace(blocker=max(check.blocker, floor)))
    return Tally(option, checks)


def shortfalls(cycle: Cycle, view: View, plan: Plan) -> Iterator[Failure]:
    """Explain each node that cannot allocate the claims. The view must be of all nodes."""
    failing = plan.verdicts.with_status(NO_DEVICES)
    for nodes, wanted in plan.groups:
        left = nodes & failing
        explained = np.zeros_like(left)
        for each in wanted:
            for request in each.devices.requests:
                by_blocker: dict[Blocker, dict[int, Tally]] = defaultdict(dict)
                for node in np.flatnonzero(left).tolist():
                    tallies = (_tally(plan.state, node, option) for option in request.options)
                    nearest = min(tallies, key=lambda tally: tally.blocker)
                    by_blocker[nearest.blocker][node] = nearest
                by_blocker.pop(Blocker.NONE, None)
                for blocker, found in sorted(by_blocker.items()):
                    where = np.isin(view.nodes, list(found))
                    explained |= where
                    yield Shortfall(cycle, view, where, plan.state, each, request, blocker, found)
        yield from _conflicts(cycle, view, plan.state, wanted, np.flatnonzero(left & ~explained))


def _conflicts(
    cycle: Cycle, view: View, state: AllocatedState, wanted: list[UnallocatedClaim], nodes: Ints
) -> Iterator[Failure]:
    """Explain the nodes on which each request could be met alone, but not all of them together."""
    claims = [each.devices for each in wanted]
    for index, claim in enumerate(claims):
        relaxed = [*claims[:index], replace(claim, constraints=()), *claims[index + 1 :]]
        candidates = nodes.tolist() if claim.constraints else []
        freed = [node for node in candidates if allocate(state, node, relaxed)[0].status == SUCCESS]
        nodes = np.setdiff1d(nodes, freed)
        if freed:
            yield Constrained(cycle, view, np.isin(view.nodes, freed), state, wanted[index])
    yield Contested(cycle, view, np.isin(view.nodes, nodes), state, wanted)


@dataclass(eq=False)
class DeviceFailure(Failure):
    state: AllocatedState

    status = NO_DEVICES

    def _holders(self, node: int, devices: list[PoolDevice] | None = None) -> list[ResourceClaim]:
        """List the claims that hold these devices (by default, all the node's) or share their counters."""
        devices = list(self.state.pools.devices(node)) if devices is None else devices
        counters = {(device.id[:2], name) for device in devices for name in device.counters}
        rivals = [
            device
            for pool in self.state.pools.by_node[node]
            for device in (pool.all_devices if counters else ())
            if any((pool.id, name) in counters for name in device.counters)
        ]
        holdings = (each for device in devices + rivals for each in self.state.holdings[device.id])
        return list(dict.fromkeys(each.claim for each in holdings))

    def _holder_names(self, claims: list[ResourceClaim]) -> str:
        names = ([*map(pod_name, users_of(self.state.cluster, c))] or [f"claim {c.key}"] for c in claims)
        return listed(dict.fromkeys(name for group in names for name in group), 2)

    def _freeing_remedies(self, node: int, devices: list[PoolDevice] | None = None) -> Iterator[Remedy]:
        """Suggest freeing the first holder's devices, then more: a trial tells how many have to go."""
        claims = self._holders(node, devices)
        idle = [claim for claim in claims if not claim.status.reserved_for]
        for count in range(1, min(len(idle), MAX_CHANGES) + 1):
            summary = f"delete the unused claim {listed(claim.key for claim in idle[:count])}"
            changes, risk = tuple(map(Delete, idle[:count])), "a pod that is yet to start may count on it"
            yield Remedy(Kind.RELEASE, "devices", summary, changes, risk, count / MAX_CHANGES)
        users = sorted(
            filter(None, (users_of(self.state.cluster, claim) for claim in claims)),
            key=lambda pods: (any(pod.controller is None for pod in pods), max(pod.priority for pod in pods)),
        )
        for count in range(1, min(len(users), MAX_CHANGES) + 1):
            yield from moving(list(dict.fromkeys(pod for pods in users[:count] for pod in pods)))


@dataclass(eq=False)
class Shortfall(DeviceFailure):
    wanted: UnallocatedClaim
    request: Request
    blocker: Blocker
    tallies: dict[int, Tally]

    @property
    def pointer(self) -> Pointer:
        return Pointer.RESOURCE

    @property
    def barrier(self) -> Barrier:
        return _BARRIERS.get(self.blocker, Barrier.EXCLUDED)

    def field(self) -> Path:
        return self.wanted.field

    def problem(self) -> str:
        use, options = self.wanted.use, self.request.options
        subject = f"request {self.request.name} of {use.title}" if use else self.request.name
        why = {
            Blocker.HELD: "too few are free",
            Blocker.USED_UP: "too little of them is left",
            Blocker.TAINTED: "some are tainted",
            Blocker.UNUSABLE: "some cannot be used",
            Blocker.TOO_SMALL: "too few are suitable",
            Blocker.SELECTOR: "none meets its selectors",
            Blocker.CLASS: "there is none",
        }[self.blocker]
        return f"{subject} needs {listed(dict.fromkeys(map(_describe, options)), last='or')}, and {why}"

    def found(self, nodes: Ints) -> str:
        if self.blocker is Blocker.CLASS:
            return ""
        if self.blocker is Blocker.SELECTOR:
            return self._unselected(nodes)
        tally, name = self.tallies[int(nodes[0])], self.node(int(nodes[0])).name
        text = f"{name} has {len(tally.matching)} matching, {len(tally.devices(Blocker.NONE))} of them free"
        if small := tally.devices(Blocker.TOO_SMALL):
            amounts = (f"{amount} {key}" for key, amount in tally.option.capacity.requests.items())
            text += f", and {len(small)} that cannot give {listed(amounts) or 'a share'}"
        if self.blocker is Blocker.TAINTED:
            taints = (
                self.state.taints_against(each, tally.option) for each in tally.devices(Blocker.TAINTED)
            )
            text += f"; not tolerated: {listed(dict.fromkeys(str(each) for some in taints for each in some))}"
        return text

    def _unselected(self, nodes: Ints) -> str:
        tallies = [self.tallies[node] for node in nodes[:_NODES_SAMPLED].tolist()]
        misses = [
            (tally.option.selectors[each.selector].cel.expression, each.device.traits)
            for tally in tallies
            for each in tally.checks
            if each.blocker is Blocker.SELECTOR
        ]
        expression = misses[0][0]
        values = {
            f"{key}={value}"
            for failed, traits in misses
            for name, value in (*traits.attributes, *traits.capacity)
            if failed == expression and (key := name.partition("/")[2]) in expression
        }
        have = f"; {they_have(nodes)} {listed(sorted(values), last='or')}" if values else ""
        return f"it wants {' '.join(expression.split())}{have}"

    def gaps(self) -> Floats:
        gaps = np.ones(len(self.view))
        gaps[list(self.tallies)] = [tally.missing / tally.size for tally in self.tallies.values()]
        return gaps

    def notes(self, nodes: Ints) -> Iterator[str]:
        for node in nodes[:_NODES_NAMED].tolist():
            if taken := self.tallies[node].devices(Blocker.HELD, Blocker.USED_UP):
                holders = self._holder_names(self._holders(node, taken))
                names = listed(device.id.device for device in taken)
                verb = "held by" if all(map(self.state.is_held, taken)) else "used up by"
                why = f"{verb} {holders}" if holders else "out of counters"
                yield f"On {self.node(node).name}, {names} {'is' if len(taken) == 1 else 'are'} {why}."
        if self.barrier is Barrier.CROWDED:
            yield "Preemption does not free devices, whatever the pod's priority."

    def advice(self) -> str:
        if self.barrier is Barrier.CROWDED:
            return "See who holds the devices: kubectl get resourceclaims -A"
        return "See what the device drivers publish: kubectl get resourceslices -o yaml"

    def remedies(self, node: int) -> Iterator[Remedy]:
        tally = self.tallies[node]
        if self.barrier is Barrier.CROWDED:
            yield from self._freeing_remedies(node, tally.devices(Blocker.HELD, Blocker.USED_UP))
        if self.wanted.use is not None:
            yield from self._edits(tally)

    def _edits(self, tally: Tally) -> Iterator[Remedy]:
        wanted, option = self.wanted, tally.option
        path = path_of(wanted, self.request, option)
        name = f"request {self.request.name_of(option)} of {wanted.title}"
        if free := len(tally.devices(Blocker.NONE)):
            edits = [Edit("set", (*path, "count"), free)]
            edits += [Edit("set", (*path, "allocationMode"), "ExactCount")] * option.takes_all
            summary, risk = f"lower {name} to {counted(free, 'device')}", "the pod must make do with fewer"
            yield Remedy(
                Kind.FEWER_DEVICES, name, summary, editing(wanted, *edits), risk, tally.missing / tally.size
            )
        for device in tally.devices(Blocker.TAINTED)[:1]:
            taints = self.state.taints_against(device, option)
            tolerations = (as_written(Toleration(t.key, "Equal", t.value, t.effect)) for t in taints)
            changes = editing(wanted, *(Edit("append", (*path, "tolerations"), each) for each in tolerations))
            summary = f"let {name} tolerate {listed(map(str, taints))}"
            yield Remedy(Kind.TOLERATE, name, summary, changes, "a tainted device may be faulty")
        for index in sorted({each.selector for each in tally.checks if each.blocker is Blocker.SELECTOR}):
            changes = editing(wanted, Edit("remove", (*path, "selectors", index)))
            risk = (
                f"it may get a device that fails {' '.join(option.selectors[index].cel.expression.split())}"
            )
            yield Remedy(Kind.DROP_RULE, name, f"drop a selector from {name}", changes, risk)


def _describe(option: Option) -> str:
    noun = f"{option.device_class_name} device"
    return f"every {noun}" if option.takes_all else counted(option.least, noun)


@dataclass(eq=False)
class Constrained(DeviceFailure):
    wanted: UnallocatedClaim

    barrier = Barrier.UNAVAILABLE

    def field(self) -> Path:
        return self.wanted.field

    def problem(self) -> str:
        rules = (
            f"{'the same' if each.match_attribute else 'a different'} {each.attribute}"
            for each in self.wanted.devices.constraints
        )
        return f"{self.wanted.title} needs devices with {listed(rules)}"

    def found(self, nodes: Ints) -> str:
        node, claim = int(nodes[0]), self.wanted.devices
        options = (option for request in claim.requests for option in request.options)
        tallies = (_tally(self.state, node, option) for option in options)
        free = {device.id: device for tally in tallies for device in tally.devices(Blocker.NONE)}
        name = claim.constraints[0].attribute
        values = (f"{key.device} ({device.traits.attribute(name) or 'none'})" for key, device in free.items())
        return f"free on {self.node(node).name}: {listed(values, 4)}"

    def remedies(self, node: int) -> Iterator[Remedy]:
        yield from self._freeing_remedies(node)
        for index, constraint in enumerate(self.wanted.devices.constraints):
            summary = f"drop the constraint on {constraint.attribute} from {self.wanted.title}"
            changes = editing(self.wanted, Edit("remove", ("constraints", index)))
            yield Remedy(
                Kind.DROP_RULE, self.wanted.title, summary, changes, "the devices may work badly together"
            )


@dataclass(eq=False)
class Contested(DeviceFailure):
    wanted: list[UnallocatedClaim]

    barrier = Barrier.UNAVAILABLE

    def field(self) -> Path:
        return ("spec", "resourceClaims")

    def problem(self) -> str:
        asked = (_describe(request.options[0]) for each in self.wanted for request in each.devices.requests)
        return f"there are free devices for each request, but not for all at once: {listed(asked)}"

    def notes(self, nodes: Ints) -> Iterator[str]:
        requests = (request for each in self.wanted for request in each.devices.requests)
        if not self.state.pools.is_revised and any(o.takes_all for r in requests for o in r.options[1:]):
            yield (
                "Before Kubernetes 1.36, a later choice in firstAvailable that takes all devices gets only "
                "its first one, and the rest are sought as for the first choice."
            )
        for node in nodes[:_NODES_NAMED].tolist():
            if holders := self._holders(node):
                yield f"On {self.node(node).name}, devices are held by {self._holder_names(holders)}."

    def remedies(self, node: int) -> Iterator[Remedy]:
        return self._freeing_remedies(node)
