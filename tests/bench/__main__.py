"""Times whole runs of kschedctl on a synthetic cluster, and prints a Markdown table. It asserts nothing."""

import argparse
import compileall
import multiprocessing
import sys
import tempfile
from pathlib import Path

from tests.bench.clusters import uniform, varied
from tests.bench.files import NEW_PODS, write
from tests.bench.timing import KSCHEDCTL, best_of

ROOT = Path(__file__).parents[2]
SAVED = "--snapshot cluster.ksched"
OURS = {
    "snapshot": "snapshot cluster.ksched --snapshot cluster.json",
    "help": "--help",
    "demo": "explain --demo -A",
    "fits": f"explain -f fits.json {SAVED}",
    "pending": f"explain -f pending.json {SAVED}",
    "preempts": f"explain -f preempts.json {SAVED}",
    "replicas": f"place -f workloads.json {SAVED}",
    "distinct": f"place -f distinct.json {SAVED}",
    "singles": f"place -f singles.json {SAVED}",
    "triage": f"explain -A {SAVED} --snapshot queue.json",
    "drain": f"drain -l topology.kubernetes.io/zone=zone-0 {SAVED}",
    "diff": f"diff default {ROOT / 'examples/configs/bin-packing.yaml'} {SAVED}",
    "raw": "explain -f fits.json --snapshot cluster.json",
    "yaml": "explain -f fits.json --snapshot cluster.yaml",
}
PYYAML = "import yaml; yaml.load(open('cluster.yaml', 'rb').read(), yaml.CSafeLoader)"
PARSERS = {
    "orjson": "import orjson; orjson.loads(open('cluster.json', 'rb').read())",
    "pyyaml": PYYAML,
    "pyyaml-gc": f"gc.enable(); {PYYAML}",
}
RUNS = {name: [*KSCHEDCTL, *line.split()] for name, line in OURS.items()} | {
    name: [sys.executable, "-c", f"import gc, os; gc.disable(); {code}; os._exit(0)"]
    for name, code in PARSERS.items()
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--varied", action="store_true", help="small workloads, DaemonSets and StatefulSets")
    parser.add_argument("--only", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--folder", type=Path, help="where to keep the cluster between runs")
    options = parser.parse_args()
    compileall.compile_dir(ROOT / "kschedctl", quiet=1)  # as installing does
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        if not (folder / "cluster.yaml").exists():
            # Elsewhere, since a child's peak memory starts from its parent's.
            with multiprocessing.Pool(1) as pool:
                pool.apply(write, (folder, options.nodes, varied if options.varied else uniform))
        wanted = {*options.only, *["snapshot"] * (not (folder / "cluster.ksched").exists())}
        print("| Run | Seconds | Peak MB | Pods/s |\n|---|--:|--:|--:|")
        seconds = {}
        for name in filter(wanted.__contains__, RUNS):
            seconds[name], memory = best_of(RUNS[name], folder)
            places = name in ("replicas", "distinct", "singles") and "fits" in seconds
            rate = f"{NEW_PODS / (seconds[name] - seconds['fits']):,.0f}" if places else ""
            print(f"| {name} | {seconds[name]:.2f} | {memory:,.0f} | {rate} |", flush=True)


if __name__ == "__main__":
    main()
