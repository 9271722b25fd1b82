"""Reduce each disagreement in a recording to a small case, asking the real scheduler at every step."""

import argparse
import copy
import functools
import json
import operator
from pathlib import Path

from tests.referee.compare import disagreement
from tests.referee.control_plane import running
from tests.referee.draw import append_case, attempt, read_cases, scenario_named

# The scheduler walks Go maps, so by accident a scenario may allow it several answers.
REPEATS = 5
# An object is not itself without these.
IDENTITY = ("apiVersion", "kind", "metadata", "name", "namespace", "containers", "nodeName", "startTime")


def without(scenario, paths):
    smaller = copy.deepcopy(scenario)
    for *parents, last in sorted(paths, reverse=True):  # later items first, so that indices hold
        del functools.reduce(operator.getitem, parents, smaller)[last]
    return smaller


def objects_of(scenario):
    # A namespace or class that a pod names would only get the scenario refused.
    kept = ("Namespace", "PriorityClass", "RuntimeClass")
    # Of several named nodes that are missing, old schedulers report any one.
    rules = json.dumps(scenario["manifest"])
    return [
        ("cluster", index)
        for index, obj in enumerate(scenario["cluster"])
        if obj["kind"] not in kept and not (obj["kind"] == "Node" and f'"{obj["metadata"]["name"]}"' in rules)
    ]


def fields_of(scenario):
    def below(value, path, depth):
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            if key not in IDENTITY:
                yield (*path, key)
                yield from below(value[key], (*path, key), depth - 1) if depth else ()

    yield from [("config",)] if scenario.get("config") else ()
    yield from below(scenario["manifest"]["spec"], ("manifest", "spec"), 1)


def shrink(scenario, still_fails):
    """Drops objects in ever smaller batches, and then parts of the pod, while `still_fails` holds."""
    size = len(objects_of(scenario))
    while size:
        size, start = (size + 1) // 2, 0
        while batch := objects_of(scenario)[start : start + size]:
            if still_fails(smaller := without(scenario, batch)):
                scenario = smaller
            else:
                start += size
        size -= size == 1
    index = 0
    while batch := list(fields_of(scenario))[index : index + 1]:
        if still_fails(smaller := without(scenario, batch)):
            scenario = smaller
        else:
            index += 1
    return scenario


def smallest_case(plane, scenario, fields):
    """It must differ in one of the same fields, or the search could drift to another fault."""
    failing = []

    def still_fails(candidate):
        if not any(obj["kind"] == "Node" for obj in candidate["cluster"]):
            return False  # the recorder would wait in vain for a decision
        case = attempt(plane, candidate)
        if fails := "expected" in case and bool(fields & disagreement(case).keys()):
            failing.append((candidate, case))
        return fails

    if still_fails(scenario):
        shrink(scenario, still_fails)
    # Shrinking can itself make room for a second answer.
    stable = (case for each, case in reversed(failing) if not other_answer(plane, each, case["expected"]))
    return next(stable, None)


def other_answer(plane, scenario, first):
    answers = (attempt(plane, scenario).get("expected", first) for _ in range(REPEATS))
    return next((answer for answer in answers if answer != first), None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="folder with etcd and the kube-* programs")
    parser.add_argument("--out", type=Path, required=True, help="the .jsonl.gz file to add small cases to")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="default: every case of this version")
    parser.add_argument("--feature-gates", default="", help="as given to `draw`")
    parser.add_argument("file", type=Path, help="what `draw` wrote; scenarios with two answers get marked")
    args = parser.parse_args()
    with running(args.bin, args.feature_gates) as plane:
        for case in read_cases(args.file):
            setting = case["kubernetesVersion"], case.get("featureGates", "")
            is_wanted = setting == (plane.version(), plane.gates) and case["name"] in (
                args.only or [case["name"]]
            )
            if not (is_wanted and "expected" in case and (found := disagreement(case))):
                continue
            scenario = scenario_named(case["name"])
            if other := other_answer(plane, scenario, first := case.pop("expected")):
                append_case(args.file, case | {"unrecordable": "two answers", "answers": [first, other]})
                print(f"{case['name']}: the real scheduler has two answers", flush=True)
            elif small := smallest_case(plane, scenario, found.keys()):
                append_case(args.out, small)
                print(
                    f"{case['name']}: {len(case['cluster'])} objects to {len(small['cluster'])}", flush=True
                )


if __name__ == "__main__":
    main()
