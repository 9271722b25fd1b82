"""NodePorts: two pods on a node cannot hold the same host port."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kschedctl.api.changes import Edit
from kschedctl.api.paths import Path
from kschedctl.api.pod import ContainerPort, Pod
from kschedctl.api.requests import Sizing, sizing
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.table import Measure
from kschedctl.cluster.view import View
from kschedctl.framework.cycle import Cycle, StateKey
from kschedctl.framework.failure import Barrier, Failure, pod_name
from kschedctl.framework.interface import FilterPlugin, PreFilterPlugin
from kschedctl.framework.remedy import Kind, Remedy, moving
from kschedctl.framework.status import SKIP, SUCCESS, Status, unschedulable
from kschedctl.phrases import listed

_ANY_ADDRESS = "0.0.0.0"


class HostPort(NamedTuple):
    address: str
    protocol: str
    number: int

    @classmethod
    def of(cls, port: ContainerPort) -> HostPort:
        return cls(port.host_ip or _ANY_ADDRESS, port.protocol or "TCP", port.host_port)

    def clashes(self, other: HostPort) -> bool:
        same_address = self.address == other.address or _ANY_ADDRESS in (self.address, other.address)
        return self[1:] == other[1:] and same_address

    def __str__(self) -> str:
        address = "" if self.address == _ANY_ADDRESS else f"{self.address}:"
        return f"{address}{self.number}/{self.protocol}"


def _host_ports(pod: Sizing, sidecars: bool) -> Iterator[tuple[Path, HostPort]]:
    for group, containers in (("containers", pod.containers), ("initContainers", pod.init_containers)):
        for i, container in enumerate(containers):
            if container.ports and (group == "containers" or (sidecars and container.is_sidecar)):
                for j, port in enumerate(container.ports):
                    if port.host_port > 0:
                        yield ("spec", group, i, "ports", j), HostPort.of(port)


class HoldsPort(Measure[Pod, Sizing], frozen=True):
    ports: frozenset[HostPort]
    sidecars: bool

    trait = staticmethod(sizing)

    def weigh(self, value: Sizing) -> int:
        return int(any(port in self.ports for _, port in _host_ports(value, self.sidecars)))


@dataclass(frozen=True)
class _Wanted:
    path: Path
    port: HostPort
    # The ports in use anywhere that it clashes with.
    rivals: frozenset[HostPort]


_WANTED = StateKey[list[_Wanted]]('reading "PreFilterNodePorts" from cycleState: not found')


@dataclass(eq=False)
class PortTaken(Failure):
    wanted: _Wanted

    status = unschedulable("node(s) didn't have free ports for the requested pod ports")
    barrier = Barrier.CROWDED

    def problem(self) -> str:
        return f"host port {self.wanted.port} is taken"

    def field(self) -> Path:
        return (*self.wanted.path, "hostPort")

    def found(self, nodes: Ints) -> str:
        return f"held by {listed(map(pod_name, self.holders(nodes)), 2)}"

    def notes(self, nodes: Ints) -> Iterator[str]:
        if self.cycle.pod.spec.host_network:
            yield "With hostNetwork, every containerPort is a host port."

    def remedies(self, node: int) -> Iterator[Remedy]:
        yield from moving(self.blamed(self._holders, node))
        port = self.wanted.port
        if not self.cycle.pod.spec.host_network:
            changes = self.editing(Edit("remove", self.field()))
            yield Remedy(
                Kind.DROP_RULE,
                str(port.number),
                f"drop host port {port.number}",
                changes,
                "clients can no longer reach it on the node's address, and need a Service",
            )

    def holders(self, nodes: Ints) -> list[Pod]:
        return self.blamed(self._holders, self.mask(nodes))

    def advice(self) -> str:
        return (
            f"Only one pod on a node can hold port {self.wanted.port}: decide which should, "
            "and on which nodes."
        )

    @property
    def _holders(self) -> HoldsPort:
        return HoldsPort(self.wanted.rivals, self.cycle.behaviours.sidecar_host_ports)


class NodePorts(PreFilterPlugin, FilterPlugin):
    def cache_key(self, cycle: Cycle) -> Hashable | None:
        return None if any(_host_ports(sizing(cycle.pod), cycle.behaviours.sidecar_host_ports)) else ()

    def pre_filter(self, cycle: Cycle) -> Status:
        sidecars = cycle.behaviours.sidecar_host_ports
        if not (own := list(_host_ports(sizing(cycle.pod), sidecars))):
            return SKIP
        held = {port for pod in cycle.cluster.pods.values(sizing) for _, port in _host_ports(pod, sidecars)}
        cycle.write(
            _WANTED, [_Wanted(path, port, frozenset(filter(port.clashes, held))) for path, port in own]
        )
        return SUCCESS

    def failures(self, cycle: Cycle, view: View) -> Iterator[Failure]:
        for wanted in cycle.read(_WANTED):
            taken = np.zeros(len(view), np.bool_)
            for rival in wanted.rivals:
                holders = HoldsPort(frozenset([rival]), cycle.behaviours.sidecar_host_ports)
                # A node keeps a set of ports, so one holder's leaving frees the port whoever else has it.
                taken |= (cycle.cluster.total(holders)[view.nodes] > 0) & (
                    view.sum(holders, view.removed) == 0
                )
                taken |= view.sum(holders, view.added) > 0
            yield PortTaken(cycle, view, taken, wanted)
