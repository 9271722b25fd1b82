"""Building and checking profiles."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

import msgspec

from kschedctl.api.kinds import decode_value, describe_fault
from kschedctl.api.pod import DEFAULT_SCHEDULER
from kschedctl.api.versions import Behaviours
from kschedctl.config.expansion import expand, merge_multi_point, score_weights
from kschedctl.config.schema import Configuration, PluginSet, ProfileConfig
from kschedctl.errors import InputError
from kschedctl.framework.interface import Args, BindPlugin, Plugin, QueueSortPlugin
from kschedctl.framework.profile import EXTENSION_POINTS, Profile
from kschedctl.phrases import did_you_mean, quoted
from kschedctl.plugins.registry import IN_TREE, default_plugins

_MULTI_POINT = "multiPoint"


def build_profiles(config: Configuration, behaviours: Behaviours, origin: str) -> dict[str, Profile]:
    """By scheduler name. Raises InputError for what kube-scheduler would refuse."""
    written = config.profiles or (ProfileConfig(),)
    profiles: dict[str, Profile] = {}
    for index, each in enumerate(written):
        path = f"{origin}: profiles[{index}]"
        name = DEFAULT_SCHEDULER if each.scheduler_name is None and len(written) == 1 else each.scheduler_name
        if not name:
            raise InputError(f"{path}.schedulerName: a name is required")
        if name in profiles:
            raise InputError(f"{path}.schedulerName: two profiles are named {quoted(name)}")
        profiles[name] = _build(name, each, config, behaviours, path)
    return profiles


def _build(
    name: str, written: ProfileConfig, config: Configuration, behaviours: Behaviours, path: str
) -> Profile:
    sets = {point: written.plugins.get(point, PluginSet()) for point in (_MULTI_POINT, *EXTENSION_POINTS)}
    for point, entries in written.plugins.items():
        if point not in sets:
            raise InputError(
                f"{path}.plugins: unknown extension point {quoted(point)}{did_you_mean(point, sets)}"
            )
        _refuse_repeats((entry.name for entry in entries.enabled), f"{path}.plugins.{point}.enabled")
    multi_point = merge_multi_point(default_plugins(behaviours), sets[_MULTI_POINT])
    plugins = _instances(written, config, path)

    at: dict[type[Plugin], list[Plugin]] = {}
    for point, interface in EXTENSION_POINTS.items():
        serving = {plugin.name for plugin in plugins.values() if isinstance(plugin, interface)}
        names = [each for each in expand(multi_point, sets[point], serving.__contains__) if each in plugins]
        if misplaced := [each for each in names if each not in serving]:
            raise InputError(f"{path}.plugins.{point}: {misplaced[0]} is not a {point} plugin")
        at[interface] = [plugins[each] for each in names]

    enabled = (entry.name for entries in sets.values() for entry in entries.enabled)
    unknown = tuple(dict.fromkeys(each for each in enabled if each not in plugins))
    if not unknown and len(at[QueueSortPlugin]) != 1:  # an unknown plugin may serve either point
        raise InputError(f"{path}.plugins: exactly one queueSort plugin is required")
    if not unknown and not at[BindPlugin]:
        raise InputError(f"{path}.plugins: at least one bind plugin is required")
    own_percentage = written.percentage_of_nodes_to_score
    percentage = config.percentage_of_nodes_to_score if own_percentage is None else own_percentage
    scheduler_names = frozenset({name, *(each.scheduler_name or name for each in config.profiles)})
    return Profile(name, at, score_weights(multi_point, sets["score"]), scheduler_names, percentage, unknown)


def _instances(written: ProfileConfig, config: Configuration, path: str) -> dict[str, Plugin]:
    _refuse_repeats((entry.name for entry in written.plugin_config), f"{path}.pluginConfig")
    given = {e.name: (e.args, f"{path}.pluginConfig[{i}].args") for i, e in enumerate(written.plugin_config)}
    managed = [resource for extender in config.extenders for resource in extender.managed_resources]
    if ignored := [resource.name for resource in managed if resource.ignored_by_scheduler]:
        args, where = given.get("NodeResourcesFit", ({}, path))
        given["NodeResourcesFit"] = {**args, "ignoredResources": ignored}, where
    return {
        name: plugin(_args(plugin, *given[name]) if name in given else None)
        for name, plugin in IN_TREE.items()
    }


def _args(plugin: type[Plugin], written: dict[str, Any], path: str) -> Args | None:
    if plugin.args_type is Args:  # kube-scheduler does not read the args of a plugin that takes none
        return None
    try:
        args = decode_value(plugin.args_type, msgspec.json.encode(written))
    except msgspec.ValidationError as error:
        raise InputError(describe_fault(error, path)) from None
    if args.kind not in ("", expected := plugin.args_type.__name__):
        raise InputError(f"{path}.kind: expected {expected}, got {quoted(args.kind)}")
    if fault := next(iter(args.faults()), None):
        raise InputError(f"{path}.{fault}")
    return args


def _refuse_repeats(names: Iterable[str], path: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{path}: {quoted(name)} is listed twice")
