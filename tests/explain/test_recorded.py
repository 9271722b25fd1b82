"""`explain` against the decisions of real schedulers."""

from tests.referee.recorded import cases_in, each, explain_case

CASES = cases_in("reports", "configs", "1.34", "drawn", "drawn-admission", "1.29-1.33", "1.35-1.36")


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


def check(result, case):
    expected = dict(case["expected"])
    if "scores" in expected:
        expected["scores"] = non_zero(expected["scores"])
    found = as_the_recorder_saw_it(result.pod, case)
    assert {field: found[field] for field in expected} == expected
    assert result.status == (0 if expected["outcome"] in ("Scheduled", "Preempts") else 1)


@each(case for case in CASES if "pod" in case)
def test_the_stored_pod_gets_the_real_decision(tmp_path, case):
    result = explain_case(tmp_path, case, "-o", "json")
    check(result, case)
    for node in result.pod["nodes"]:
        for verdict in node["filters"].values():
            # Each failure has evidence of ours, and not just upstream's words again.
            if verdict["verdict"] == "fail" and not verdict["reasons"][0].startswith(
                ("persistentvolumeclaim", "PVC")
            ):
                assert verdict["detail"] != ", ".join(verdict["reasons"])


@each(case for case in CASES if "pod" not in case or "source" in case or case["name"].startswith("admission"))
def test_the_manifest_gets_the_real_decision(tmp_path, case):
    check(explain_case(tmp_path, case, "-o", "json", as_written=True), case)
