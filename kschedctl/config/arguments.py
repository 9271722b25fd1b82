"""The args of plugins: reading them, checking them, and writing them out with their defaults."""

from __future__ import annotations

from collections.abc import Iterable

import msgspec

from kschedctl.api.meta import Document
from kschedctl.config.durations import nanoseconds, normalized
from kschedctl.config.expansion import Expanded
from kschedctl.config.strict import Finding, decode, encode
from kschedctl.config.v1 import API_VERSION, Configuration
from kschedctl.framework.interface import Args, Plugin
from kschedctl.phrases import quoted
from kschedctl.plugins.dynamic_resources.plugin import DynamicResourcesArgs
from kschedctl.plugins.node_resources.balanced_allocation import NodeResourcesBalancedAllocationArgs
from kschedctl.plugins.node_resources.fit import NodeResourcesFitArgs
from kschedctl.plugins.node_resources.usage import DEFAULT_RESOURCES, ResourceSpec
from kschedctl.plugins.pod_topology_spread.constraints import PodTopologySpreadArgs

FIT = "NodeResourcesFit"


def takes_args(plugin: str, profile: Expanded) -> bool:
    """Tell whether kube-scheduler reads the plugin's entry in pluginConfig."""
    return profile.registry.plugins.get(plugin, Plugin).args_type is not Args


def args_in_force(plugin: str, profile: Expanded, config: Configuration) -> Args:
    """Return the args that the plugin runs with: those in pluginConfig, over its defaults."""
    written = profile.written.args_of(plugin) if takes_args(plugin, profile) else {}
    if plugin == FIT and config.ignored_resources:
        written = {**written, "ignoredResources": config.ignored_resources}
    wanted = profile.registry.plugins[plugin].args_type
    return decode(wanted, written, "", []) if written else wanted()


def args_errors(plugin: type[Plugin], written: Document, path: str, *, check_values: bool) -> list[Finding]:
    errors: list[Finding] = []
    args = decode(plugin.args_type, written, path, errors)
    is_whole = not errors
    for field, given, expected in (
        ("kind", args.kind, f"{plugin.__name__}Args"),
        ("apiVersion", args.api_version, API_VERSION),
    ):
        if given not in ("", expected):
            errors.append(Finding(f"{path}.{field}", f"expected {expected}, got {quoted(given)}"))
    # With a field missing, the values would be blamed for the same mistake again.
    if is_whole and check_values:
        for text in args.faults():
            field, _, problem = text.partition(": ")
            errors.append(Finding(f"{path}.{field}", problem))
        if isinstance(args, DynamicResourcesArgs):
            length = nanoseconds(args.filter_timeout)
            if length is None or length < 0:
                problem = f"{quoted(args.filter_timeout)} is not a time of 0 or more, such as 10s"
                errors.append(Finding(f"{path}.filterTimeout", problem))
    return errors


def with_defaults(args: Args) -> Document:
    """Write args as a document with every default filled in. Lists whose order means nothing are sorted."""
    fields = (f for f in msgspec.structs.fields(args) if f.name not in Args.__struct_fields__)
    document = {field.encode_name: encode(getattr(args, field.name)) for field in fields}
    match args:
        case NodeResourcesFitArgs():
            document["ignoredResources"] = sorted(set(args.ignored_resources))
            document["ignoredResourceGroups"] = sorted(set(args.ignored_resource_groups))
            strategy = args.scoring_strategy
            written_out: Document = {"type": strategy.type, "resources": _resources(strategy.resources)}
            if strategy.type == "RequestedToCapacityRatio" and strategy.requested_to_capacity_ratio:
                points = strategy.requested_to_capacity_ratio.shape
                written_out["requestedToCapacityRatio"] = {"shape": list(map(msgspec.structs.asdict, points))}
            document["scoringStrategy"] = written_out
        case NodeResourcesBalancedAllocationArgs():
            document["resources"] = _resources(args.resources)
        case PodTopologySpreadArgs():
            document["defaultingType"] = args.defaulting_type or "System"
        case DynamicResourcesArgs():
            document["filterTimeout"] = normalized(args.filter_timeout)
    return {key: value for key, value in document.items() if value not in (None, [], {})}


def _resources(written: Iterable[ResourceSpec]) -> list[Document]:
    ordered = sorted(written or DEFAULT_RESOURCES, key=lambda resource: resource.name)
    return [{"name": resource.name, "weight": resource.weight or 1} for resource in ordered]
