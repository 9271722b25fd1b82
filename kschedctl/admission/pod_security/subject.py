"""The fields that the Pod Security Standards read, and the pieces of the API server's sentences."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

from msgspec import field

from kschedctl.api.meta import Document, Value
from kschedctl.api.pod import ContainerPort, Named


class Profile(Value, frozen=True):
    type: str = ""


class SELinux(Profile, frozen=True):
    user: str = ""
    role: str = ""


class Capabilities(Value, frozen=True):
    add: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()


class Windows(Value, frozen=True):
    host_process: bool = False


class Context(Value, frozen=True):
    """The securityContext of a pod or of a container."""

    allow_privilege_escalation: bool | None = None
    app_armor_profile: Profile | None = None
    capabilities: Capabilities = Capabilities()
    privileged: bool = False
    proc_mount: str = "Default"
    run_as_non_root: bool | None = None
    run_as_user: int | None = None
    se_linux_options: SELinux = SELinux()
    seccomp_profile: Profile | None = None
    sysctls: tuple[Named, ...] = ()
    windows_options: Windows = Windows()


class Address(Value, frozen=True):
    host: str = ""


class Handler(Value, frozen=True):
    http_get: Address = Address()
    tcp_socket: Address = Address()


class Lifecycle(Value, frozen=True):
    post_start: Handler = Handler()
    pre_stop: Handler = Handler()


class Container(Value, frozen=True):
    name: str = ""
    security_context: Context = Context()
    ports: tuple[ContainerPort, ...] = ()
    liveness_probe: Handler = Handler()
    readiness_probe: Handler = Handler()
    startup_probe: Handler = Handler()
    lifecycle: Lifecycle = Lifecycle()


class Spec(Value, frozen=True):
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    security_context: Context = Context()
    volumes: tuple[Document, ...] = ()
    host_network: bool = False
    host_pid: bool = field(default=False, name="hostPID")
    host_ipc: bool = field(default=False, name="hostIPC")
    host_users: bool = True
    os: Named = Named()


@dataclass(frozen=True)
class Subject:
    spec: Spec
    annotations: dict[str, Any]
    # The minor version of the standards to hold it to.
    version: int

    @property
    def containers(self) -> tuple[Container, ...]:
        return self.spec.init_containers + self.spec.containers

    @property
    def is_windows(self) -> bool:
        """Tell whether it is spared the rules that only Linux can meet."""
        return self.spec.os.name == "windows" and self.version >= 25

    @property
    def has_own_users(self) -> bool:
        """Tell whether it is spared the rules about root, since it runs in a user namespace."""
        return not self.spec.host_users and self.version >= 35

    def contexts(self) -> list[Context]:
        return [self.spec.security_context, *(each.security_context for each in self.containers)]

    def containers_with(self, test: Callable[[Context], object]) -> str:
        """Name the containers whose own context passes the test, or return "" if none does."""
        return named("container", [each.name for each in self.containers if test(each.security_context)])

    def setters_of(self, test: Callable[[Context], object]) -> str:
        """Name the pod too, if its context passes: `pod and containers "a", "b"`."""
        return " and ".join(
            filter(None, ("pod" * bool(test(self.spec.security_context)), self.containers_with(test)))
        )


def in_quotes(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def noun_for(noun: str, items: Collection[str]) -> str:
    return noun if len(items) == 1 else f"{noun}s"


def named(noun: str, names: Collection[str]) -> str:
    return f"{noun_for(noun, names)} {in_quotes(names)}" if names else ""


def using(noun: str, names: Collection[str]) -> str:
    return f"{named(noun, names)} {'uses' if len(names) == 1 else 'use'}"
