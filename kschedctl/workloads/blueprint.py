"""A workload's manifest, read as its controller reads it."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
from msgspec import Meta, field

from kschedctl.api.changes import Path, dotted, value_at
from kschedctl.api.kinds import decode_value, describe_fault
from kschedctl.api.meta import Object, ObjectMeta, Value
from kschedctl.api.pod import Pod, PodSpec
from kschedctl.api.quantity import parse_quantity
from kschedctl.api.storage import ClaimSpec
from kschedctl.errors import InputError
from kschedctl.phrases import quoted
from kschedctl.workloads.templates import template_path

MOST_REPLICAS = 150_000
# The letters of generated names: they spell no words.
_ALPHABET = "bcdfghjklmnpqrstvwxz2456789"
Count = Annotated[int, Meta(ge=0, le=MOST_REPLICAS)]


class Pace(Value, frozen=True):
    max_surge: int | str | None = None
    max_unavailable: int | str | None = None
    partition: Count = 0


class Strategy(Value, frozen=True):
    type: str = ""
    rolling_update: Pace = Pace()
    # Argo's.
    canary: Pace | None = None
    blue_green: Pace | None = None


class Ordinals(Value, frozen=True):
    start: Annotated[int, Meta(ge=0)] = 0


class _Template(Value, frozen=True):
    metadata: ObjectMeta = ObjectMeta()
    spec: PodSpec = PodSpec()


class _ClaimTemplate(Value, frozen=True):
    metadata: ObjectMeta = ObjectMeta()
    spec: ClaimSpec = ClaimSpec()


class Spec(Value, frozen=True):
    """The fields of every kind of workload. The templates are decoded only to name a fault's place."""

    template: _Template | None = None
    replicas: Count | None = None
    strategy: Strategy = Strategy()
    update_strategy: Strategy = Strategy()
    pod_management_policy: str = "OrderedReady"
    ordinals: Ordinals = Ordinals()
    volume_claim_templates: tuple[_ClaimTemplate, ...] = ()
    parallelism: Count = 1
    completions: Annotated[int, Meta(ge=0)] | None = None
    completion_mode: str = ""
    suspend: bool = False
    selector: dict[str, Any] = field(default_factory=dict)


class Blueprint:
    def __init__(self, obj: Object) -> None:
        self.obj, self.kind = obj, type(obj).__name__
        self.document = obj.document()
        path = template_path(self.kind)
        if isinstance(obj, Pod):
            self.spec, self.template = Spec(), self.document
            return
        try:
            self.spec = decode_value(Spec, msgspec.json.encode(self.at(path[:-1]) or {}))
        except msgspec.ValidationError as error:
            raise self.fault(describe_fault(error, dotted(path[:-1]))) from None
        self.template = self.at(path) or {}

    def __str__(self) -> str:
        return f"{self.kind}/{self.obj.name}"

    def at(self, path: Path) -> Any:
        try:
            return value_at(self.document, path)
        except LookupError:
            return None

    def fault(self, problem: str) -> InputError:
        return InputError(f"{self.obj.origin}: {self.kind} {self.obj.key}: {problem}")

    @property
    def revision(self) -> str:
        """Stands in for the controller's hash, which is taken over a dump of Go objects."""
        return generated(zlib.crc32(msgspec.json.encode(self.template, order="sorted")), 10)

    def share(self, amount: int | str | None, default: int | str, total: int, *, round_up: bool) -> int:
        """A maxSurge or maxUnavailable as a number of pods."""
        try:
            return scaled(default if amount is None else amount, total, round_up=round_up)
        except ValueError as error:
            raise self.fault(f"its update strategy: {error}") from None

    def has_template_of(self, live: Blueprint) -> bool:
        """The stored template has defaults filled in, so it need only hold all that this one says."""
        ours, theirs = self.spec.template, live.spec.template
        if ours is None or theirs is None or ours.metadata.labels != theirs.metadata.labels:
            return False
        return _comparable(ours.spec) == _comparable(theirs.spec) and all(
            _agreements(self.template, live.template)
        )


def scaled(amount: int | str, total: int, *, round_up: bool) -> int:
    if isinstance(amount, int):
        return max(amount, 0)
    if not re.fullmatch(r"[0-9]{1,9}%", amount):
        raise ValueError(f"{quoted(amount)} is neither a number nor a percentage")
    return (int(amount[:-1]) * total + 99 * round_up) // 100


def generated(number: int, length: int) -> str:
    """Distinct numbers give distinct, random-looking words."""
    base = len(_ALPHABET)
    mixed = (number * 2_654_435_761 + 40_503) % base**length
    return "".join(_ALPHABET[mixed // base**place % base] for place in range(length))


def _comparable(spec: PodSpec) -> object:
    """What a manifest can take away by leaving it out."""
    sizes = [(container.name, container.resources) for _, _, container in spec.all_containers()]
    rules = spec.node_selector, spec.affinity, spec.tolerations, spec.topology_spread_constraints
    return sizes, rules, spec.volumes, spec.priority_class_name, spec.runtime_class_name, spec.host_network


def _agreements(written: Any, stored: Any) -> Iterator[bool]:
    if isinstance(written, dict) and isinstance(stored, dict):
        for key, value in written.items():
            yield from _agreements(value, stored.get(key))
    elif isinstance(written, list) and isinstance(stored, list):
        yield len(written) == len(stored)
        for pair in zip(written, stored, strict=False):
            yield from _agreements(*pair)
    else:
        yield (
            written == stored
            or (not written and (written is None or not stored))
            or _same_amount(written, stored)
        )


def _same_amount(first: object, second: object) -> bool:
    try:
        return parse_quantity(first) == parse_quantity(second)
    except ValueError:
        return False
