"""Whole processes, from start to exit."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

from tests.referee.control_plane import CLEAN_ENV

KSCHEDCTL = [sys.executable, "-m", "kschedctl"]
# A shared machine's speed swings, so a short run is repeated for about this long, and its best time counts.
_SECONDS_OF_REPEATS, _MOST_REPEATS = 25, 7


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def best_of(command, folder):
    costs = [once(command, folder)]
    while len(costs) < _MOST_REPEATS and sum(cost.seconds for cost in costs) < _SECONDS_OF_REPEATS:
        costs.append(once(command, folder))
    return min(costs)


def once(command, folder):
    start = time.monotonic()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, env=CLEAN_ENV)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise SystemExit(f"{' '.join(map(str, command))} ended with {process.returncode}")
    return Cost(time.monotonic() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
