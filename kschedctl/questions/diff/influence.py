"""Why a setting that differs changes little or nothing."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median_low

import numpy as np

from kschedctl.config.differences import Setting
from kschedctl.framework.schedule_one import MIN_NODES_TO_FIND, Attempt
from kschedctl.framework.scoring import Scoring
from kschedctl.phrases import counted, listed


@dataclass
class _Record:
    # Whether it ruled out any node, and in how many decisions it scored the nodes unequally under A and B.
    filters: bool = False
    votes: list[int] = field(default_factory=lambda: [0, 0])
    # Under B: its weight, and for each decision that it lost the weight that would have won it.
    weight: int = 0
    needed: list[int] = field(default_factory=list)
    # The points by which each other plugin outvoted it.
    rivals: Counter[str] = field(default_factory=Counter)


class Influence:
    """Watches what the plugins whose settings differ do in each decision."""

    def __init__(self, settings: Sequence[Setting]) -> None:
        self._settings = settings
        self._words = {word for each in settings for word in _words(each)}
        self._records: dict[str, _Record] = defaultdict(_Record)
        self._profiles: set[str] = set()

    def watch(self, side: int, attempt: Attempt) -> None:
        self._profiles.add(attempt.cycle.profile.name)
        for name in self._words.intersection(attempt.filtering.alone):
            verdicts = attempt.filtering.alone[name]
            self._records[name].filters |= verdicts is not None and not verdicts.ok.all()
        if (scoring := attempt.scoring) is None:
            return
        for name in self._words.intersection(scoring.plugins):
            record, scores = self._records[name], scoring.plugins[name].normalized
            record.votes[side] += bool(scores.min() < scores.max())
            if side:
                _count_loss(record, name, scoring)

    def remarks(self, nodes: int, plugins: Collection[str], *, has_effect: bool) -> Iterator[str]:
        """Yield a sentence for each setting that has no effect here. `plugins` are all that there are."""
        for setting in self._settings:
            words = _words(setting)
            plugin = next((word for word in words if word in plugins), None)
            if words[0] == "profiles" and len(words) > 1 and words[1] not in self._profiles:
                yield f"No pod here uses the profile {words[1]}."
            elif words[-1] == "percentageOfNodesToScore" and nodes < MIN_NODES_TO_FIND:
                yield f"percentageOfNodesToScore has no effect below {MIN_NODES_TO_FIND} nodes."
            elif plugin is not None:
                yield from self._of_plugin(plugin, setting, has_effect)

    def _of_plugin(self, name: str, setting: Setting, has_effect: bool) -> Iterator[str]:
        record, words = self._records[name], _words(setting)
        is_about_scores = "score" in words or "scoringStrategy" in words
        if "filter" in words and not record.filters:
            yield f"{name} rules out no node for any pod here, so filtering by it changes nothing."
        elif is_about_scores and not any(record.votes):
            yield f"{name} scores all nodes alike for every pod here, so its scoring changes nothing."
        elif (
            is_about_scores
            and record.needed
            and (not has_effect or 2 * len(record.needed) >= record.votes[1])
        ):
            strategy = next(
                (each.b for each in self._settings if each.path.endswith(f"{name}.scoringStrategy.type")),
                None,
            )
            first, half = min(record.needed), median_low(record.needed)
            more = f", and wins half of them at {half:,}" if half > first else ""
            yield (
                f"{strategy or name} at weight {record.weight} is outvoted in {len(record.needed):,} of "
                f"{counted(record.votes[1], 'decision')}, mostly by "
                f"{listed(each for each, _ in record.rivals.most_common(2))}. "
                f"It starts to win at a weight of {first:,} for {name}{more}."
            )


def _words(setting: Setting) -> list[str]:
    """Split a path. A profile's name, in brackets, stays whole."""
    return re.findall(r"(?<=\[)[^\]]+|[^.\[\]]+", setting.path)


def _count_loss(record: _Record, name: str, scoring: Scoring) -> None:
    """Note the least weight at which a plugin would get a node that it scores higher than the winner."""
    own = scoring.plugins[name]
    record.weight, rest = own.weight, scoring.totals - own.weighted
    winners = np.flatnonzero(scoring.totals == scoring.totals.max())
    winner = winners[own.normalized[winners].argmax()]
    if not len(better := np.flatnonzero(own.normalized > own.normalized[winner])):
        return
    weights = (rest[winner] - rest[better]) // (own.normalized[better] - own.normalized[winner]) + 1
    record.needed.append(int(weights.min()))
    favourite = better[weights.argmin()]
    for other, scores in scoring.plugins.items():
        if (lead := int(scores.weighted[winner] - scores.weighted[favourite])) > 0:
            record.rivals[other] += lead
