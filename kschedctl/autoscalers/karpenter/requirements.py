"""Karpenter's requirements: for each label key, the values that a node may still get."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

import msgspec

from kschedctl.api.maps import FrozenMap
from kschedctl.api.node import (
    ARCH,
    BETA_INSTANCE_TYPE,
    BETA_REGION,
    BETA_ZONE,
    INSTANCE_TYPE,
    OS,
    REGION,
    ZONE,
    Node,
)
from kschedctl.api.selectors import Requirement, equalities
from kschedctl.api.syntax import parse_int64
from kschedctl.cluster.arrays import Mask
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import everywhere
from kschedctl.cluster.table import Column
from kschedctl.phrases import listed

# Keys that Karpenter reads as others.
ALIASES = {
    BETA_ZONE: ZONE,
    BETA_REGION: REGION,
    "beta.kubernetes.io/arch": ARCH,
    "beta.kubernetes.io/os": OS,
    BETA_INSTANCE_TYPE: INSTANCE_TYPE,
    "topology.ebs.csi.aws.com/zone": ZONE,
    "topology.disk.csi.azure.com/zone": ZONE,
}
# Tells whether a key may be asked for although a pool says nothing of it.
IsOpen = Callable[[str], bool]


class Allowed(NamedTuple):
    """A set of values, or all but a set. Only the latter has bounds, which are inclusive."""

    values: frozenset[str] = frozenset()
    is_complement: bool = False
    lowest: int | None = None
    highest: int | None = None

    @classmethod
    def of(cls, requirement: Requirement) -> Allowed:
        values, bound = frozenset(requirement.values), parse_int64(next(iter(requirement.values), None))
        match requirement.operator:
            case "In":
                return cls(values)
            case "NotIn":
                return cls(values, True)
            case "Exists":
                return ANY
            case "Gt" | "Gte" if bound is not None:
                return ANY._replace(lowest=bound + (requirement.operator == "Gt"))
            case "Lt" | "Lte" if bound is not None:
                return ANY._replace(highest=bound - (requirement.operator == "Lt"))
        return ABSENT

    @property
    def is_empty(self) -> bool:
        return not self.is_complement and not self.values

    @property
    def may_be_absent(self) -> bool:
        """Tell whether it reads as NotIn or DoesNotExist. So does an empty intersection."""
        return self.is_complement == bool(self.values)

    def admits(self, value: str | None) -> bool:
        if value is None:
            return self.may_be_absent
        return (value in self.values) != self.is_complement and self._spans(value)

    def meets(self, other: Allowed) -> bool:
        return not (self & other).is_empty or (self.may_be_absent and other.may_be_absent)

    def __and__(self, other: Allowed) -> Allowed:
        if not self.is_complement:
            return Allowed(frozenset(filter(other.admits, self.values)))
        if not other.is_complement:
            return other & self
        lowest = max((each.lowest for each in (self, other) if each.lowest is not None), default=None)
        highest = min((each.highest for each in (self, other) if each.highest is not None), default=None)
        if lowest is not None and highest is not None and lowest > highest:
            return ABSENT
        bounds = ANY._replace(lowest=lowest, highest=highest)
        return bounds._replace(values=frozenset(filter(bounds.admits, self.values | other.values)))

    def example(self) -> str | None:
        """Return the first of the values, or a number as Karpenter makes one up. None if there is none."""
        if not self.is_complement:
            return min(self.values, default=None)
        start = self.lowest or 0
        return next(filter(self.admits, map(str, range(start, start + len(self.values) + 1))), None)

    def _spans(self, value: str) -> bool:
        if self.lowest is None and self.highest is None:
            return True
        number = parse_int64(value)
        if number is None:
            return False
        return (self.lowest is None or number >= self.lowest) and (
            self.highest is None or number <= self.highest
        )

    def __str__(self) -> str:
        if not self.is_complement:
            return listed(sorted(self.values), last="or") or "none"
        parts = [f"other than {listed(sorted(self.values), last='or')}"] * bool(self.values)
        parts += [f"at least {self.lowest}"] * (self.lowest is not None)
        parts += [f"at most {self.highest}"] * (self.highest is not None)
        return " and ".join(parts) or "one"

    def of_key(self, key: str) -> str:
        """Describe the label, as `zone=a or b`, `cpu at least 4` or `no label gpu`."""
        if self in (ANY, ABSENT):
            return f"{'the' if self.is_complement else 'no'} label {key}"
        return f"{key}{' ' if self.is_complement else '='}{self}"


ANY, ABSENT = Allowed(is_complement=True), Allowed()


def only(*values: str) -> Allowed:
    return Allowed(frozenset(values))


def in_words(requirements: Mapping[str, Allowed]) -> str:
    return listed(allowed.of_key(key) for key, allowed in requirements.items())


class Requirements(FrozenMap[Allowed]):
    @classmethod
    def of(cls, expressions: Iterable[Requirement]) -> Requirements:
        return cls._of((ALIASES.get(each.key, each.key), Allowed.of(each)) for each in expressions)

    @classmethod
    def of_labels(cls, labels: Mapping[str, str]) -> Requirements:
        return cls.of(equalities(labels))

    @classmethod
    def _of(cls, items: Iterable[tuple[str, Allowed]]) -> Requirements:
        result = cls()
        for key, allowed in items:
            result[key] = result[key] & allowed if key in result else allowed
        return result

    def __and__(self, other: Mapping[str, Allowed]) -> Requirements:
        return self._of((*self.items(), *other.items())) if other else self

    def conflict(self, wanted: Mapping[str, Allowed], is_open: IsOpen) -> str | None:
        """Return a key for which a node with these requirements cannot give what is wanted, or None."""
        for key, allowed in wanted.items():
            if not (self[key].meets(allowed) if key in self else allowed.may_be_absent or is_open(key)):
                return key
        return None


NO_REQUIREMENTS = Requirements()


def is_never_open(key: str) -> bool:
    """Stand for a node that exists, and has all the labels that it will get."""
    return False


@lru_cache(maxsize=65536)
def narrowed(own: Requirements, wanted: Requirements, is_open: IsOpen) -> Requirements | None:
    """Add what is wanted to a node's requirements, or return None if they conflict."""
    if own.conflict(wanted, is_open) is not None:
        return None
    both = own & wanted
    return own if both == own else both


class _Value(msgspec.Struct, frozen=True):
    key: str
    aliases: tuple[str, ...]

    def __call__(self, node: Node) -> str | None:
        labels = node.metadata.labels
        if self.key in labels:
            return labels[self.key]
        return next((labels[alias] for alias in self.aliases if alias in labels), None)


def value_column(cluster: Cluster, key: str) -> Column[str | None]:
    """Return each node's value for a key, or for one of its aliases."""
    return cluster.nodes.column(_Value(key, tuple(alias for alias in ALIASES if ALIASES[alias] == key)))


def nodes_meeting(cluster: Cluster, wanted: Requirements) -> Mask:
    mask = everywhere(cluster)
    for key, allowed in wanted.items():
        mask &= value_column(cluster, key).where(allowed.admits)
    return mask
