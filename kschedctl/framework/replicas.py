"""Scheduling a replica with only the plugins that made a difference for the one before it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from kschedctl.framework.cycle import Cycle
from kschedctl.framework.interface import (
    FilterPlugin,
    Plugin,
    PreFilterPlugin,
    PreScorePlugin,
    Reads,
    ScorePlugin,
)
from kschedctl.framework.profile import Profile
from kschedctl.framework.reuse import Results
from kschedctl.framework.schedule_one import Attempt, Outcome, schedule_one
from kschedctl.framework.scoring import Scoring


def schedule_replica(cycle: Cycle, *, preempt: bool) -> Attempt:
    """Ranks the nodes as `schedule_one` does. A failure is run again in full, for its message."""
    if (results := cycle.results) is None:
        return schedule_one(cycle, preempt=preempt)
    if results.lean is not None:
        profile, state = results.lean
        attempt = schedule_one(replace(cycle, profile=profile, state=dict(state)), preempt=False)
        if attempt.outcome is Outcome.SCHEDULED:
            return attempt
    attempt = schedule_one(cycle, preempt=preempt)
    if attempt.scoring is not None:
        results.lean = _lean_profile(attempt, attempt.scoring, results), dict(cycle.state)
    return attempt


def _lean_profile(attempt: Attempt, scoring: Scoring, results: Results) -> Profile:
    cycle, profile = attempt.cycle, attempt.cycle.profile

    def has_no_effect(plugin: FilterPlugin) -> bool:
        verdicts, reads = attempt.filtering.alone[plugin.name], results.reads(plugin, cycle)
        if verdicts is None:
            return reads is not Reads.ANYTHING
        return reads is Reads.NODE and bool(verdicts.ok.all())

    def ranks_none(plugin: ScorePlugin) -> bool:
        if (reads := results.reads(plugin, cycle)) is Reads.ANYTHING or plugin.name not in scoring.plugins:
            return reads is not Reads.ANYTHING
        return reads is Reads.NODE and not np.ptp(results.fixed_scores(plugin, cycle))

    filters = {each for each in profile.at(FilterPlugin) if has_no_effect(each)}
    scorers = {each for each in profile.at(ScorePlugin) if ranks_none(each)}
    if len(scorers) == len(profile.at(ScorePlugin)):  # a profile without any looks at fewer nodes
        scorers.clear()
    idle: dict[type[Plugin], set[FilterPlugin] | set[ScorePlugin]] = {
        PreFilterPlugin: {plugin for plugin in filters if plugin.name in cycle.skipped_filters},
        FilterPlugin: filters,
        PreScorePlugin: scorers,
        ScorePlugin: scorers,
    }
    busy = {point: [each for each in profile.at(point) if each not in idle[point]] for point in idle}
    return replace(profile, plugins={**profile.plugins, **busy})
