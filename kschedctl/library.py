"""kschedctl from Python. docs/library.md is the manual."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

import msgspec

from kschedctl import options
from kschedctl.api.meta import Document
from kschedctl.commands.capacity import capacity
from kschedctl.commands.diff import diff
from kschedctl.commands.drain import drain
from kschedctl.commands.explain import explain
from kschedctl.commands.loading import Loader
from kschedctl.commands.place import place
from kschedctl.errors import InputError
from kschedctl.phrases import listed
from kschedctl.questions.capacity import Capacity
from kschedctl.questions.decision import Decision, Gating
from kschedctl.questions.diff.comparison import Diff
from kschedctl.questions.drain import Drain
from kschedctl.questions.explain.records import Explanation
from kschedctl.questions.place import Placement
from kschedctl.render.answers import document_of
from kschedctl.render.data import plain
from kschedctl.sources.options import Source

__all__ = [
    "Capacity",
    "Decision",
    "Diff",
    "Drain",
    "Explanation",
    "InputError",
    "LoadedCluster",
    "Placement",
    "as_document",
    "load",
]

Path = str | os.PathLike[str]
Manifest = Path | Mapping[str, Any]
T = TypeVar("T")
# The command line caps these, but a program may ask for any number.
_UNBOUNDED = ("most", "runs")


def load(*snapshots: Path, plugins: Sequence[Path] = (), **flags: Any) -> LoadedCluster:
    """Load a cluster: the live one, unless snapshots or `demo` are given. Keywords are named as the flags."""
    flags = {"snapshot": snapshots, "plugin": plugins} | flags
    source, scheduler = _take(Source, flags), _take(options.Scheduler, flags)
    _refuse_rest(flags)
    return LoadedCluster(Loader(source, scheduler))


class LoadedCluster:
    """A cluster that no question changes. Each takes its command's flags and the what-ifs as keywords."""

    def __init__(self, loader: Loader) -> None:
        loader.all_events = True
        self._loader, self._simulation = loader, loader.simulation

    def explain(self, *names: str, **flags: Any) -> Explanation:
        """Explain pods. Without `namespace`, look in all of them."""
        flags = {"names": names, "all_namespaces": not flags.get("namespace")} | flags
        return self._ask(explain, flags, options.Explain, options.Inputs)

    def place(self, *files: Manifest, **flags: Any) -> Placement:
        return self._ask(place, {"files": files} | flags, options.Place, options.Inputs)

    def capacity(self, file: Manifest | None = None, **flags: Any) -> Capacity:
        """Count the replicas of a manifest, or with `name` of a workload of the cluster."""
        return self._ask(capacity, {"files": file} | flags, options.Capacity, options.Inputs)

    def drain(self, *nodes: str, **flags: Any) -> Drain:
        """Drain nodes, each given by name or as a label selector in brackets."""
        return self._ask(drain, {"names": nodes} | flags, options.Drain)

    def diff(self, a: Path, b: Path | None = None, **flags: Any) -> Diff:
        """Compare two configs. `default` names the built-in one."""
        return self._ask(diff, flags | {"a": a, "b": b}, options.Diff, options.Inputs)

    def _ask(self, question: Callable[..., T], flags: dict[str, Any], *groups: type) -> T:
        arguments: list[object] = [_take(group, flags) for group in (*groups, options.WhatIf)]
        _refuse_rest(flags)
        with self._simulation.trial():
            return question(self._loader, *arguments)


def as_document(answer: Explanation | Placement | Capacity | Drain | Diff) -> Document:
    """Return what `-o json` prints."""
    document: Document = plain(document_of(answer, None, answer.exit_status(Gating())))
    return document


def _take(group: type[T], flags: dict[str, Any]) -> T:
    """Move the group's fields out of `flags`, checked as the command line checks them."""
    values = {}
    for name, hint in get_type_hints(group, include_extras=True).items():
        if (value := flags.pop(name, None)) is None:
            continue
        kind, flag = get_args(hint)
        if get_origin(kind) is Sequence and isinstance(value, str | os.PathLike | Mapping):
            value = [value]
        if flag.min is not None:
            kind = Annotated[int, msgspec.Meta(ge=flag.min, le=None if name in _UNBOUNDED else flag.max)]
        try:
            values[name] = msgspec.convert(msgspec.to_builtins(value, enc_hook=_plain), kind)
        except (msgspec.ValidationError, TypeError) as error:
            raise InputError(f"{name}: {error}") from None
    return group(**values)


def _plain(value: Any) -> Any:
    return dict(value) if isinstance(value, Mapping) else os.fspath(value)


def _refuse_rest(flags: Mapping[str, Any]) -> None:
    if flags:
        raise InputError(f"no such argument: {listed(flags)}")
