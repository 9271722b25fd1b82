"""The table of pods. Its columns have a row for each shape, so replicas cost nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from kschedctl.api.pod import Pod
from kschedctl.api.shapes import PackedPods, Shape
from kschedctl.cluster.arrays import Ints, Mask, Vector, ints
from kschedctl.cluster.table import Measure, Table

V = TypeVar("V", bound=Hashable)
# The rows of so many shapes are quicker to look up than to search for.
_FEW_SHAPES = 8


class PodTable:
    """All pods, by row. A trait or a test is shown only a pod's `Shape`.

    A pod keeps its row when it is deleted, and loses only its name.
    """

    def __init__(self, pods: Iterable[Pod], packed: PackedPods | None = None) -> None:
        """Index the pods. Of two with one name the later counts, and the packed ones come first."""
        self.shapes = Table(packed.shapes if packed else ())
        self._packed = packed
        self._pods: list[Pod | None] = [None] * len(packed or ())
        self._shape_of = Vector(ints(packed.shape_of if packed else ()))
        self._shape_codes: dict[Shape, int] = {}
        self._bound_shapes: dict[int, int] = {}
        # For each shape, how many pods that exist have it.
        self._population = Vector(np.zeros(len(self.shapes), np.int64))
        # Empty until it is first needed.
        self._rows_by_shape: dict[int, list[int]] = defaultdict(list)
        self._rows: dict[Pod, int] = {}
        self._named: dict[str, dict[str, int]] = defaultdict(dict)
        # By namespace, the packed rows that nobody has looked for by name yet.
        self._unnamed = self._rows_by_namespace()
        for pod in pods:
            row = self._names(pod.metadata.namespace).setdefault(pod.metadata.name, len(self._pods))
            if row == len(self._pods):
                self.append(pod, self.shape_code(pod))
            else:
                self._pods[row], self._rows[pod], self.shape_of[row] = pod, row, self.shape_code(pod)
        self._population = Vector(np.bincount(self.shape_of, minlength=len(self.shapes)))

    def __len__(self) -> int:
        return len(self._pods)

    def __getitem__(self, row: int) -> Pod:
        if (pod := self._pods[row]) is None:
            assert self._packed is not None
            pod = self._pods[row] = self._packed.unpack(row)
            self._rows[pod] = row
        return pod

    @property
    def shape_of(self) -> Ints:
        """Give for each pod its row in `shapes`."""
        return self._shape_of.array

    @property
    def namespaces(self) -> list[str]:
        """List the namespaces that have pods."""
        return self.values(_namespace)

    def shape_code(self, pod: Pod) -> int:
        code = self._shape_codes.setdefault(shape := Shape.of(pod), len(self.shapes))
        if code == len(self.shapes):
            self.shapes.append(shape.as_pod())
            self._population.append(0)
        return code

    def bound_shape(self, row: int) -> int:
        """Return the shape that the pod would have with a node."""
        if (shape := self.shape_of.item(row)) not in self._bound_shapes:
            self._bound_shapes[shape] = self.shape_code(self[row].with_spec(node_name="any"))
        return self._bound_shapes[shape]

    def node_names(self) -> list[str]:
        known = self._packed.node_names if self._packed else ()
        names = [*known, *[""] * (len(self) - len(known))]
        for pod, row in self._rows.items():
            if self._pods[row] is pod:
                names[row] = pod.spec.node_name
        return names

    def row_of(self, pod: Pod) -> int:
        return self._rows[pod]

    def row_if_current(self, pod: Pod) -> int | None:
        """Return the pod's row, or None unless this very object is what the cluster has under its name."""
        row = self.find(pod.metadata.name, pod.metadata.namespace)
        return row if row is not None and self._pods[row] is pod else None

    def find(self, name: str, namespace: str) -> int | None:
        return self._names(namespace).get(name)

    def may_have_annotation(self, pod: Pod, keys: Iterable[str]) -> bool:
        """Tell whether a stored pod may have one of these, without a look at its JSON."""
        known = self._packed.annotation_keys if self._packed else ()
        shape = self.shape_of.item(self._rows[pod])
        return shape >= len(known) or not known[shape].isdisjoint(keys)

    def count_like(self, pod: Pod) -> int:
        """Count the pods that have the shape of a stored one, itself included."""
        return self._population.array.item(self.shape_of.item(self._rows[pod]))

    def rows_in(self, namespace: str | None) -> Ints:
        """Return the rows of the pods that exist, in rising order. None is every namespace."""
        if namespace is None:
            return np.sort(np.concatenate([ints(()), *map(self.rows_in, self._named)]))
        if namespace in self._unnamed:
            return self._unnamed[namespace]
        return np.sort(ints(self._named[namespace].values()))

    def shapes_in(self, namespace: str) -> dict[Pod, int]:
        """Count the pods of each shape in a namespace."""
        shapes = (self.shapes.column(_namespace).among([namespace]) & (self._population.array > 0)).nonzero()[
            0
        ]
        counts = self._population.array[shapes].tolist()
        return dict(zip(map(self.shapes.rows.__getitem__, shapes.tolist()), counts, strict=True))

    def select(self, test: Callable[[Pod], object], namespace: str | None = None) -> list[Pod]:
        rows = self.rows_in(namespace)
        return [self[row] for row in rows[self.where(test, rows)].tolist()]

    def measured(self, measure: Measure[Pod, Any]) -> list[Pod]:
        """List the pods for which the measure is not 0. Its index makes this quicker than `select`."""
        pods = ((row, self[row]) for row in self.weighed(measure).tolist())
        return [pod for row, pod in pods if self.find(pod.metadata.name, pod.metadata.namespace) == row]

    def where(self, test: Callable[[Pod], object], rows: Ints | None = None) -> Mask:
        shapes = self.shape_of if rows is None else self.shape_of[rows]
        passed = np.zeros(len(self.shapes), np.bool_)
        passed[shapes] = True
        present = passed.nonzero()[0]
        passed[present] = [bool(test(self.shapes.rows[shape])) for shape in present.tolist()]
        return passed[shapes]

    def values(self, trait: Callable[[Pod], V]) -> list[V]:
        """List the distinct values of a trait among the pods that exist."""
        return self.shapes.column(trait).distinct(self._population.array > 0)

    def weights(self, measure: Measure[Pod, Any], rows: Ints | None = None) -> Ints:
        if rows is not None and len(rows) < len(self.shapes):
            return self.shapes.weights(measure, self.shape_of[rows])
        return self.shapes.weights(measure)[self.shape_of if rows is None else self.shape_of[rows]]

    def weighed(self, measure: Measure[Pod, Any]) -> Ints:
        """Return the rows for which the measure is not 0."""
        if len(shapes := self.shapes.weighed(measure)) <= _FEW_SHAPES:
            return self.rows_of(shapes.tolist())
        return np.flatnonzero(self.weights(measure))

    def covering(self, measure: Measure[Pod, Any]) -> tuple[Ints | slice, Ints]:
        """Return rows among which are all those for which the measure is not 0, and its value for each."""
        if len(shapes := self.shapes.weighed(measure)) > _FEW_SHAPES:
            return slice(None), self.weights(measure)
        rows = self.rows_of(shapes.tolist())
        return rows, self.weights(measure, rows) if len(rows) else rows

    def rows_of(self, shapes: Iterable[int]) -> Ints:
        """Return the rows that have one of a few shapes, in rising order. Some may have been deleted."""
        by_shape = self._rows_by_shape or self._index_shapes()
        return ints(sorted(row for shape in shapes for row in by_shape[shape]))

    def append(self, pod: Pod, shape: int) -> int | None:
        """Add a pod, and return the row that this very object had before, which `pop` needs."""
        earlier_row, self._rows[pod] = self._rows.get(pod), len(self._pods)
        self._pods.append(pod)
        self._shape_of.append(shape)
        if self._rows_by_shape:
            self._rows_by_shape[shape].append(len(self._pods) - 1)
        return earlier_row

    def pop(self, earlier_row: int | None) -> None:
        if self._rows_by_shape:
            self._rows_by_shape[self.shape_of.item(-1)].pop()
        pod = self[-1]
        self._pods.pop()
        self._shape_of.pop()
        if earlier_row is None:
            del self._rows[pod]
        else:
            self._rows[pod] = earlier_row

    def name(self, pod: Pod, row: int | None) -> None:
        """Give the pod's name to a row. With None, the pod no longer exists."""
        names = self._names(pod.metadata.namespace)
        if row is None:
            self._population.array[self.shape_of.item(names.pop(pod.metadata.name))] -= 1
        else:
            names[pod.metadata.name] = row
            self._population.array[self.shape_of.item(row)] += 1

    def _names(self, namespace: str) -> dict[str, int]:
        if namespace in self._unnamed:
            assert self._packed is not None
            rows = self._unnamed.pop(namespace).tolist()
            self._named[namespace].update(zip(map(self._packed.names.__getitem__, rows), rows, strict=True))
        return self._named[namespace]

    def _rows_by_namespace(self) -> dict[str, Ints]:
        namespaces = self.shapes.column(_namespace)
        self._named.update({namespace: {} for namespace in namespaces.values})
        return dict(zip(namespaces.values, _rows_by_code(namespaces.codes[self.shape_of]), strict=False))

    def _index_shapes(self) -> dict[int, list[int]]:
        self._rows_by_shape.update(enumerate(rows.tolist() for rows in _rows_by_code(self.shape_of)))
        return self._rows_by_shape


def _rows_by_code(codes: Ints) -> list[Ints]:
    ends = np.bincount(codes).cumsum().tolist()
    rows = codes.astype(np.min_scalar_type(len(ends))).argsort(kind="stable")  # small types sort by radix
    return [rows[start:end] for start, end in pairwise([0, *ends])]


def _namespace(pod: Pod) -> str:
    return pod.metadata.namespace
