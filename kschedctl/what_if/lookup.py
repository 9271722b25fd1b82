"""Finding the objects that a user names."""

from __future__ import annotations

import re
from collections.abc import Collection

from kschedctl.api.controllers import WORKLOAD_KINDS
from kschedctl.api.decoding import ObjectT
from kschedctl.api.kinds import kind_for
from kschedctl.api.meta import Object
from kschedctl.api.pod import Pod
from kschedctl.cluster.cluster import Cluster
from kschedctl.controllers.scaling import Identity
from kschedctl.errors import InputError
from kschedctl.options import MOST_PODS
from kschedctl.phrases import did_you_mean, listed, quoted


def parse_reference(text: str, kinds: Collection[type[Object]]) -> tuple[type[Object], str]:
    """Read `TYPE/NAME`, with any of kubectl's names for the type. A bare `NAME` is a pod."""
    if "/" not in text:
        return Pod, text
    word, name = text.split("/", 1)
    if kind := kind_for(word, kinds):
        return kind, name
    raise InputError(
        f"{quoted(word)} in {quoted(text)} is not a type such as pod, deployment or statefulset. "
        "A namespace is given with -n"
    )


def parse_scale(text: str, namespace: str) -> tuple[Identity, int]:
    """Read `TYPE/NAME=N`, where the name may have its namespace before it."""
    reference, _, count = text.rpartition("=")
    if "/" not in reference or not re.fullmatch("[0-9]{1,6}", count) or int(count) > MOST_PODS:
        raise InputError(f"write it as TYPE/NAME=N, such as deploy/web=10, with N up to {MOST_PODS:,}")
    kind, name = parse_reference(reference, [each.type for each in WORKLOAD_KINDS.values()])
    if not WORKLOAD_KINDS[kind.__name__].has_scale:
        raise InputError(f"a {kind.__name__} has no replicas to set")
    own, _, name = name.rpartition("/")
    return (kind.__name__, own or namespace, name), int(count)


def find_named(cluster: Cluster, kind: type[ObjectT], name: str, namespace: str | None) -> list[ObjectT]:
    """Find objects by name, in one namespace or in all. Raises InputError with a hint if there is none."""
    everywhere = [obj for obj in cluster.all(kind) if obj.name == name]
    if found := [obj for obj in everywhere if namespace in (None, obj.namespace) or not kind.namespaced]:
        return found
    hint = f"; there is one in namespace {listed(obj.namespace for obj in everywhere)}" if everywhere else ""
    known = [obj.name for obj in cluster.all(kind, namespace if kind.namespaced else None)]
    if not hint and (longer := sorted(other for other in known if other.startswith(name + "-"))):
        hint = f"; did you mean {listed(longer, last='or')}?"
    place = f" in namespace {namespace}" if namespace and kind.namespaced else ""
    raise InputError(
        f"no {kind.__name__.lower()} {quoted(name)}{place}{hint or did_you_mean(name, known[:5000])}"
    )
