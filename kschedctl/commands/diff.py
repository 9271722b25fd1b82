"""`diff`, from its options to its answer."""

from __future__ import annotations

from dataclasses import replace

from kschedctl import options
from kschedctl.api.pod import DEFAULT_SCHEDULER
from kschedctl.commands.loading import Loader, check_one_stdin
from kschedctl.commands.preparing import offer_of, prepare
from kschedctl.errors import InputError
from kschedctl.questions.diff import comparison
from kschedctl.questions.diff.sides import Side


def diff(
    loader: Loader, asked: options.Diff, inputs: options.Inputs, what_if: options.WhatIf
) -> comparison.Diff:
    by_profile = asked.profile_a or asked.profile_b
    if asked.b is None and not (by_profile or asked.version_a or asked.version_b):
        raise InputError(
            "give two configs, or one with --profile-a and --profile-b or --version-a and --version-b"
        )
    paths = list(dict.fromkeys([asked.a, asked.b or asked.a]))  # a pipe can be read only once
    check_one_stdin(paths, inputs.files, loader.source.snapshot, what_if.files)
    loader.namespace = inputs.namespace
    choices = {path: loader.choice(None if path == "default" else path) for path in paths}

    def side(path: str, profile: str | None, version: str | None) -> Side:
        choice = replace(choices[path], config_name=path, version=loader.choice(None, version).version)
        return Side(choice, by_profile and (profile or DEFAULT_SCHEDULER))

    a = side(paths[0], asked.profile_a, asked.version_a)
    b = side(paths[-1], asked.profile_b, asked.version_b)
    if asked.settings_only:
        return comparison.diff_settings(a, b)
    if "simulation" not in vars(loader):  # the what-ifs of a cluster that is yet to be read follow A
        loader.scheduler_choice = replace(a.choice, version=loader.choice(None).version)
    simulation, manifests, changes = prepare(loader, inputs, what_if, call_extenders=False)
    changes.make(simulation)
    with loader.front_end.progress_bar("Replaying") as simulation.progress:
        given, may_fork = manifests if inputs.files else None, loader.front_end.may_fork
        return comparison.diff(
            simulation,
            a,
            b,
            given,
            runs=asked.runs,
            replay=options.Replay(asked.replay),
            autoscale=what_if.autoscale,
            offer=offer_of(what_if),
            calls=loader.calls,
            may_fork=may_fork,
            shows_config=bool(loader.scheduler_configs),
        )
