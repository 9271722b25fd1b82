"""When a dump was taken, so that ages count from then."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime

import msgspec

from kschedctl.api.decoding import decode_value
from kschedctl.api.event import Event
from kschedctl.api.meta import Time, Value
from kschedctl.api.node import Node
from kschedctl.sources.inventory import Inventory

# A kubelet reports every five minutes, so among this many nodes one has only just done so.
_NODES_ASKED = 50


class _Condition(Value, frozen=True):
    last_heartbeat_time: Time | None = None


class _Status(Value, frozen=True):
    conditions: tuple[_Condition, ...] = ()


class _Heartbeats(Value, frozen=True):
    status: _Status = _Status()


def time_of_capture(inventory: Inventory) -> datetime | None:
    """Return when the source was read. If it does not say, take the newest timestamp in it."""
    if inventory.read_at is not None:
        return inventory.read_at
    seen = [obj.last_seen for obj in inventory.objects if type(obj) is Event]
    seen += [obj.metadata.creation_timestamp for obj in inventory.objects]
    for node in [obj for obj in inventory.objects if type(obj) is Node][:_NODES_ASKED]:
        with suppress(msgspec.ValidationError):
            conditions = decode_value(_Heartbeats, node.raw).status.conditions
            seen += [condition.last_heartbeat_time for condition in conditions]
    return max(filter(None, seen), default=None)
