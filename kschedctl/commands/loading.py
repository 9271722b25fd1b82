"""From options to a simulation: reading the cluster, the scheduler's config and the manifests."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import msgspec

from kschedctl import options
from kschedctl.api.gates import parse_gates
from kschedctl.api.meta import Object
from kschedctl.api.node import Node
from kschedctl.api.versions import parse_version
from kschedctl.config.durations import nanoseconds
from kschedctl.config.schema import read_config
from kschedctl.config.v1 import Configuration
from kschedctl.errors import InputError
from kschedctl.framework.sampling import NodeSampler, TieBreaker
from kschedctl.phrases import listed
from kschedctl.plugins.loading import load_plugins
from kschedctl.render.page import printable
from kschedctl.simulation.assembly import SchedulerChoice, assemble
from kschedctl.simulation.extenders import ExtenderCalls
from kschedctl.simulation.found_configs import config_of_cluster
from kschedctl.simulation.simulation import Simulation
from kschedctl.snapshots.reader import open_cluster
from kschedctl.sources.access.kubeconfig import without_password
from kschedctl.sources.adding import add_file
from kschedctl.sources.capture import FoundConfig
from kschedctl.sources.files import STDIN, read_demo, read_objects
from kschedctl.sources.gaps import check_shows_a_cluster
from kschedctl.sources.inventory import Inventory
from kschedctl.sources.options import FLAGS, Source
from kschedctl.sources.spelling import warnings_about


def warn(message: str) -> None:
    print(f"warning: {printable(message)}", file=sys.stderr)


def _no_progress(label: str, *, may_prompt: bool = False) -> AbstractContextManager[None]:
    return nullcontext()


@dataclass(frozen=True)
class FrontEnd:
    """What the command line does besides asking. The defaults suit a library."""

    progress_bar: Callable[..., AbstractContextManager[Callable[..., None] | None]] = _no_progress
    after_loading: Callable[[], object] = tuple
    may_fork: bool = False


_SILENT = FrontEnd()
# In place of a file, it names the config that the cluster runs.
CLUSTER = "cluster"


class Loader:
    """A cluster and its scheduler. Each is read when first needed, so that bad usage is refused at once."""

    def __init__(self, source: Source, scheduler: options.Scheduler, front_end: FrontEnd = _SILENT) -> None:
        self.source, self.scheduler, self.front_end = source, scheduler, front_end
        # Events are many, so a live read takes those of one namespace unless it is told otherwise.
        self.namespace: str | None = None
        self.all_events = False
        self.calls = ExtenderCalls(scheduler.call_extenders, scheduler.extender_url)
        self.registry = load_plugins(scheduler.plugin)

    def choice(self, config: str | None, version: str | None = None) -> SchedulerChoice:
        """Read a config file, if any, and join it with the scheduler's other options."""
        version = version or self.scheduler.kubernetes_version
        return SchedulerChoice(
            Configuration() if config is None else self._config(config),
            config,
            None if version is None else parse_version(version),
            self.scheduler.assume_scheduler,
            parse_gates(self.scheduler.feature_gates),
            self.registry,
        )

    def _config(self, path: str) -> Configuration:
        if path == CLUSTER and not Path(path).is_file():
            return config_of_cluster(self.scheduler_configs)
        return read_config(path)

    @cached_property
    def scheduler_configs(self) -> list[FoundConfig]:
        return self._inventory.scheduler_configs

    @cached_property
    def _inventory(self) -> Inventory:
        return self.read(packed=True)

    @cached_property
    def scheduler_choice(self) -> SchedulerChoice:
        return self.choice(self.scheduler.config)

    @cached_property
    def simulation(self) -> Simulation:
        choice, inventory = self.scheduler_choice, self._inventory
        del self._inventory  # the cluster keeps what it needs of it
        self.scheduler_configs = inventory.scheduler_configs
        check_shows_a_cluster(inventory)
        simulation = assemble(inventory, choice)
        self.front_end.after_loading()
        self.dry_run = inventory.dry_run
        simulation.sampler = NodeSampler(self.scheduler.sample)
        simulation.tie_breaker = TieBreaker(self.scheduler.seed)
        simulation.basis = replace(simulation.basis, kubectl_flags=_kubectl_flags(self.source))
        return simulation

    def read(self, *, packed: bool = False) -> Inventory:
        """Read the cluster's objects. With `packed`, a snapshot's pods stay packed."""
        source, kinds = self.source, self.registry.kinds
        given = source.given()
        if (source.demo or source.snapshot) and len(given) > 1:
            raise InputError(f"{listed(given)} name different clusters: give one")
        if source.demo:
            return read_demo(kinds)
        if not source.snapshot:
            return self._read_live()
        with self.front_end.progress_bar("Reading the cluster", may_prompt=_has_pipe(source.snapshot)):
            inventory = open_cluster(source.snapshot, packed=packed, warn=warn, kinds=kinds)
        _warn_about([obj for obj in inventory.objects if type(obj) is Node])  # they may be hand-written
        return inventory

    def manifests(
        self, given: Sequence[options.Manifest], namespace: str, *, recursive: bool = False
    ) -> Inventory:
        paths = [each for each in given if isinstance(each, str)]
        with self.front_end.progress_bar("Reading the manifests", may_prompt=_has_pipe(paths)):
            manifests = read_objects(
                paths, recursive=recursive, namespace=namespace, kinds=self.registry.kinds
            )
        for number, document in enumerate((each for each in given if not isinstance(each, str)), 1):
            manifests.description = "the manifests"
            add_file(manifests, msgspec.json.encode(document), f"manifest {number}")
        _warn_about(manifests.objects)
        return manifests

    def _read_live(self) -> Inventory:
        # The Kubernetes client takes half a second to import.
        from kschedctl.sources.connection import Connection
        from kschedctl.sources.live import read_cluster

        connection = Connection(self.source, _seconds(self.source.request_timeout))
        counts = dict[type[Object], tuple[int, int]]()
        with self.front_end.progress_bar("Reading the cluster", may_prompt=True) as step:

            def count(kind: type[Object], read: int, remaining: int) -> None:
                counts[kind] = remaining, read
                if step is not None:
                    step(*map(sum, zip(*counts.copy().values(), strict=True)))

            return read_cluster(
                connection,
                events_of=self.namespace,
                all_events=self.all_events,
                progress=count,
                kinds=self.registry.kinds,
            )


def check_one_stdin(*paths: Sequence[object]) -> None:
    if sum(each.count(STDIN) for each in paths) > 1:
        raise InputError("standard input (-) can be read only once")


def _has_pipe(paths: Sequence[str]) -> bool:
    """Tell whether another program writes one of these, such as a kubectl that may have to log in."""
    # Unlike pathlib's, these raise nothing for a name that is too long.
    return not all(os.path.isfile(path) or os.path.isdir(path) for path in paths)  # noqa: PTH112, PTH113


def _kubectl_flags(source: Source) -> tuple[str, ...]:
    """Return the flags that point a printed command at the same cluster. None of them holds a secret."""
    names = "kubeconfig context cluster user server certificate_authority client_certificate client_key"
    given = {name: getattr(source, name) for name in [*names.split(), "tls_server_name"]}
    given["server"] = source.server and without_password(source.server)
    flags = [f"{FLAGS[name][0]}={value}" for name, value in given.items() if value]
    return (*flags, *FLAGS["insecure_skip_tls_verify"] * source.insecure_skip_tls_verify)


def _warn_about(objects: Sequence[Object]) -> None:
    for obj in objects:
        for warning in warnings_about(obj):
            warn(warning)


def _seconds(text: str) -> float | None:
    """Read a timeout as kubectl does: `30`, `30s` or `1m30s`. 0 means none."""
    length = nanoseconds(f"{text}s" if re.fullmatch(r"[\d.]+", text) else text)
    if length is None or length < 0:
        raise InputError(f"--request-timeout {text}: write a time such as 30s or 2m")
    return length / 1e9 or None
