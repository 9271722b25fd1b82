"""Putting what a source left out into words, with the command that would collect it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from kschedctl.api.autoscaling import AUTOSCALER_KINDS
from kschedctl.api.caveats import Caveat, CaveatCode
from kschedctl.api.decoding import encode_value
from kschedctl.api.devices import DEVICE_KINDS
from kschedctl.api.kinds import plural, resource_name
from kschedctl.api.meta import Object
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.errors import InputError
from kschedctl.phrases import counted, listed, near_miss, quoted
from kschedctl.sources.coverage import HIDDEN
from kschedctl.sources.inventory import Inventory
from kschedctl.sources.needs import refused_and_needed, waiting_pods

_MOST_UNREAD = 10
ROLE_ADVICE = (
    "A full answer needs a ClusterRole that may list nodes, pods and the objects around them: "
    "an administrator finds it in kschedctl's examples/cluster-role.yaml."
)


def command_for(kinds: Iterable[type[Object]]) -> str:
    return f"kubectl get {','.join(map(resource_name, kinds))} -A -o json"


def input_caveats(inventory: Inventory, present: Collection[type[Object]]) -> Iterator[Caveat]:
    """Yield the caveats that bear on every answer. `present` are the kinds of which there are objects."""
    coverage = inventory.coverage
    if coverage.unread:
        yield Caveat(CaveatCode.FILE_UNREAD, _unread_message(coverage.unread))
    if coverage.denied is not None:
        message = f"Not all nodes and pods may be read, so no placement can be judged: {coverage.denied}."
        yield Caveat(CaveatCode.FORBIDDEN, f"{message} {ROLE_ADVICE}")
        return
    for kind, reason in inventory.refused_kinds.items():
        if kind in DEVICE_KINDS and not any(each in present for each in DEVICE_KINDS):
            continue  # most clusters have none, and a pod that needs them gets a caveat of its own
        if kind.is_custom or kind.only:
            continue  # few answers need them
        extent = "could not all be read" if kind in present else "could not be read, and count as none"
        remedy = f"Someone who may read them can add them with: {command_for([kind])}"
        yield Caveat(CaveatCode.KIND_MISSING, f"The {plural(kind)} {extent}: {reason}. {remedy}")
    if needed := refused_and_needed(inventory):
        yield Caveat(
            CaveatCode.KIND_MISSING,
            f"The {listed(map(resource_name, needed), 9)} could not be read, and may say why a pod waits or "
            f"whether a node will come: {inventory.refused_kinds[needed[0]]}. {ROLE_ADVICE}",
        )
    dropped = sorted(coverage.dropped_kinds - {kind.__name__ for kind in present})
    if dropped and waiting_pods(inventory):
        message = (
            f"The release that saved this snapshot kept no {listed(dropped, 9, last='or')}: save it anew."
        )
        yield Caveat(CaveatCode.KIND_MISSING, message)
    for kind in (Node, Pod):
        if kind not in {*present, *inventory.listed_kinds, *inventory.refused_kinds}:
            message = f"The input has no {plural(kind)}. Add them with: {command_for([kind])}"
            yield Caveat(CaveatCode.KIND_MISSING, message)
    if coverage.pod_sample:
        yield Caveat(
            CaveatCode.PODS_MISSING, f"{coverage.pod_sample} Add the rest with: {command_for([Pod])}"
        )
    elif namespaces := coverage.pod_namespaces:
        yield Caveat(
            CaveatCode.PODS_MISSING,
            f"The input has only the pods of {listed(namespaces)}, so nodes may be fuller than they look. "
            f"Add the rest with: {command_for([Pod])}",
        )
    for name, count in inventory.skipped_kinds.items():
        if meant := near_miss(name, ("Node", "Pod")):
            message = f"Skipped {counted(count, 'object')} of kind {quoted(name)}; did you mean {meant}?"
            yield Caveat(CaveatCode.KIND_MISSING, message)
    if coverage.redacted and (hidden := list(dict.fromkeys(_hidden_fields(inventory.objects)))):
        yield redaction_caveat(hidden)


def check_shows_a_cluster(inventory: Inventory) -> None:
    """Refuse a dump with neither nodes nor pods, unless it shows that its cluster may really have none."""
    signs = {Node, Pod, *AUTOSCALER_KINDS}
    was_asked = inventory.server_version and {Node, Pod} <= {
        *inventory.listed_kinds,
        *inventory.refused_kinds,
    }
    if not (inventory.packed or was_asked or any(type(obj) in signs for obj in inventory.objects)):
        raise no_cluster_in(inventory)


def no_cluster_in(inventory: Inventory) -> InputError:
    advice = "make a snapshot with `kubectl get nodes,pods -A -o json`"
    unread = f". {_unread_message(inventory.coverage.unread)}" if inventory.coverage.unread else ""
    return InputError(f"{inventory.description}: no nodes or pods in it; {advice}{unread}")


def _unread_message(unread: Iterable[str]) -> str:
    notes = list(dict.fromkeys(unread))
    rest = [f"and {len(notes) - _MOST_UNREAD:,} more"] if len(notes) > _MOST_UNREAD else []
    return f"Not all of the input was read: {'; '.join(notes[:_MOST_UNREAD] + rest)}."


def redaction_caveat(fields: Iterable[str]) -> Caveat:
    return Caveat(
        CaveatCode.REDACTED,
        f"The input has {HIDDEN} in {listed(fields)}, and it was taken for the real value. "
        "Collect the dump with fewer redactors, or with: kschedctl snapshot FILE",
    )


def is_hidden(value: object) -> bool:
    return HIDDEN.encode() in encode_value(value)


def _hidden_fields(objects: Iterable[Object]) -> Iterator[str]:
    """Name the redacted fields among those that tell which pods run where, and where they may."""
    for obj in objects:
        if type(obj) is Node:
            fields = {"nodes' names": obj.name, "nodes' taints": obj.spec.taints}
        elif type(obj) is Pod:
            fields = {"pods' names": obj.key, "pods' nodeName": obj.spec.node_name}
        else:
            continue
        yield from (name for name, value in fields.items() if is_hidden(value))
