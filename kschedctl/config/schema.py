"""Reading a scheduler config as v1, in whichever form it was written and wherever in the file it is."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from kschedctl.api.meta import Document
from kschedctl.api.paths import lookup, map_at
from kschedctl.config.arguments import FIT
from kschedctl.config.legacy.beta import VERSIONS, from_beta
from kschedctl.config.legacy.policy import POLICY, SECTIONS, from_policy
from kschedctl.config.strict import Finding, decode, raise_first
from kschedctl.config.v1 import API_VERSION, GROUP, KIND, Configuration
from kschedctl.errors import InputError
from kschedctl.phrases import listed, quoted
from kschedctl.sources.documents import read_documents
from kschedctl.sources.files import read_file, title_of
from kschedctl.sources.limits import MAX_DEPTH

# A ConfigMap's other entries need not be YAML at all, so only those that look like a config are parsed.
_LOOKS_LIKE_CONFIG = re.compile(rf"{KIND}|{GROUP}|\b(?:{'|'.join(SECTIONS)})\"?\s*:")
_HEAD: Document = {"apiVersion": API_VERSION, "kind": KIND}


class Reading(NamedTuple):
    """A config as far as it could be read, with the errors in its fields."""

    config: Configuration
    origin: str
    errors: list[Finding]

    def config_or_raise(self) -> Configuration:
        raise_first(self.errors, self.origin)
        return self.config


class _Found(NamedTuple):
    document: Document
    # The ConfigMap entries that lead to it, outermost first.
    entries: tuple[str, ...]


def read_config(path: str) -> Configuration:
    return read_with_errors(path).config_or_raise()


def parse_config(raw: Raw | bytes, origin: str) -> Configuration:
    return _read([raw], origin).config_or_raise()


def read_with_errors(path: str) -> Reading:
    """Read a config and keep its field errors. Raise InputError unless the file parses and holds just one."""
    return _read((document.raw for document in read_file(path)), title_of(path))


def _read(raws: Iterable[Raw | bytes], origin: str) -> Reading:
    documents = [_parsed(raw, origin) for raw in raws]
    found = list(_configs_among(documents, origin, ()))
    if not found:
        kinds = {
            each["kind"] for each in documents if isinstance(each, dict) and isinstance(each.get("kind"), str)
        }
        instead = f", only {listed(map(quoted, sorted(kinds)))}" if kinds else ""
        raise InputError(f"{origin}: found no {KIND} or Policy in it{instead}")
    if len(found) > 1:
        places = [", ".join(each.entries) for each in found if each.entries]
        among = f" ({'; '.join(places)})" if places else ""
        raise InputError(f"{origin}: expected one scheduler config, found {len(found)}{among}")
    ((document, entries),) = found
    errors: list[Finding] = []
    return Reading(_as_v1(document, errors), ", ".join((origin, *entries)), errors)


def _parsed(raw: Raw | bytes, origin: str) -> Any:
    try:
        document = msgspec.json.decode(raw)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{origin}: cannot read it: {error}") from None
    _check_size(document, origin)
    return document


def _check_size(value: Any, origin: str, depth: int = 0) -> None:
    """Refuse deep nesting and huge numbers: JSON allows both, and an unknown plugin's args get printed."""
    if depth > MAX_DEPTH:
        raise InputError(f"{origin}: nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise InputError(f"{origin}: the number {value!s:.40} does not fit in 64 bits")
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_size(item, origin, depth + 1)


def _configs_among(documents: Iterable[Any], origin: str, entries: tuple[str, ...]) -> Iterator[_Found]:
    for document in documents:
        match document:
            case {"kind": "List" | "ConfigMapList", "items": list(items)}:
                yield from _configs_among(items, origin, entries)
            # A list's items have no kind.
            case {"data": dict()} if document.get("kind") in ("ConfigMap", None):
                yield from _configs_in_map(document, origin, entries)
            case {"kind": "SchedulerConfiguration", "spec": {"rawConfig": str(text)}}:  # of AKS
                yield from _configs_in_text(text, origin, (*entries, "spec.rawConfig"))
            case {"kind": "SchedulerConfiguration", "spec": {"profiles": profiles}}:
                yield _Found(_HEAD | {"profiles": profiles}, entries)
            case {"cluster": {"arn": _} | {"kubeSchedulerConfig": _} as cluster}:
                yield _Found(_from_eks(cluster), entries)
            case {"kubeSchedulerConfig": _}:
                yield _Found(_from_eks(document), entries)
            case dict() if _is_policy(document) or _is_configuration(document):
                yield _Found(document, entries)


def _configs_in_text(text: str, origin: str, entries: tuple[str, ...]) -> Iterator[_Found]:
    where = ", ".join((origin, *entries))
    documents = [_parsed(each.raw, where) for each in read_documents(text.encode(), where)]
    return _configs_among(documents, origin, entries)


def _from_eks(cluster: Document) -> Document:
    """Read what `aws eks describe-cluster` says of a cluster. Its one setting is NodeResourcesFit's args."""
    args = lookup(cluster, "kubeSchedulerConfig", "nodeResourcesFit")
    return _HEAD | {"profiles": [{"pluginConfig": [{"name": FIT, "args": args}]}] if args else []}


def _configs_in_map(config_map: Document, origin: str, outer: tuple[str, ...]) -> list[_Found]:
    name = map_at(config_map, "metadata").get("name", "")
    found: list[_Found] = []
    errors = []
    for key, text in config_map["data"].items():
        if isinstance(text, str) and _LOOKS_LIKE_CONFIG.search(text):
            try:
                found += _configs_in_text(text, origin, (*outer, f"{key} in ConfigMap {name}".rstrip()))
            except InputError as error:  # it may be prose or a script that only mentions a config
                errors.append(error)
    if errors and not found:
        raise errors[0]
    return found


def _is_configuration(document: Document) -> bool:
    """Tell whether the kind or the group is a scheduler config's, so that a typo in the other is reported."""
    return document.get("kind") == KIND or str(document.get("apiVersion")).startswith(GROUP)


def _is_policy(document: Document) -> bool:
    """Tell whether this is a scheduler Policy. Kyverno and auditing have a kind of the same name."""
    if document.get("kind") == POLICY:
        return document.get("apiVersion") in (None, "v1", API_VERSION)
    has_section = any(key.lower() in SECTIONS for key in document)
    return has_section and not document.get("kind") and document.get("apiVersion") in (None, "v1")


def _as_v1(document: Document, errors: list[Finding]) -> Configuration:
    if _is_policy(document):
        return from_policy(document, errors)
    version = next((each for each in VERSIONS if document.get("apiVersion") == f"{GROUP}/{each}"), None)
    for field, expected in (("apiVersion", f"{GROUP}/{version or 'v1'}"), ("kind", KIND)):
        if (given := document.get(field)) != expected:
            got = quoted(str(given)) if given else "none"
            errors.append(Finding(field, f"expected {expected}, got {got}"))
    body = {key: value for key, value in document.items() if key not in ("apiVersion", "kind")}
    return from_beta(body, version, errors) if version else decode(Configuration, body, "", errors)
