"""The status ConfigMap: YAML from 1.30, and a text for people before."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import msgspec

from kschedctl.api.decoding import decode_value
from kschedctl.api.meta import Value
from kschedctl.errors import InputError
from kschedctl.sources.documents import read_documents


class GroupStatus(NamedTuple):
    name: str
    min_size: int
    max_size: int
    # None where only the members tell the size.
    target: int | None = None
    registered: int = 0
    # Nodes that are asked for and not ready yet, how many of those have registered, and those long overdue.
    upcoming: int = 0
    not_started: int = 0
    long_unregistered: int = 0
    is_healthy: bool = True
    # The cloud's error, which may be empty, if the group is in backoff.
    backoff: str | None = None


class Status(NamedTuple):
    written: datetime | None
    is_healthy: bool
    groups: tuple[GroupStatus, ...]


class _Unready(Value, frozen=True):
    total: int = 0


class _Registered(Value, frozen=True):
    total: int = 0
    ready: int = 0
    not_started: int = 0
    unready: _Unready = _Unready()


class _Counts(Value, frozen=True):
    registered: _Registered = _Registered()
    long_unregistered: int = 0


class _Health(Value, frozen=True):
    status: str = ""
    node_counts: _Counts = _Counts()
    cloud_provider_target: int = 0
    min_size: int = 0
    max_size: int = 0


class _Backoff(Value, frozen=True):
    error_code: str | int = ""
    error_message: str = ""


class _ScaleUp(Value, frozen=True):
    status: str = ""
    backoff_info: _Backoff = _Backoff()


class _Section(Value, frozen=True):
    name: str = ""
    health: _Health = _Health()
    scale_up: _ScaleUp = _ScaleUp()


class _Document(Value, frozen=True):
    cluster_wide: _Section = _Section()
    node_groups: tuple[_Section, ...] = ()


@lru_cache(maxsize=4)
def parse_status(text: str) -> Status | None:
    """Read either format. Return None if it is neither."""
    document = _from_prose(text) if text.startswith("Cluster-autoscaler status at") else _from_yaml(text)
    if document is None:
        return None
    is_healthy = document.cluster_wide.health.status != "Unhealthy"
    return Status(_time_of(text), is_healthy, tuple(map(_group, document.node_groups)))


def _group(section: _Section) -> GroupStatus:
    health, scale_up = section.health, section.scale_up
    registered, overdue = health.node_counts.registered, health.node_counts.long_unregistered
    error = ": ".join(
        filter(None, (str(scale_up.backoff_info.error_code), scale_up.backoff_info.error_message))
    )
    return GroupStatus(
        section.name,
        health.min_size,
        health.max_size,
        health.cloud_provider_target,
        registered.total,
        max(health.cloud_provider_target - registered.ready - registered.unready.total - overdue, 0),
        registered.not_started,
        overdue,
        health.status != "Unhealthy",
        error if scale_up.status == "Backoff" else None,
    )


def _from_yaml(text: str) -> _Document | None:
    with suppress(InputError, msgspec.ValidationError):
        for document in read_documents(text.encode(), "the status"):
            return decode_value(_Document, document.raw)
    return None


def _from_prose(text: str) -> _Document:
    whole, *groups = re.split(r"^\s*Name:[ \t]*", text, flags=re.MULTILINE)
    return _Document(_prose_section(whole), tuple(map(_prose_section, groups)))


def _prose_section(text: str) -> _Section:
    lines = dict(re.findall(r"^\s*(Health|ScaleUp):\s*(.*)", text, re.MULTILINE))
    health = lines.get("Health", "")
    count = Counter({name: int(number) for name, number in re.findall(r"(\w+)=(\d{1,9})", health)})
    unready = _Unready(count["unready"] + count["longNotStarted"])
    counts = _Counts(
        _Registered(count["registered"], count["ready"], count["notStarted"], unready),
        count["longUnregistered"],
    )
    sizes = count["cloudProviderTarget"], count["minSize"], count["maxSize"]
    scale_up = _ScaleUp(lines.get("ScaleUp", "").partition(" ")[0])
    return _Section(
        text.partition("\n")[0].strip(), _Health(health.partition(" ")[0], counts, *sizes), scale_up
    )


def _time_of(text: str) -> datetime | None:
    found = re.search(
        r"^(?:time:|Cluster-autoscaler status at) \W?([\d-]+ [\d:]+)[.\d]* ([+-]\d{4})", text, re.MULTILINE
    )
    with suppress(ValueError):
        return datetime.strptime(" ".join(found.groups()), "%Y-%m-%d %H:%M:%S %z") if found else None
    return None


def with_maximum(text: str, place: int, maximum: int) -> str:
    """Write another maximum for the group at this place in the status."""
    places = itertools.count()
    return re.sub(
        r"""(maxSize["']?[=:]\s*)\d+""",
        lambda found: f"{found[1]}{maximum}" if next(places) == place else found[0],
        text,
    )
