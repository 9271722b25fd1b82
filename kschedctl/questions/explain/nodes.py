"""Each plugin's verdict and score for a node."""

from __future__ import annotations

from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from kschedctl.api.maps import FrozenMap
from kschedctl.cluster.arrays import Ints, ints, without_repeats
from kschedctl.framework.diagnosis import Diagnosis
from kschedctl.framework.interface import ScorePlugin
from kschedctl.framework.schedule_one import Attempt
from kschedctl.framework.status import Code
from kschedctl.questions.explain.records import NodeReport, Score, Verdict

T = TypeVar("T")
_PASS, _SKIP = Verdict("pass"), Verdict("skip")


class NodeReporter:
    def __init__(self, attempt: Attempt, diagnosis: Diagnosis) -> None:
        self._attempt, self._diagnosis = attempt, diagnosis
        self._feasible = attempt.filtering.feasible
        alone, unasked = attempt.filtering.alone, attempt.filtering.unasked
        self._usual = {name: _SKIP if verdicts is None else _PASS for name, verdicts in alone.items()}
        # The plugins that do not say the same of all nodes.
        self._varying = [
            name for name, each in alone.items() if each and (name in unasked or not each.ok.all())
        ]
        self._maps: dict[FrozenMap[Any], FrozenMap[Any]] = {}
        scored = attempt.scoring.nodes.tolist() if attempt.scoring else []
        self._position = dict(zip(scored, range(len(scored)), strict=True))

    @cached_property
    def ranking(self) -> Ints:
        """Order the feasible nodes by total, then the others nearest miss first."""
        scoring = self._attempt.scoring
        by_total = scoring.nodes[np.argsort(-scoring.totals, kind="stable")] if scoring else ints(())
        rest = [group.nodes for group in self._diagnosis.groups]
        order = np.concatenate([self._attempt.tied, by_total, *rest])
        return without_repeats(order, len(self._feasible))

    def report(self, node: int, *, with_facts: bool = False) -> NodeReport:
        filters = self._shared(
            self._usual | {plugin: self._verdict(plugin, node) for plugin in self._varying}
        )
        scores = self._shared(self._scores(node, with_facts))
        total = sum(score.weighted for score in scores.values()) if node in self._position else None
        name = self._attempt.cycle.cluster.nodes[node].name
        return NodeReport(name, bool(self._feasible[node]), total, filters, scores)

    def _shared(self, by_plugin: dict[str, T]) -> FrozenMap[T]:
        """Return the one map with these entries. A report on every node for every pod has millions."""
        made = FrozenMap(by_plugin)
        return self._maps.setdefault(made, made)

    def _verdict(self, plugin: str, node: int) -> Verdict:
        verdicts, unasked = self._attempt.filtering.alone[plugin], self._attempt.filtering.unasked.get(plugin)
        if verdicts is None or (unasked is not None and unasked[node]):
            return _SKIP
        if (status := verdicts[node]).code is Code.SUCCESS:
            return _PASS
        causes = (c for c in self._diagnosis.causes if plugin in c.by_plugin and c.by_plugin[plugin][node])
        detail = "; ".join(cause.describe(ints([node])) for cause in causes)
        return Verdict("fail" if status.rejects else "error", status.reasons, detail or status.message)

    def _scores(self, node: int, with_facts: bool) -> dict[str, Score]:
        scoring, cycle = self._attempt.scoring, self._attempt.cycle
        if scoring is None or (position := self._position.get(node)) is None:
            return {}
        plugins = cycle.profile.at(ScorePlugin) if with_facts else ()
        facts = {
            each.name: each.explain_score(cycle, node) for each in plugins if each.name in scoring.plugins
        }
        return {
            name: Score(
                int(scores.raw[position]),
                int(scores.normalized[position]),
                scores.weight,
                facts.get(name, ""),
            )
            for name, scores in scoring.plugins.items()
        }
