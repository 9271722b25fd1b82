"""Whether a dry run's ending hangs on what a real cluster leaves to chance."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from kschedctl.api.caveats import Caveat, CaveatCode
from kschedctl.framework.sampling import TieBreaker
from kschedctl.phrases import counted
from kschedctl.plugins.registry import has_foreign_code
from kschedctl.questions.endings import Ending
from kschedctl.simulation.simulation import Simulation
from kschedctl.simulation.timing import Timing

# A run in which no pod ever lacked a node gets the fewer draws. All together may cost so many units of work.
_FEW_DRAWS, _MANY_DRAWS, _MOST_WORK = 4, 36, 1500


def affordable_draws(simulation: Simulation, workloads: int) -> int:
    """Return how many more runs like the one just made may be drawn. Call it before that one is undone."""
    if any(map(has_foreign_code, simulation.profiles.values())):  # it may be slow, or have effects
        return 0
    work = (simulation.queue.attempts + 4 * workloads) * (1 + len(simulation.cluster.nodes) // 500)
    return min(_MOST_WORK // max(work, 1), _MANY_DRAWS)


def tie_caveats(
    simulation: Simulation, run: Callable[[], Ending], ours: Ending, draws: int, is_tight: bool
) -> Iterator[Caveat]:
    """Run the question again under drawn ties and timings, and yield a caveat if one ends otherwise."""
    for seed in range(1, draws + 1):
        if seed > _FEW_DRAWS and not is_tight:
            return
        with simulation.trial() as queue:
            simulation.timing, simulation.tie_breaker, simulation.progress = (
                Timing(seed),
                TieBreaker(seed),
                None,
            )
            other = run()
            is_tight |= queue.setbacks > 0
        if difference := _difference(ours, other):
            yield Caveat(
                CaveatCode.TIE, f"The ending depends on ties and timing. Just as well, {difference}."
            )
            return


def _difference(ours: Ending, other: Ending) -> str:
    verdict = f"it could {'fail' if other.fails else 'succeed'}" * (other.fails != ours.fails)
    for mine, theirs in zip(ours.tallies, other.tallies, strict=False):
        for name in {**mine, **theirs}:
            if name not in mine or name not in theirs:
                return verdict or f"{name} could {'be spared' if name in mine else 'lose pods'}"
            if (here := mine[name]) != (there := theirs[name]):
                what, now, then = next(
                    (w, a, b)
                    for w, a, b in zip(("running", "", "updated"), here, there, strict=True)
                    if a != b
                )
                pods = counted(then or 0, f"{what} pod".strip())
                count = f"{name} {'would' if verdict else 'could'} end with {pods}, not {now:,}"
                return f"{verdict}: {count}" if verdict else count
    if ours.is_blocked != other.is_blocked:
        return f"{'a' if other.is_blocked else 'no'} budget could block it"
    return verdict
