"""The errors with which the API server refuses a pod, and how it words them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kschedctl.api.kinds import plural, with_group
from kschedctl.api.meta import Object
from kschedctl.phrases import aggregated, quoted

_HTML_ESCAPES = {ord(character): f"\\u{ord(character):04x}" for character in "<>&"}


class RejectedError(Exception):
    """The API server's refusal to create a pod. The text is its message."""

    def __init__(self, message: str, by: str = "") -> None:
        super().__init__(message)
        # The policy that refuses, such as `ResourceQuota shop/share`, if one does.
        self.by = by


def refused_by_admission(obj: Object, *reasons: str, by: str = "") -> RejectedError:
    resource = with_group(plural(type(obj)), type(obj))
    return RejectedError(f"{resource} {quoted(obj.name)} is forbidden: {aggregated(reasons)}", by)


def refused_as_invalid(obj: Object, errors: Iterable[str]) -> RejectedError:
    kind = with_group(type(obj).__name__, type(obj))
    return RejectedError(f"{kind} {quoted(obj.name)} is invalid: {aggregated(errors)}")


class TypedString(str):
    """A value whose Go type is a named string, such as an operator. Newer API servers print it as JSON."""


class Verbatim(str):
    """A value that is already written as Go would print it."""


class FieldError(NamedTuple):
    path: str
    type: str
    value: str | int | None = None
    detail: str = ""

    def message(self, *, as_json: bool) -> str:
        """Word the error as the API server does. `as_json` escapes `<`, `>` and `&` in a TypedString."""
        value = self.value
        if isinstance(value, str) and not isinstance(value, Verbatim):
            value = quoted(value).translate(_HTML_ESCAPES if as_json and type(value) is TypedString else {})
        parts = (self.path, self.type, value, self.detail or None)
        return ": ".join(str(part) for part in parts if part is not None)


FieldErrors = Iterator[FieldError]


def invalid(path: str, value: str | int, detail: str) -> FieldError:
    return FieldError(path, "Invalid value", value, detail)


def each_invalid(path: str, value: str, details: Iterable[str]) -> FieldErrors:
    return (invalid(path, value, detail) for detail in details)


def required(path: str, detail: str = "") -> FieldError:
    return FieldError(path, "Required value", detail=detail)


def forbidden(path: str, detail: str) -> FieldError:
    return FieldError(path, "Forbidden", detail=detail)


def duplicate(path: str, value: str) -> FieldError:
    return FieldError(path, "Duplicate value", value)


def one_of(path: str, value: str, *supported: str) -> FieldErrors:
    """Yield an error unless `value` is among the `supported` ones."""
    if value not in supported:
        choices = ", ".join(map(quoted, supported))
        yield FieldError(path, "Unsupported value", TypedString(value), f"supported values: {choices}")
