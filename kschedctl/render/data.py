"""A document as JSON or YAML."""

from __future__ import annotations

import re
from typing import Any

import orjson

from kschedctl.api.meta import Document

# JSON leaves these as they are, and a terminal would act on them.
_CONTROLS = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Strings to PyYAML, but booleans or numbers to Go's YAML and to YAML 1.2. A template hash can be 58e47.
_NOT_A_STRING_ELSEWHERE = re.compile(r"(?:[yYnN]|0o[0-7]+|[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)$")


def to_json(document: Document) -> str:
    text = orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE).decode()
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def to_yaml(document: Document) -> str:
    import yaml  # JSON output need not wait for it

    plain = orjson.loads(orjson.dumps(document))  # without shared parts, which would become anchors
    dumper: Any = type("Dumper", (getattr(yaml, "CSafeDumper", yaml.SafeDumper),), {})
    dumper.add_implicit_resolver("tag:yaml.org,2002:bool", _NOT_A_STRING_ELSEWHERE, None)  # so it is quoted
    return str(yaml.dump(plain, Dumper=dumper, sort_keys=False, width=110))
