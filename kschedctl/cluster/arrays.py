"""Arrays of integers and of booleans, and a few steps on them that numpy lacks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
ArrayT = TypeVar("ArrayT", Ints, Mask)


def ints(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.int64)


def grouped(rows: Ints, keys: Ints) -> defaultdict[int, list[int]]:
    groups = defaultdict(list)
    for row, key in zip(rows.tolist(), keys.tolist(), strict=True):
        groups[key].append(row)
    return groups


def without_repeats(numbers: Ints, bound: int) -> Ints:
    """Keep the first of equal numbers, without sorting them. All are below `bound`."""
    places, first = np.arange(len(numbers)), np.full(bound, len(numbers))
    np.minimum.at(first, numbers, places)
    return numbers.compress(first[numbers] == places)


def read_only(array: ArrayT) -> ArrayT:
    """Protect an array that is shared from being changed."""
    array.flags.writeable = False
    return array


@lru_cache(maxsize=8)
def all_rows(size: int) -> Ints:
    return read_only(np.arange(size))


class Vector:
    """An integer array that grows at its end."""

    def __init__(self, values: Ints) -> None:
        self.array = self._buffer = values

    def append(self, value: int) -> None:
        if (size := len(self.array)) == len(self._buffer):
            self._buffer = np.concatenate([self._buffer, np.zeros(size // 4 + 16, np.int64)])
        self._buffer[size] = value
        self.array = self._buffer[: size + 1]

    def pop(self) -> None:
        self.array = self.array[:-1]
