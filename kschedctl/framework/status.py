"""What a plugin answers: one status for a pod, or one for each node."""

from __future__ import annotations

import enum
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache, reduce
from operator import and_, attrgetter
from typing import NamedTuple

import numpy as np

from kschedctl.cluster.arrays import Ints, Mask, ints, read_only


class Code(enum.IntEnum):
    """Upstream's status codes, in rising order of severity."""

    SUCCESS = enum.auto()
    SKIP = enum.auto()
    WAIT = enum.auto()
    UNSCHEDULABLE = enum.auto()
    # Upstream's UnschedulableAndUnresolvable: preemption would not help.
    UNRESOLVABLE = enum.auto()
    ERROR = enum.auto()


class Status(NamedTuple):
    code: Code
    reasons: tuple[str, ...] = ()
    # How long to wait, with the code WAIT.
    seconds: float = 0

    @property
    def message(self) -> str:
        return ", ".join(self.reasons)

    @property
    def rejects(self) -> bool:
        return self.code in (Code.UNSCHEDULABLE, Code.UNRESOLVABLE)


SUCCESS = Status(Code.SUCCESS)
SKIP = Status(Code.SKIP)
_code_of = attrgetter("code")


def unschedulable(*reasons: str) -> Status:
    return Status(Code.UNSCHEDULABLE, reasons)


def unresolvable(*reasons: str) -> Status:
    return Status(Code.UNRESOLVABLE, reasons)


def error(reason: str) -> Status:
    return Status(Code.ERROR, (reason,))


def wait(seconds: float) -> Status:
    return Status(Code.WAIT, seconds=max(seconds, 0))


class PluginError(Exception):
    """Raised in place of an Error status that would be the same for every node."""


class _Deferred(NamedTuple):
    ok: Mask
    which: Callable[[], Ints]


class Verdicts:
    """A status for each position of a view: `statuses[which[position]]`. Index 0 is success.

    Most cycles ask only which positions are `ok`, so `which` may be put off until it is needed.
    """

    def __init__(self, which: Ints | _Deferred, failures: Iterable[Status] = ()) -> None:
        self.ok: Mask = which.ok if isinstance(which, _Deferred) else which == 0
        self.statuses = [SUCCESS, *failures]
        self._which = which

    @property
    def which(self) -> Ints:
        if isinstance(self._which, _Deferred):
            self._which = self._which.which()
        return self._which

    @classmethod
    def uniform(cls, size: int, status: Status = SUCCESS) -> Verdicts:
        return _all_pass(size) if status == SUCCESS else cls(np.ones(size, np.int64), [status])

    @classmethod
    def of(cls, statuses: Iterable[Status]) -> Verdicts:
        known = {SUCCESS: 0}
        which = ints(known.setdefault(status, len(known)) for status in statuses)
        return cls(which, list(known)[1:])

    @classmethod
    def first_of(cls, size: int, checks: Iterable[tuple[Mask, Status]]) -> Verdicts:
        """Give each position the status of the first check that it fails."""
        passing, statuses = [], []
        for failing, status in checks:
            if np.count_nonzero(failing):
                passing.append(~failing)
                statuses.append(status)
        if not statuses:
            return _all_pass(size)

        def which() -> Ints:
            first = np.zeros(size, np.int64)
            for index in range(len(passing), 0, -1):
                first[~passing[index - 1]] = index
            return first

        return cls(_Deferred(reduce(and_, passing), which), statuses)

    @classmethod
    def all_of(cls, size: int, checks: Iterable[tuple[Mask, Status]]) -> Verdicts:
        """Give each position the reasons of every check that it fails, under the gravest code."""
        which, statuses = np.zeros(size, np.int64), [SUCCESS]
        for failing, status in checks:
            if np.count_nonzero(failing):
                earlier = which[failing]
                successor = np.zeros(len(statuses), np.int64)
                for index in np.bincount(earlier).nonzero()[0].tolist():
                    code, reasons, _ = statuses[index]
                    successor[index] = len(statuses)
                    statuses.append(Status(max(code, status.code), reasons + status.reasons))
                which[failing] = successor[earlier]
        return cls(which, statuses[1:])

    def __len__(self) -> int:
        return len(self.ok)

    def __getitem__(self, position: int) -> Status:
        return self.statuses[int(self.which[position])]

    def has(self, code: Code) -> bool:
        """Tell whether any position may have the code."""
        return code in map(_code_of, self.statuses)

    def having(self, code: Code) -> Mask:
        matches = [status.code is code for status in self.statuses]
        return np.array(matches)[self.which] if any(matches) else np.zeros(len(self), np.bool_)

    def with_status(self, status: Status) -> Mask:
        return np.array([each == status for each in self.statuses]).take(self.which)

    def then(self, later: Verdicts) -> Verdicts:
        """Chain two sets of verdicts: a position that passes here gets its verdict from `later`."""
        if len(self.statuses) == 1 or len(later.statuses) == 1:
            return self if len(later.statuses) == 1 else later

        def which() -> Ints:
            return self.which + (self.ok & ~later.ok) * (later.which + (len(self.statuses) - 1))

        return Verdicts(_Deferred(self.ok & later.ok, which), self.statuses[1:] + later.statuses[1:])

    def only(self, positions: Mask) -> Verdicts:
        """Keep the verdicts at these positions, and let all others pass."""
        return Verdicts(self.which * positions, self.statuses[1:])

    def spread(self, positions: Ints, size: int) -> Verdicts:
        """Put these verdicts at `positions` of a larger view, where all others pass."""
        which = np.zeros(size, np.int64)
        which[positions] = self.which
        return Verdicts(which, self.statuses[1:])

    def reworded(self, reword: Callable[[Status], Status]) -> Verdicts:
        return Verdicts(self.which, map(reword, self.statuses[1:]))

    def histogram(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for status, count in zip(self.statuses, np.bincount(self.which).tolist(), strict=False):
            counts.update(dict.fromkeys(status.reasons, count))
        return +counts


@lru_cache(maxsize=8)
def _all_pass(size: int) -> Verdicts:
    which = read_only(np.zeros(size, np.int64))
    return Verdicts(_Deferred(read_only(which == 0), lambda: which))


def fit_error(verdicts: Verdicts, pre_filter_message: str = "", post_filter_message: str = "") -> str:
    """Word a FailedScheduling event. Upstream sorts the entries as strings, counts included."""
    entries = sorted(f"{count} {reason}" for reason, count in verdicts.histogram().items())
    reasons = pre_filter_message or ", ".join(entries)
    parts = (f"0/{len(verdicts)} nodes are available:", reasons and f"{reasons}.", post_filter_message)
    return " ".join(filter(None, parts))
