"""Times whole runs of kschedctl on a synthetic cluster, and prints a Markdown table. It asserts nothing."""

import argparse
import tempfile
from pathlib import Path

from tests.bench.clusters import uniform, varied
from tests.bench.files import NEW_PODS
from tests.bench.runs import RUNS, prepare
from tests.bench.timing import best_of


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--varied", action="store_true", help="small workloads, DaemonSets and StatefulSets")
    parser.add_argument("--only", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--folder", type=Path, help="where to keep the cluster between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        prepare(folder, options.nodes, varied if options.varied else uniform)
        print("| Run | Seconds | Peak MB | Pods/s |\n|---|--:|--:|--:|")
        seconds = {}
        for name in filter(options.only.__contains__, RUNS):
            seconds[name], memory = best_of(RUNS[name], folder)
            places = name in ("replicas", "distinct", "singles") and "fits" in seconds
            rate = f"{NEW_PODS / (seconds[name] - seconds['fits']):,.0f}" if places else ""
            print(f"| {name} | {seconds[name]:.2f} | {memory:,.0f} | {rate} |", flush=True)


if __name__ == "__main__":
    main()
