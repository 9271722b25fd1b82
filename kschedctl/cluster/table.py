"""A table of objects whose columns are built on first use and kept up to date.

A column holds each distinct value once, so a rule runs once a value and not once a row.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

Row = TypeVar("Row")
V = TypeVar("V", bound=Hashable)
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


def ints(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.int64)


class Measure(msgspec.Struct, Generic[Row, V], frozen=True):
    """A number for each row that depends on one trait of it. Equal measures share their results."""

    @staticmethod
    def trait(row: Row, /) -> V:
        raise NotImplementedError

    def weigh(self, value: V) -> int:
        raise NotImplementedError


class Vector:
    """An integer array that grows at its end."""

    def __init__(self, values: Ints) -> None:
        self._buffer, self._size = values, len(values)

    @property
    def array(self) -> Ints:
        return self._buffer[: self._size]

    def append(self, value: int) -> None:
        if self._size == len(self._buffer):
            self._buffer = np.concatenate([self._buffer, np.zeros(self._size // 4 + 16, np.int64)])
        self._buffer[self._size] = value
        self._size += 1

    def pop(self) -> None:
        self._size -= 1


class Column(Generic[V]):
    """`values[codes[row]]` is a row's value. Values that no row has any more may linger."""

    def __init__(self, cells: Iterable[V]) -> None:
        known: dict[V, int] = {}
        self.vector = Vector(ints(known.setdefault(cell, len(known)) for cell in cells))
        self.values: list[V] = list(known)
        self._code_of = known

    @property
    def codes(self) -> Ints:
        return self.vector.array

    def __getitem__(self, row: int) -> V:
        return self.values[int(self.codes[row])]

    def encode(self, value: V) -> int:
        code = self._code_of.setdefault(value, len(self.values))
        if code == len(self.values):
            self.values.append(value)
        return code

    def map(self, function: Callable[[V], int]) -> Ints:
        return ints(map(function, self.values))[self.codes]

    def where(self, predicate: Callable[[V], object]) -> Mask:
        return np.array([bool(predicate(value)) for value in self.values], np.bool_)[self.codes]

    def among(self, values: Iterable[V]) -> Mask:
        """As `where`, at a cost that does not grow with the distinct values."""
        wanted = np.zeros(len(self.values), np.bool_)
        wanted[[self._code_of[value] for value in values if value in self._code_of]] = True
        return wanted[self.codes]

    def distinct(self, rows: Ints | Mask | None = None) -> list[V]:
        codes = self.codes if rows is None else self.codes[rows]
        return [self.values[code] for code in np.flatnonzero(np.bincount(codes))]


class Table(Generic[Row]):
    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows = list(rows)
        self._columns: dict[Callable[[Row], Any], Column[Any]] = {}
        self._weights: dict[Measure[Row, Any], Ints] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, row: int) -> Row:
        return self.rows[row]

    def column(self, trait: Callable[[Row], V]) -> Column[V]:
        """`trait` is the cache key: a plain function, or a value that can be called."""
        if trait not in self._columns:
            self._columns[trait] = Column(map(trait, self.rows))
        return self._columns[trait]

    def weights(self, measure: Measure[Row, Any], rows: Ints | None = None) -> Ints:
        column = self.column(measure.trait)
        known = self._weights.get(measure, _NONE)
        if len(known) < len(column.values):
            fresh = ints(map(measure.weigh, column.values[len(known) :]))
            known = self._weights[measure] = np.concatenate([known, fresh])
        return known[column.codes if rows is None else column.codes[rows]]

    def append(self, item: Row) -> None:
        self.rows.append(item)
        for trait, column in self._columns.items():
            column.vector.append(column.encode(trait(item)))

    def pop(self) -> None:
        self.rows.pop()
        for column in self._columns.values():
            column.vector.pop()

    def replace(self, row: int, item: Row) -> None:
        self.rows[row] = item
        for trait, column in self._columns.items():
            column.codes[row] = column.encode(trait(item))


_NONE = ints(())
