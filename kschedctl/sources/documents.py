"""From the bytes of a file to its JSON documents, whatever the encoding and syntax."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from mmap import mmap
from typing import NamedTuple

import msgspec
from msgspec import Raw

from kschedctl.errors import InputError

Contents = bytes | mmap
# A larger text that starts with a brace is broken JSON, not flow-style YAML.
_LARGEST_FLOW_YAML = 2**20
_CHUNK = 2**16


class Located(NamedTuple):
    raw: Raw
    origin: str


def read_documents(data: Contents, origin: str) -> list[Located]:
    return split_documents(as_utf8(data, origin), origin)


def split_documents(utf8: Contents, origin: str) -> list[Located]:
    text = bytes(utf8)
    if not re.match(rb"\s*[{\[]", text):
        return _yaml_documents(text, origin)
    try:
        return list(_json_documents(text, origin))
    except InputError as not_json:
        if len(text) > _LARGEST_FLOW_YAML:
            raise
        try:
            return _yaml_documents(text, origin)
        except InputError as not_yaml:
            raise (not_yaml if re.match(rb"\s*\{\{", text) else not_json) from None


def as_utf8(data: Contents, origin: str) -> Contents:
    opening = data[:4]
    if opening.startswith((b"\x1f\x8b", b"PK\x03\x04")):
        raise InputError(f"{origin}: this is a compressed file; unpack it first")
    if opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        try:
            return str(data, "utf-16").encode()
        except UnicodeError as error:
            raise InputError(f"{origin}: not valid UTF-16 text: {error}") from None
    _check_utf8(data, origin)
    return data[len(codecs.BOM_UTF8) :] if opening.startswith(codecs.BOM_UTF8) else data


def _check_utf8(data: Contents, origin: str) -> None:
    """The JSON decoder does not check the fields that it skips. Chunks spare a large dump a copy."""
    start = 0
    while start < len(data):
        end = start + _CHUNK
        try:
            start += codecs.utf_8_decode(data[start:end], "strict", end >= len(data))[1]
        except UnicodeDecodeError as error:
            line = data[: start + error.start].count(b"\n") + 1
            raise InputError(f"{origin}, line {line}: not UTF-8 text: save the file as UTF-8") from None


def _yaml_documents(text: bytes, origin: str) -> list[Located]:
    from kschedctl.sources.yaml_reader import read_yaml  # JSON input need not wait for PyYAML

    return [
        Located(Raw(msgspec.json.encode(value)), f"{origin}, line {line}")
        for line, value in read_yaml(text, origin)
    ]


def _json_documents(text: bytes, origin: str) -> Iterator[Located]:
    """One value, or several in a row as `>>` and `jq` leave them."""
    start, line, view = 0, 1, memoryview(text)
    while True:
        try:
            yield Located(
                msgspec.json.decode(view[start:], type=Raw), f"{origin}, line {line}" if start else origin
            )
            return
        except RecursionError:
            raise InputError(f"{origin}: the JSON is nested too deeply") from None
        except msgspec.DecodeError as error:
            fault = re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", str(error))
            if fault is None:
                raise InputError(f"{origin}: the JSON ends too early: is the file cut short?") from None
            position = start + int(fault[2])
            if fault[1] != "trailing characters":
                line += text.count(b"\n", start, position)
                raise InputError(f"{origin}, line {line}: not valid JSON: {fault[1]}") from None
        # The reported position is just past the next value's first byte.
        yield Located(Raw(view[start : position - 1]), f"{origin}, line {line}")
        line += text.count(b"\n", start, position - 1)
        start = position - 1
