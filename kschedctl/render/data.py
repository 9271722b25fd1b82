"""A document as JSON or YAML."""

from __future__ import annotations

import re

import orjson

from kschedctl.api.meta import Document

# JSON leaves these as they are, and a terminal would act on them.
_CONTROLS = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def to_json(document: Document) -> str:
    text = orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE).decode()
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def to_yaml(document: Document) -> str:
    import yaml  # JSON output need not wait for it

    plain = orjson.loads(orjson.dumps(document))  # without shared parts, which would become anchors
    return yaml.dump(plain, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper), sort_keys=False, width=110)
