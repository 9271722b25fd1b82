"""A table of objects whose columns are built on first use and kept up to date.

A column holds each distinct value once, so a rule runs once a value and not once a row.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import count
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np

from kschedctl.cluster.arrays import Ints, Mask, Vector, ints, without_repeats

Row = TypeVar("Row")
V = TypeVar("V", bound=Hashable)
_MEASURES_KEPT = 256


def keep_recent(cache: dict[Any, Any], key: object, value: object, most: int = _MEASURES_KEPT) -> None:
    """Store a value, and drop the oldest beyond `most`: pods that all differ bring new keys without end."""
    cache[key] = value
    if len(cache) > most:
        del cache[next(iter(cache))]


class Measure(msgspec.Struct, Generic[Row, V], frozen=True, cache_hash=True):
    """A number for each row that depends on one trait of it. Equal measures share their results."""

    @staticmethod
    def trait(row: Row, /) -> V:
        """Return the part of a row that the number depends on. Of a pod it is shown only the `Shape`."""
        raise NotImplementedError

    def weigh(self, value: V) -> int:
        raise NotImplementedError

    @staticmethod
    def index_keys(value: V, /) -> Iterable[Hashable]:
        """Return the keys under which a value is indexed, such as its namespace."""
        return ()

    def lookup_keys(self) -> Iterable[Hashable] | None:
        """Return index keys that cover every value whose number is not 0, or None to try all values."""
        return None


class _KeyIndex(msgspec.Struct):
    filed: int = 0
    codes: dict[Hashable, list[int]] = {}


class Column(Generic[V]):
    """`values[codes[row]]` is a row's value. Values that no row has any more may linger."""

    def __init__(self, cells: Iterable[V]) -> None:
        known = defaultdict[V, int](count().__next__)
        self.vector = Vector(ints(map(known.__getitem__, cells)))
        self.values: list[V] = list(known)
        self._code_of = dict(known)
        self._indexes: dict[Callable[[V], Iterable[Hashable]], _KeyIndex] = {}

    @property
    def codes(self) -> Ints:
        return self.vector.array

    def __getitem__(self, row: int) -> V:
        return self.values[int(self.codes[row])]

    def copy(self) -> Column[V]:
        column = Column[V](())
        column.vector, column.values, column._code_of = (
            Vector(self.codes.copy()),
            [*self.values],
            {**self._code_of},
        )
        return column

    def encode(self, value: V) -> int:
        code = self._code_of.setdefault(value, len(self.values))
        if code == len(self.values):
            self.values.append(value)
        return code

    def lookup(self, index_keys: Callable[[V], Iterable[Hashable]], wanted: Iterable[Hashable]) -> list[int]:
        """Return the codes of the values that are indexed under the wanted keys."""
        index = self._indexes.setdefault(index_keys, _KeyIndex())
        for code in range(index.filed, len(self.values)):
            for key in index_keys(self.values[code]):
                index.codes.setdefault(key, []).append(code)
        index.filed = len(self.values)
        return [code for key in wanted for code in index.codes.get(key, ())]

    def map(self, function: Callable[[V], int]) -> Ints:
        return ints(map(function, self.values))[self.codes]

    def where(self, predicate: Callable[[V], object]) -> Mask:
        return np.array([bool(predicate(value)) for value in self.values], np.bool_)[self.codes]

    def among(self, values: Iterable[V]) -> Mask:
        """Mark the rows that have one of these values, at a cost that does not grow with the others."""
        wanted = np.zeros(len(self.values), np.bool_)
        wanted[[self._code_of[value] for value in values if value in self._code_of]] = True
        return wanted[self.codes]

    def rows_with(self, codes: list[int]) -> Ints:
        if len(codes) == 1:
            return np.equal(self.codes, codes[0]).nonzero()[0]
        wanted = np.zeros(len(self.values), np.bool_)
        wanted[codes] = True
        return wanted[self.codes].nonzero()[0] if codes else ints(())

    def distinct(self, rows: Ints | Mask | None = None) -> list[V]:
        """List the values of these rows, or of all, in the order in which they first occur."""
        codes = self.codes if rows is None else self.codes[rows]
        return [self.values[code] for code in without_repeats(codes, len(self.values)).tolist()]


class _Weights(msgspec.Struct):
    """What one measure makes of the first `seen` values of a column. Most values weigh nothing."""

    column: Column[Any]
    seen: int = 0
    nonzero: dict[int, int] = {}
    by_code: Vector | None = None


class Table(Generic[Row]):
    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows = list(rows)
        self._columns: dict[Callable[[Row], Any], Column[Any]] = {}
        self._weights: dict[Measure[Row, Any], _Weights] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, row: int) -> Row:
        return self.rows[row]

    def column(self, trait: Callable[[Row], V]) -> Column[V]:
        """Return the column of a trait, which is also its cache key: a function, or a callable value."""
        if trait not in self._columns:
            self._columns[trait] = Column(map(trait, self.rows))
        return self._columns[trait]

    def weights(self, measure: Measure[Row, Any], rows: Ints | None = None) -> Ints:
        codes = self.column(measure.trait).codes
        return self._by_code(measure)[codes if rows is None else codes[rows]]

    def weighed(self, measure: Measure[Row, Any]) -> Ints:
        """Return the rows for which the measure is not 0."""
        return self.column(measure.trait).rows_with(list(self._weighed(measure).nonzero))

    def weighed_values(self, measure: Measure[Row, V]) -> tuple[V, ...]:
        """List the distinct values for which the measure is not 0. Some may belong to no row any more."""
        weights = self._weighed(measure)
        return tuple(map(weights.column.values.__getitem__, weights.nonzero))

    def _by_code(self, measure: Measure[Row, Any]) -> Ints:
        weights = self._weighed(measure)
        if weights.by_code is None:
            weights.by_code = Vector(np.zeros(weights.seen, np.int64))
            weights.by_code.array[list(weights.nonzero)] = list(weights.nonzero.values())
        for code in range(len(weights.by_code.array), weights.seen):
            weights.by_code.append(weights.nonzero.get(code, 0))
        return weights.by_code.array

    def _weighed(self, measure: Measure[Row, Any]) -> _Weights:
        weights = self._weights.pop(measure, None) or _Weights(self.column(measure.trait))
        keep_recent(self._weights, measure, weights)
        if weights.seen < len(values := weights.column.values):
            codes: Iterable[int] = range(weights.seen, len(values))
            if not weights.seen and (wanted := measure.lookup_keys()) is not None:
                codes = sorted(set(weights.column.lookup(measure.index_keys, wanted)))
            weights.nonzero |= {code: weight for code in codes if (weight := measure.weigh(values[code]))}
            weights.seen = len(values)
        return weights

    def append(self, item: Row) -> None:
        self.rows.append(item)
        for trait, column in self._columns.items():
            column.vector.append(column.encode(trait(item)))

    def copy(self) -> Table[Row]:
        table = Table(self.rows)
        table._columns = {trait: column.copy() for trait, column in self._columns.items()}
        for measure, known in self._weights.items():
            column, by_code = (
                table._columns[measure.trait],
                known.by_code and Vector(known.by_code.array.copy()),
            )
            table._weights[measure] = _Weights(column, known.seen, {**known.nonzero}, by_code)
        return table

    def replace(self, row: int, item: Row) -> None:
        self.rows[row] = item
        for trait, column in self._columns.items():
            column.codes[row] = column.encode(trait(item))
