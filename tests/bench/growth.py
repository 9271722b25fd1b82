"""How time and memory grow from 500 to 5,000 nodes, as a Markdown table. It asserts nothing."""

import argparse
import tempfile
from pathlib import Path
from statistics import mean, median

from tests.bench.runs import RUNS, prepare
from tests.bench.timing import once

_ROUNDS = 5
_GROWING = ["snapshot", "fits", "pending", "preempts", "replicas", "triage", "drain", "diff", "raw"]


def growth(command, small, large):
    """The machine's speed drifts, so a large run is set against the small ones just before and after it."""
    before, big, after = once(command, small), once(command, large), once(command, small)
    return big.seconds / mean([before.seconds, after.seconds]), big.megabytes / before.megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=_GROWING, default=_GROWING)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        prepare(small, 500)
        prepare(large, 5000)
        print("| Run | Time | Its range | Memory |\n|---|--:|--:|--:|")
        for name in options.only:
            times, memories = zip(*(growth(RUNS[name], small, large) for _ in range(_ROUNDS)), strict=True)
            spread = f"{min(times):.1f} to {max(times):.1f}"
            print(f"| {name} | {median(times):.1f} | {spread} | {median(memories):.1f} |", flush=True)


if __name__ == "__main__":
    main()
