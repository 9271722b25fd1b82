"""Containers and their ports."""

from __future__ import annotations

from collections.abc import Iterable

from kschedctl.admission import field_errors as field
from kschedctl.admission.field_errors import FieldErrors
from kschedctl.admission.validation.names import name_errors
from kschedctl.admission.validation.resources import resource_errors
from kschedctl.api.pod import Container, ContainerPort, PodSpec
from kschedctl.api.versions import Behaviours


def container_errors(spec: PodSpec, complete: bool, behaviours: Behaviours) -> FieldErrors:
    if complete and not spec.containers:
        yield field.required("spec.containers")
    names: set[str] = set()
    for index, container in enumerate(spec.containers):
        path = f"spec.containers[{index}]"
        yield from _common_errors(path, container, complete, behaviours)
        if complete and container.name in names:
            yield field.duplicate(f"{path}.name", container.name)
        names.add(container.name)
        yield from _restart_errors(f"{path}.restartPolicy", container, behaviours, is_init=False)
    yield from _host_port_conflicts("spec.containers", spec.containers)

    for index, container in enumerate(spec.init_containers):
        path = f"spec.initContainers[{index}]"
        yield from _common_errors(path, container, complete, behaviours)
        yield from _restart_errors(f"{path}.restartPolicy", container, behaviours, is_init=True)
        if complete and container.name in names:
            yield field.duplicate(f"{path}.name", container.name)
        if container.name:
            names.add(container.name)
        # Each init container is checked alone, and so is always reported as the first.
        yield from _host_port_conflicts("spec.initContainers", [container])


def host_network_errors(spec: PodSpec) -> FieldErrors:
    for index, container in enumerate(spec.containers if spec.host_network else ()):
        for position, port in enumerate(container.ports):
            if port.host_port != port.container_port:
                path = f"spec.containers[{index}].ports[{position}].hostPort"
                rule = "must match `containerPort` when `hostNetwork` is true"
                yield field.invalid(path, port.host_port, rule)


def _common_errors(path: str, container: Container, complete: bool, behaviours: Behaviours) -> FieldErrors:
    if complete:
        yield from name_errors(f"{path}.name", container.name)
        if not container.image:
            yield field.required(f"{path}.image")
    for index, port in enumerate(container.ports):
        yield from _port_errors(f"{path}.ports[{index}]", port, complete)
    yield from resource_errors(f"{path}.resources", container.resources, behaviours)


def _restart_errors(path: str, container: Container, behaviours: Behaviours, *, is_init: bool) -> FieldErrors:
    if not (policy := container.restart_policy) or behaviours.api_drops_restart_policies:
        return
    if behaviours.any_container_has_a_restart_policy:
        yield from field.one_of(path, policy, "Always", "Never", "OnFailure")
    elif is_init:
        yield from field.one_of(path, policy, "Always")
    else:
        yield field.forbidden(path, "may not be set for non-init containers")


def _port_errors(path: str, port: ContainerPort, complete: bool) -> FieldErrors:
    if complete and not port.container_port:
        yield field.required(f"{path}.containerPort")
    for name, number in (("containerPort", port.container_port), ("hostPort", port.host_port)):
        if not 0 <= number <= 65535:
            yield field.invalid(f"{path}.{name}", number, "must be between 1 and 65535, inclusive")
    yield from field.one_of(f"{path}.protocol", port.protocol, "SCTP", "TCP", "UDP")


def _host_port_conflicts(path: str, containers: Iterable[Container]) -> FieldErrors:
    taken: set[str] = set()
    for index, container in enumerate(containers):
        for position, port in enumerate(container.ports):
            address = f"{port.protocol}/{port.host_ip}/{port.host_port}"
            if port.host_port and address in taken:
                yield field.duplicate(f"{path}[{index}].ports[{position}].hostPort", address)
            taken.add(address)
