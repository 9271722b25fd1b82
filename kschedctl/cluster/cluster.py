"""Nodes, pods, who runs where, and every other object, with transactions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple, NoReturn, TypeVar, TypeVarTuple, cast

import numpy as np

from kschedctl.api.maps import Labels
from kschedctl.api.meta import Namespace, Object
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.api.shapes import PackedPods
from kschedctl.cluster.arrays import Ints, Vector, ints, read_only
from kschedctl.cluster.pods import PodTable
from kschedctl.cluster.sums import PodDelta, RunningSum
from kschedctl.cluster.table import Measure, Table, keep_recent

ObjectT = TypeVar("ObjectT", bound=Object)
T = TypeVar("T")
# The API server gives every namespace this label.
NAME_LABEL = "kubernetes.io/metadata.name"
Args = TypeVarTuple("Args")
NOWHERE = -1
# A call and its arguments. Closures would take several times the memory, and a replay leaves 600,000.
_Undo = tuple[Callable[..., object], tuple[Any, ...]]
_Totals = dict[Measure[Pod, Any], RunningSum]


class Revision(NamedTuple):
    """An object before and after a change. It is None while it does not exist."""

    kind: type[Object]
    before: Any
    after: Any


@dataclass(eq=False)
class _Index:
    value: Any
    kinds: set[type[Object]]


class _NoPods:
    def __getattr__(self, name: str) -> NoReturn:
        raise TypeError("a cached index must not read pods: their changes do not invalidate it")


class Transaction:
    is_kept = False

    def keep(self) -> None:
        """Let the changes stand. A transaction around this one still undoes them."""
        self.is_kept = True


class Cluster:
    """Nodes and pods are known by their row in `nodes` and `pods`, which only `remove_nodes` changes."""

    def __init__(self, objects: Iterable[Object], packed: PackedPods | None = None) -> None:
        """Index the objects. Of two with one kind and name the later counts, and packed pods come first."""
        # A deleted object leaves None, so that a rollback puts it back in its place in the order.
        self._objects: dict[type[Object], dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
        # The kinds that the index being computed has looked at.
        self._kinds_read: set[type[Object]] = set()
        pods = []
        for obj in objects:
            if type(obj) is Pod:
                pods.append(obj)
            else:
                self._objects[type(obj)][obj.metadata.namespace][obj.metadata.name] = obj
        self.nodes = Table(sorted(self.all(Node), key=lambda node: node.name))
        self.pods = PodTable(pods, packed)
        self._node_rows = {node.name: row for row, node in enumerate(self.nodes.rows)}
        hosts = ints(map(self._node_rows.get, self.pods.node_names(), repeat(NOWHERE)))
        hosts[self.pods.where(lambda pod: pod.finished)] = NOWHERE
        self._node_of = Vector(hosts)
        # For the nodes that were asked about, and have not changed since.
        self._pods_on: dict[int, Ints] = {}
        self._nominees = set(self.pods.where(_is_nominee).nonzero()[0].tolist())
        # Every arrival on a node and departure from one. It only grows: a rollback adds the opposites.
        self.moves: list[PodDelta] = []
        self._totals: _Totals = {}
        self._indexes: dict[Callable[[Cluster], Any], _Index] = {}
        # By kind, the indexes that a change to one of its objects outdates.
        self._dependents: dict[type[Object], set[Callable[[Cluster], Any]]] = defaultdict(set)
        # Every change to another object than a pod. Like `moves`, it only grows.
        self.revisions: list[Revision] = []
        self._undo: list[_Undo] | None = None
        self._nodes_copied_for: list[_Undo] | None = None

    def get(self, kind: type[ObjectT], name: str, namespace: str = "") -> ObjectT | None:
        if kind is Pod:
            row = self.pods.find(name, namespace)
            return None if row is None else self.pods[row]  # type: ignore[return-value]
        self._kinds_read.add(kind)
        found: ObjectT | None = self._objects[kind][namespace].get(name)
        return found

    def all(self, kind: type[ObjectT], namespace: str | None = None) -> list[ObjectT]:
        """List the objects of a kind. To find only some of the pods, `pods.select` is far quicker."""
        if kind is Pod:
            return cast(list[ObjectT], [self.pods[row] for row in self.pods.rows_in(namespace).tolist()])
        self._kinds_read.add(kind)
        if namespace is not None:
            return [obj for obj in self._objects[kind][namespace].values() if obj is not None]
        return [obj for named in self._objects[kind].values() for obj in named.values() if obj is not None]

    def objects(self) -> list[Object]:
        return [*(obj for kind in list(self._objects) for obj in self.all(kind)), *self.all(Pod)]

    def has_any(self, kind: type[Object]) -> bool:
        if kind is Pod:
            return bool(len(self.pods.rows_in(None)))
        self._kinds_read.add(kind)
        return any(any(named.values()) for named in self._objects[kind].values())

    def namespace_labels(self, name: str) -> Labels:
        namespace = self.get(Namespace, name)
        return Labels({**(namespace.labels if namespace else {}), NAME_LABEL: name})

    def cached_index(self, index: Callable[[Cluster], T], *, of_nodes: bool = True) -> T:
        """Cache `index(cluster)` until a kind that it read changes. It must not read pods.

        It counts as having read the nodes, unless `of_nodes` says otherwise.
        """
        if (entry := self._indexes.get(index)) is None:
            outer = self._kinds_read, self.pods
            self._kinds_read, self.pods = {Node} if of_nodes else set(), cast(PodTable, _NoPods())
            try:
                self._keep(index, entry := _Index(index(self), self._kinds_read))
            finally:
                self._kinds_read, self.pods = outer
        self._kinds_read |= entry.kinds
        value: T = entry.value
        return value

    @property
    def generation(self) -> int:
        """Count the changes to all but pods."""
        return len(self.revisions)

    @property
    def node_of(self) -> Ints:
        """Give for each pod the node that it occupies, else NOWHERE."""
        return self._node_of.array

    @property
    def nominees(self) -> list[Pod]:
        """List the pending pods for which a node is being cleared."""
        return [self.pods[row] for row in sorted(self._nominees)] if self._nominees else []

    def node_row(self, name: str) -> int | None:
        return self._node_rows.get(name)

    def node_rows(self, names: Iterable[str]) -> Ints:
        return ints(map(self._node_rows.__getitem__, names))

    def pod_row(self, pod: Pod) -> int:
        return self.pods.row_of(pod)

    def pods_on(self, node: int) -> Ints:
        if (rows := self._pods_on.get(node)) is None:
            rows = self._pods_on[node] = read_only(np.flatnonzero(self.node_of == node))
        return rows

    def residents(self, node: int | str) -> list[Pod]:
        """List the pods on a node, which is given by its row or its name."""
        rows = self.pods_on(self._node_rows[node] if isinstance(node, str) else node)
        return [self.pods[row] for row in rows.tolist()]

    def total(self, measure: Measure[Pod, Any], nodes: Ints | None = None) -> Ints:
        """Sum the measure over the pods of each node, or of each of these."""
        size = len(self.nodes.rows)
        running = self._totals.pop(measure, None) or RunningSum(measure, size)
        keep_recent(self._totals, measure, running)
        running.cover(size)
        sums = running.caught_up(self.pods, self._node_of.array, self.moves)
        return sums[:size].copy() if nodes is None else sums.take(nodes)

    def current(self, running: RunningSum) -> Ints:
        """Return a sum by groups of nodes, up to date."""
        if running.is_new:  # quicker than a sum over all pods
            running.start_from(self.total(running.measure), len(self.moves))
        return running.caught_up(self.pods, self._node_of.array, self.moves)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Undo on leaving whatever is changed inside, unless it is kept. The cost follows the change."""
        outer, steps, transaction = self._undo, list[_Undo](), Transaction()
        self._undo = steps
        generation, indexes = self.generation, dict(self._indexes)
        try:
            yield transaction
        finally:
            self._undo = None
            if not transaction.is_kept:
                for step, args in reversed(steps):
                    step(*args)
            elif outer is not None:
                outer += steps
            self._undo = outer
            if self.generation != generation and not transaction.is_kept:  # the earlier indexes hold again
                for index, entry in indexes.items() - self._indexes.items():
                    self._keep(index, entry)

    def put(self, obj: Object) -> None:
        """Add an object, or replace the one of its kind and name."""
        if isinstance(obj, Pod):
            if (row := self.pods.find(obj.metadata.name, obj.metadata.namespace)) is not None:
                self._delete_pod(row)
            self._add_pod(obj, self.pods.shape_code(obj))
            return
        if isinstance(obj, Node):
            self._put_node(obj)
        self._store(obj, obj)

    def bind(self, pod: Pod, node: int) -> None:
        """Store the pod with the node's name in it. This is quicker than `put`."""
        bound, row = pod.with_spec(node_name=self.nodes[node].name), self.pods.row_if_current(pod)
        if row is not None and not pod.spec.node_name:
            self._delete_pod(row)
            self._add_pod(bound, self.pods.bound_shape(row))
        else:
            self.put(bound)

    def delete(self, obj: Object) -> None:
        if isinstance(obj, Node):
            self.remove_nodes([obj.name])
        elif isinstance(obj, Pod):
            self._delete_pod(self.pods.row_of(obj))
        else:
            self._store(obj, None)

    def remove_nodes(self, names: Collection[str]) -> None:
        """Delete nodes and the pods on them. The other nodes get new rows."""
        for row in np.flatnonzero(np.isin(self.node_of, self.node_rows(names))).tolist():
            self._delete_pod(row)
        kept = Table(node for node in self.nodes.rows if node.name not in names)
        rows = {node.name: row for row, node in enumerate(kept.rows)}
        new_row = ints([*(rows.get(node.name, NOWHERE) for node in self.nodes.rows), NOWHERE])
        for node in self.nodes.rows:
            if node.name in names:
                self._store(node, None)
        self._swap_nodes(kept, rows, Vector(new_row[self.node_of]), {})

    def _swap_nodes(self, nodes: Table[Node], rows: dict[str, int], node_of: Vector, totals: _Totals) -> None:
        self._on_rollback(self._swap_nodes, self.nodes, self._node_rows, self._node_of, self._totals)
        if node_of is not self._node_of:
            self._pods_on.clear()
        self.nodes, self._node_rows, self._node_of, self._totals = nodes, rows, node_of, totals
        self._nodes_copied_for = self._undo

    def _keep(self, index: Callable[[Cluster], Any], entry: _Index) -> None:
        self._indexes[index] = entry
        for kind in entry.kinds:
            self._dependents[kind].add(index)

    def _on_rollback(self, step: Callable[[*Args], object], *args: *Args) -> None:
        if self._undo is not None:
            self._undo.append((step, args))

    def _store(self, key: Object, obj: Object | None) -> None:
        named = self._objects[type(key)][key.namespace]
        if key.name in named:
            self._on_rollback(self._store, key, named[key.name])
        else:
            self._on_rollback(self._forget, key)
        self.revisions.append(Revision(type(key), named.get(key.name), obj))
        named[key.name] = obj
        for index in self._dependents.pop(type(key), ()):
            self._indexes.pop(index, None)

    def _forget(self, key: Object) -> None:
        self._store(key, None)
        del self._objects[type(key)][key.namespace][key.name]

    def _add_pod(self, pod: Pod, shape: int) -> None:
        row = len(self.pods)
        self._on_rollback(self._pop_pod, pod, row, self.pods.append(pod, shape))
        self._node_of.append(NOWHERE)
        is_running = pod.spec.node_name and not pod.finished
        self._enter(pod, row, self._node_rows.get(pod.spec.node_name, NOWHERE) if is_running else NOWHERE)

    def _pop_pod(self, pod: Pod, row: int, earlier_row: int | None) -> None:
        self._leave(pod, row)
        self._node_of.pop()
        self.pods.pop(earlier_row)

    def _delete_pod(self, row: int) -> None:
        pod = self.pods[row]
        self._on_rollback(self._enter, pod, row, self._leave(pod, row))

    def _enter(self, pod: Pod, row: int, node: int) -> None:
        self.pods.name(pod, row)
        if node != NOWHERE:
            self._node_of.array[row] = node
            self._pods_on.pop(node, None)
            self.moves.append((self.pods.shape_of.item(row), node, 1))
        elif _is_nominee(pod):
            self._nominees.add(row)

    def _leave(self, pod: Pod, row: int) -> int:
        """Take a pod off its node and its name, and return the node that it was on."""
        self.pods.name(pod, None)
        self._nominees.discard(row)
        if (node := self._node_of.array.item(row)) != NOWHERE:
            self._node_of.array[row] = NOWHERE
            self._pods_on.pop(node, None)
            self.moves.append((self.pods.shape_of.item(row), node, -1))
        return node

    def _put_node(self, node: Node) -> None:
        # A transaction changes a copy: a column's values would outlast it, and reorder later answers.
        if self._undo is not None and self._nodes_copied_for is not self._undo:
            self._swap_nodes(self.nodes.copy(), self._node_rows.copy(), self._node_of, self._totals)
        if (row := self._node_rows.setdefault(node.name, len(self.nodes))) < len(self.nodes):
            self.nodes.replace(row, node)
        else:
            self.nodes.append(node)


def _is_nominee(pod: Pod) -> bool:
    return bool(pod.status.nominated_node_name) and not pod.spec.node_name and not pod.finished
