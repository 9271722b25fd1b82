"""Scheduling a pod without the plugins that made no difference for like pods before it."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from kschedctl.framework.cycle import Cycle
from kschedctl.framework.interface import EXTENSION_POINTS, FilterPlugin, Plugin, PreScorePlugin, ScorePlugin
from kschedctl.framework.profile import Profile
from kschedctl.framework.result_cache import ShapeCache
from kschedctl.framework.schedule_one import Attempt, Outcome, schedule_one
from kschedctl.framework.scoring import Scoring, extremes

Points = frozenset[type[Plugin]]


def schedule_replica(cycle: Cycle, shape: ShapeCache | None, *, preempt: bool) -> Attempt:
    """Decide as `schedule_one` does, with fewer plugins. A failure is run again in full, for its message."""
    if shape is not None:
        lean = shape.lean or _lean(cycle.profile, shape)
        attempt = schedule_one(cycle.restarted(lean), shape, preempt=False)
        if attempt.outcome is Outcome.SCHEDULED:
            if shape.lean is None and attempt.scoring is not None:
                _learn(attempt, attempt.scoring, shape)
                shape.lean = _lean(cycle.profile, shape)
            return attempt
    return schedule_one(cycle, shape, preempt=preempt)


def _learn(attempt: Attempt, scoring: Scoring, shape: ShapeCache) -> None:
    cycle = attempt.cycle
    for plugin, cache in shape.plugins.items():
        if cache.idle is not None:
            continue
        verdicts, is_fixed = attempt.filtering.alone.get(plugin.name), not plugin.reads_its_pods
        filters = verdicts is not None and not (is_fixed and verdicts.ok.all())
        ranks = plugin.name in scoring.plugins
        if ranks and is_fixed and isinstance(plugin, ScorePlugin):
            lowest, highest = extremes(cache.scores(plugin, cycle, shape.replica))
            ranks = lowest < highest
        if plugin.name in cycle.skipped_filters and not ranks:
            cache.idle = frozenset(EXTENSION_POINTS.values())
        else:
            cache.idle = frozenset(
                [FilterPlugin] * (not filters) + [PreScorePlugin, ScorePlugin] * (not ranks)
            )


def _lean(profile: Profile, shape: ShapeCache) -> Profile:
    return _without(profile, tuple((each, cache.idle) for each, cache in shape.plugins.items() if cache.idle))


@lru_cache(maxsize=256)
def _without(profile: Profile, idle: tuple[tuple[Plugin, Points], ...]) -> Profile:
    points = dict(idle)
    busy = {
        point: [plugin for plugin in plugins if point not in points.get(plugin, ())]
        for point, plugins in profile.plugins.items()
    }
    # A profile without any scorer looks at fewer nodes.
    return replace(profile, plugins=busy) if busy.get(ScorePlugin) else profile
