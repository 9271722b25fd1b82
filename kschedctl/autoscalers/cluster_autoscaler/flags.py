"""cluster-autoscaler's flags. A managed cluster hides them, and then the defaults are assumed."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from kschedctl.api.autoscaling import CLUSTER_AUTOSCALER_FLAGS, CLUSTER_AUTOSCALER_SWITCHES
from kschedctl.api.changes import Change, Edit, Patch
from kschedctl.api.controllers import Deployment
from kschedctl.autoscalers.programs import Program
from kschedctl.errors import InputError

T = TypeVar("T")
_WORD = re.compile(r"""(?:[^\s"';\\]|\\\S|"[^"]*"|'[^']*')+""")
_TRUTH = dict.fromkeys(("1", "t", "true", ""), True) | dict.fromkeys(("0", "f", "false"), False)


class Flags:
    def __init__(self, program: Program | None) -> None:
        self.program = program
        self._values = _parse(program.words.values() if program else ())

    def every(self, name: str) -> list[str]:
        assert name in CLUSTER_AUTOSCALER_FLAGS, "a snapshot would not keep it"
        return self._values.get(name, [])

    def text(self, name: str, default: str = "") -> str:
        return next(reversed(self.every(name)), default)

    def is_on(self, name: str, *, default: bool = False) -> bool:
        assert name in CLUSTER_AUTOSCALER_SWITCHES
        return self.parsed(name, lambda text: _TRUTH[text.lower()], default)

    def number(self, name: str, default: int) -> int:
        return self.parsed(name, int, default)

    def parsed(self, name: str, parse: Callable[[str], T], default: T) -> T:
        return next(reversed(self.each_parsed(name, parse)), default)

    def each_parsed(self, name: str, parse: Callable[[str], T]) -> list[T]:
        """Parse a flag's values. One that is filled in from the environment cannot be read."""
        parsed = []
        for text in (each for each in self.every(name) if "$" not in each):
            try:
                parsed.append(parse(text))
            except (ValueError, LookupError):
                assert self.program is not None
                source = self.program.source
                raise InputError(f"{source.origin}: {source.key}: cannot read --{name}={text}") from None
        return parsed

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


def _parse(arguments: Iterable[str]) -> Mapping[str, list[str]]:
    """Read `--name=value`, `--name value` and `--name`, also within a shell's command."""
    words = [re.sub("[\"']", "", word) for argument in arguments for word in _WORD.findall(argument)]
    values = defaultdict(list)
    for word, following in zip(words, [*words[1:], "--"], strict=False):
        if word.startswith("--"):
            name, has_value, value = word[2:].partition("=")
            stands_alone = has_value or name in CLUSTER_AUTOSCALER_SWITCHES or following.startswith("--")
            values[name].append(value if stands_alone else following)
    return values
