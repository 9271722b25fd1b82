"""Settings that kube-scheduler accepts, but that probably do not do what their author expects."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from kschedctl.api.pod import DEFAULT_SCHEDULER
from kschedctl.api.queues import SCHEDULER_LEASE
from kschedctl.api.requests import STANDARD_RESOURCES, is_scalar
from kschedctl.config.arguments import FIT, args_in_force, takes_args, with_defaults
from kschedctl.config.expansion import Expanded
from kschedctl.config.legacy.removed import SUCCESSORS
from kschedctl.config.strict import Finding
from kschedctl.config.v1 import MULTI_POINT, Configuration
from kschedctl.phrases import did_you_mean, listed, near_miss, quoted
from kschedctl.plugins.registry import default_plugins

# The points that read the state from a plugin's PreFilter or PreScore. Other plugins can do without it.
_NEEDS_PRE_STEP: dict[str, dict[str, tuple[str, ...]]] = {
    "preFilter": {
        "NodePorts": ("filter",),
        FIT: ("filter",),
        "VolumeRestrictions": ("filter",),
        "VolumeBinding": ("filter", "reserve", "preBind"),
        "PodTopologySpread": ("filter",),
        "InterPodAffinity": ("filter",),
        "NodeDeclaredFeatures": ("filter",),
        "DynamicResources": ("filter", "postFilter", "reserve", "preBind"),
    },
    "preScore": dict.fromkeys(("TaintToleration", "PodTopologySpread", "InterPodAffinity"), ("score",)),
}


def pitfalls(config: Configuration, profiles: Sequence[Expanded]) -> Iterator[Finding]:
    for profile in profiles:
        yield from _missing_pre_steps(profile)
        yield from _weight_pitfalls(profile)
        yield from _useless_disabling(profile)
        yield from _unused_args(profile, config)
    election, is_second = config.leader_election, all(each.name != DEFAULT_SCHEDULER for each in profiles)
    lease = election.resource_namespace, election.resource_name
    if is_second and election.leader_elect and lease == SCHEDULER_LEASE:
        message = (
            "beside the default scheduler it would share that one's lease, so only one of the two would run; "
            "give it a name of its own, or set leaderElect to false"
        )
        yield Finding("leaderElection.resourceName", message)
    for index, extender in enumerate(config.extenders):
        if not (any(extender.verbs.values()) or extender.bind_verb):
            yield Finding(f"extenders[{index}]", "it has no verb, so it is never called")


def unused_profiles(profiles: Sequence[Expanded], named: Collection[str], source: str) -> Iterator[Finding]:
    """Report the profiles that no pod uses. `named` has the schedulerName of every pod."""
    orphaned = set(named) - {profile.name for profile in profiles}
    for profile in profiles:
        if profile.name and profile.name not in named:
            near = near_miss(profile.name, orphaned)
            hint = f"; some name {quoted(near)}" if near else ""
            message = f"no pod in {source} names {quoted(profile.name)}{hint}"
            yield Finding(f"{profile.path}.schedulerName", message)


def _missing_pre_steps(profile: Expanded) -> Iterator[Finding]:
    for first, plugins in _NEEDS_PRE_STEP.items():
        for name, later in plugins.items():
            points = [point for point in later if name in profile.at[point]]
            if points and name not in profile.at[first]:
                message = f"{name} runs at {listed(points)} but not at {first}"
                message += ", so every pod that gets that far fails with an error"
                yield Finding(f"{profile.path}.plugins.{first}", message)


def _weight_pitfalls(profile: Expanded) -> Iterator[Finding]:
    defaults, score = default_plugins(profile.behaviours), profile.written.at("score")
    for point, written in profile.written.plugins.items():
        for index, entry in enumerate(written.enabled):
            where, name = f"{profile.path}.plugins.{point}.enabled[{index}].weight", entry.name
            sets_weight = point == "score" or (point == MULTI_POINT and not score.enables(name))
            if not (sets_weight and name in profile.at["score"]):
                if entry.weight and name in profile.known and entry.weight != _weight_in_force(profile, name):
                    yield Finding(where, f"this weight is not used: {_why_unweighted(profile, name)}")
            elif entry.weight < 0:
                yield Finding(where, f"a negative weight makes {name} favour the nodes that it scores lowest")
            elif not entry.weight and defaults.get(name, 1) > 1:
                message = f"without a weight {name} counts 1, and not its default of {defaults[name]}"
                yield Finding(where, message)


def _weight_in_force(profile: Expanded, name: str) -> int | None:
    return profile.weights[name] if name in profile.at["score"] else None


def _why_unweighted(profile: Expanded, name: str) -> str:
    if weight := _weight_in_force(profile, name):
        return f"{name} scores with a weight of {weight}; set it under score"
    return f"{name} {'is disabled at score' if profile.serves(name, 'score') else 'does not score'}"


def _useless_disabling(profile: Expanded) -> Iterator[Finding]:
    for point, written in profile.written.plugins.items():
        for index, entry in enumerate(written.disabled):
            if entry.name not in ("*", *profile.registry.plugins, *SUCCESSORS, *profile.enabled):
                message = f"{quoted(entry.name)} is no plugin, so this disables nothing"
                where = f"{profile.path}.plugins.{point}.disabled[{index}]"
                yield Finding(where, message + did_you_mean(entry.name, profile.registry.plugins))


def _unused_args(profile: Expanded, config: Configuration) -> Iterator[Finding]:
    for index, entry in enumerate(profile.written.plugin_config):
        where, name = f"{profile.path}.pluginConfig[{index}]", entry.name
        if name in profile.unknown or not entry.args:
            continue
        if name not in profile.known:
            hint = f": {SUCCESSORS[name]}" if name in SUCCESSORS else did_you_mean(name, profile.known)
            yield Finding(
                where, f"no enabled plugin is named {quoted(name)}, so these args are not used{hint}"
            )
        elif not takes_args(name, profile):
            yield Finding(where, f"{name} takes no args, so these are not used")
        elif not profile.runs(name):
            yield Finding(where, f"{name} is disabled, so these args are not used")
        else:
            yield from _unused_fields(name, profile, config, f"{where}.args")


def _unused_fields(name: str, profile: Expanded, config: Configuration, path: str) -> Iterator[Finding]:
    written, args = profile.written.args_of(name), with_defaults(args_in_force(name, profile, config))
    if written.get("scoringStrategy") and name not in profile.at["score"]:
        yield Finding(f"{path}.scoringStrategy", f"{name} is disabled at score, so this is not used")
    if written.get("ignoredResources") and config.ignored_resources:
        message = (
            f"the extenders' ignoredByScheduler replaces this list with {listed(config.ignored_resources)}"
        )
        yield Finding(f"{path}.ignoredResources", message)
    prefix = "scoringStrategy." if name == FIT else ""
    for resource in args.get("scoringStrategy", args).get("resources", ()):
        if resource["name"] not in STANDARD_RESOURCES and not is_scalar(resource["name"]):
            message = f"{quoted(resource['name'])} is no resource, and is not scored"
            yield Finding(
                f"{path}.{prefix}resources", message + did_you_mean(resource["name"], STANDARD_RESOURCES)
            )
