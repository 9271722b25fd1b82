"""KubeSchedulerConfiguration v1 as it is written. Like kube-scheduler, it refuses unknown fields."""

from __future__ import annotations

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw

from kschedctl.api.kinds import decode_value, describe_fault
from kschedctl.api.meta import Int32, Value
from kschedctl.errors import InputError
from kschedctl.phrases import quoted
from kschedctl.sources.files import read_file

API_VERSION = "kubescheduler.config.k8s.io/v1"
KIND = "KubeSchedulerConfiguration"
Percentage = Annotated[int, Meta(ge=0, le=100)]


class _Strict(Value, frozen=True, forbid_unknown_fields=True):
    pass


class PluginEntry(_Strict, frozen=True):
    name: str = ""
    weight: Int32 = 0


class PluginSet(_Strict, frozen=True):
    enabled: tuple[PluginEntry, ...] = ()
    disabled: tuple[PluginEntry, ...] = ()

    def disables(self, name: str) -> bool:
        return any(entry.name in (name, "*") for entry in self.disabled)


class PluginConfig(_Strict, frozen=True):
    name: str = ""
    args: dict[str, Any] = msgspec.field(default_factory=dict)


class ProfileConfig(_Strict, frozen=True):
    scheduler_name: str | None = None
    percentage_of_nodes_to_score: Percentage | None = None
    # By extension point, or multiPoint.
    plugins: dict[str, PluginSet] = msgspec.field(default_factory=dict)
    plugin_config: tuple[PluginConfig, ...] = ()


class ManagedResource(_Strict, frozen=True):
    name: str = ""
    ignored_by_scheduler: bool = False


class Extender(Value, frozen=True):
    url_prefix: str = ""
    managed_resources: tuple[ManagedResource, ...] = ()


class Configuration(_Strict, frozen=True):
    api_version: str = API_VERSION
    kind: str = KIND
    profiles: tuple[ProfileConfig, ...] = ()
    percentage_of_nodes_to_score: Percentage = 0
    extenders: tuple[Extender, ...] = ()
    # These have no bearing on a decision.
    parallelism: int = 16
    leader_election: object = None
    client_connection: object = None
    enable_profiling: bool = True
    enable_contention_profiling: bool = True
    pod_initial_backoff_seconds: int = 1
    pod_max_backoff_seconds: int = 10
    delay_cache_until_active: bool = False


class _Header(Value, frozen=True):
    api_version: str = ""
    kind: str = ""


def read_config(path: str) -> Configuration:
    documents = read_file(path)
    if len(documents) != 1:
        raise InputError(f"{path}: expected one {KIND}, found {len(documents)} documents")
    return parse_config(documents[0].raw, path)


def parse_config(raw: Raw | bytes, origin: str) -> Configuration:
    try:
        header = decode_value(_Header, raw)
        if header.kind != KIND:
            raise InputError(f"{origin}: kind: expected {KIND}, got {quoted(header.kind)}")
        if header.api_version != API_VERSION:
            raise InputError(
                f"{origin}: apiVersion: expected {API_VERSION}, got {quoted(header.api_version)}"
            )
        return decode_value(Configuration, raw)
    except msgspec.ValidationError as error:
        raise InputError(f"{origin}: {describe_fault(error)}") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{origin}: cannot read it: {error}") from None
