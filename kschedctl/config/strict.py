"""Decoding that refuses unknown fields, as kube-scheduler does, and reports every error at once."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import inspect

from kschedctl.api.decoding import describe_decode_error
from kschedctl.api.maps import decode_custom
from kschedctl.errors import InputError
from kschedctl.phrases import did_you_mean

T = TypeVar("T")
_ABSENT: Any = object()
_SCALARS: dict[type[inspect.Type], type] = {
    inspect.StrType: str,
    inspect.BoolType: bool,
    inspect.IntType: int,
    inspect.FloatType: float,
    inspect.BytesType: bytes,
}
_type_info: Callable[[Any], inspect.Type] = cache(inspect.type_info)


class Finding(NamedTuple):
    field: str
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class UnknownField(Finding):
    """A field that the schema lacks."""


def raise_first(errors: Iterable[Finding], origin: str) -> None:
    """Raise InputError for the first error, if there is one."""
    if found := list(errors):
        more = f" ({len(found) - 1} more: see `kschedctl config validate`)" if len(found) > 1 else ""
        raise InputError(f"{origin}: {found[0]}{more}")


def decode(wanted: type[T], written: Any, path: str, errors: list[Finding], *, any_case: bool = False) -> T:
    """Decode `written` as `wanted`. A bad field is added to `errors`, and treated as absent."""
    valid = _Checker(errors, any_case).value(_type_info(wanted), written, path)
    return msgspec.convert({} if valid is _ABSENT else valid, wanted, dec_hook=_decode_hook)


def _decode_hook(wanted: type, written: Any) -> Any:
    return written if wanted is object else decode_custom(wanted, written)


def encode(value: Any) -> Any:
    """Convert to JSON values, without the fields that equal their defaults."""
    if isinstance(value, msgspec.Struct):
        fields = (f for f in msgspec.structs.fields(value) if getattr(value, f.name) != f.default)
        return {f.encode_name: encode(getattr(value, f.name)) for f in fields}
    return list(map(encode, value)) if isinstance(value, tuple) else msgspec.to_builtins(value)


@dataclass(frozen=True)
class _Checker:
    """Walks a document beside its type, and keeps only the valid fields."""

    errors: list[Finding]
    any_case: bool

    def value(self, wanted: inspect.Type, value: Any, path: str) -> Any:
        if isinstance(wanted, inspect.AnyType):
            return value
        if value is None:
            return _ABSENT
        match wanted:
            case inspect.UnionType():  # always with None
                present = next(each for each in wanted.types if not isinstance(each, inspect.NoneType))
                return self.value(present, value, path)
            case inspect.StructType() if isinstance(value, dict):
                fields = {f.encode_name: f.type for f in wanted.fields if not f.encode_name.startswith("$")}
                return self.entries(fields, value, path)
            case inspect.DictType() if isinstance(value, dict):
                return self.entries(dict.fromkeys(value, wanted.value_type), value, path)
            case inspect.VarTupleType() if isinstance(value, list):
                items = [self.value(wanted.item_type, item, f"{path}[{i}]") for i, item in enumerate(value)]
                # A bad item becomes an empty one, so that later errors keep their positions.
                empty = "" if isinstance(wanted.item_type, inspect.StrType) else {}
                return [empty if item is _ABSENT else item for item in items]
            case inspect.StructType() | inspect.DictType() | inspect.VarTupleType():
                shape = "a list" if isinstance(wanted, inspect.VarTupleType) else "a map"
                return self.reject(path, f"expected {shape}, got {json.dumps(value, ensure_ascii=False):.40}")
        return self.scalar(wanted, value, path)

    def entries(self, fields: dict[str, inspect.Type], written: dict[str, Any], path: str) -> dict[str, Any]:
        spellings = {name.lower(): name for name in fields} if self.any_case else {}
        valid = {}
        for key, value in written.items():
            name, where = spellings.get(key.lower(), key), f"{path}.{key}" if path else key
            if name not in fields:
                self.errors.append(UnknownField(where, f"unknown field{did_you_mean(key, fields)}"))
            elif (item := self.value(fields[name], value, where)) is not _ABSENT:
                valid[name] = item
        return valid

    def scalar(self, wanted: inspect.Type, value: Any, path: str) -> Any:
        if isinstance(value, float) and value.is_integer():  # YAML's 3.0 reaches kube-scheduler as 3
            value = int(value)
        python_type = wanted.cls if isinstance(wanted, inspect.CustomType) else _SCALARS[type(wanted)]
        try:
            msgspec.convert(value, python_type, dec_hook=_decode_hook)
        except msgspec.ValidationError as error:
            problem = "expected base64 text" if python_type is bytes else describe_decode_error(error)
            return self.reject(path, problem)
        if isinstance(wanted, inspect.IntType) and not (least := wanted.ge or -(2**63)) <= value < -least:
            return self.reject(path, "the number is too large")
        return value

    def reject(self, path: str, problem: str) -> Any:
        self.errors.append(Finding(path, problem))
        return _ABSENT
