"""Decoding that refuses unknown fields, as kube-scheduler does, and goes on to find the other faults."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import inspect

from kschedctl.api.kinds import describe_fault
from kschedctl.api.maps import decode_custom
from kschedctl.errors import InputError
from kschedctl.phrases import did_you_mean

T = TypeVar("T")
_ABSENT: Any = object()
_LEAVES: dict[type[inspect.Type], type] = {
    inspect.StrType: str,
    inspect.BoolType: bool,
    inspect.IntType: int,
    inspect.FloatType: float,
    inspect.BytesType: bytes,
}
_type_info = cache(inspect.type_info)


class Finding(NamedTuple):
    field: str
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


def refuse(faults: Iterable[Finding], origin: str) -> None:
    """Raises InputError for the first fault, if there is one."""
    if found := list(faults):
        more = f" ({len(found) - 1} more: see `kschedctl config validate`)" if len(found) > 1 else ""
        raise InputError(f"{origin}: {found[0]}{more}")


def decode(wanted: type[T], written: Any, path: str, faults: list[Finding]) -> T:
    """What is wrong is added to `faults`, and decoded as if it were absent."""
    sound = _pruned(_type_info(wanted), written, path, faults)
    return msgspec.convert({} if sound is _ABSENT else sound, wanted, dec_hook=decode_custom)


def encode(value: Any) -> Any:
    """As JSON values, without the fields that equal their defaults."""
    if isinstance(value, msgspec.Struct):
        fields = (f for f in msgspec.structs.fields(value) if getattr(value, f.name) != f.default)
        return {f.encode_name: encode(getattr(value, f.name)) for f in fields}
    return list(map(encode, value)) if isinstance(value, tuple) else msgspec.to_builtins(value)


def _pruned(wanted: inspect.Type, value: Any, path: str, faults: list[Finding]) -> Any:
    if value is None:
        return _ABSENT
    match wanted:
        case inspect.UnionType():  # always with None
            present = next(each for each in wanted.types if not isinstance(each, inspect.NoneType))
            return _pruned(present, value, path, faults)
        case inspect.StructType() if isinstance(value, dict):
            fields = {f.encode_name: f.type for f in wanted.fields if not f.encode_name.startswith("$")}
            return _pruned_map(fields, value, path, faults)
        case inspect.DictType() if isinstance(value, dict):
            return _pruned_map(dict.fromkeys(value, wanted.value_type), value, path, faults)
        case inspect.VarTupleType() if isinstance(value, list):
            items = [_pruned(wanted.item_type, v, f"{path}[{i}]", faults) for i, v in enumerate(value)]
            # A bad item becomes an empty one, so that later faults keep their positions.
            empty = "" if isinstance(wanted.item_type, inspect.StrType) else {}
            is_any = isinstance(wanted.item_type, inspect.AnyType | inspect.CustomType)
            return value if is_any else [empty if item is _ABSENT else item for item in items]
        case inspect.StructType() | inspect.DictType() | inspect.VarTupleType():
            shape = "a list" if isinstance(wanted, inspect.VarTupleType) else "a map"
            faults.append(Finding(path, f"expected {shape}, got {json.dumps(value, ensure_ascii=False):.40}"))
            return _ABSENT
    return _leaf(wanted, value, path, faults)


def _pruned_map(
    fields: dict[str, inspect.Type], written: dict[str, Any], path: str, faults: list[Finding]
) -> dict[str, Any]:
    sound = {}
    for key, value in written.items():
        where = f"{path}.{key}" if path else key
        if key not in fields:
            faults.append(Finding(where, f"unknown field{did_you_mean(key, fields)}"))
        elif (item := _pruned(fields[key], value, where, faults)) is not _ABSENT:
            sound[key] = item
    return sound


def _leaf(wanted: inspect.Type, value: Any, path: str, faults: list[Finding]) -> Any:
    if isinstance(value, float) and value.is_integer():  # YAML's 3.0 reaches kube-scheduler as 3
        value = int(value)
    python_type = wanted.cls if isinstance(wanted, inspect.CustomType) else _LEAVES.get(type(wanted), Any)
    try:
        msgspec.convert(value, python_type, dec_hook=decode_custom)
    except msgspec.ValidationError as error:
        is_base64 = python_type is bytes
        faults.append(Finding(path, "expected base64 text" if is_base64 else describe_fault(error)))
        return _ABSENT
    if isinstance(wanted, inspect.IntType):
        limit = -(wanted.ge or -(2**63))
        if not -limit <= value < limit:
            faults.append(Finding(path, f"{value} is too large a number"))
            return _ABSENT
    return value
