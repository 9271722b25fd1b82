"""Draw seeded scenarios and record what the real kube-scheduler decides for them."""

import argparse
import gzip
import json
import random
from pathlib import Path

from tests.referee.control_plane import ApiError, running
from tests.referee.record import record
from tests.referee.scenarios import FAMILIES


def scenarios(families, seed, count):
    # Families take turns, so that a run that is cut short has some of each.
    for index in range(count):
        for family in families:
            # The name is the seed, so a case is the same whatever else is drawn with it.
            name = f"{family}-s{seed}-{index:03}"
            yield {"name": name, **FAMILIES[family](random.Random(name))}


def attempt(plane, scenario):
    """A case, or the scenario with the reason why the real scheduler gave no answer."""
    try:
        return record(plane, scenario)
    except (ApiError, RuntimeError, TimeoutError) as error:
        return {**scenario, "kubernetesVersion": plane.version(), "unrecordable": str(error)}


def read_cases(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def append_case(path, case):
    """As a gzip member of its own, so that the file is whole whenever the run ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(gzip.compress(json.dumps(case, separators=(",", ":")).encode() + b"\n", mtime=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="folder with etcd and the kube-* programs")
    parser.add_argument("--out", type=Path, required=True, help="the .jsonl.gz file to add to")
    parser.add_argument("--family", nargs="+", choices=FAMILIES, default=list(FAMILIES), help="default: all")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=10, help="scenarios per family")
    args = parser.parse_args()
    earlier = read_cases(args.out) if args.out.exists() else []
    with running(args.bin) as plane:
        done = {case["name"] for case in earlier if case["kubernetesVersion"] == plane.version()}
        for scenario in scenarios(args.family, args.seed, args.count):
            if scenario["name"] not in done:
                append_case(args.out, case := attempt(plane, scenario))
                outcome = case["expected"]["outcome"] if "expected" in case else "NOT RECORDED"
                print(f"{case['name']}: {outcome} {case.get('unrecordable', '')}".rstrip(), flush=True)


if __name__ == "__main__":
    main()
