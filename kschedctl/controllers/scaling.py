"""Who else sets a workload's replicas: its HorizontalPodAutoscaler, or the user with a what-if flag."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeGuard

from kschedctl.api.caveats import Caveat, CaveatCode
from kschedctl.api.controllers import WORKLOAD_KINDS, HorizontalPodAutoscaler
from kschedctl.api.meta import Object
from kschedctl.cluster.cluster import Cluster
from kschedctl.controllers.base import Controller
from kschedctl.options import MOST_PODS
from kschedctl.phrases import listed
from kschedctl.simulation.simulation import Simulation
from kschedctl.sources.gaps import command_for

# A workload's kind, namespace and name.
Identity = tuple[str, str, str]


def identity_of(obj: Object) -> Identity:
    return type(obj).__name__, obj.namespace, obj.name


def controls(reconciler: object, identity: Identity) -> TypeGuard[Controller]:
    return isinstance(reconciler, Controller) and identity_of(reconciler.manifest.obj) == identity


@dataclass(frozen=True)
class Scales:
    """The counts of `--scale`, and whether `--hpa max` is given."""

    counts: Mapping[Identity, int] = field(default_factory=dict)
    is_peak: bool = False


def by_target(autoscalers: Iterable[Object]) -> dict[Identity, HorizontalPodAutoscaler]:
    return {
        (target.kind, each.namespace, target.name): each
        for each in autoscalers
        if isinstance(each, HorizontalPodAutoscaler)
        and (kind := WORKLOAD_KINDS.get((target := each.spec.scale_target_ref).kind)) is not None
        and kind.has_scale
    }


def stored_workload(cluster: Cluster, identity: Identity) -> Object | None:
    kind, namespace, name = identity
    return cluster.get(WORKLOAD_KINDS[kind].type, name, namespace)


def autoscaled(autoscaler: HorizontalPodAutoscaler, replicas: int, *, is_peak: bool) -> int:
    """Return the count that the autoscaler brings about without metrics. At 0 replicas it is switched off."""
    least = autoscaler.spec.min_replicas
    most = min(autoscaler.spec.max_replicas or max(least, replicas), MOST_PODS)
    if not replicas and least:
        return 0
    return most if is_peak else min(max(replicas, least), most)


def peak_caveats(simulation: Simulation) -> Iterator[Caveat]:
    """Yield what keeps `--hpa max` from scaling all that the real autoscalers would."""
    cluster = simulation.cluster
    every = cluster.all(HorizontalPodAutoscaler)
    if not every and HorizontalPodAutoscaler in simulation.absent_kinds:
        command = command_for([HorizontalPodAutoscaler])
        message = (
            f"The input has no HorizontalPodAutoscalers, so --hpa max scaled nothing. Add them: {command}"
        )
        yield Caveat(CaveatCode.KIND_MISSING, message)
    known = {each for target, each in by_target(every).items() if stored_workload(cluster, target)}
    if unknown := [each.key for each in every if each not in known]:
        message = f"The input lacks the workload of HorizontalPodAutoscaler {listed(unknown)}."
        yield Caveat(CaveatCode.KIND_MISSING, message)


class Correction:
    """Lets a workload first act on the count that was applied: its autoscaler looks only now and then."""

    def __init__(self, controller: Controller, applied: int) -> None:
        self._controller, self._applied, self._is_over = controller, applied, False

    def reconcile(self) -> bool:
        controller = self._controller
        if self._is_over or controller.awaits:
            return False
        final, controller.wanted = controller.wanted, self._applied
        timing = controller.simulation.timing
        controller.reconcile()
        while timing is not None and timing.lingers():
            controller.simulation.queue.run()
            controller.reconcile()
        controller.wanted, self._is_over = final, True
        return True
