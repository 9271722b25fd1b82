"""Which plugins run at each extension point, once defaults and multiPoint have been worked in."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from kschedctl.config.schema import PluginEntry, PluginSet


def merge_multi_point(defaults: Mapping[str, int], written: PluginSet) -> list[PluginEntry]:
    """A default that is enabled again keeps its place, and takes the new entry's weight."""
    kept = [name for name in defaults if not written.disables(name)]
    overrides = {entry.name: entry for entry in written.enabled if entry.name in kept}
    added = [entry for entry in written.enabled if overrides.get(entry.name) is not entry]
    return [overrides.get(name, PluginEntry(name, defaults[name])) for name in kept] + added


def expand(multi_point: list[PluginEntry], written: PluginSet, serves: Callable[[str], bool]) -> list[str]:
    """Those listed at the point that multiPoint has too, then multiPoint's others, then the rest."""
    listed = [entry.name for entry in written.enabled]
    inherited = [e.name for e in multi_point if serves(e.name) and not written.disables(e.name)]
    return [
        *(name for name in listed if name in inherited),
        *(name for name in inherited if name not in listed),
        *(name for name in listed if name not in inherited),
    ]


def score_weights(multi_point: list[PluginEntry], score: PluginSet) -> dict[str, int]:
    """A weight that is left out becomes 1, and not the plugin's default."""
    return {entry.name: entry.weight or 1 for entry in reversed([*score.enabled, *multi_point])}
