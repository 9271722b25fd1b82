"""What every question starts with: the cluster, the manifests, the what-ifs and the autoscalers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from kschedctl import options
from kschedctl.admission.webhooks import Webhooks, is_eks_or_gke
from kschedctl.autoscalers.finding import find_autoscalers
from kschedctl.autoscalers.interface import Autoscaler
from kschedctl.commands.loading import Loader, check_one_stdin
from kschedctl.controllers.replacing import Replacer
from kschedctl.errors import InputError
from kschedctl.questions.explain.depth import Depth
from kschedctl.questions.failures import BRIEF
from kschedctl.simulation.simulation import Simulation
from kschedctl.sources.inventory import Inventory
from kschedctl.what_if.applying import Changes

if TYPE_CHECKING:
    from kschedctl.autoscalers.instance_types import Offer


class Detail(NamedTuple):
    """How much of each list the answer will show, so that no more is worked out."""

    top: int | None = None
    is_complete: bool = True
    is_wide: bool = False

    def of_failures(self, autoscalers: Sequence[Autoscaler]) -> Depth:
        """Return the depth for a dry run's failures. An autoscaler's node may outdate the first fix."""
        groups = None if self.is_wide and not self.top else max(self.top or 0, BRIEF.groups or 0)
        return replace(BRIEF, groups=groups, summarises=not (self.is_complete or autoscalers))


IN_FULL = Detail()


def prepare(
    loader: Loader,
    inputs: options.Inputs,
    what_if: options.WhatIf,
    *,
    call_extenders: bool = True,
) -> tuple[Simulation, Inventory, Changes]:
    """Load the cluster, and read -f and the what-if flags. The changes are yet to be made."""
    check_one_stdin(inputs.files, loader.source.snapshot, what_if.files, [loader.scheduler.config])
    if inputs.server_dry_run and (loader.source.demo or loader.source.snapshot):
        raise InputError("--server-dry-run needs a live cluster")
    loader.namespace = inputs.namespace
    simulation, tolerates = loader.simulation, inputs.extended_resource_toleration
    if call_extenders:
        loader.calls.connect(simulation)
    simulation.webhooks = Webhooks(
        loader.dry_run if inputs.server_dry_run else None,
        is_eks_or_gke(simulation.cluster) if tolerates is None else tolerates,
    )
    simulation.replacers = Replacer
    namespace = inputs.namespace or simulation.namespace
    manifests = loader.manifests(inputs.files, namespace, recursive=inputs.recursive)
    # kubectl can patch the manifest in such a file without touching another.
    is_alone = len(inputs.files) == len(manifests.objects) == 1 and not manifests.skipped_kinds
    if is_alone and isinstance(path := inputs.files[0], str) and Path(path).is_file():
        simulation.basis = replace(simulation.basis, manifest_file=path)
    applied = [loader.manifests([each], namespace) for each in what_if.apply]
    return simulation, manifests, Changes(what_if, applied, namespace)


def autoscalers_of(simulation: Simulation, what_if: options.WhatIf) -> list[Autoscaler]:
    """Find the cluster's autoscalers. With --autoscale, they join the loop."""
    found = find_autoscalers(simulation, offer_of(what_if))
    simulation.autoscalers = found if what_if.autoscale else ()
    return found


def offer_of(what_if: options.WhatIf) -> Offer | None:
    if what_if.instance_types is None:
        return None
    from kschedctl.autoscalers.instance_types import read_instance_types

    return read_instance_types(what_if.instance_types)
