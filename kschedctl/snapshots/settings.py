"""The few flags and variables of a cluster's own programs that an answer reads, and a snapshot keeps."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import pairwise

from kschedctl.api.autoscaling import (
    CLUSTER_AUTOSCALER_FLAGS,
    CLUSTER_AUTOSCALER_SWITCHES,
    KARPENTER_VARIABLES,
)
from kschedctl.api.meta import Document
from kschedctl.api.paths import maps_in
from kschedctl.sources.withheld import MORE_FLAGS, MORE_VARIABLES

# For each program, a pattern for the names of the flags that are kept.
_FLAGS = {
    "cluster-autoscaler": "|".join(CLUSTER_AUTOSCALER_FLAGS),
    "kube-apiserver": "(en|dis)able-admission-plugins|etcd-servers",
    "kube-scheduler": r"leader-elect[\w-]*",
    "karpenter": "",
}
# It shows that the API server's flags are known. Its addresses are not needed for that.
_WITHOUT_VALUE = ("etcd-servers",)
# These never take their value from the next word.
_SWITCHES = {*CLUSTER_AUTOSCALER_SWITCHES, "leader-elect"}
_NO_VALUE = re.compile(r"-(?!\d)|\\")
_PROGRAM = re.compile("|".join(_FLAGS))
_WORD = re.compile(r"""[^\s"';]+""")


def settings_of(container: Document) -> Document:
    """Return what is to stand in place of a container's `command`, `args` and `env`."""
    parts = {
        key: part for key in ("command", "args") if isinstance(part := container.get(key), list) and part
    }
    start = container.get("image"), container.get("name"), parts.get("command"), parts.get("args", [])[:1]
    if not (found := _PROGRAM.search(str(start))):
        return {}
    kept = _kept_arguments(parts, found[0])
    variables = [each for each in maps_in(container, "env") if each.get("name") in KARPENTER_VARIABLES]
    if found[0] == "karpenter" and variables:
        kept["env"] = [*variables, MORE_VARIABLES]
    return kept


def _kept_arguments(parts: dict[str, list[object]], program: str) -> Document:
    """Keep each argument at its index, so that a patch made for the snapshot suits the cluster too."""
    words = [
        ((key, index), word)
        for key, part in parts.items()
        for index, argument in enumerate(part)
        for word in _WORD.findall(re.sub("=[\"']", "=", str(argument)))
    ]
    kept = defaultdict(list)
    for (place, word), (_, following) in pairwise([*words, (("", 0), "-")]):
        if text := _kept_word(word, following, program):
            kept[place].append(text)
    if not kept:
        return {}
    return {
        key: [*(" ".join(kept[key, index]) or MORE_FLAGS for index in range(len(part)))]
        + [MORE_FLAGS] * (part[-1] != MORE_FLAGS)
        for key, part in parts.items()
    }


def _kept_word(word: str, following: str, program: str) -> str | None:
    """Return the program's name, or a flag that is kept with its value, or else None."""
    name, has_value, _ = word.removeprefix("--").partition("=")
    if not word.startswith("--"):
        return program if word.endswith(program) and not has_value else None
    if not name or not re.fullmatch(_FLAGS[program], name):
        return None
    if name in _WITHOUT_VALUE:
        return f"--{name}"
    return word if has_value or name in _SWITCHES or _NO_VALUE.match(following) else f"{word}={following}"
