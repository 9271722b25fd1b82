"""Draw seeded scenarios and record what the real kube-scheduler decides for them."""

import argparse
import gzip
import json
import random
from pathlib import Path

from tests.referee.control_plane import ApiError, running
from tests.referee.record import record
from tests.referee.scenarios import ALL_FAMILIES, FAMILIES


def scenario_named(name):
    """The name is the seed, so a case is the same whatever else is drawn with it."""
    return {"name": name, **ALL_FAMILIES[name.rsplit("-", 2)[0]](random.Random(name))}


def scenarios(families, seed, count):
    """Families take turns, so that a run that is cut short has some of each."""
    return (scenario_named(f"{family}-s{seed}-{index:03}") for index in range(count) for family in families)


def attempt(plane, scenario):
    """A case, or the scenario with the reason why the real scheduler gave no answer."""
    try:
        return record(plane, scenario)
    except (ApiError, RuntimeError, TimeoutError) as error:
        setting = {"kubernetesVersion": plane.version(), "featureGates": plane.gates}
        return {**scenario, **setting, "unrecordable": str(error)}


def identity(case):
    return case["kubernetesVersion"], case.get("featureGates", ""), case["name"]


def read_cases(path):
    """A later line about the same scenario replaces an earlier one."""
    with gzip.open(path) as lines:
        return list({identity(case): case for case in map(json.loads, lines)}.values())


def append_case(path, case):
    """As a gzip member of its own, so that the file is whole whenever the run ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(gzip.compress(json.dumps(case, separators=(",", ":")).encode() + b"\n", mtime=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="folder with etcd and the kube-* programs")
    parser.add_argument("--out", type=Path, required=True, help="the .jsonl.gz file to add to")
    parser.add_argument(
        "--family", nargs="+", choices=ALL_FAMILIES, default=list(FAMILIES), help="default: all but devices"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=10, help="scenarios per family")
    parser.add_argument("--feature-gates", default="", help="for the API server and the scheduler")
    args = parser.parse_args()
    done = set(map(identity, read_cases(args.out) if args.out.exists() else []))
    with running(args.bin, args.feature_gates) as plane:
        for scenario in scenarios(args.family, args.seed, args.count):
            if (plane.version(), plane.gates, scenario["name"]) not in done:
                append_case(args.out, case := attempt(plane, scenario))
                outcome = case["expected"]["outcome"] if "expected" in case else "NOT RECORDED"
                print(f"{case['name']}: {outcome} {case.get('unrecordable', '')}".rstrip(), flush=True)


if __name__ == "__main__":
    main()
