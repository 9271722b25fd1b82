"""The flags that commands share, in groups."""

import dataclasses
import enum
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from kschedctl.api.caveats import CaveatCode


class Format(enum.StrEnum):
    TABLE = "table"
    WIDE = "wide"
    JSON = "json"
    YAML = "yaml"
    MARKDOWN = "markdown"


@dataclass(frozen=True)
class ClusterFlags:
    snapshot: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="Read the cluster from a file, a folder or - (repeatable)."),
    ] = None
    demo: Annotated[bool, Option("--demo", help="Use the built-in demo cluster.")] = False
    kubeconfig: Annotated[str | None, Option(metavar="FILE", help="The kubeconfig of a live cluster.")] = None
    context: Annotated[str | None, Option(metavar="NAME", help="The kubeconfig context.")] = None
    impersonate: Annotated[
        str | None, Option("--as", metavar="USER", help="Read the cluster as this user.")
    ] = None
    request_timeout: Annotated[
        str, Option(metavar="TIME", help="How long to wait for each request; 0 is for ever.")
    ] = "30s"


OutputFlag = Annotated[Format, Option("--output", "-o", help="The form of the answer.")]
VersionFlag = Annotated[
    str | None, Option(metavar="X.Y[.Z]", help="Use this version's plugins and defaults.")
]
PluginFlag = Annotated[
    list[str] | None,
    Option("--plugin", metavar="FILE.py", help="Load plugins for the config to enable (repeatable)."),
]
GatesFlag = Annotated[
    list[str] | None,
    Option(metavar="NAME=BOOL,...", help="Feature gates that the cluster sets otherwise than by default."),
]


@dataclass(frozen=True)
class RuleFlags:
    """All that describes the scheduler besides its config."""

    kubernetes_version: Annotated[
        str | None, Option(metavar="X.Y[.Z]", help="Decide as this version does, not as the cluster's.")
    ] = None
    feature_gates: GatesFlag = None
    assume_scheduler: Annotated[
        list[str] | None,
        Option(metavar="NAME=PROFILE", help="Judge the pods of another scheduler by a profile (repeatable)."),
    ] = None
    plugin: PluginFlag = None
    call_extenders: Annotated[
        bool,
        Option(
            "--call-extenders", help="Call the config's extenders. Some write to the cluster when called."
        ),
    ] = False
    extender_url: Annotated[
        list[str] | None, Option(metavar="OLD=NEW", help="Reach an extender at another address (repeatable).")
    ] = None
    sample: Annotated[
        bool, Option("--sample", help="Look at only as many nodes as the real scheduler does.")
    ] = False
    seed: Annotated[int | None, Option(metavar="N", help="Break ties by a draw, and not by name.")] = None


@dataclass(frozen=True)
class SchedulerFlags(RuleFlags):
    config: Annotated[str | None, Option(metavar="FILE", help="A KubeSchedulerConfiguration.")] = None


def _repeatable(metavar: str, help_text: str) -> Any:
    return Option(metavar=metavar, help=f"What if: {help_text}")


@dataclass(frozen=True)
class WhatIfFlags:
    add_node: Annotated[
        list[str] | None, _repeatable("LIKE[=COUNT]", "add copies of a node, or of @node.yaml.")
    ] = None
    remove_node: Annotated[
        list[str] | None, _repeatable("NODE", "remove a node. Any NODE may be a '[selector]'.")
    ] = None
    cordon: Annotated[list[str] | None, _repeatable("NODE", "cordon a node.")] = None
    uncordon: Annotated[list[str] | None, _repeatable("NODE", "uncordon a node.")] = None
    taint: Annotated[list[str] | None, _repeatable("NODE=TAINT[-]", "add or remove key[=value]:Effect.")] = (
        None
    )
    label: Annotated[list[str] | None, _repeatable("NODE=KEY=VALUE", "set a label; KEY- removes it.")] = None
    delete: Annotated[list[str] | None, _repeatable("TYPE/NAME", "delete an object and what it owns.")] = None
    apply: Annotated[list[str] | None, _repeatable("FILE", "apply manifests and place their pods.")] = None


@dataclass(frozen=True)
class InputFlags:
    filename: Annotated[
        list[str] | None,
        Option("--filename", "-f", metavar="PATH", help="Manifests: a file, a folder or - (repeatable)."),
    ] = None
    recursive: Annotated[bool, Option("--recursive", "-R", help="Read the subfolders of -f too.")] = False
    namespace: Annotated[
        str | None, Option("--namespace", "-n", metavar="NAME", help="The namespace, if not the context's.")
    ] = None
    server_dry_run: Annotated[
        bool,
        Option("--server-dry-run", help="Let the API server and its webhooks admit each pod (dryRun=All)."),
    ] = False
    extended_resource_toleration: Annotated[
        bool | None,
        Option(help="Pods tolerate taints named after their extended resources, as on EKS and GKE."),
    ] = None


@dataclass(frozen=True)
class OutputFlags:
    output: OutputFlag = Format.TABLE
    top: Annotated[int | None, Option(metavar="N", min=1, help="Show this many rows of each list.")] = None
    strict: Annotated[bool, Option("--strict", help="Exit with 3 if the answer has a caveat.")] = False
    ignore_caveat: Annotated[
        list[CaveatCode] | None, Option(metavar="CODE", help="A caveat that --strict lets pass (repeatable).")
    ] = None

    @property
    def is_wide(self) -> bool:
        return self.output is Format.WIDE

    @property
    def is_complete(self) -> bool:
        """Whether the format lists everything unless --top is given."""
        return self.output in (Format.WIDE, Format.JSON, Format.YAML)


class FailOn(enum.StrEnum):
    PREEMPTION = "preemption"


FailOnFlag = Annotated[
    FailOn | None, Option(help="Exit with 1 if a pod gets its node only by evicting others.")
]


def flattened(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of a command's dataclass parameters as flags of its own."""
    own = inspect.signature(command).parameters
    groups = {name: p.annotation for name, p in own.items() if dataclasses.is_dataclass(p.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}  # type: ignore[arg-type]

    @functools.wraps(command)
    def regrouped(**flags: Any) -> None:
        for name, fields in members.items():
            flags[name] = own[name].annotation(**{field: flags.pop(field) for field in fields})
        command(**flags)

    parameters = [p for name, p in own.items() if name not in groups]
    parameters += [p for fields in members.values() for p in fields.values()]
    keyword_only = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
    regrouped.__signature__ = inspect.Signature(keyword_only)  # type: ignore[attr-defined]
    regrouped.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return regrouped
