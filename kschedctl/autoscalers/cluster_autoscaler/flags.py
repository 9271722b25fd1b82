"""cluster-autoscaler's flags. A managed cluster hides them, and then the defaults are assumed."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeVar

from kschedctl.api.autoscaling import CLUSTER_AUTOSCALER_FLAGS
from kschedctl.api.changes import Change, Edit, Patch
from kschedctl.api.controllers import Deployment
from kschedctl.autoscalers.programs import Program
from kschedctl.errors import InputError

T = TypeVar("T")
_WORD = re.compile(r"""(?:[^\s"';\\]|\\\S|"[^"]*"|'[^']*')+""")
_TRUTH = dict.fromkeys(("1", "t", "true", ""), True) | dict.fromkeys(("0", "f", "false"), False)


class _Use(NamedTuple):
    """One use of a flag."""

    # What stands after its `=`, and its value if it needs one, which may be the next word.
    attached: str
    value: str


class Flags:
    def __init__(self, program: Program | None) -> None:
        self.program = program
        self._uses = _parse(program.words.values() if program else ())

    def every(self, name: str) -> list[str]:
        return [use.value for use in self._uses_of(name)]

    def text(self, name: str, default: str = "") -> str:
        return next(reversed(self.every(name)), default)

    def is_on(self, name: str, *, default: bool = False) -> bool:
        """Read a switch. As in Go, it never takes its value from the next word."""
        texts = (use.attached for use in self._uses_of(name))
        return next(reversed(self._read(name, texts, lambda text: _TRUTH[text.lower()])), default)

    def number(self, name: str, default: int) -> int:
        return self.parsed(name, int, default)

    def parsed(self, name: str, parse: Callable[[str], T], default: T) -> T:
        return next(reversed(self.each_parsed(name, parse)), default)

    def each_parsed(self, name: str, parse: Callable[[str], T]) -> list[T]:
        return self._read(name, self.every(name), parse)

    def with_number(self, name: str, before: str, number: int, after: str = "") -> list[Change]:
        """Set a number within a flag's value, between two patterns. Only a Deployment's can be set."""
        if self.program is None or not isinstance(self.program.source, Deployment):
            return []
        words = self.program.words
        pattern = rf"""(--{name}[=\s\0]+["']?{before})\d+(?={after})"""
        edited = re.sub(pattern, rf"\g<1>{number}", "\0".join(words.values())).split("\0")
        edits = [
            Edit("set", path, new) for path, new in zip(words, edited, strict=False) if new != words[path]
        ]
        return [Patch(self.program.source, tuple(edits))] * bool(edits)

    @property
    def cutoff(self) -> int:
        """Return the priority below which a pod is expendable."""
        return self.number("expendable-pods-priority-cutoff", -10)

    def is_before(self, minor: int) -> bool:
        return self.program is not None and self.program.is_before(1, minor)

    def _uses_of(self, name: str) -> list[_Use]:
        assert name in CLUSTER_AUTOSCALER_FLAGS, "a snapshot would not keep it"
        return self._uses.get(name, [])

    def _read(self, name: str, texts: Iterable[str], parse: Callable[[str], T]) -> list[T]:
        """Parse a flag's values. One that is filled in from the environment cannot be read."""
        parsed = []
        for text in (each for each in texts if "$" not in each):
            try:
                parsed.append(parse(text))
            except (ValueError, LookupError):
                assert self.program is not None
                source = self.program.source
                raise InputError(f"{source.origin}: {source.key}: cannot read --{name}={text}") from None
        return parsed


def _parse(arguments: Iterable[str]) -> Mapping[str, list[_Use]]:
    """Read `--name=value`, `--name value` and `--name`, also within a shell's command."""
    words = [re.sub("[\"']", "", word) for argument in arguments for word in _WORD.findall(argument)]
    uses = defaultdict(list)
    for word, following in zip(words, [*words[1:], "--"], strict=False):
        if word.startswith("--"):
            name, has_value, value = word[2:].partition("=")
            uses[name].append(_Use(value, value if has_value or following.startswith("--") else following))
    return uses
