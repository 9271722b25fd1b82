"""All that a command needs before it can ask its question."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from kschedctl.cli import loading
from kschedctl.cli.options import ClusterFlags, InputFlags, SchedulerFlags, WhatIfFlags
from kschedctl.errors import InputError
from kschedctl.framework.chance import Chance
from kschedctl.questions.fixes.commands import Kubectl
from kschedctl.questions.manifests import sole_file
from kschedctl.simulation.assembly import SchedulerChoice, assemble
from kschedctl.simulation.growth import Growth
from kschedctl.simulation.simulation import Simulation
from kschedctl.simulation.what_if import WhatIf, suppose
from kschedctl.sources.inventory import Inventory
from kschedctl.workloads.webhooks import Webhooks, has_extended_resource_toleration


@dataclass(frozen=True)
class Setting:
    simulation: Simulation
    namespace: str
    # Empty without -f.
    manifests: Inventory
    kubectl: Kubectl
    # From `--add-node LIKE=auto`.
    growth: Growth | None


def choose_scheduler(flags: SchedulerFlags) -> SchedulerChoice:
    return loading.scheduler_choice(flags)


def prepare(
    source: ClusterFlags,
    scheduler: SchedulerFlags,
    what_if: WhatIfFlags,
    inputs: InputFlags,
    *,
    all_events: bool = False,
    auto_growth: bool = False,
    choice: SchedulerChoice | None = None,
) -> Setting:
    loading.check_one_stdin(inputs.filename, source.snapshot, what_if.apply, [scheduler.config])
    if inputs.server_dry_run and (source.demo or source.snapshot):
        raise InputError("--server-dry-run needs a live cluster")
    choice = choice or choose_scheduler(scheduler)
    inventory = loading.read_source(source, events_of=inputs.namespace, all_events=all_events)
    simulation = assemble(inventory, choice)
    simulation.chance = Chance(scheduler.sample, scheduler.seed)
    tolerates = inputs.extended_resource_toleration
    simulation.webhooks = Webhooks(
        inventory.dry_run if inputs.server_dry_run else None,
        has_extended_resource_toleration(simulation.cluster) if tolerates is None else tolerates,
    )

    namespace = inputs.namespace or simulation.namespace
    manifests = loading.read_manifests(inputs, namespace) if inputs.filename else Inventory("")
    changes = WhatIf(**{name: tuple(texts or ()) for name, texts in asdict(what_if).items()})
    growth = suppose(simulation, changes, namespace, auto=auto_growth)
    file = sole_file(manifests, inputs.filename or ())
    return Setting(
        simulation,
        namespace,
        manifests,
        Kubectl(simulation.cluster, loading.kubectl_flags(source), file),
        growth,
    )
