"""From what was read and what the user asked for to a simulation."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from kschedctl.api.caveats import Caveat, CaveatCode
from kschedctl.api.event import Event
from kschedctl.api.kinds import KINDS, plural
from kschedctl.api.node import Node
from kschedctl.api.pod import DEFAULT_SCHEDULER, Pod
from kschedctl.api.versions import (
    REFERENCE,
    Behaviours,
    Version,
    behaviours_of,
    is_fully_modelled,
    parse_version,
)
from kschedctl.cluster.cluster import Cluster
from kschedctl.config.profiles import build_profiles
from kschedctl.config.schema import Configuration, PluginConfig, ProfileConfig
from kschedctl.errors import InputError
from kschedctl.framework.profile import Profile
from kschedctl.phrases import counted, did_you_mean, listed, near_miss, quoted
from kschedctl.simulation.simulation import Basis, Simulation
from kschedctl.sources.inventory import Inventory
from kschedctl.workloads.stored import as_stored

GKE_PACKING_SCHEDULER = "gke.io/optimize-utilization-scheduler"
_MOST_ALLOCATED = PluginConfig("NodeResourcesFit", {"scoringStrategy": {"type": "MostAllocated"}})


@dataclass(frozen=True)
class SchedulerChoice:
    config: Configuration
    config_name: str | None = None
    version: Version | None = None
    # Each as NAME=PROFILE.
    assumed: Sequence[str] = ()


def assemble(inventory: Inventory, choice: SchedulerChoice) -> Simulation:
    version, version_source = _version(inventory, choice.version)
    behaviours = behaviours_of(version)
    profiles = build_profiles(choice.config, behaviours, choice.config_name or "the default config")
    cluster = Cluster(as_stored(inventory.objects, behaviours))
    absent = frozenset(
        k for k in KINDS.values() if k not in inventory.listed_kinds and not cluster.has_any(k)
    )
    seen_last = max(filter(None, (event.last_seen for event in cluster.all(Event))), default=None)
    basis = Basis(
        inventory.description, version, version_source, choice.config_name, inventory.read_at or seen_last
    )
    caveats = [*_input_caveats(inventory, absent), *_scheduler_caveats(version, choice.config, profiles)]
    stand_ins = _stand_ins(choice.assumed, profiles, behaviours)
    return Simulation(
        cluster, behaviours, profiles, basis, inventory.default_namespace, absent, caveats, stand_ins
    )


def default_profile(simulation: Simulation) -> Profile:
    """What a pod is judged by when its own scheduler is unknown."""
    return simulation.profiles.get(DEFAULT_SCHEDULER) or _built_in(simulation.behaviours)


def _built_in(behaviours: Behaviours, name: str = DEFAULT_SCHEDULER, *args: PluginConfig) -> Profile:
    config = Configuration(profiles=(ProfileConfig(name, plugin_config=args),))
    return build_profiles(config, behaviours, name)[name]


def _version(inventory: Inventory, asked: Version | None) -> tuple[Version, str]:
    if asked is not None:
        return asked, "as given"
    reported = {node.status.node_info.kubelet_version for node in inventory.objects if type(node) is Node}
    for source, texts in (
        ("from the API server", {inventory.server_version}),
        ("from the kubelets", reported),
    ):
        versions = []
        for text in filter(None, texts):
            with suppress(InputError):  # a fake node may report anything
                versions.append(parse_version(text))
        if versions:
            return max(versions), source
    return REFERENCE, "assumed"


def _stand_ins(
    assumed: Sequence[str], profiles: Mapping[str, Profile], behaviours: Behaviours
) -> dict[str, Profile]:
    known = {DEFAULT_SCHEDULER: _built_in(behaviours), **profiles}
    stand_ins = {GKE_PACKING_SCHEDULER: _built_in(behaviours, GKE_PACKING_SCHEDULER, _MOST_ALLOCATED)}
    for text in assumed:
        name, _, target = text.rpartition("=")
        if not name:
            raise InputError(
                f"--assume-scheduler {text}: write it as NAME=PROFILE, such as {text}={DEFAULT_SCHEDULER}"
            )
        if target not in known:
            hint = did_you_mean(target, known) or f"; there is {listed(known)}"
            raise InputError(f"--assume-scheduler {text}: no profile is named {quoted(target)}{hint}")
        stand_ins[name] = replace(known[target], scheduler_names=frozenset([name]))
    return stand_ins


def _input_caveats(inventory: Inventory, absent: frozenset[type]) -> Iterator[Caveat]:
    for kind, reason in inventory.refused_kinds.items():
        yield Caveat(
            CaveatCode.KIND_MISSING, f"The {plural(kind)} could not be read, and count as none: {reason}"
        )
    for kind in (Node, Pod):
        if kind in absent:
            message = f"The input has no {plural(kind)}. Add them with: kubectl get {plural(kind)} -A -o json"
            yield Caveat(CaveatCode.KIND_MISSING, message)
    for name, count in inventory.skipped_kinds.items():
        if meant := near_miss(name, ("Node", "Pod")):
            message = f"Skipped {counted(count, 'object')} of kind {quoted(name)}; did you mean {meant}?"
            yield Caveat(CaveatCode.KIND_MISSING, message)


def _scheduler_caveats(
    version: Version, config: Configuration, profiles: Mapping[str, Profile]
) -> Iterator[Caveat]:
    if not is_fully_modelled(version):
        message = f"Only Kubernetes 1.{REFERENCE.minor} is modelled in full; {version} may differ in details."
        yield Caveat(CaveatCode.VERSION, message)
    for extender in config.extenders:
        message = f"The extender at {extender.url_prefix} was not called. It may rule out or favour nodes."
        yield Caveat(CaveatCode.EXTENDER_NOT_CALLED, message)
    for profile in profiles.values():
        for name in profile.unknown_plugins:
            hint = did_you_mean(
                name, (plugin.name for plugins in profile.plugins.values() for plugin in plugins)
            )
            message = f"Profile {profile.name} enables {name}, which is unknown and was left out{hint or '.'}"
            yield Caveat(CaveatCode.UNKNOWN_PLUGIN, message)
