"""A progress bar on standard error, for a long run on a terminal."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

_QUIET_SECONDS = 1.0


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int], None] | None]:
    """Yields what to call after each step, with the number of steps known to be left."""
    if not sys.stderr.isatty():
        yield None
        return
    start, done = time.monotonic(), 0
    with ExitStack() as stack:

        @cache
        def bar() -> Callable[..., None]:
            from rich.console import Console
            from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

            columns = label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
            shown = stack.enter_context(Progress(*columns, console=Console(stderr=True), transient=True))
            task = shown.add_task(label)
            return lambda **counts: shown.update(task, **counts)

        def step(left: int) -> None:
            nonlocal done
            done += 1
            if time.monotonic() - start > _QUIET_SECONDS:
                bar()(completed=done, total=done + left if left else None)

        yield step
