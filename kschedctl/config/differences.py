"""The settings in which two effective configs differ."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from typing import Any, NamedTuple

from kschedctl.api.meta import Document
from kschedctl.config.effective import UNORDERED_POINTS
from kschedctl.config.v1 import (
    MULTI_POINT,
)

_QUEUE_SETTINGS = ("parallelism", "podInitialBackoffSeconds", "podMaxBackoffSeconds")
_ENABLED = "enabled"


class Setting(NamedTuple):
    """A setting in which two configs differ. None means that this side lacks it."""

    path: str
    a: Any
    b: Any


def settings_diff(a: Document, b: Document, known: Container[str]) -> list[Setting]:
    """Compare two `effective` documents, except for client connection, leader election and profiling."""
    found = [Setting(key, a[key], b[key]) for key in _QUEUE_SETTINGS if a[key] != b[key]]
    left, right = ({each["schedulerName"]: each for each in side["profiles"]} for side in (a, b))
    for name in left | right:
        path = f"profiles[{name}]"
        if name in left and name in right:
            found += profile_diff(left[name], right[name], path, known)
        else:
            found.append(Setting(path, *(_ENABLED if name in side else None for side in (left, right))))
    left, right = (_by_address(side.get("extenders", ())) for side in (a, b))
    found += _order_diff("extenders.order", list(left), list(right))
    for address in left | right:
        for path, *values in _differences(f"extenders[{address}]", left.get(address), right.get(address)):
            found.append(Setting(path, *(hide_private_keys(value, path) for value in values)))
    return found


def profile_diff(a: Document, b: Document, path: str, known: Container[str]) -> list[Setting]:
    """Compare two entries of `profiles`, whatever their names."""
    key = "percentageOfNodesToScore"
    found = list(_differences(f"{path}.{key}", a[key], b[key]))
    for point in a["plugins"] | b["plugins"]:
        before, after = (_plugin_states(point, side["plugins"].get(point, {}), known) for side in (a, b))
        found += _point_diff(f"{path}.plugins.{point}", point, before, after)
    left, right = ({entry["name"]: entry["args"] for entry in side["pluginConfig"]} for side in (a, b))
    # The args of a plugin that one side does not run would repeat what the points have said.
    for name in sorted(_plugin_names(a) & _plugin_names(b)):
        found += _differences(f"{path}.pluginConfig.{name}", left.get(name, {}), right.get(name, {}))
    return found


def _plugin_names(profile: Document) -> set[str]:
    return {entry["name"] for each in profile["plugins"].values() for entry in each.get("enabled", ())}


def _point_diff(path: str, point: str, left: Document, right: Document) -> Iterator[Setting]:
    for name in left | right:
        if left.get(name) != right.get(name):
            field = f"{name}.weight" if point == "score" else name
            yield Setting(f"{path}.{field}", left.get(name), right.get(name))
    if point not in UNORDERED_POINTS:
        yield from _order_diff(f"{path}.order", list(left), list(right))


def _plugin_states(point: str, plugins: Document, known: Container[str]) -> dict[str, int | str]:
    """Map each plugin at the point to its weight, or to whether it is enabled."""
    states = {entry["name"]: entry.get("weight", _ENABLED) for entry in plugins.get("enabled", ())}
    # Known plugins are in multiPoint, or disabled, only to keep unknown ones in their place.
    if point == MULTI_POINT:
        return {n: _ENABLED if w == 1 else f"weight {w}" for n, w in states.items() if n not in known}
    return states | {e["name"]: "disabled" for e in plugins.get("disabled", ()) if e["name"] not in known}


def _order_diff(path: str, a: list[str], b: list[str]) -> Iterator[Setting]:
    if [name for name in a if name in b] != [name for name in b if name in a]:
        yield Setting(path, a, b)


def _by_address(extenders: Iterable[Document]) -> dict[str, Document]:
    seen, found = Counter[str](), {}
    for extender in extenders:
        seen[address := extender.get("urlPrefix", "")] += 1
        found[address if seen[address] == 1 else f"{address} #{seen[address]}"] = extender
    return found


def _differences(path: str, a: Any, b: Any) -> Iterator[Setting]:
    if isinstance(a, dict) and isinstance(b, dict):
        for key in a | b:
            yield from _differences(f"{path}.{key}", a.get(key), b.get(key))
    elif a != b:
        yield Setting(path, a, b)


def hide_private_keys(value: Any, path: str = "") -> Any:
    """Hide the extenders' private keys, because reports get pasted into reviews."""
    if isinstance(value, dict):
        return {key: hide_private_keys(item, key) for key, item in value.items()}
    return "(hidden)" if value and path.endswith("keyData") else value
