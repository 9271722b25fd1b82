"""Times whole runs of kschedctl on a synthetic cluster, and prints a Markdown table. It asserts nothing."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.bench.clusters import write

PACKING = Path(__file__).parents[2] / "examples/configs/bin-packing.yaml"
BARE_PARSE = (
    "import gc, orjson, os; gc.disable(); orjson.loads(open('cluster.json', 'rb').read()); os._exit(0)"
)
SAVED = "--snapshot cluster.ksched"
RUNS = {
    "snapshot": "snapshot cluster.ksched --snapshot cluster.json",
    "help": "--help",
    "demo": "explain --demo -A",
    "raw": "explain -f fits.json --snapshot cluster.json",
    "fits": f"explain -f fits.json {SAVED}",
    "pending": f"explain -f pending.json {SAVED}",
    "preempts": f"explain -f preempts.json {SAVED}",
    "triage": f"explain -A {SAVED} --snapshot queue.json",
    "replicas": f"place -f workloads.json {SAVED}",
    "distinct": f"place -f distinct.json {SAVED}",
    "drain": f"drain -l topology.kubernetes.io/zone=zone-0 {SAVED}",
    "diff": f"diff default {PACKING} {SAVED}",
    "orjson": None,
}


def measure(arguments, folder):
    """Wall seconds and peak megabytes."""
    start = time.monotonic()
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise SystemExit(f"{' '.join(arguments)} ended with {process.returncode}")
    return time.monotonic() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--replicas", type=int, default=50, help="of each running workload")
    parser.add_argument("--only", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--folder", type=Path, help="where to keep the cluster between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        if not (folder / "cluster.json").exists():
            write(folder, options.nodes, options.replicas)
        wanted = {*options.only, *["snapshot"] * (not (folder / "cluster.ksched").exists())}
        print("| Run | Seconds | MB |\n|---|--:|--:|")
        for name, line in RUNS.items():
            if name in wanted:
                seconds, memory = measure(
                    ["-m", "kschedctl", *line.split()] if line else ["-c", BARE_PARSE], folder
                )
                print(f"| {name} | {seconds:.2f} | {memory:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
