"""Listing a live cluster."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from http import HTTPStatus
from typing import TypeVar
from urllib.parse import quote

import msgspec
from msgspec import Raw

from kschedctl.api.event import Event
from kschedctl.api.kinds import KINDS, plural
from kschedctl.api.meta import Object, Value
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.errors import InputError, RefusedError
from kschedctl.sources.connection import PARALLEL_REQUESTS, Access, Connection
from kschedctl.sources.inventory import Inventory

T = TypeVar("T")
PAGE_SIZE = 500
MAX_RESTARTS = 3


class _ListMeta(Value, frozen=True):
    next_page: str = msgspec.field(default="", name="continue")


class _Page(Value, frozen=True):
    items: list[Raw] | None
    metadata: _ListMeta = _ListMeta()


class _ServerVersion(Value, frozen=True):
    git_version: str


def read_cluster(access: Access, *, events_of: str | None, all_events: bool) -> Inventory:
    """Events are many, so only those of one namespace are read unless `all_events`."""
    connection = Connection(access)
    inventory = Inventory(connection.context, connection.namespace, read_at=datetime.now(UTC))
    inventory.dry_run = connection.dry_run_pod
    inventory.server_version = _fetch(connection, _ServerVersion, "/version").git_version
    scopes: dict[type[Object], str] = {} if all_events else {Event: events_of or connection.namespace}
    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        lists = {kind: pool.submit(_list, connection, kind, scopes.get(kind)) for kind in KINDS.values()}
        for kind, items in lists.items():
            try:
                inventory.add_items(items.result(), connection.context, kind)
                inventory.listed_kinds.add(kind)
            except RefusedError as refusal:
                if kind in (Node, Pod):
                    raise InputError(f"cannot list all {plural(kind)}: {refusal}") from None
                if not kind.is_custom:
                    inventory.refused_kinds[kind] = str(refusal)
    return inventory


def _list(connection: Connection, kind: type[Object], namespace: str | None) -> list[Raw]:
    root = "/api/v1" if kind.group_version == "v1" else f"/apis/{kind.group_version}"
    scope = f"/namespaces/{quote(namespace, safe='')}" if namespace else ""
    items: list[Raw] = []
    token, restarts = "", 0
    while True:
        try:
            query = {"continue": token} if token else {}
            page = _fetch(connection, _Page, f"{root}{scope}/{plural(kind)}", limit=PAGE_SIZE, **query)
        except RefusedError as refusal:
            if refusal.status != HTTPStatus.GONE or restarts == MAX_RESTARTS:
                raise
            items, token, restarts = [], "", restarts + 1  # the server forgot our place in the list
            continue
        items += page.items or ()
        if not (token := page.metadata.next_page):
            return items


def _fetch(connection: Connection, wanted: type[T], path: str, **query: str | int) -> T:
    try:
        return msgspec.json.decode(connection.get(path, **query), type=wanted)
    except (msgspec.DecodeError, UnicodeError):
        raise InputError(f"{connection.server}{path} did not answer as a Kubernetes API server") from None
