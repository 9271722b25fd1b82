"""`place`, from its options to its answer."""

from __future__ import annotations

from kschedctl import options
from kschedctl.commands.loading import Loader
from kschedctl.commands.preparing import IN_FULL, Detail, autoscalers_of, prepare
from kschedctl.errors import InputError
from kschedctl.questions import place as placing
from kschedctl.questions.dry_run import with_forecast


def place(
    loader: Loader,
    asked: options.Place,
    inputs: options.Inputs,
    what_if: options.WhatIf,
    detail: Detail = IN_FULL,
) -> placing.Placement:
    if not inputs.files and what_if.changes_nothing:
        raise InputError("give the manifests with -f, or a what-if flag such as --lose-node or --hpa max")
    simulation, manifests, changes = prepare(loader, inputs, what_if)
    given, autoscalers = manifests if inputs.files else None, autoscalers_of(simulation, what_if)
    depth = detail.of_failures(autoscalers)

    def ask(is_brief: bool) -> placing.Placement:
        return placing.place(
            simulation, given, changes, replicas=asked.replicas, depth=depth, is_brief=is_brief
        )

    with loader.front_end.progress_bar("Placing") as simulation.progress:
        return with_forecast(simulation, autoscalers, ask)
