"""Building the profiles of a config."""

from __future__ import annotations

from kschedctl.api.versions import Behaviours
from kschedctl.config.arguments import args_in_force
from kschedctl.config.expansion import Expanded, expand
from kschedctl.config.strict import refuse
from kschedctl.config.v1 import Configuration
from kschedctl.config.validation import faults
from kschedctl.framework.profile import EXTENSION_POINTS, Profile
from kschedctl.plugins.registry import KNOWN


def checked(config: Configuration, behaviours: Behaviours, origin: str) -> list[Expanded]:
    """Raises InputError for what kube-scheduler would refuse, but for plugins that it does not have."""
    profiles = expand(config, behaviours)
    refuse(faults(config, profiles), origin)
    return profiles


def build_profiles(config: Configuration, behaviours: Behaviours, origin: str) -> dict[str, Profile]:
    """By scheduler name. Raises InputError as `checked` does."""
    profiles = checked(config, behaviours, origin)
    names = frozenset(profile.name for profile in profiles)
    return {profile.name: _build(profile, config, names) for profile in profiles}


def _build(profile: Expanded, config: Configuration, scheduler_names: frozenset[str]) -> Profile:
    known = (name for name in profile.enabled if name in KNOWN)
    plugins = {name: KNOWN[name](args_in_force(name, profile.written, config)) for name in known}
    at = {
        interface: [plugins[name] for name in profile.at[point] if name in plugins]
        for point, interface in EXTENSION_POINTS.items()
    }
    lost = [note.lost for note in config.notes if note.lost and note.profile in (None, profile.index)]
    unknown = tuple(dict.fromkeys([*profile.unknown, *lost]))
    return Profile(profile.name, at, profile.weights, scheduler_names, profile.percentage, unknown)
