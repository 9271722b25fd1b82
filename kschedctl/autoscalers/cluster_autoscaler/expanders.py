"""Which group grows, where several could."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import msgspec

from kschedctl.api.autoscaling import PRIORITIES_MAP
from kschedctl.api.decoding import decode_value
from kschedctl.autoscalers.cluster_autoscaler.estimator import Estimate, share_of
from kschedctl.autoscalers.cluster_autoscaler.groups import Group, Survey
from kschedctl.autoscalers.node_facts import capacity_of
from kschedctl.autoscalers.node_template import NodeTemplate
from kschedctl.errors import InputError
from kschedctl.phrases import listed
from kschedctl.sources.documents import read_documents

# Sums of the same shares differ by less, in another order.
_DIGITS = 12


class Option(NamedTuple):
    group: Group
    template: NodeTemplate
    estimate: Estimate
    # The groups that share the new nodes with it.
    similar: list[Group]


class Choice(NamedTuple):
    option: Option
    # A sentence, if the real autoscaler may choose another.
    note: str | None


def choose(survey: Survey, options: Sequence[Option]) -> Choice:
    """Run the chain of expanders. What it leaves to chance, or hides from us, goes to the least waste."""
    flags = survey.flags
    chain = flags.text("expander", "random" if flags.is_before(33) else "least-waste").split(",")
    costs: dict[str, Callable[[Option], float]] = {
        "least-waste": _waste,
        "most-pods": lambda option: -len(option.estimate.plan),
        "least-nodes": lambda option: option.estimate.nodes,
        "priority": lambda option: -_priority(survey, option.group.status.name),
    }
    cause = "breaks a tie by chance"
    for name in chain if flags.program else [""]:
        if name not in costs:
            cause = f"has the expander {name}" if name else "does not show its expander"
            break
        lowest = min(map(costs[name], options))
        options = [each for each in options if costs[name](each) == lowest]
    best = min(options, key=_waste)
    others = [
        each.group.pool.title for each in options if each is not best and each.group not in best.similar
    ]
    rivals = f"{listed(others, last='or')} instead of {best.group.pool.title}"
    note = f"cluster-autoscaler {cause}, so it may grow {rivals}."
    return Choice(best, note if others else None)


def _waste(option: Option) -> float:
    """Add the shares of the new nodes' CPU and memory capacity that stay unused."""
    capacity, estimate = capacity_of(option.template.node), option.estimate
    shares = (
        share_of(pod, name, capacity.get(name, 0)) for pod, _ in estimate.plan for name in ("cpu", "memory")
    )
    return round(2 - math.fsum(shares) / estimate.nodes, _DIGITS)


def _priority(survey: Survey, name: str) -> int:
    """Return the highest priority with a pattern for the name. Below -1 they all count as none."""
    found = survey.config_map(PRIORITIES_MAP)
    patterns = _priorities(found.data.get("priorities", "") if found else "")
    return max([-2, *(priority for priority, pattern in patterns if pattern.search(name))])


@lru_cache(maxsize=4)
def _priorities(text: str) -> list[tuple[int, re.Pattern[str]]]:
    """Read the priorities. With any fault, the whole ConfigMap is ignored."""
    with suppress(InputError, msgspec.ValidationError, re.error):
        for document in read_documents(text.encode(), PRIORITIES_MAP):
            written = decode_value(dict[int, list[str | int]], document.raw)
            return [(priority, re.compile(str(each))) for priority, own in written.items() for each in own]
    return []
