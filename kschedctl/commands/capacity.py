"""`capacity`, from its options to its answer."""

from __future__ import annotations

from kschedctl import options
from kschedctl.commands.loading import Loader
from kschedctl.commands.preparing import IN_FULL, Detail, autoscalers_of, prepare
from kschedctl.errors import InputError
from kschedctl.questions import capacity as counting
from kschedctl.questions.dry_run import with_forecast


def capacity(
    loader: Loader,
    asked: options.Capacity,
    inputs: options.Inputs,
    what_if: options.WhatIf,
    detail: Detail = IN_FULL,
) -> counting.Capacity:
    if bool(inputs.files) == (asked.name is not None):
        raise InputError(
            "give the manifests with -f, or name a workload such as deploy/web"
            + ", not both" * bool(inputs.files)
        )
    simulation, manifests, changes = prepare(loader, inputs, what_if)
    autoscalers = autoscalers_of(simulation, what_if)
    depth = detail.of_failures(autoscalers)

    def ask(is_brief: bool) -> counting.Capacity:
        changes.make(simulation)
        if asked.name is None:
            controller = counting.the_workload(simulation, manifests)
        else:
            controller = counting.named_workload(simulation, asked.name, changes.namespace)
        return counting.capacity(simulation, controller, asked.most, depth, is_brief=is_brief)

    with loader.front_end.progress_bar("Counting") as simulation.progress:
        return with_forecast(simulation, autoscalers, ask)
