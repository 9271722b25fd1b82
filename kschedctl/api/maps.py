"""Hashable maps. Equal ones are shared, so that 150,000 pods hold a few thousand."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any, Self, TypeVar

from kschedctl.api.quantity import Quantity, parse_quantity

V = TypeVar("V")


class FrozenMap(dict[str, V]):
    """A dict that is never changed once made."""

    def __hash__(self) -> int:  # type: ignore[override]
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.items()))

    def with_defaults(self, defaults: Mapping[str, V]) -> Self:
        return self if defaults.keys() <= self.keys() else type(self)({**defaults, **self})


class Labels(FrozenMap[str]):
    def __str__(self) -> str:
        return ",".join(f"{key}={value}" for key, value in self.items())


class ResourceList(FrozenMap[Quantity]):
    pass


NO_LABELS = Labels()
NO_RESOURCES = ResourceList()


def decode_custom(wanted: type, written: Any) -> Any:
    """Decode Labels, a ResourceList or a Quantity. This is msgspec's `dec_hook`."""
    if wanted is Quantity:
        return parse_quantity(written)
    if written is None:
        return wanted()
    if not isinstance(written, dict):
        raise TypeError(f"expected a map, got {json.dumps(written)[:40]}")
    try:
        return _shared_map(wanted, tuple(written), *written.values())
    except TypeError:  # an unhashable value: build it uncached, to name the key
        return _shared_map.__wrapped__(wanted, tuple(written), *written.values())


@lru_cache(maxsize=65536, typed=True)  # untyped, a cached 1 would let `true` pass
def _shared_map(wanted: type, keys: tuple[str, ...], *values: Any) -> Any:
    if wanted is Labels and set(map(type, values)) == {str}:  # each node's are different
        return Labels(zip(keys, values, strict=True))
    read = _label_value if wanted is Labels else _resource_value
    result = wanted()
    for key, value in zip(keys, values, strict=True):
        try:
            result[key] = read(value)
        except ValueError as error:
            raise ValueError(f"{key}: {error}") from None
    return result


def _label_value(value: object) -> str:
    if value is not None and not isinstance(value, str):
        raise ValueError(f"{json.dumps(value)[:40]} is not a string: put it in quotes")
    return value or ""


def _resource_value(value: object) -> Quantity:
    return parse_quantity(0 if value is None else value)
