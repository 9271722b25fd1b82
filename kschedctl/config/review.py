"""The verdict on a config: would this version of kube-scheduler start with it, and what might surprise?"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from kschedctl.api.caveats import Caveat
from kschedctl.api.versions import CLOUD_LIMITS, Behaviours, Version
from kschedctl.config import validation
from kschedctl.config.expansion import Expanded, expand
from kschedctl.config.legacy.beta import VERSIONS
from kschedctl.config.legacy.policy import POLICY, REFUSED_SINCE
from kschedctl.config.legacy.removed import SUCCESSORS
from kschedctl.config.pitfalls import pitfalls, unused_profiles
from kschedctl.config.schema import Reading
from kschedctl.config.strict import Finding
from kschedctl.config.v1 import MULTI_POINT, Configuration
from kschedctl.phrases import did_you_mean, quoted
from kschedctl.plugins.registry import IN_TREE, RETIRED, SHIPPED, Registry


@dataclass(frozen=True)
class Review:
    origin: str
    version: Version
    converted_from: str
    # These stop every command.
    field_errors: list[Finding]
    # kube-scheduler refuses these too, and we work around them: an old form, a plugin that it lacks.
    gaps: list[Finding]
    warnings: list[Finding]
    caveats: tuple[Caveat, ...]
    known_plugins: Collection[str]

    @property
    def errors(self) -> list[Finding]:
        return [*self.field_errors, *self.gaps]


def review(
    reading: Reading,
    version: Version,
    behaviours: Behaviours,
    registry: Registry,
    named: Collection[str] | None = None,
    source: str = "",
) -> Review:
    """Collect a config's errors and warnings. `named` has every pod's schedulerName, given a cluster."""
    config = reading.config
    profiles = expand(config, behaviours, registry)
    field_errors = reading.errors + _not_under(reading.errors, validation.field_errors(config, profiles))
    gaps = list(_old_version(config))
    gaps += (gap for each in profiles for gap in _missing_plugins(each, config))
    warnings = [Finding("", note.message) for note in config.notes]
    if any(profile.runs(name) for profile in profiles for name in RETIRED):
        retired = "is simulated, but kube-scheduler no longer has it and -o yaml omits it"
        warnings += [Finding("", f"{name} {retired}: {SUCCESSORS[name]}") for name in RETIRED]
    warnings += _not_under(field_errors, pitfalls(config, profiles))
    if named is not None:
        warnings += unused_profiles(profiles, named, source)
    return Review(
        reading.origin,
        version,
        config.converted_from,
        field_errors,
        gaps,
        warnings,
        behaviours.caveats,
        registry.plugins,
    )


def _not_under(known: Sequence[Finding], findings: Iterable[Finding]) -> list[Finding]:
    """Drop findings in fields that are reported already: one that could not be read is not also empty."""
    blamed = tuple(f"{each.field}{end}" for each in known for end in (".", "["))
    return [each for each in findings if not f"{each.field}.".startswith(blamed)]


def _old_version(config: Configuration) -> Iterator[Finding]:
    if form := config.converted_from:
        field, what = ("kind", "a Policy") if form == POLICY else ("apiVersion", form)
        message = f"kube-scheduler refuses {what} since {VERSIONS.get(form, REFUSED_SINCE)}"
        yield Finding(field, f"{message}; `kschedctl config view -o yaml` prints it as v1")


def _missing_plugins(profile: Expanded, config: Configuration) -> Iterator[Finding]:
    absent = profile.behaviours.absent_plugins
    gone = absent.intersection(CLOUD_LIMITS)
    present = {"", *(IN_TREE.keys() - absent)}
    present |= {name for name, origin in profile.registry.origins.items() if origin != SHIPPED}
    present |= RETIRED.keys() if config.converted_from else set()
    for point in (MULTI_POINT, *profile.at):
        for index, entry in enumerate(profile.written.at(point).enabled):
            if entry.name not in present:
                yield Finding(f"{profile.path}.plugins.{point}.enabled[{index}]", _no_such_plugin(entry.name))
    for index, args in enumerate(profile.written.plugin_config):
        if args.name in gone:
            yield Finding(f"{profile.path}.pluginConfig[{index}]", _no_such_plugin(args.name))


def _no_such_plugin(name: str) -> str:
    if name in SUCCESSORS:
        return f"kube-scheduler no longer has {name}: {SUCCESSORS[name]}"
    if name in IN_TREE:
        return f"this version of kube-scheduler does not have {name} yet"
    hint = did_you_mean(name, IN_TREE) or "; only a scheduler that was built with it can run this"
    return f"kube-scheduler has no plugin {quoted(name)}{hint}"
