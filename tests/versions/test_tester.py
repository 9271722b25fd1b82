"""The differential tester's own parts, with no control plane."""

import copy

from tests.referee.compare import disagreement
from tests.referee.draw import append_case, read_cases, scenario_named
from tests.referee.recorded import cases_in
from tests.referee.shrink import shrink


def test_a_name_always_draws_the_same_scenario():
    first, again, other = map(scenario_named, ["one-key-s1-000", "one-key-s1-000", "one-key-s1-001"])
    assert first == again
    assert first["cluster"] != other["cluster"]


def test_a_single_wrong_score_is_a_disagreement():
    case = copy.deepcopy(next(each for each in cases_in("drawn") if each["expected"].get("scores")))
    assert disagreement(case) == {}
    next(iter(case["expected"]["scores"].values()))["NodeResourcesFit"] += 1
    assert list(disagreement(case)) == ["scores"]


def test_the_shrinker_keeps_only_what_the_fault_needs():
    scenario = scenario_named("one-key-s1-000")
    needed = [next(obj for obj in scenario["cluster"] if obj["kind"] == kind) for kind in ("Node", "Pod")]

    def still_fails(candidate):
        has_objects = all(obj in candidate["cluster"] for obj in needed)
        return has_objects and bool(candidate["manifest"]["spec"].get("topologySpreadConstraints"))

    small = shrink(scenario, still_fails)
    assert [obj for obj in small["cluster"] if obj["kind"] in ("Node", "Pod")] == needed
    assert set(small["manifest"]["spec"]) == {"containers", "topologySpreadConstraints"}
    assert len(small["manifest"]["spec"]["topologySpreadConstraints"]) == 1


def test_a_later_line_replaces_an_earlier_one_about_the_same_scenario(tmp_path):
    lines = [
        {"name": "a", "kubernetesVersion": v, "turn": turn} for turn, v in enumerate(["1.29", "1.30", "1.29"])
    ]
    for line in lines:
        append_case(tmp_path / "cases.jsonl.gz", line)
    assert read_cases(tmp_path / "cases.jsonl.gz") == [lines[2], lines[1]]
