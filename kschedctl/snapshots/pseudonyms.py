"""Made-up words that replace a cluster's real ones, and sort as those do.

Names are replaced word by word, so that `web-5d9c` still starts with the name of `web`. Ties are broken
by name, so the order must hold too. A pseudonym depends only on the word's rank, and reveals nothing else.
"""

from __future__ import annotations

import re
from collections.abc import Container
from itertools import product
from string import ascii_lowercase, digits

_WORD = re.compile(r"[^\W_]+")
# These mean something to Kubernetes, or name its programs. A single digit is a StatefulSet's ordinal.
# A pseudonym starts as the last of them that its word reaches says, so that it sorts right among them.
_INITIALS = {digit: digit for digit in digits} | {
    ":": "aa",
    "autoscaler": "b",
    "cluster": "cm",
    "default": "e",
}
_INITIALS |= {"karpenter": "km", "kube": "n", "scheduler": "sm", "system": "t"}


class Pseudonyms:
    """A table of pseudonyms. Until `assign` is called, it only collects words and returns texts unchanged."""

    def __init__(self) -> None:
        self._words: dict[str, str] = {}
        self._texts: dict[str, str] = {}
        self._is_assigned = False

    def of(self, text: str, kept: Container[str] = ()) -> str:
        if not self._is_assigned:
            self._words.update(dict.fromkeys(_WORD.findall(text), ""))
            self._texts[text] = ""
            return text
        if not kept and (known := self._texts.get(text)):
            return known
        return _WORD.sub(lambda word: word[0] if word[0] in kept else self._words[word[0]], text)

    def knows(self, text: str) -> bool:
        return text in self._texts

    def assign(self) -> None:
        width = 2
        while len(ascii_lowercase) ** width < len(self._words):
            width += 1
        for word, letters in zip(sorted(self._words), product(ascii_lowercase, repeat=width), strict=False):
            first = [letter for bound, letter in _INITIALS.items() if bound <= word][-1]
            self._words[word] = word if word in _INITIALS else first + "".join(letters)
        self._is_assigned = True
        self._texts = {text: self.of(text) for text in self._texts}
