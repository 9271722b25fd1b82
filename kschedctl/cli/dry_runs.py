"""`kschedctl place`, `capacity` and `drain`."""

from typing import Annotated

from typer import Argument, Option

from kschedctl.cli.options import (
    ClusterFlags,
    FailOnFlag,
    InputFlags,
    OutputFlags,
    SchedulerFlags,
    WhatIfFlags,
)
from kschedctl.cli.progress import progress_bar
from kschedctl.errors import InputError

_MOST_PODS = 150_000


def place(
    *,
    replicas: Annotated[
        int | None, Option(metavar="N", min=0, max=_MOST_PODS, help="Use this count for every workload.")
    ] = None,
    fail_on: FailOnFlag = None,
    inputs: InputFlags,
    source: ClusterFlags,
    scheduler: SchedulerFlags,
    what_if: WhatIfFlags,
    out: OutputFlags,
) -> None:
    """Where would these manifests land?

    \b
    Examples:
      helm template shop ./chart | kschedctl place -f - -n shop
      kschedctl place -f web.yaml --replicas 40 --add-node general-1=auto
    """
    from kschedctl.cli.finishing import finish
    from kschedctl.cli.setting import prepare
    from kschedctl.questions import place as question
    from kschedctl.render.place import placement_document, placement_page

    _require_manifests(inputs)
    setting = prepare(source, scheduler, what_if, inputs, auto_growth=True)
    with progress_bar("Placing") as progress:
        answer = question.place(
            setting.simulation,
            setting.manifests,
            setting.kubectl,
            replicas=replicas,
            growth=setting.growth,
            progress=progress,
            node_groups=_node_groups(out),
        )
    finish(
        answer,
        out,
        lambda: placement_page(answer, wide=out.is_wide, top=out.top),
        lambda: placement_document(answer, out.top),
        fail_on,
    )


def capacity(
    *,
    most: Annotated[
        int, Option("--max", metavar="N", min=1, max=_MOST_PODS, help="Stop counting here.")
    ] = 10_000,
    inputs: InputFlags,
    source: ClusterFlags,
    scheduler: SchedulerFlags,
    what_if: WhatIfFlags,
    out: OutputFlags,
) -> None:
    """How many more of this pod fit, without preemption?

    \b
    Examples:
      kschedctl capacity -f web.yaml
      kschedctl capacity -f web.yaml --cordon '[topology.kubernetes.io/zone=eu-west-1a]'
    """
    from kschedctl.cli.finishing import finish
    from kschedctl.cli.setting import prepare
    from kschedctl.questions import capacity as question
    from kschedctl.render.capacity import capacity_document, capacity_page

    _require_manifests(inputs)
    setting = prepare(source, scheduler, what_if, inputs)
    with progress_bar("Counting") as progress:
        answer = question.capacity(
            setting.simulation, setting.manifests, setting.kubectl, most, progress, _node_groups(out)
        )
    finish(
        answer,
        out,
        lambda: capacity_page(answer, wide=out.is_wide, top=out.top),
        lambda: capacity_document(answer, out.top),
    )


def drain(
    *,
    names: Annotated[list[str] | None, Argument(metavar="NODE", help="The nodes to drain.")] = None,
    selector: Annotated[
        str | None, Option("--selector", "-l", metavar="LABELS", help="Drain the nodes with these labels.")
    ] = None,
    batch: Annotated[
        int | None, Option(metavar="N", min=1, help="Drain N at a time, and bring each batch back empty.")
    ] = None,
    namespace: Annotated[
        str | None, Option("--namespace", "-n", metavar="NAME", help="The namespace of --delete and --apply.")
    ] = None,
    fail_on: FailOnFlag = None,
    source: ClusterFlags,
    scheduler: SchedulerFlags,
    what_if: WhatIfFlags,
    out: OutputFlags,
) -> None:
    """Would these nodes' pods fit elsewhere?

    Nothing is really drained.

    \b
    Examples:
      kschedctl drain general-1 --demo
      kschedctl drain -l topology.kubernetes.io/zone=eu-west-1a
      kschedctl drain -l pool=general --batch 2 --add-node general-1
    """
    from kschedctl.cli.finishing import finish
    from kschedctl.cli.setting import prepare
    from kschedctl.questions import drain as question
    from kschedctl.render.drain import drain_document, drain_page

    if not (targets := [*(names or ()), *([f"[{selector}]"] if selector else ())]):
        raise InputError("name the nodes to drain, or give -l")
    setting = prepare(source, scheduler, what_if, InputFlags(namespace=namespace))
    simulation = setting.simulation
    nodes = question.nodes_to_drain(simulation, targets)
    with progress_bar("Draining") as progress:
        answer = question.drain(simulation, nodes, setting.kubectl, batch, progress, _node_groups(out))
    finish(
        answer,
        out,
        lambda: drain_page(answer, wide=out.is_wide, top=out.top),
        lambda: drain_document(answer, out.top),
        fail_on,
    )


def _node_groups(out: OutputFlags) -> int | None:
    from kschedctl.questions.failures import BRIEF

    return None if out.is_wide and not out.top else max(out.top or 0, BRIEF)


def _require_manifests(inputs: InputFlags) -> None:
    """Before the cluster is read, which may take a while."""
    if not inputs.filename:
        raise InputError("give the manifests with -f")
