"""Small pieces of English that every layer's sentences share."""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Iterable, Sized
from datetime import timedelta


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[str], limit: int = 3, last: str = "and") -> str:
    """Join items as `a, b and c`, or as `a, b, c and 4 more`."""
    names = list(items)
    if len(names) > limit + 1:
        names[limit:] = [f"{len(names) - limit:,} more"]
    return f" {last} ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def quoted(text: str) -> str:
    """Quote text as Go's %q does for the names and values that occur in Kubernetes objects."""
    return json.dumps(text, ensure_ascii=False)


def sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else text + "."


def near_miss(wanted: str, known: Iterable[str]) -> str | None:
    """Return the known word that `wanted` is probably a misspelling of, or None."""
    typed = wanted.casefold()
    by_fold = {word.casefold(): word for word in sorted(known) if word != wanted}
    if re.search(r"\d$|[\d-][a-z]$", typed):  # us-east-1b is a sibling of us-east-1a, not a typo
        by_fold = {fold: word for fold, word in by_fold.items() if fold == typed or fold[:-1] != typed[:-1]}
    close = difflib.get_close_matches(typed, by_fold, n=2, cutoff=0.75)
    if not close:  # in a short word, two swapped letters fall below the cutoff
        swaps = {typed[:i] + typed[i + 1] + typed[i] + typed[i + 2 :] for i in range(len(typed) - 1)}
        meant = [word for fold, word in by_fold.items() if fold in swaps and word.isalpha()]
        return meant[0] if len(meant) == 1 else None
    # zone-d beside zone-a and zone-b is another zone, not a typo.
    ratios = {difflib.SequenceMatcher(None, word, typed).ratio() for word in close}
    return by_fold[close[0]] if len(ratios) == len(close) else None


def did_you_mean(wanted: str, known: Iterable[str]) -> str:
    """Return a clause that suggests a near miss, to append to a message, or "" if there is none."""
    guess = near_miss(wanted, known)
    return f"; did you mean {quoted(guess)}?" if guess else ""


def aggregated(messages: Iterable[str]) -> str:
    """Join several error messages into one, as Kubernetes does."""
    distinct = list(dict.fromkeys(messages))
    return distinct[0] if len(distinct) == 1 else f"[{', '.join(distinct)}]"


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def they_have(nodes: Sized) -> str:
    return "the node has" if len(nodes) == 1 else "the nodes have"


def clipped(text: str, most: int = 300) -> str:
    """Put somebody's message on one line, and cut it if it would fill the screen."""
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[:most]}..."


def roughly(length: timedelta) -> str:
    """Write a length of time as `45s`, `50m` or `3h`."""
    seconds = max(int(length.total_seconds()), 0)
    units = (("d", 86400), ("h", 3600), ("m", 60))
    return next((f"{seconds // size}{unit}" for unit, size in units if seconds >= 2 * size), f"{seconds}s")


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
