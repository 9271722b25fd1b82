"""The two schedulers that are compared."""

from __future__ import annotations

from dataclasses import dataclass, replace

from kschedctl.api.kinds import KINDS
from kschedctl.api.meta import Document
from kschedctl.api.pod import DEFAULT_SCHEDULER
from kschedctl.config.differences import Setting, profile_diff, settings_diff
from kschedctl.config.effective import effective
from kschedctl.errors import InputError
from kschedctl.phrases import did_you_mean, listed, quoted
from kschedctl.simulation.assembly import SchedulerChoice, assemble
from kschedctl.simulation.simulation import Simulation
from kschedctl.sources.inventory import Inventory


@dataclass(frozen=True)
class Side:
    choice: SchedulerChoice
    # The profile that is to schedule every pod. None leaves each pod to the one that it names.
    profile: str | None = None

    def __str__(self) -> str:
        return f"{self.choice.config_name}" + (f", profile {self.profile}" if self.profile else "")

    def alone(self, base: Simulation | None) -> Simulation:
        """Build this scheduler on an empty cluster, in the version of `base` unless it has its own."""
        version = self.choice.version or (base.basis.version if base else None)
        nothing = Inventory("the configs alone", listed_kinds=set(KINDS.values()))
        own = assemble(nothing, replace(self.choice, version=version))
        if self.profile is not None and self.profile not in own.profiles:
            hint = did_you_mean(self.profile, own.profiles) or f"; it has {listed(own.profiles)}"
            raise InputError(f"{self.choice.config_name} has no profile {quoted(self.profile)}{hint}")
        return own

    def on(self, base: Simulation, names: set[str]) -> Simulation:
        """Build this scheduler on the cluster of `base`. A chosen profile stands in for all of `names`."""
        own = self.alone(base)
        profiles = own.profiles
        if self.profile is not None:
            chosen = replace(own.profiles[self.profile], scheduler_names=frozenset(names))
            profiles = dict.fromkeys({DEFAULT_SCHEDULER, *names}, chosen)
        base.add_caveats(own.caveats)
        return replace(base, behaviours=own.behaviours, profiles=profiles, stand_ins=own.stand_ins)


def compare_settings(a: Side, b: Side, base: Simulation | None) -> list[Setting]:
    alone = a.alone(base), b.alone(base)
    left, right = (
        effective(side.choice.config, own.behaviours, str(side), side.choice.registry)
        for side, own in zip((a, b), alone, strict=True)
    )
    versions = [str(own.basis.version) for own in alone]
    settings = [Setting("kubernetesVersion", *versions)] if versions[0] != versions[1] else []
    known = a.choice.registry.plugins
    if a.profile is None or b.profile is None:
        return settings + settings_diff(left, right, known)
    shared = settings_diff(left | {"profiles": []}, right | {"profiles": []}, known)
    return (
        settings
        + shared
        + profile_diff(_profile(left, a.profile), _profile(right, b.profile), "profile", known)
    )


def _profile(config: Document, name: str) -> Document:
    found: Document = next(each for each in config["profiles"] if each["schedulerName"] == name)
    return found
