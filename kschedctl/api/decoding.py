"""How JSON becomes a typed value, and back."""

from __future__ import annotations

import re
from functools import cache
from typing import Any, TypeVar, get_args, get_origin

import msgspec
from msgspec import Raw
from msgspec.structs import fields, force_setattr, replace

from kschedctl.api.maps import decode_custom
from kschedctl.api.meta import Document, Object
from kschedctl.errors import InputError

T = TypeVar("T")
ObjectT = TypeVar("ObjectT", bound=Object)

# In these maps the API server reads a null as an empty value; anywhere else, as an absent field.
_KEEPS_NULLS = frozenset({"labels", "matchLabels", "nodeSelector", "requests", "limits"})
_ENCODER = msgspec.json.Encoder(enc_hook=str)  # the hook is for quantities


@cache
def _decoder(wanted: type) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(wanted, dec_hook=decode_custom)


def decode_value(wanted: type[T], raw: Raw | bytes) -> T:
    """Decode JSON as `wanted`. Raise msgspec.ValidationError, which `describe_decode_error` words."""
    decoder = _decoder(wanted)  # type: ignore[arg-type]
    try:
        value: T = decoder.decode(raw)
    except msgspec.ValidationError:
        # Nulls and whole floats such as 3.0 are rare, so they are looked for only after a first failure.
        value = decoder.decode(msgspec.json.encode(without_nulls(msgspec.json.decode(raw))))
    return value


def encode_value(value: object) -> bytes:
    """Encode a value as JSON that `decode_value` reads back as the same value."""
    return _ENCODER.encode(value)


def without_nulls(value: Any, name: str = "") -> Any:
    """Drop null fields and turn 3.0 into 3, as happens to a manifest on its way to the API server."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, list):
        return [without_nulls(item) for item in value]
    if isinstance(value, dict) and name not in _KEEPS_NULLS:
        return {key: without_nulls(item, key) for key, item in value.items() if item is not None}
    return value


def describe_decode_error(error: msgspec.ValidationError, root: str = "") -> str:
    """Reword msgspec's error for the user, as in `a.b: expected a whole number, got a string`."""
    problem, _, path = str(error).rpartition(" - at `$") if " - at `$" in str(error) else (str(error), "", "")
    words = {
        "int": "a whole number",
        "float": "a fraction",
        "str": "a string",
        "bool": "true or false",
        "array": "a list",
        "object": "a map",
        "datetime": "a time",
    }
    problem = re.sub(r"(?<=^Expected )`float( \| null)?`", "a number", problem)
    problem = re.sub(r"`(\w+)( \| null)?`", lambda found: words.get(found[1], f'"{found[1]}"'), problem)
    problem = re.sub(r"^(Expected|Invalid)", lambda found: found[0].lower(), problem)
    problem = problem.replace("Object contains ", "").replace("Object missing", "missing")
    where = (root + path.rstrip("`")).lstrip(".")
    return f"{where}: {problem}" if where else problem


def attach(obj: ObjectT, raw: Raw, origin: str, namespace: str) -> ObjectT:
    """Record a decoded object's JSON and origin on it, and fill in its name and namespace."""
    force_setattr(obj, "packed", raw)
    force_setattr(obj, "origin", origin)
    meta = obj.metadata
    if not meta.name or obj.namespaced != bool(meta.namespace):
        if not meta.name and not meta.generate_name:
            raise InputError(f"{origin}: a {type(obj).__name__} has no metadata.name")
        namespace = (meta.namespace or namespace) if obj.namespaced else ""
        name = meta.name or f"{meta.generate_name}xxxxx"
        force_setattr(obj, "metadata", replace(meta, name=name, namespace=namespace))
    return obj


def from_document(kind: type[ObjectT], document: Document, origin: str = "", namespace: str = "") -> ObjectT:
    raw = Raw(msgspec.json.encode(document))
    try:
        return attach(decode_value(kind, raw), raw, origin, namespace or "default")
    except msgspec.ValidationError as error:
        raise InputError(f"{origin or kind.__name__}: {describe_decode_error(error)}") from None


@cache
def declared_fields(struct: type | None) -> dict[str, type | None]:
    """Map each field's name in JSON to the struct that it holds, or to None if it is read as a whole."""
    return {field.encode_name: _struct_in(field.type) for field in fields(struct)} if struct else {}


def _struct_in(annotation: Any) -> type | None:
    if get_origin(annotation) is dict:
        return None
    if isinstance(annotation, type) and issubclass(annotation, msgspec.Struct):
        return annotation
    return next(filter(None, map(_struct_in, get_args(annotation))), None)
