"""The instance types that one node class can launch, indexed so that a set of them is one integer."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cache, lru_cache, reduce
from itertools import accumulate
from operator import or_
from typing import NamedTuple, TypeVar

from kschedctl.api.node import ZONE
from kschedctl.autoscalers.instance_types import CAPACITY_TYPE, Amounts, InstanceType, Offering
from kschedctl.autoscalers.karpenter.providers import ZONE_ID, Provider
from kschedctl.autoscalers.karpenter.requirements import ANY, Allowed, Requirements

# Bit i stands for the catalogue's type i.
Types = int
V = TypeVar("V", bound=Hashable)
_ACCELERATORS = ("nvidia.com/gpu", "amd.com/gpu", "habana.ai/gaudi", "aws.amazon.com/neuron")


class Place(NamedTuple):
    zone: str
    capacity_type: str


class Choice(NamedTuple):
    instance_type: InstanceType
    place: Place
    price: float | None


class _Ladder:
    """The types that have at least so much of one resource."""

    def __init__(self, by_amount: Mapping[int, Types]) -> None:
        self.amounts = sorted(by_amount)
        self._from = list(accumulate((by_amount[n] for n in reversed(self.amounts)), or_, initial=0))[::-1]

    def at_least(self, amount: int) -> Types:
        return self._from[bisect_left(self.amounts, amount)]

    def most(self, types: Types) -> int:
        rung = bisect_left(self._from, True, key=lambda above: not above & types)
        return self.amounts[rung - 1] if rung else 0


class Catalogue:
    def __init__(
        self,
        provider: Provider,
        types: Iterable[InstanceType],
        zones: Mapping[str, Mapping[str, str]],
        *,
        lost_zones: frozenset[str],
        is_complete: bool,
        has_reservations: bool,
    ) -> None:
        """Index the types. `zones` has the labels of each zone, which is "" for a cluster without zones."""
        self.provider, self.zones, self.is_complete = provider, zones, is_complete
        self.has_reservations, self.lost_zones = has_reservations, lost_zones
        # Smallest first, which stands in for cheapest where there are no prices.
        self.types = sorted(
            types, key=lambda each: (each.capacity["cpu"], each.capacity["memory"], each.name)
        )
        self.everything: Types = (1 << len(self.types)) - 1
        self.on_sale: dict[Place, Types] = defaultdict(int)
        by_offerings = self._by(lambda each: each.offerings)
        for offerings, own in by_offerings.items():
            for place in (place for offering in offerings for place in self._places(offering)):
                self.on_sale[place] |= own
        self.has_prices = any(each.price is not None for offerings in by_offerings for each in offerings)
        self.by_label = cache(lambda key: self._by(lambda each: each.labels.get(key)))
        self.capacity = cache(lambda name: _Ladder(self._by(lambda each: each.capacity.get(name, 0))))
        self.allocatable = cache(lambda name: _Ladder(self._by(lambda each: each.allocatable.get(name, 0))))
        self.having = cache(self._having)
        self.meeting = lru_cache(maxsize=8192)(self._meeting)

    def labelled(self, wanted: Requirements) -> Types:
        """Return the types whose own labels agree with the requirements."""
        types = self.everything
        for key, allowed in wanted.items():
            types &= self.having(key, allowed)
        return types

    def places(self, wanted: Requirements, types: Types) -> list[Place]:
        """List where and how any of the types is for sale within the requirements."""
        capacity_types = wanted.get(CAPACITY_TYPE, ANY)
        zones = {zone for zone, labels in self.zones.items() if _agree(wanted, labels)}
        return [
            place
            for place, own in self.on_sale.items()
            if own & types and place.zone in zones and capacity_types.admits(place.capacity_type)
        ]

    def holding(self, *requests: Amounts) -> Types:
        """Return the types that have room for the sum of these requests."""
        types = self.everything
        for name in {name for each in requests for name in each}:
            types &= self.allocatable(name).at_least(sum(each.get(name, 0) for each in requests))
        return types

    def within(self, limits: Amounts) -> Types:
        types = self.everything
        for name, left in limits.items():
            types &= ~self.capacity(name).at_least(left + 1)
        return types

    def values(self, key: str, types: Types) -> set[str]:
        """Collect the values that these types can have for a label."""
        places = [place for place, own in self.on_sale.items() if own & types]
        if key == CAPACITY_TYPE:
            return {place.capacity_type for place in places}
        of_zones = {self.zones[place.zone].get(key) for place in places}
        of_types = {value for value, own in self.by_label(key).items() if own & types}
        return {value for value in of_zones | of_types if value is not None}

    def each(self, types: Types) -> Iterator[InstanceType]:
        """Yield the types, smallest first."""
        return (each for each, bit in zip(self.types, reversed(f"{types:b}"), strict=False) if bit == "1")

    def ranked(self, types: Types, wanted: Requirements) -> list[Choice]:
        """Give each type's best offering, in the order in which the cloud would try them."""
        places = set(self.places(wanted, types))
        offers = cache(lambda offerings: min(self._offers(offerings, places), key=_preference))
        choices = [Choice(each, *offers(each.offerings)) for each in self.each(types)]
        if self.has_prices:
            choices.sort(key=lambda choice: _preference(choice[1:]))
        return sorted(choices, key=lambda choice: _is_exotic(choice.instance_type))

    def labels_of(self, choice: Choice, wanted: Requirements) -> dict[str, str]:
        """Label a node. For a key that the cloud does not decide, Karpenter picks any allowed value."""
        is_open = self.provider.is_well_known
        free = {key: each for key, each in wanted.items() if not (is_open(key) and each.is_complement)}
        picked = {key: value for key, each in free.items() if (value := each.example()) is not None}
        of_place = {**self.zones[choice.place.zone], CAPACITY_TYPE: choice.place.capacity_type}
        return {**picked, **choice.instance_type.labels, **of_place}

    def _by(self, trait: Callable[[InstanceType], V]) -> dict[V, Types]:
        found: dict[V, Types] = defaultdict(int)
        for index, each in enumerate(self.types):
            found[trait(each)] |= 1 << index
        return dict(found)

    def _places(self, offering: Offering) -> list[Place]:
        zones = (zone for zone in self.zones if offering.zone in ("", zone) and zone not in self.lost_zones)
        return [Place(zone, offering.capacity_type) for zone in zones]

    def _offers(
        self, offerings: Iterable[Offering], places: set[Place]
    ) -> Iterator[tuple[Place, float | None]]:
        return ((place, each.price) for each in offerings for place in self._places(each) if place in places)

    def _having(self, key: str, allowed: Allowed) -> Types:
        by_value = self.by_label(key)
        if by_value.keys() <= {None} and not self.provider.describes_types(key):
            return self.everything
        return reduce(or_, (own for value, own in by_value.items() if allowed.admits(value)), 0)

    def _meeting(self, wanted: Requirements) -> Types:
        """Return the types that have the labels, and are for sale within the requirements."""
        types = self.labelled(wanted)
        return types & reduce(or_, (self.on_sale[place] for place in self.places(wanted, types)), 0)


def _agree(wanted: Requirements, of_zone: Mapping[str, str]) -> bool:
    return all(wanted[key].admits(of_zone.get(key)) for key in {ZONE, ZONE_ID, *of_zone} if key in wanted)


def _preference(offer: tuple[Place, float | None]) -> tuple[float, bool, str]:
    place, price = offer
    return float("inf") if price is None else price, place.capacity_type != "spot", place.zone


def _is_exotic(each: InstanceType) -> bool:
    """Tell whether the cloud launches this type only if it has no other option."""
    return "metal" in each.name or any(map(each.capacity.get, _ACCELERATORS))
