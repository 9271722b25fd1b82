"""Allocating claims on one node: states them as a problem for `search`, and reads its solution back."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from kschedctl.api.devices import AllocatedDevice, AllocatedDevices, Allocation, DeviceClaim, Option, Request
from kschedctl.api.maps import ResourceList
from kschedctl.api.quantity import Quantity
from kschedctl.api.selectors import NodeSelector, NodeSelectorTerm, Requirement
from kschedctl.framework.status import SUCCESS, Status, error, unresolvable
from kschedctl.plugins.dynamic_resources.allocated import CLAIM, SHARING, AllocatedState, Blocker, DeviceCheck
from kschedctl.plugins.dynamic_resources.pools import Pool, PoolDevice
from kschedctl.plugins.dynamic_resources.search import (
    MAX_PER_CLAIM,
    Choice,
    Draws,
    Ending,
    Need,
    Offer,
    Problem,
    Rule,
    solve,
)

NO_DEVICES = unresolvable("cannot allocate all claims")
# Our own words, which stand only where the scheduler has no timeout to report.
GAVE_UP = unresolvable("kschedctl gave up the search for devices")
INVALID_POOLS = unresolvable("invalid resource pools were encountered")


class Verdict(NamedTuple):
    status: Status
    # The claim whose name belongs in an error.
    claim: int = 0


class Grant(NamedTuple):
    """A device that is given to one request of a claim."""

    claim: int
    request: Request
    option: Option
    device: PoolDevice


class _RefusalError(Exception):
    def __init__(self, claim: int, message: str) -> None:
        self.verdict = Verdict(error(message), claim)


def allocate(state: AllocatedState, node: int, claims: Sequence[DeviceClaim]) -> tuple[Verdict, list[Grant]]:
    builder = _ProblemBuilder(state, node)
    try:
        problem = builder.problem(claims)
    except _RefusalError as refusal:
        return refusal.verdict, []
    ending, picks, message = solve(problem)
    requests = [(index, request) for index, claim in enumerate(claims) for request in claim.requests]
    grants = [
        Grant(*requests[need], requests[need][1].options[choice], builder.devices[index])
        for need, choice, index in picks
    ]
    if ending is Ending.SOLVED:
        return Verdict(SUCCESS), grants
    if ending is Ending.CONFLICT:
        (claim, request, option, device), *_ = grants
        message = f"{_subject(request, option)}: cannot add device {device.id} "
        message += "because a claim constraint would not be satisfied"
        return Verdict(error(message), claim), []
    if ending is Ending.ERROR:
        return Verdict(error(message), grants[0].claim), []
    if ending is Ending.GAVE_UP:
        return Verdict(GAVE_UP), []
    is_invalid = state.pools.is_revised and any(p.error and p.is_complete for p in builder.pools)
    return Verdict(INVALID_POOLS if is_invalid else NO_DEVICES), []


def _subject(request: Request, option: Option) -> str:
    return f"claim {CLAIM}, request {option.name or request.name}"


class _ProblemBuilder:
    def __init__(self, state: AllocatedState, node: int) -> None:
        self._state, self.pools = state, state.pools.by_node[node]
        self.devices = list(state.pools.devices(node))
        self._keys: dict[Hashable, int] = {}
        self._room: list[int] = []
        # Attributes are only ever compared, so each gets a number. Nodes with unique serials then look alike.
        self._values: dict[Hashable, int] = {}

    def problem(self, claims: Sequence[DeviceClaim]) -> Problem:
        needs: list[Need] = []
        for index, claim in enumerate(claims):
            own = [Need(index, self._choices(index, claim, request)) for request in claim.requests]
            if (least := sum(min(c.size for c in need.choices) for need in own)) > MAX_PER_CLAIM:
                excess = f"number of requested devices {least} exceeds the claim limit of {MAX_PER_CLAIM}"
                raise _RefusalError(index, f"claim {CLAIM}: {excess}")
            needs += own
        return Problem(tuple(needs), tuple(self._room), self._state.pools.is_revised)

    def _choices(self, index: int, claim: DeviceClaim, request: Request) -> tuple[Choice, ...]:
        options = list(request.options)
        # The allocator before 1.36 mixes up the matches of two leading choices that both take all devices.
        if not self._state.pools.is_revised and [each.takes_all for each in options[:2]] == [True, True]:
            first, second = options[:2]
            options[1] = replace(second, device_class_name=first.device_class_name, selectors=first.selectors)
        return tuple(self._choice(index, claim, request, option) for option in options)

    def _choice(self, index: int, claim: DeviceClaim, request: Request, option: Option) -> Choice:
        subject = _subject(request, option)
        if option.admin_access and "DRAAdminAccess" not in self._state.gates:
            raise _RefusalError(index, f"{subject}: admin access is requested, but the feature is disabled")
        constraints = {
            Rule(position, not each.match_attribute): each.attribute
            for position, each in enumerate(claim.constraints)
            if each.covers(request, option) and (each.match_attribute or SHARING in self._state.gates)
        }
        offers: list[Offer] = []
        first = 0
        for pool in self.pools:
            if option.takes_all and (pool.error or not pool.is_complete):
                why = "invalid" if pool.is_complete else "being updated"
                message = f"{subject}: asks for all devices, but resource pool {pool} is currently {why}"
                raise _RefusalError(index, message)
            offers += self._offers(pool, first, option, list(constraints.values()))
            first += len(pool.devices)
        if option.takes_all and (message := next((offer.error for offer in offers if offer.error), "")):
            raise _RefusalError(index, message)
        size = len(offers) if option.takes_all else option.least
        return Choice(size, option.takes_all, option.admin_access, tuple(constraints), tuple(offers))

    def _offers(self, pool: Pool, first: int, option: Option, attributes: list[str]) -> Iterator[Offer]:
        state = self._state
        if state.pools.is_skipped(pool):
            return
        if pool.error:  # before 1.36, reaching an invalid pool is an error
            yield Offer(first, is_shareable=True, error=f"pool {pool.id[1]} is invalid: {pool.error}")
            return
        counters = state.counters_left(pool)
        for index, check in enumerate(state.check_devices(pool, option), first):
            device, blocker, _, message = check
            is_held = state.is_held(device) and not option.admin_access
            if message and (option.takes_all or not is_held):
                yield Offer(index, error=message)
            elif self._is_tried(check, option, is_held):
                is_shareable = state.is_shareable(device)
                shares = state.shares_for(device, option) if is_shareable else None
                values = map(device.traits.attribute, attributes)
                yield Offer(
                    index,
                    is_shareable,
                    self._draws_on(device.id, shares, state.capacity_left(device)) if shares else (),
                    self._draws_on(pool.id, state.counters_for(device), counters),
                    tuple(value and self._values.setdefault(value, len(self._values)) for value in values),
                    is_held or blocker is Blocker.UNUSABLE,
                    blocker is Blocker.TAINTED,
                )

    def _is_tried(self, check: DeviceCheck, option: Option, is_held: bool) -> bool:
        """Tell whether upstream's search would get as far as trying the device."""
        device, blocker = check.device, check.blocker
        if not option.takes_all:
            leaks_counters = blocker is Blocker.TAINTED and not is_held and bool(device.counters)
            return blocker is Blocker.NONE or leaks_counters
        # "All" leaves out the devices that have too little capacity left, and fails on any other obstacle.
        shares, left = self._state.shares_for(device, option) or {}, self._state.capacity_left(device)
        return blocker < Blocker.TOO_SMALL and all(shares[name] <= left[name] for name in shares)

    def _draws_on(self, owner: Hashable, amounts: Mapping[Any, int], left: Mapping[Any, int]) -> Draws:
        for name in amounts:
            if (owner, name) not in self._keys:
                self._keys[owner, name] = len(self._room)
                self._room.append(left.get(name, 0))
        return tuple((self._keys[owner, name], amount) for name, amount in amounts.items())


def allocation_of(state: AllocatedState, node: int, grants: Sequence[Grant]) -> Allocation:
    """Return what the scheduler writes into the status of the claim that got these devices."""
    results = []
    for _, request, option, device in grants:
        is_share = state.is_shareable(device)
        shares = (state.shares_for(device, option) if is_share else None) or {}
        consumed = ResourceList({name: Quantity(amount) for name, amount in shares.items()})
        share_id = "simulated" if is_share else None
        results.append(
            AllocatedDevice(request.name_of(option), *device.id, option.admin_access, share_id, consumed)
        )
    devices = [grant.device for grant in grants]
    if any(device.reach.node_name or device.spec.binds_to_node for device in devices):
        term = NodeSelectorTerm((), (Requirement("metadata.name", "In", (state.cluster.nodes[node].name,)),))
    else:
        selectors = dict.fromkeys(filter(None, (device.reach.node_selector for device in devices)))
        terms = [term for selector in selectors for term in selector.node_selector_terms]
        term = NodeSelectorTerm(
            tuple(each for term in terms for each in term.match_expressions),
            tuple(each for term in terms for each in term.match_fields),
        )
    return Allocation(AllocatedDevices(tuple(results)), None if term.is_empty else NodeSelector((term,)))
