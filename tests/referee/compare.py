"""Put recorded cases to kschedctl; count them, and list where it differs from the real scheduler."""

import argparse
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from tests.referee.draw import read_cases
from tests.referee.features import features_of
from tests.referee.recorded import explain_case

COLUMNS = ("Agree", "Disagree", "Unrecordable")


def as_the_recorder_saw_it(pod, case):
    nodes = {node["name"]: node for node in pod["nodes"]}
    feasible = sorted(name for name, node in nodes.items() if node["feasible"])
    # The scheduler looks no further than a nominated node that fits.
    nominated = case.get("pod", {}).get("status", {}).get("nominatedNodeName")

    def rejected_by(plugin):
        verdicts = {name: node["filters"][plugin]["verdict"] for name, node in nodes.items()}
        # An error ends the attempt, so the recorder sees no node pass.
        return sorted(
            n for n, verdict in verdicts.items() if verdict == "fail" or "error" in verdicts.values()
        )

    return pod | {
        "bestNodes": sorted(pod["bestNodes"]),
        "victims": sorted(pod["victims"]),
        "feasible": [nominated] if nominated in feasible else feasible,
        "rejects": {plugin: rejected_by(plugin) for plugin in case["expected"].get("rejects", ())},
        "totals": {name: node["total"] for name, node in nodes.items() if node["total"] is not None},
        "scores": non_zero(
            {n: {p: s["weighted"] for p, s in node["scores"].items()} for n, node in nodes.items()}
        ),
    }


def non_zero(scores):
    return {
        (node, plugin): points for node, row in scores.items() for plugin, points in row.items() if points
    }


def answer(folder, case, *, as_written=False):
    gates = ["--feature-gates", case["featureGates"]] if case.get("featureGates") else []
    return explain_case(folder, case, *gates, "-o", "json", as_written=as_written)


def differences(result, case):
    """By field, the real scheduler's value and ours."""
    if not result.out:
        return {"error": (None, result.err)}
    real = dict(case["expected"])
    real["status"] = 0 if real["outcome"] in ("Scheduled", "Preempts") else 1
    if "scores" in real:
        real["scores"] = non_zero(real["scores"])
    ours = as_the_recorder_saw_it(result.pod, case) | {"status": result.status}
    return {field: (real[field], ours[field]) for field in real if real[field] != ours[field]}


def is_about_admission(case):
    return "pod" not in case or "source" in case or case["name"].startswith("admission")


def disagreement(case):
    """For the pod as stored, or else for its manifest. Empty if there is none."""
    with tempfile.TemporaryDirectory() as folder:
        if "pod" in case and (found := differences(answer(Path(folder), case), case)):
            return found
        return (
            differences(answer(Path(folder), case, as_written=True), case) if is_about_admission(case) else {}
        )


def table(heading, counts):
    yield f"| {heading} | {' | '.join(COLUMNS)} |"
    yield "|---" + "|--:" * len(COLUMNS) + "|"
    for name, row in counts.items():
        yield f"| {name} | {' | '.join(f'{row[column]:,}' for column in COLUMNS)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="what `draw` wrote")
    versions, features, total = defaultdict(Counter), defaultdict(Counter), Counter()
    for case in (case for path in parser.parse_args().files for case in read_cases(path)):
        found = {} if "unrecordable" in case else disagreement(case)
        for field, (real, ours) in found.items():
            print(f"{case['kubernetesVersion']} {case['name']}: {field}\n  real: {real}\n  ours: {ours}")
        verdict = "Unrecordable" if "unrecordable" in case else "Disagree" if found else "Agree"
        for row in (total, versions[case["kubernetesVersion"]], *(features[f] for f in features_of(case))):
            row[verdict] += 1
    print(*table("Version", dict(sorted(versions.items())) | {"All": total}), "", sep="\n")
    print(*table("Feature", dict(sorted(features.items()))), sep="\n")
    return 1 if total["Disagree"] or not total["Agree"] else 0


if __name__ == "__main__":
    raise SystemExit(main())
