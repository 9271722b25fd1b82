"""Reading a live cluster."""

from __future__ import annotations

from concurrent.futures import Future
from datetime import UTC, datetime
from http import HTTPStatus
from itertools import islice

from kschedctl.api.autoscaling import NodePool
from kschedctl.api.event import Event
from kschedctl.api.kinds import KINDS, Kinds, plural
from kschedctl.api.meta import Object, Value
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.api.queues import SchedulerConfiguration
from kschedctl.errors import InputError
from kschedctl.sources.adding import add_items
from kschedctl.sources.capture import FoundConfig
from kschedctl.sources.connection import Connection
from kschedctl.sources.inventory import Inventory
from kschedctl.sources.listing import Lister, Listing, Progress, fetch
from kschedctl.sources.schedulers import AKS_CONFIG, find_configs, is_ailing_scheduler

_MOST_SCHEDULERS = 5


class _ServerVersion(Value, frozen=True):
    git_version: str


def read_cluster(
    connection: Connection,
    *,
    events_of: str | None,
    all_events: bool,
    progress: Progress | None = None,
    kinds: Kinds = KINDS,
) -> Inventory:
    """List the cluster's objects. Events are many, so only one namespace's are read unless `all_events`.

    A kind that may not be listed across the cluster is read in that namespace too.
    """
    inventory = Inventory(connection.context, connection.namespace, read_at=datetime.now(UTC), kinds=kinds)
    inventory.dry_run = connection.dry_run_pod
    inventory.server_version = fetch(connection, _ServerVersion, "/version").git_version
    lister = Lister(connection, events_of or connection.namespace, progress)
    try:
        started = {kind: _start(lister, kind, all_events) for kind in kinds.values()}
        for kind, parts in started.items():
            _add(inventory, kind, [part.result() for part in parts], lister.namespace)
        for part in [] if all_events else _start_distant_events(lister, inventory.objects):
            add_items(inventory, part.result().items, inventory.description, Event)
    except BaseException:
        connection.is_abandoned = True
        raise
    inventory.scheduler_configs = find_configs(inventory.objects, lister.config_map)
    if inventory.refused_kinds.pop(SchedulerConfiguration, None):  # it bears on every answer
        inventory.scheduler_configs.append(FoundConfig(AKS_CONFIG))
    return inventory


def _start(lister: Lister, kind: type[Object], all_events: bool) -> list[Future[Listing]]:
    if not kind.only:
        return [lister.start(kind, lister.namespace if kind is Event and not all_events else "")]
    # A role may allow a list by its `resourceNames` if the list selects one name.
    return [lister.start(kind, where, name and f"metadata.name={name}") for where, name in kind.only]


def _start_distant_events(lister: Lister, objects: list[Object]) -> list[Future[Listing]]:
    """Ask for the few events of other namespaces that may say why a pod of this one waits."""
    ailing = (obj for obj in objects if type(obj) is Pod and is_ailing_scheduler(obj))
    wanted = [(pod.namespace, f"involvedObject.name={pod.name}") for pod in islice(ailing, _MOST_SCHEDULERS)]
    if NodePool in map(type, objects):  # the events of objects without a namespace go there
        wanted.append(("default", "involvedObject.kind=NodeClaim,type=Warning"))
    return [lister.start(Event, *each) for each in wanted if each[0] != lister.namespace]


def _add(inventory: Inventory, kind: type[Object], parts: list[Listing], namespace: str) -> None:
    refusal = next((part.refusal for part in parts if part.refusal), None)
    add_items(inventory, [item for part in parts for item in part.items], inventory.description, kind)
    if refusal is None:
        inventory.listed_kinds.add(kind)
        return
    inventory.refused_kinds[kind] = str(refusal)
    if kind in (Node, Pod):
        if refusal.status != HTTPStatus.FORBIDDEN:
            raise InputError(f"cannot list all {plural(kind)}: {refusal}")
        inventory.coverage.denied = inventory.coverage.denied or str(refusal)
    if kind is Pod:
        inventory.coverage.add_pods_of([namespace])
