"""Draw seeded scenarios and record what the real kube-scheduler decides for them."""

import argparse
import gzip
import json
import random
from collections import Counter
from pathlib import Path

from tests.referee.control_plane import ApiError, running
from tests.referee.record import record
from tests.referee.scenarios import FAMILIES

# Upstream reaches these by walking Go maps, so a scenario may allow several answers by accident.
RECORDED_TWICE = ("Preempts", "Rejected")


def scenarios(families, seed, count):
    for family in families:
        for index in range(count):
            # The name is the seed, so a case is the same whatever else is drawn with it.
            name = f"{family}-s{seed}-{index:03}"
            yield {"name": name, **FAMILIES[family](random.Random(name))}


def stable_case(plane, scenario):
    case = record(plane, scenario)
    first = case["expected"]
    if first["outcome"] in RECORDED_TWICE and (second := record(plane, scenario)["expected"]) != first:
        raise RuntimeError(f"two answers: {first} and {second}")
    return {"name": scenario["name"], **case}


def write_cases(path, cases):
    lines = "".join(json.dumps(case, separators=(",", ":")) + "\n" for case in cases)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(lines.encode(), mtime=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="folder with etcd and the kube-* programs")
    parser.add_argument("--out", type=Path, required=True, help="the .jsonl.gz file to write")
    parser.add_argument("--family", nargs="+", choices=FAMILIES, default=list(FAMILIES), help="default: all")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=10, help="scenarios per family")
    args = parser.parse_args()
    cases, failed = [], 0
    with running(args.bin) as plane:
        for scenario in scenarios(args.family, args.seed, args.count):
            try:
                cases.append(stable_case(plane, scenario))
            except (ApiError, RuntimeError, TimeoutError) as error:
                failed += 1
                print(f"{scenario['name']}: NOT RECORDED: {error}", flush=True)
            else:
                print(f"{scenario['name']}: {cases[-1]['expected']['outcome']}", flush=True)
    write_cases(args.out, cases)
    outcomes = Counter(case["expected"]["outcome"] for case in cases)
    print(*(f"{count} {outcome}" for outcome, count in outcomes.most_common()), f"{failed} failed", sep=", ")
    return 1 if failed else 0


if __name__ == "__main__":
    raise SystemExit(main())
