"""The one loop that every question runs, and the one way to undo it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from typing import Protocol

from kschedctl.admission.admit import admit
from kschedctl.api.caveats import CaveatCode
from kschedctl.api.changes import Change, Create, Delete, Patch, edited
from kschedctl.api.meta import Object
from kschedctl.api.pod import Pod
from kschedctl.cluster.cluster import Transaction
from kschedctl.simulation.api_server import claim_devices
from kschedctl.simulation.queue import Queue
from kschedctl.simulation.state import State
from kschedctl.simulation.timing import Timing


class Reconciler(Protocol):
    def reconcile(self) -> bool:
        """Take the next step, and tell whether there was one."""


@dataclass
class Simulation(State):
    queue: Queue = field(init=False)
    controllers: list[Reconciler] = field(init=False, default_factory=list)
    # They act only once all else is idle. Inner trials keep them.
    autoscalers: Sequence[Reconciler] = field(init=False, default_factory=tuple)
    # They act after those, on what takes long: a hook that runs to its end, or a grace period.
    later: list[Reconciler] = field(init=False, default_factory=list)
    # That of the innermost trial. Keeping it saves the time of the undo, where nothing more will be asked.
    transaction: Transaction = field(init=False, default_factory=Transaction)

    def __post_init__(self) -> None:
        self.queue = Queue(self)

    def settle(self) -> None:
        """Let the controllers, the scheduler and the autoscalers take turns until none has anything to do."""
        while True:
            while self.timing is not None and self._take_turns(self._some_controllers(self.timing)):
                pass
            if self._take_turns(self.controllers):
                continue
            if not any(each.reconcile() for each in (*self.autoscalers, *self.later)):
                return

    def _take_turns(self, controllers: Iterable[Reconciler]) -> bool:
        acted = [controller.reconcile() for controller in controllers]
        return self.queue.run() or any(acted)

    def _some_controllers(self, timing: Timing) -> list[Reconciler]:
        return [each for each in timing.shuffled(self.controllers) if not timing.lags()]

    @contextmanager
    def own_queue(self, *, preempt: bool = True) -> Iterator[Queue]:
        """Set the queue and the controllers aside, and start with none."""
        outer = self.queue, self.controllers, self.later
        self.queue, self.controllers, self.later = Queue(self, preempt), [], []
        try:
            yield self.queue
        finally:
            self.queue, self.controllers, self.later = outer

    @contextmanager
    def trial(self, *, preempt: bool = True, keep_caveats: bool = False) -> Iterator[Queue]:
        """Work with an empty queue, and undo on leaving all that was changed."""
        outer, caveats, added = vars(self).copy(), list(self.caveats), len(self.added)
        self.sampler, self.tie_breaker = copy(self.sampler), copy(self.tie_breaker)
        try:
            with self.cluster.transaction() as self.transaction, self.own_queue(preempt=preempt) as queue:
                yield queue
        finally:
            while len(self.added) > added and not self.transaction.is_kept:
                self.added.popitem()
            vars(self).update(outer)
            if not keep_caveats:  # but the call to an extender was real, and so was its failure
                failed = [each for each in self.caveats if each.code is CaveatCode.EXTENDER_FAILED]
                self.caveats[:] = dict.fromkeys(caveats + failed)

    def apply(self, changes: Iterable[Change]) -> None:
        """Make the changes. Raises LookupError or RejectedError for one that the API server would refuse."""
        for change in changes:
            match change:
                case Create(Pod() as pod):
                    claim_devices(self, pod)
                    self.cluster.put(pod)
                case Create(obj):
                    self.put(obj)
                case Delete(Pod() as pod):
                    self.queue.evict(pod, "deleted")
                case Delete(target):
                    self.cluster.delete(target)
                case Patch():
                    self.cluster.put(self._patched(change))

    def _patched(self, patch: Patch) -> Object:
        target, changed = patch.target, edited(patch.target, patch.edits)
        if not isinstance(changed, Pod) or not isinstance(target, Pod):
            return changed
        # A manifest is admitted anew. A pod out of a cluster has been admitted, and may have been lifted out.
        stored = changed.spec.priority is not None or bool(changed.metadata.uid)
        lifted = changed.unbound() if changed.spec.node_name and not target.spec.node_name else changed
        return admit(lifted, self.cluster, self.behaviours, stored=stored)
