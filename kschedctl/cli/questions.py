"""`kschedctl explain`, `place`, `capacity`, `drain` and `diff`."""

import enum
from pkgutil import resolve_name
from typing import Annotated, Any

from typer import Option

from kschedctl import options
from kschedctl.cli.options import FailOnFlag, Format, OutputFlags
from kschedctl.errors import InputError
from kschedctl.options import Inputs, Rules, Scheduler, WhatIf
from kschedctl.sources.options import Source


class DiffFailOn(enum.StrEnum):
    REGRESSION = "regression"
    ZONE_SPREAD = "zone-spread"


def explain(
    *,
    asked: options.Explain,
    fail_on: FailOnFlag = None,
    inputs: Inputs,
    source: Source,
    scheduler: Scheduler,
    what_if: WhatIf,
    out: OutputFlags,
) -> None:
    """Why is this pod pending, or why would it go there?

    Without a name, it covers every pending pod of the namespace.

    \b
    Examples:
      kschedctl explain --demo -A
      kschedctl explain web-5d9c7b6f4-x2k8q -n shop
      kschedctl explain deploy/web -n shop --node general-1
      kschedctl explain -f pod.yaml --snapshot cluster.json -o json
    """
    _ask("explain", (asked, inputs, what_if), source, scheduler, out, fail_on)


def place(
    *,
    asked: options.Place,
    fail_on: FailOnFlag = None,
    inputs: Inputs,
    source: Source,
    scheduler: Scheduler,
    what_if: WhatIf,
    out: OutputFlags,
) -> None:
    """Where would these manifests land?

    Without -f, it judges the pods that the what-if flags displace or create.

    \b
    Examples:
      helm template shop ./chart | kschedctl place -f - -n shop
      kschedctl place -f web.yaml --replicas 40 --add-node general-1=auto
      kschedctl place --lose-node '[topology.kubernetes.io/zone=eu-west-1a]'
      kschedctl place --hpa max
    """
    _ask("place", (asked, inputs, what_if), source, scheduler, out, fail_on)


def capacity(
    *,
    asked: options.Capacity,
    inputs: Inputs,
    source: Source,
    scheduler: Scheduler,
    what_if: WhatIf,
    out: OutputFlags,
) -> None:
    """How many more of this pod fit, without preemption?

    \b
    Examples:
      kschedctl capacity deploy/web -n shop
      kschedctl capacity -f web.yaml --cordon '[topology.kubernetes.io/zone=eu-west-1a]'
    """
    _ask("capacity", (asked, inputs, what_if), source, scheduler, out)


def drain(
    *,
    asked: options.Drain,
    fail_on: FailOnFlag = None,
    source: Source,
    scheduler: Scheduler,
    what_if: WhatIf,
    out: OutputFlags,
) -> None:
    """Would these nodes' pods fit elsewhere?

    Nothing is really drained.

    \b
    Examples:
      kschedctl drain general-1 --demo
      kschedctl drain -l topology.kubernetes.io/zone=eu-west-1a
      kschedctl drain -l pool=general --batch 2 --surge 1
    """
    _ask("drain", (asked, what_if), source, scheduler, out, fail_on)


def diff(
    *,
    asked: options.Diff,
    fail_on: Annotated[
        list[DiffFailOn] | None,
        Option(
            metavar="CHECK",
            help="Exit with 1 only for regression (B places fewer pods) or zone-spread (B puts a workload in "
            "one zone). Repeatable.",
        ),
    ] = None,
    inputs: Inputs,
    source: Source,
    rules: Rules,
    what_if: WhatIf,
    out: OutputFlags,
) -> None:
    """What changes between two scheduler configs?

    \b
    Examples:
      kschedctl diff cluster bin-packing.yaml
      kschedctl diff old.yaml new.yaml --settings-only
      kschedctl diff config.yaml --profile-a default-scheduler --profile-b packer
      kschedctl diff default --version-a 1.34 --version-b 1.36
    """
    from kschedctl.cli.finishing import FRONT_END, finish
    from kschedctl.commands.diff import diff
    from kschedctl.commands.loading import Loader

    if asked.settings_only and fail_on:
        raise InputError(f"--fail-on {fail_on[0]} needs a cluster, and --settings-only reads none")
    loader = Loader(source, Scheduler(**vars(rules)), FRONT_END)
    with FRONT_END.progress_bar("Comparing"):
        answer = diff(loader, asked, inputs, what_if)
    finish(answer, out, fail_on)


def _ask(
    name: str, asked: tuple[Any, ...], source: Source, rules: Scheduler, out: OutputFlags, fail_on: Any = None
) -> None:
    from kschedctl.cli.finishing import FRONT_END, finish
    from kschedctl.commands.loading import Loader
    from kschedctl.commands.preparing import Detail

    question = resolve_name(f"kschedctl.commands.{name}:{name}")
    is_wide = out.output is Format.WIDE
    detail = Detail(out.top, is_wide or out.output in (Format.JSON, Format.YAML), is_wide)
    with FRONT_END.progress_bar("Working"):
        answer = question(Loader(source, rules, FRONT_END), *asked, detail)
    finish(answer, out, fail_on)
