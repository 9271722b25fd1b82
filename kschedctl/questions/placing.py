"""One run of `place`: the what-if changes, the manifests, and the loop."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from kschedctl.controllers.applying import apply_manifests
from kschedctl.controllers.base import Controller
from kschedctl.controllers.bystanders import Bystanders
from kschedctl.controllers.merging import Reading
from kschedctl.controllers.scaling import identity_of
from kschedctl.questions.endings import Ending, running_tallies, tally_of
from kschedctl.questions.manifests import no_workload_in
from kschedctl.questions.rollouts import RolloutWatch
from kschedctl.questions.utilisation import Utilisation
from kschedctl.simulation.moves import Move
from kschedctl.simulation.results import Result
from kschedctl.simulation.simulation import Simulation
from kschedctl.sources.inventory import Inventory
from kschedctl.what_if.applying import Changes
from kschedctl.what_if.auto_nodes import Trial


@dataclass(frozen=True)
class Question:
    simulation: Simulation
    # None without -f.
    manifests: Inventory | None
    changes: Changes
    replicas: int | None = None
    # The count of `--add-node LIKE=auto`.
    auto: int = 0
    reading: Reading = Reading.LIKELY


class Run:
    """Makes the changes and settles. It belongs in a trial."""

    def __init__(self, question: Question, *, is_watched: bool = False) -> None:
        simulation, manifests, changes = question.simulation, question.manifests, question.changes
        self._simulation, self._judges_all = simulation, manifests is None
        namespaces = {changes.namespace, *(obj.namespace for obj in (manifests.objects if manifests else ()))}
        untouched = Utilisation.of(simulation) if is_watched and self._judges_all else None
        # With -f, what the changes have left without a node stays so until the manifests free some room.
        self.effects = changes.make_unscaled(simulation, question.auto)
        self.before = Utilisation.of(simulation).with_requests_of(untouched) if is_watched else None
        # What had been decided by then is no news about the pods of the manifests.
        self.earlier_results = {} if manifests is None else simulation.queue.results.copy()
        simulation.controllers.append(bystanders := Bystanders(simulation, namespaces))
        own = apply_manifests(
            simulation,
            manifests or Inventory(""),
            question.replicas,
            scales=changes.scales,
            reading=question.reading,
        )
        if manifests is not None and not own:
            raise no_workload_in(simulation, manifests)
        changes.note_scales(simulation)
        judged = {
            identity_of(each.manifest.obj): each
            for each in [*self.effects.controllers * self._judges_all, *own]
        }
        self.controllers, self.bystanders = list(judged.values()), bystanders.placed
        self.watches = {
            each: RolloutWatch(each) for each in self.controllers if each.is_update and is_watched
        }
        simulation.controllers[:0] = self.watches.values()  # first, to see what the scheduler has just done
        earlier = {move.pod for move in simulation.basis.displaced}
        simulation.settle()
        moves = simulation.queue.moves()
        self.displaced = [move for move in moves if move.pod in earlier]
        self.victims = [move for move in moves if move.pod not in earlier]
        simulation.basis = replace(simulation.basis, displaced=tuple(self.displaced))

    def judged_moves(self) -> dict[tuple[str, str], list[Move]]:
        """Group the displaced pods that count by namespace and workload. A controller's count as its own."""
        own = {(each.manifest.obj.namespace, str(each.manifest)) for each in self.controllers}
        groups = defaultdict(list)
        for move in self.displaced:
            namespace, _, name = move.pod.partition("/")
            counts = (self._judges_all and not move.preemptor) or move.source in self.effects.lost_nodes
            if counts and not move.is_terminating and (namespace, move.owner) not in own:
                groups[namespace, move.owner or f"Pod/{name}"].append(move)
        return groups

    def left_out(self) -> int:
        """Count the pods and the rollouts that fail."""
        waiting = self._simulation.queue.starting.waiting
        own = sum(
            max(each.wanted - each.placed, 0)
            + each.is_stuck
            + each.is_refused
            + each.surplus
            + (sum(pod.key in waiting for pod in each.pods(each.new)) if waiting else 0)
            for each in self.controllers
        )
        return own + sum(move.is_stranded for moves in self.judged_moves().values() for move in moves)

    def as_trial(self) -> Trial:
        """Sum the run up for the search for nodes, which also makes room for all evicted pods."""
        judged = {move.pod for moves in self.judged_moves().values() for move in moves}
        others = (move for move in (*self.victims, *self.displaced) if move.owner and move.pod not in judged)
        assert self.effects.auto is not None
        return Trial(
            self.left_out() + sum(move.is_stranded for move in others),
            self.effects.auto.has_idle(self._simulation.cluster),
        )

    def ending(self) -> Ending:
        tallies = running_tallies(self._simulation.cluster, self.judged_moves())
        tallies |= {
            f"{each.manifest.obj.namespace}/{each.manifest}": tally_of(each) for each in self.controllers
        }
        return Ending(self.left_out() > 0, [tallies])


@contextmanager
def all_deleted(controller: Controller) -> Iterator[tuple[Controller, list[Result]]]:
    """Delete a workload's pods in a trial. Yield its controller, and what became of their successors."""
    simulation = controller.simulation
    with simulation.trial(keep_caveats=True) as queue:
        again = type(controller)(controller.manifest, simulation, controller.wanted)
        again.delete(again.before)
        again.start()
        simulation.settle()
        yield (
            again,
            [*filter(None, (queue.results.get(pod.key) for pod in again.pods(again.new))), *again.refused],
        )
