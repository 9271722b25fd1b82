"""`drain`, from its options to its answer."""

from __future__ import annotations

from kschedctl import options
from kschedctl.commands.loading import Loader
from kschedctl.commands.preparing import IN_FULL, Detail, autoscalers_of, prepare
from kschedctl.errors import InputError
from kschedctl.questions import drain as draining
from kschedctl.questions.dry_run import with_forecast


def drain(
    loader: Loader, asked: options.Drain, what_if: options.WhatIf, detail: Detail = IN_FULL
) -> draining.Drain:
    if not (targets := [*asked.names, *([f"[{asked.selector}]"] if asked.selector else ())]):
        raise InputError("name the nodes to drain, or give -l")
    simulation, _, changes = prepare(loader, options.Inputs(namespace=asked.namespace), what_if)
    autoscalers = autoscalers_of(simulation, what_if)

    def ask(is_brief: bool) -> draining.Drain:
        return draining.drain(
            simulation,
            targets,
            changes,
            batch=asked.batch,
            surge=asked.surge,
            depth=detail.of_failures(autoscalers),
            autoscalers=() if is_brief else autoscalers,
            is_brief=is_brief,
        )

    with loader.front_end.progress_bar("Draining") as simulation.progress:
        return with_forecast(simulation, autoscalers, ask)
