"""From what was read and what the user asked for to a simulation."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from kschedctl.admission.stored import cluster_of
from kschedctl.api.caveats import Caveat, CaveatCode
from kschedctl.api.node import Node
from kschedctl.api.pod import DEFAULT_SCHEDULER
from kschedctl.api.versions import REFERENCE, Behaviours, Version, behaviours_of, parse_version
from kschedctl.config.profiles import build_profiles
from kschedctl.config.v1 import Configuration, PluginConfig
from kschedctl.errors import InputError
from kschedctl.framework.profile import Profile
from kschedctl.phrases import did_you_mean, listed, quoted
from kschedctl.plugins.registry import Registry
from kschedctl.simulation.found_configs import parsed
from kschedctl.simulation.simulation import Simulation
from kschedctl.simulation.state import Basis, built_in_profile
from kschedctl.sources.capture import FoundConfig
from kschedctl.sources.clock import time_of_capture
from kschedctl.sources.gaps import input_caveats
from kschedctl.sources.inventory import Inventory

GKE_PACKING_SCHEDULER = "gke.io/optimize-utilization-scheduler"
_MOST_ALLOCATED = PluginConfig("NodeResourcesFit", {"scoringStrategy": {"type": "MostAllocated"}})


@dataclass(frozen=True)
class SchedulerChoice:
    config: Configuration
    config_name: str | None = None
    version: Version | None = None
    # Each as NAME=PROFILE.
    assumed: Sequence[str] = ()
    feature_gates: Mapping[str, bool] = field(default_factory=dict)
    registry: Registry = field(default_factory=Registry)


class _Scheduler(NamedTuple):
    name: str | None
    config: Configuration
    profiles: dict[str, Profile]


def assemble(inventory: Inventory, choice: SchedulerChoice) -> Simulation:
    version, version_source = (
        version_of(inventory) if choice.version is None else (choice.version, "as given")
    )
    behaviours = behaviours_of(version, choice.feature_gates)
    cluster = cluster_of(inventory, behaviours)
    present = set(filter(cluster.has_any, inventory.kinds.values()))
    absent = frozenset(inventory.kinds.values()) - present - inventory.listed_kinds
    caveats = list(input_caveats(inventory, present))

    chosen = build_profiles(
        choice.config, behaviours, choice.config_name or "the default config", choice.registry
    )
    schedulers = [_Scheduler(choice.config_name, choice.config, chosen)]
    if choice.config_name is None and choice.config == Configuration():
        schedulers += _found_schedulers(inventory.scheduler_configs, behaviours, choice.registry, caveats)
    profiles = {name: profile for each in schedulers for name, profile in each.profiles.items()}
    caveats += behaviours.caveats
    caveats += _scheduler_caveats([each.config for each in schedulers], profiles)
    stand_ins = _stand_ins(choice.assumed, profiles, behaviours)
    if inventory.coverage.denied is not None:  # without a profile, every command answers Unknown
        profiles, stand_ins = {}, {}

    config_name = _config_name(schedulers)
    basis = Basis(inventory.description, version, version_source, config_name, time_of_capture(inventory))
    namespace, coverage = inventory.default_namespace, inventory.coverage
    return Simulation(cluster, behaviours, profiles, basis, namespace, absent, caveats, stand_ins, coverage)


def _found_schedulers(
    configs: Sequence[FoundConfig], behaviours: Behaviours, registry: Registry, caveats: list[Caveat]
) -> Iterator[_Scheduler]:
    """Build the schedulers that the cluster shows. The user named none, so a fault is only a caveat."""
    for found in dict.fromkeys(configs):
        try:
            config = parsed(found)
            yield _Scheduler(found.origin, config, build_profiles(config, behaviours, found.origin, registry))
        except InputError as error:
            message = f"A scheduler here has a config that was not used: {error}. Give it with --config."
            caveats.append(Caveat(CaveatCode.CONFIG_UNREAD, message))


def _config_name(schedulers: Sequence[_Scheduler]) -> str | None:
    chosen, *found = schedulers
    if not found:
        return chosen.name
    names = f"in {listed(str(each.name) for each in found)}"
    is_whole = any(DEFAULT_SCHEDULER in each.profiles for each in found)
    return names if is_whole else f"{names}, and defaults assumed for {DEFAULT_SCHEDULER}"


def version_of(inventory: Inventory) -> tuple[Version, str]:
    """Return the Kubernetes version and where it came from."""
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
    known = {DEFAULT_SCHEDULER: built_in_profile(behaviours), **profiles} if assumed else {}
    stand_ins = {GKE_PACKING_SCHEDULER: built_in_profile(behaviours, GKE_PACKING_SCHEDULER, _MOST_ALLOCATED)}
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


def _scheduler_caveats(configs: Sequence[Configuration], profiles: Mapping[str, Profile]) -> Iterator[Caveat]:
    for extender in (extender for config in configs for extender in config.extenders):
        message = f"The extender at {extender.url_prefix} was not called. It may rule out or favour nodes."
        yield Caveat(CaveatCode.EXTENDER_NOT_CALLED, message)
    for profile in profiles.values():
        for name in profile.unknown_plugins:
            hint = did_you_mean(
                name, (plugin.name for plugins in profile.plugins.values() for plugin in plugins)
            )
            message = f"Profile {profile.name} enables {name}, which is unknown and was left out{hint or '.'}"
            yield Caveat(CaveatCode.UNKNOWN_PLUGIN, message)
