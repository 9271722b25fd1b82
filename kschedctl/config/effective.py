"""What a config really runs, in one canonical form."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec.structs import replace

from kschedctl.api.meta import Document
from kschedctl.api.pod import DEFAULT_SCHEDULER
from kschedctl.api.versions import Behaviours
from kschedctl.config.arguments import FIT, args_in_force, with_defaults
from kschedctl.config.durations import normalized
from kschedctl.config.expansion import Expanded
from kschedctl.config.profiles import validated
from kschedctl.config.strict import encode
from kschedctl.config.v1 import (
    API_VERSION,
    EXTENDER_TIMEOUT,
    KIND,
    MULTI_POINT,
    Configuration,
    Extender,
    ExtenderTLS,
    LeaderElection,
)
from kschedctl.plugins.registry import RETIRED, Registry

# Scores are added up, so the order of these plugins means nothing.
UNORDERED_POINTS = ("preScore", "score")


def effective(
    config: Configuration,
    behaviours: Behaviours,
    origin: str,
    registry: Registry,
    *,
    keep_retired: bool = True,
) -> Document:
    """Return the canonical v1 document. Unknown plugins stay as written, for the build that has them.

    Without `keep_retired`, the plugins that only old configs can name are left out, as v1 demands.
    """
    profiles = validated(config, behaviours, origin, registry)
    profiles.sort(key=lambda profile: (profile.name != DEFAULT_SCHEDULER, profile.name))
    process = replace(
        config,
        profiles=(),
        percentage_of_nodes_to_score=0,
        extenders=(),
        leader_election=_election(config.leader_election),
        converted_from="",
        notes=(),
    )
    document = {
        "apiVersion": API_VERSION,
        "kind": KIND,
        "parallelism": config.parallelism,
        "podInitialBackoffSeconds": config.pod_initial_backoff_seconds,
        "podMaxBackoffSeconds": config.pod_max_backoff_seconds,
        **encode(process),
        "profiles": [_profile(each, config, () if keep_retired else RETIRED) for each in profiles],
        # kube-scheduler calls the ignorable ones last.
        "extenders": [_extender(each) for each in sorted(config.extenders, key=lambda e: e.ignorable)],
    }
    return {key: value for key, value in document.items() if value not in ({}, [])}


def _election(written: LeaderElection) -> LeaderElection:
    usual = LeaderElection()
    times = ("lease_duration", "renew_deadline", "retry_period")
    return replace(written, **{t: normalized(getattr(written, t), getattr(usual, t)) for t in times})


def _extender(written: Extender) -> Document:
    settled = replace(
        written,
        url_prefix=written.url_prefix.rstrip("/"),
        weight=written.weight if written.prioritize_verb else 0,
        tls_config=None if written.tls_config == ExtenderTLS() else written.tls_config,
        http_timeout=normalized(written.http_timeout, EXTENDER_TIMEOUT),
        managed_resources=tuple(sorted(written.managed_resources, key=lambda resource: resource.name)),
    )
    return dict(encode(settled))


def _profile(profile: Expanded, config: Configuration, left_out: Iterable[str]) -> Document:
    running = [name for name in profile.known if profile.runs(name) and name not in left_out]
    # kube-scheduler needs NodeResourcesFit's args to put an extender's resources in.
    configured = {*running, FIT} if config.ignored_resources else running
    args = {name: with_defaults(args_in_force(name, profile, config)) for name in configured}
    if not profile.behaviours.device_search_times_out:  # kube-scheduler would refuse it, or not read it
        args.get("DynamicResources", {}).pop("filterTimeout", None)
    args |= {name: profile.written.args_of(name) for name in profile.unknown}
    return {
        "schedulerName": profile.name,
        "percentageOfNodesToScore": profile.percentage,
        "plugins": _plugins(profile, running),
        "pluginConfig": [{"name": name, "args": args[name]} for name in sorted(args) if args[name]],
    }


def _plugins(profile: Expanded, running: list[str]) -> Document:
    """List the plugins at every extension point, so that the document relies on no version's defaults."""
    unknown = [entry.name for entry in profile.multi_point if entry.name not in profile.known]
    # An unknown plugin has to stay in multiPoint, and would run before the others if it were there alone.
    shared = [*running, *unknown] if unknown else []
    sets = {MULTI_POINT: _plugin_set([_entry(n, profile, weighted=n in unknown) for n in shared], ["*"])}
    known = list(profile.registry.plugins)
    for point, names in profile.at.items():
        names = [name for name in names if name in running or name not in profile.known]
        if point in UNORDERED_POINTS:
            names.sort(key=lambda n: _score_order(n, profile.weights[n] if point == "score" else 0, known))
        blocked = [name for name in unknown if profile.written.at(point).disables(name)]
        blocked += [name for name in shared if profile.serves(name, point)]
        entries = [_entry(name, profile, weighted=point == "score") for name in names]
        sets[point] = _plugin_set(entries, [name for name in blocked if name not in names])
    return {point: each for point, each in sets.items() if each}


def _score_order(name: str, weight: int, known: list[str]) -> tuple[int, int, str]:
    """Sort negative weights last, because kube-scheduler refuses a running total below zero."""
    return -min(weight, 0), known.index(name) if name in known else len(known), name


def _entry(name: str, profile: Expanded, *, weighted: bool) -> Document:
    return {"name": name, "weight": profile.weights[name]} if weighted else {"name": name}


def _plugin_set(enabled: list[Document], disabled: list[str]) -> Document:
    both = {"enabled": enabled, "disabled": [{"name": name} for name in disabled]}
    return {key: entries for key, entries in both.items() if entries}
