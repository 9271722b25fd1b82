"""Nodes, pods, who runs where, and every other object, with transactions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from kschedctl.api.maps import Labels
from kschedctl.api.meta import Namespace, Object
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.cluster.table import Ints, Measure, Table, Vector, ints, keep_recent

ObjectT = TypeVar("ObjectT", bound=Object)
T = TypeVar("T")
NOWHERE = -1
# Past this many moves, summing a measure afresh is quicker than catching up.
_LONGEST_REPLAY = 256


@dataclass
class _Total:
    per_node: Ints
    moves_seen: int


@dataclass
class _Derived:
    value: Any
    kinds: set[type[Object]]


class Mark(NamedTuple):
    """A moment in a cluster's history."""

    moves: int
    other_changes: int


class Cluster:
    """Nodes and pods are known by their row in `nodes` and `pods`, which never changes."""

    def __init__(self, objects: Iterable[Object]) -> None:
        """Of two objects with one kind and name, the later counts."""
        self._objects: dict[type[Object], dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
        # The kinds that the index being derived has looked at.
        self._consulted: set[type[Object]] = set()
        for obj in objects:
            self._objects[type(obj)][obj.metadata.namespace][obj.metadata.name] = obj
        self.nodes = Table(sorted(self.all(Node), key=lambda node: node.name))
        self.pods = Table(self.all(Pod))
        self._node_rows = {node.name: row for row, node in enumerate(self.nodes.rows)}
        self._pod_rows = {pod: row for row, pod in enumerate(self.pods.rows)}
        self._node_of = Vector(ints(map(self._seat, self.pods.rows)))
        self._nominees = {pod for pod in self.pods.rows if _is_nominee(pod)}
        self._moves: list[tuple[Pod, int, int]] = []
        self._totals: dict[Measure[Pod, Any], _Total] = {}
        self._derived: dict[Callable[[Cluster], Any], _Derived] = {}
        # By kind, the indexes that a change to one of its objects outdates.
        self._dependents: dict[type[Object], set[Callable[[Cluster], Any]]] = defaultdict(set)
        self._other_changes = 0
        self._undo: list[Callable[[], object]] | None = None

    def get(self, kind: type[ObjectT], name: str, namespace: str = "") -> ObjectT | None:
        self._consulted.add(kind)
        found: ObjectT | None = self._objects[kind][namespace].get(name)
        return found

    def all(self, kind: type[ObjectT], namespace: str | None = None) -> list[ObjectT]:
        self._consulted.add(kind)
        if namespace is not None:
            return list(self._objects[kind][namespace].values())
        return [obj for named in self._objects[kind].values() for obj in named.values()]

    def objects(self) -> list[Object]:
        return [obj for kind in list(self._objects) for obj in self.all(kind)]

    def has_any(self, kind: type[Object]) -> bool:
        self._consulted.add(kind)
        return any(self._objects[kind].values())

    def namespace_labels(self, name: str) -> Labels:
        namespace = self.get(Namespace, name)
        return Labels({**(namespace.labels if namespace else {}), "kubernetes.io/metadata.name": name})

    def derived(self, index: Callable[[Cluster], T]) -> T:
        """`index(cluster)`, kept until a node changes, or an object of a kind that it read. Pods aside."""
        if index not in self._derived:
            outer, self._consulted = self._consulted, {Node}
            self._keep(index, _Derived(index(self), self._consulted))
            self._consulted = outer
        self._consulted |= self._derived[index].kinds
        return cast(T, self._derived[index].value)

    @property
    def node_of(self) -> Ints:
        """For each pod the node that it occupies, else NOWHERE."""
        return self._node_of.array

    @property
    def nominees(self) -> list[Pod]:
        """Pending pods for which a node is being cleared."""
        return sorted(self._nominees, key=self._pod_rows.__getitem__)

    def node_row(self, name: str) -> int | None:
        return self._node_rows.get(name)

    def pod_row(self, pod: Pod) -> int:
        return self._pod_rows[pod]

    def pods_on(self, node: int) -> Ints:
        return np.flatnonzero(self.node_of == node)

    @property
    def mark(self) -> Mark:
        return Mark(len(self._moves), self._other_changes)

    def only_pods_moved_since(self, mark: Mark) -> bool:
        return mark.other_changes == self._other_changes

    def nodes_touched_since(self, mark: Mark) -> Ints:
        return ints({node for _, node, _ in self._moves[mark.moves :]})

    def total(self, measure: Measure[Pod, Any], nodes: Ints | None = None) -> Ints:
        """For each node, or for these, the measure summed over its pods."""
        total, size = self._totals.pop(measure, None), len(self.nodes)
        if total is None or len(self._moves) - total.moves_seen > _LONGEST_REPLAY:
            rows, weights = self.pods.weighed(measure)
            sums = np.zeros(size + 1, np.int64)  # the spare cell is where NOWHERE points
            np.add.at(sums, self.node_of[rows], weights)
            total = _Total(sums[:size], len(self._moves))
        for pod, node, sign in self._moves[total.moves_seen :]:
            total.per_node = _padded(total.per_node, node + 1)
            total.per_node[node] += sign * measure.weigh(measure.trait(pod))
        total.moves_seen = len(self._moves)
        keep_recent(self._totals, measure, total)
        per_node = _padded(total.per_node, size)
        return per_node[:size].copy() if nodes is None else per_node[nodes]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Whatever is changed inside is undone on leaving, at a cost that follows the change."""
        outer, steps = self._undo, list[Callable[[], object]]()
        self._undo = steps
        mark, indexes = self.mark, dict(self._derived)
        try:
            yield
        finally:
            self._undo = None
            for step in reversed(steps):
                step()
            self._undo = outer
            if not self.only_pods_moved_since(mark):  # what was derived before holds again
                for index, derived in indexes.items():
                    self._keep(index, derived)

    def put(self, obj: Object) -> None:
        """Add an object, or replace the one of its kind and name."""
        old = self.get(type(obj), obj.name, obj.namespace)
        if isinstance(obj, Pod):
            if old is not None:
                self.delete(old)
            self._add_pod(obj)
        elif isinstance(obj, Node):
            self._put_node(obj)
        self._store(obj, obj)

    def delete(self, obj: Object) -> None:
        if isinstance(obj, Node):
            raise TypeError("a node keeps its row, so only a rollback can take it out")
        if isinstance(obj, Pod):
            self._move(self._pod_rows[obj], NOWHERE)
            self._nominate(obj, False)
        self._store(obj, None)

    def _keep(self, index: Callable[[Cluster], Any], derived: _Derived) -> None:
        self._derived[index] = derived
        for kind in derived.kinds:
            self._dependents[kind].add(index)

    def _seat(self, pod: Pod) -> int:
        return NOWHERE if pod.finished else self._node_rows.get(pod.spec.node_name, NOWHERE)

    def _on_rollback(self, step: Callable[[], object]) -> None:
        if self._undo is not None:
            self._undo.append(step)

    def _store(self, key: Object, obj: Object | None) -> None:
        named = self._objects[type(key)][key.namespace]
        old = named.get(key.name)
        if obj is None:
            del named[key.name]
        else:
            named[key.name] = obj
        if not isinstance(key, Pod):
            self._other_changes += 1
            for index in self._dependents.pop(type(key), ()):
                self._derived.pop(index, None)
        self._on_rollback(lambda: self._store(key, old))

    def _add_pod(self, pod: Pod) -> None:
        row, earlier_row = len(self.pods), self._pod_rows.get(pod)
        self.pods.append(pod)
        self._node_of.append(NOWHERE)
        self._pod_rows[pod] = row

        def remove() -> None:
            self.pods.pop()
            self._node_of.pop()
            del self._pod_rows[pod]
            if earlier_row is not None:
                self._pod_rows[pod] = earlier_row

        self._on_rollback(remove)
        self._move(row, self._seat(pod))
        self._nominate(pod, _is_nominee(pod))

    def _move(self, row: int, node: int) -> None:
        old = int(self.node_of[row])
        self.node_of[row] = node
        self._moves += [(self.pods[row], at, sign) for at, sign in ((old, -1), (node, 1)) if at != NOWHERE]
        self._on_rollback(lambda: self._move(row, old))

    def _nominate(self, pod: Pod, nominated: bool) -> None:
        if nominated != (pod in self._nominees):
            self._nominees ^= {pod}
            self._on_rollback(lambda: self._nominate(pod, not nominated))

    def _put_node(self, node: Node) -> None:
        if (row := self.node_row(node.name)) is not None:
            old = self.nodes[row]
            self.nodes.replace(row, node)
            self._on_rollback(lambda: self._put_node(old))
            return
        self._node_rows[node.name] = len(self.nodes)
        self.nodes.append(node)
        self._on_rollback(self.nodes.pop)
        self._on_rollback(lambda: self._node_rows.pop(node.name))


def _is_nominee(pod: Pod) -> bool:
    return bool(pod.status.nominated_node_name) and not pod.spec.node_name and not pod.finished


def _padded(values: Ints, size: int) -> Ints:
    return values if len(values) >= size else np.pad(values, (0, size - len(values)))
