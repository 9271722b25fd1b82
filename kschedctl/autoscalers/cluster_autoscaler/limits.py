"""The limits on the whole cluster: its nodes, cores, memory and GPUs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from kschedctl.api.node import Node
from kschedctl.api.quantity import BINARY
from kschedctl.autoscalers.cluster_autoscaler.groups import Survey
from kschedctl.autoscalers.cluster_autoscaler.templates import gpu_type, gpus_of
from kschedctl.autoscalers.node_facts import capacity_of

MAX_NODES = "max-nodes-total"


class Limit(NamedTuple):
    flag: str
    # What it counts, such as `cores`, and how many of a node's own units make one.
    noun: str
    unit: int
    # How the flag's value starts, before the maximum.
    prefix: str
    maximum: int
    taken_by: Callable[[Node], int]
    used: int = 0

    @property
    def key(self) -> str:
        return f"--{self.flag} {self.noun}"


def room_within(limits: Iterable[Limit], node: Node) -> int | None:
    """Count how many more such nodes the limits allow, or return None if none counts them."""
    left = ((max(each.maximum * each.unit - each.used, 0), each.taken_by(node)) for each in limits)
    return min((room // taken for room, taken in left if taken), default=None)


def cluster_limits(survey: Survey) -> list[Limit]:
    limits = (each._replace(maximum=survey.maximum(each.key, each.maximum)) for each in _written(survey))
    return [each._replace(used=_used(survey, each)) for each in limits if each.maximum > 0]


def _written(survey: Survey) -> Iterator[Limit]:
    flags = survey.flags
    yield Limit(MAX_NODES, "nodes", 1, "", flags.number(MAX_NODES, 0), lambda _: 1)
    cores, memory = (flags.parsed(name, _range, ("", 0)) for name in ("cores-total", "memory-total"))
    yield Limit("cores-total", "cores", 1, *cores, _capacity("cpu"))
    yield Limit("memory-total", "GiB of memory", BINARY["Gi"], *memory, _capacity("memory"))
    for prefix, maximum in flags.each_parsed("gpu-total", _range):
        kind = prefix.partition(":")[0]
        yield Limit("gpu-total", f"{kind} GPUs", 1, prefix, maximum, _gpus(kind))


def _used(survey: Survey, limit: Limit) -> int:
    """Add up a resource. A group counts by its target and its template, whatever its nodes are like."""
    if limit.flag == MAX_NODES:
        return len(survey.usable_nodes) + sum(group.awaited for group in survey.groups)
    known = [(group, group.template.node) for group in survey.groups if group.template]
    counted = {each.name for group, _ in known for each in (*group.members, *group.launches)}
    others = sum(limit.taken_by(node) for node in survey.usable_nodes if node.name not in counted)
    return others + sum(group.size * limit.taken_by(node) for group, node in known)


def _range(text: str) -> tuple[str, int]:
    start, colon, maximum = text.rpartition(":")
    return start + colon, int(maximum)


def _capacity(resource: str) -> Callable[[Node], int]:
    return lambda node: -(-capacity_of(node).get(resource, 0) // 1000)


def _gpus(kind: str) -> Callable[[Node], int]:
    return lambda node: gpus_of(node) if gpu_type(node) == kind else 0
