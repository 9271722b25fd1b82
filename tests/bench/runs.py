"""The commands that are timed, and the folder that they run in."""

import compileall
import multiprocessing
import sys
from pathlib import Path

from tests.bench.clusters import uniform
from tests.bench.files import write
from tests.bench.timing import KSCHEDCTL, once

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


def prepare(folder, nodes, cluster=uniform):
    """What the folder already holds is kept."""
    compileall.compile_dir(ROOT / "kschedctl", quiet=1)  # as installing does
    if not (folder / "cluster.yaml").exists():
        # Elsewhere, since a child's peak memory starts from its parent's.
        with multiprocessing.Pool(1) as pool:
            pool.apply(write, (folder, nodes, cluster))
    if not (folder / "cluster.ksched").exists():
        once(RUNS["snapshot"], folder)
