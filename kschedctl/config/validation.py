"""What kube-scheduler refuses to start with."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from kschedctl.api.requests import is_well_formed_extended
from kschedctl.api.syntax import label_key_errors
from kschedctl.config.arguments import FIT, args_errors, takes_args
from kschedctl.config.durations import nanoseconds
from kschedctl.config.expansion import Expanded
from kschedctl.config.strict import Finding
from kschedctl.config.v1 import MULTI_POINT, POINTS, Configuration, Extender, LeaderElection, PluginEntry
from kschedctl.phrases import did_you_mean, listed, quoted

# The elector waits up to this many retry periods between attempts.
_JITTER = 1.2


def field_errors(config: Configuration, profiles: Sequence[Expanded]) -> Iterator[Finding]:
    """Yield the errors that any build of kube-scheduler would report, whichever plugins it has."""
    yield from _percentage_errors("", config.percentage_of_nodes_to_score)
    for index, name in _repeats(profile.name for profile in profiles):
        yield Finding(f"profiles[{index}].schedulerName", f"two profiles are named {quoted(name)}")
    for profile in profiles:
        if not profile.name:
            yield Finding(f"{profile.path}.schedulerName", "a name is required")
        yield from _percentage_errors(f"{profile.path}.", profile.written.percentage_of_nodes_to_score)
        yield from _plugin_errors(profile)
        yield from _plugin_config_errors(profile, config)
        if _queue_sort(profile) != _queue_sort(profiles[0]):
            yield Finding(f"{profile.path}.plugins.queueSort", "must be the same for all profiles")
    yield from _extender_errors(config.extenders)
    yield from _process_errors(config)


def _queue_sort(profile: Expanded) -> tuple[tuple[PluginEntry, ...], list[str]]:
    written = profile.written.at("queueSort")
    return written.enabled, [entry.name for entry in written.disabled]


def _repeats(names: Iterable[str]) -> Iterator[tuple[int, str]]:
    seen = set()
    for index, name in enumerate(names):
        if name and name in seen:
            yield index, name
        seen.add(name)


def _percentage_errors(prefix: str, percentage: int | None) -> Iterator[Finding]:
    if not 0 <= (percentage or 0) <= 100:
        yield Finding(f"{prefix}percentageOfNodesToScore", f"{percentage} is not in the range 0 to 100")


def _plugin_errors(profile: Expanded) -> Iterator[Finding]:
    path = f"{profile.path}.plugins"
    for point, written in profile.written.plugins.items():
        if point not in POINTS:
            yield Finding(f"{path}.{point}", f"unknown extension point{did_you_mean(point, POINTS)}")
            continue
        for index, name in _repeats(entry.name for entry in written.enabled):
            # A repeat in multiPoint is noticed only at a point that takes the plugin from there.
            is_noticed = name not in profile.known or any(
                names.count(name) > 1 for names in profile.at.values()
            )
            if is_noticed:
                yield Finding(f"{path}.{point}.enabled[{index}]", f"{quoted(name)} is listed twice")
        for index, entry in enumerate(written.enabled):
            where = f"{path}.{point}.enabled[{index}]"
            if not entry.name:
                yield Finding(f"{where}.name", "a name is required")
            elif entry.name in profile.known and point not in (MULTI_POINT, *profile.known[entry.name]):
                served = listed(profile.known[entry.name], 6)
                yield Finding(where, f"{entry.name} is not a {point} plugin; it serves {served}")
    # An unknown plugin in multiPoint may serve any point.
    may_serve = any(entry.name not in profile.known for entry in profile.multi_point)
    sorters = set(profile.at["queueSort"])
    if (not profile.unknown and len(sorters) > 1) or not (sorters or may_serve):
        yield Finding(f"{path}.queueSort", "exactly one queueSort plugin is required, such as PrioritySort")
    if not (profile.at["bind"] or may_serve):
        yield Finding(f"{path}.bind", "at least one bind plugin is required, such as DefaultBinder")
    yield from _weight_errors(profile)


def _weight_errors(profile: Expanded) -> Iterator[Finding]:
    """Report a running total of weights below zero, which makes upstream's overflow check itself overflow."""
    weights = {name: weight for name, weight in profile.weights.items() if profile.serves(name, "score")}
    for name, total in zip(list(weights)[:-1], accumulate(weights.values()), strict=False):
        if total < 0:
            problem = f"the weight of {name} is {weights[name]}: total score of Score plugins could overflow"
            yield Finding(f"{profile.path}.plugins.score", problem)
            return


def _plugin_config_errors(profile: Expanded, config: Configuration) -> Iterator[Finding]:
    path, entries = f"{profile.path}.pluginConfig", profile.written.plugin_config
    for plugin, field, gate in _gated_args(profile):
        for index, entry in enumerate(entries):
            if entry.name == plugin and entry.args.get(field) is not None:
                yield Finding(f"{path}[{index}].args.{field}", f"needs the feature gate {gate}, which is off")
    for index, name in _repeats(entry.name for entry in entries):
        yield Finding(f"{path}[{index}]", f"{quoted(name)} is listed twice")
    has_fit = FIT in profile.enabled
    for index, entry in enumerate(entries):
        if takes_args(entry.name, profile):
            # NodeResourcesFit alone checks its values when it starts, and not when the file is read.
            check_values = entry.name != FIT or has_fit
            plugin_type = profile.registry.plugins[entry.name]
            yield from args_errors(
                plugin_type, entry.args, f"{path}[{index}].args", check_values=check_values
            )
    if config.ignored_resources and not has_fit and all(entry.name != FIT for entry in entries):
        yield Finding(path, f"an extender's ignoredByScheduler needs {FIT} to be enabled, or listed here")


def _gated_args(profile: Expanded) -> Iterator[tuple[str, str, str]]:
    """Yield the args that may not be set, each as a plugin, its field, and the gate that would allow it."""
    if "VolumeBinding" in profile.enabled and not profile.behaviours.storage_capacity_scoring:
        yield "VolumeBinding", "shape", "StorageCapacityScoring"
    if profile.behaviours.device_timeout_is_refused:  # even if the plugin is disabled
        yield "DynamicResources", "filterTimeout", "DRASchedulerFilterTimeout"


def _extender_errors(extenders: Sequence[Extender]) -> Iterator[Finding]:
    managed = set()
    for index, extender in enumerate(extenders):
        path = f"extenders[{index}]"
        if extender.prioritize_verb and extender.weight <= 0:
            yield Finding(f"{path}.weight", "must be greater than 0 when there is a prioritizeVerb")
        if extender.bind_verb and any(earlier.bind_verb for earlier in extenders[:index]):
            yield Finding(f"{path}.bindVerb", "only one extender can implement bind")
        yield from _duration_errors(f"{path}.httpTimeout", extender.http_timeout)
        yield from _tls_errors(f"{path}.tlsConfig", extender)
        for position, resource in enumerate(extender.managed_resources):
            where, name = f"{path}.managedResources[{position}].name", resource.name
            if not is_well_formed_extended(name) or label_key_errors(name):
                yield Finding(where, f"{quoted(name)} is not an extended resource, such as example.com/gpu")
            elif name in managed:
                yield Finding(where, f"{name} is managed twice")
            managed.add(name)


def _tls_errors(path: str, extender: Extender) -> Iterator[Finding]:
    if (tls := extender.tls_config) is None:
        return
    if tls.insecure and (tls.ca_file or tls.ca_data):
        yield Finding(f"{path}.insecure", "cannot be set together with a CA")
    has_pair = (tls.cert_file or tls.cert_data) and (tls.key_file or tls.key_data)
    blocks = {"caData": tls.ca_data} | (
        {"certData": tls.cert_data, "keyData": tls.key_data} if has_pair else {}
    )
    for field, data in blocks.items():
        if data and b"-----BEGIN " not in data:
            yield Finding(f"{path}.{field}", "must be PEM, in base64")


def _duration_errors(path: str, text: str) -> Iterator[Finding]:
    if nanoseconds(text) is None:
        yield Finding(path, f"{quoted(text)} is not a time: write it as 30s or 1m30s")


def _process_errors(config: Configuration) -> Iterator[Finding]:
    if config.parallelism <= 0:
        yield Finding("parallelism", "must be greater than 0")
    if config.pod_initial_backoff_seconds <= 0:
        yield Finding("podInitialBackoffSeconds", "must be greater than 0")
    if config.pod_max_backoff_seconds < config.pod_initial_backoff_seconds:
        problem = f"{config.pod_max_backoff_seconds} is less than podInitialBackoffSeconds"
        yield Finding("podMaxBackoffSeconds", problem)
    if config.client_connection.burst < 0:
        yield Finding("clientConnection.burst", "must not be negative")
    yield from _election_errors(config.leader_election)


def _election_errors(election: LeaderElection) -> Iterator[Finding]:
    usual = LeaderElection()
    times = {
        "leaseDuration": (election.lease_duration, usual.lease_duration),
        "renewDeadline": (election.renew_deadline, usual.renew_deadline),
        "retryPeriod": (election.retry_period, usual.retry_period),
    }
    for field, (text, _) in times.items():
        yield from _duration_errors(f"leaderElection.{field}", text)
    if not election.leader_elect:
        return
    if election.resource_lock not in ("", "leases"):
        yield Finding(
            "leaderElection.resourceLock", f'must be "leases", not {quoted(election.resource_lock)}'
        )
    lease, renew, retry = (nanoseconds(text) or nanoseconds(default) or 0 for text, default in times.values())
    if retry < 0:
        yield Finding("leaderElection.retryPeriod", "must be greater than 0")
    if renew <= _JITTER * retry:
        yield Finding("leaderElection.renewDeadline", f"must be more than {_JITTER} times retryPeriod")
    if lease <= renew:
        yield Finding("leaderElection.leaseDuration", "must be longer than renewDeadline")
