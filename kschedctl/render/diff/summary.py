"""The sentence that a diff leads with, and the figures that sum up its runs."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import mean

from kschedctl.phrases import counted, listed
from kschedctl.questions.diff.comparison import Diff
from kschedctl.questions.diff.judgement import Effect, Standing, Topic


def headline(diff: Diff) -> str:
    if not diff.settings:
        return "A and B are the same config"
    if not diff.runs_a:
        return f"A and B differ in {counted(len(diff.settings), 'setting')}"
    judgement = diff.judgement
    if (standing := judgement.standing) is Standing.NOISE:
        changes = counted(len(diff.changes), "decision changes", "decisions change")
        return f"B is within the noise of A{f', though {changes}' * bool(diff.changes)}"
    gains, losses = (
        [_phrase(each, len(diff.runs_a)) for each in judgement.effects if each.is_gain is is_gain]
        for is_gain in (True, False)
    )
    if judgement.newly_stuck:
        losses.insert(0, f"cannot roll {listed(judgement.newly_stuck, 1)}")
    main, rest = (gains, losses) if standing is Standing.BETTER else (losses, gains)
    but = f", {'but' if standing is Standing.BETTER else 'though it'} {listed(rest, len(rest))}"
    return f"B is {standing}: it {listed(main, len(main))}{but * bool(rest)}"


def figure(value: float) -> str:
    """Write a mean, with a decimal only where whole numbers would hide a difference."""
    return f"{value:,.0f}" if value == round(value) or value >= 100 else f"{value:.1f}"


def spread_of(values: Sequence[float]) -> str:
    middle = figure(mean(values))
    return middle if min(values) == max(values) else f"{middle} ({min(values):,.0f}-{max(values):,.0f})"


def _so_many(value: float, noun: str) -> str:
    return f"{figure(value)} {noun}{'s' * (figure(value) != '1')}"


def _phrase(effect: Effect, runs: int) -> str:
    def instead(noun: str) -> str:
        return f"{_so_many(effect.b, noun)} instead of {figure(effect.a)}"

    match effect.topic:
        case Topic.PODS if effect.runs:
            return f"places {'more' if effect.is_gain else 'fewer'} pods in {effect.runs} of {runs} runs"
        case Topic.PODS:
            return (
                f"places {_so_many(abs(effect.a - effect.b), 'more pod' if effect.is_gain else 'fewer pod')}"
            )
        case Topic.NODES:
            return f"uses {instead('node')}"
        case Topic.GPUS:
            return f"strands {instead('GPU')}"
        case Topic.ZONES if effect.is_gain:
            return f"spreads {counted(round(effect.a), 'more workload')} over zones"
        case Topic.ZONES:
            return f"puts all replicas of {counted(round(effect.b), 'workload')} in one zone"
    return f"preempts {instead('pod')}"
