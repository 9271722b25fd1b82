"""The fixes for recorded pods that got no node, checked by applying their JSON to the input."""

import pytest

from tests.explain.applying import applied, is_target
from tests.explain.fix_kinds import WRITTEN_CASES
from tests.referee.recorded import cases_in, each, explain_case

STUCK = [case for case in cases_in("reports", "1.34") if case["expected"]["outcome"] == "Unschedulable"]


@pytest.fixture(scope="module", params=["pod", "manifest"])
def form(request):
    """The pod as the API server stored it, or as its author wrote it."""
    return request.param


@pytest.fixture(scope="module")
def ask(form, tmp_path_factory):
    folder = tmp_path_factory.mktemp(form)

    def ask(case, changes=()):
        cluster, pod = applied(changes, case["cluster"], case.get(form) or case["manifest"])
        changed = case | {"cluster": cluster, form: pod}
        return explain_case(folder, changed, "-o", "json", as_written=form == "manifest").pod

    return ask


@pytest.fixture(scope="module")
def fixes(ask):
    return {case["name"]: ask(case)["fixes"] for case in [*STUCK, *WRITTEN_CASES]}


def test_most_pods_get_a_fix(fixes):
    assert sum(bool(fixes[case["name"]]) for case in STUCK) >= 0.85 * len(STUCK)


@each([*STUCK, *WRITTEN_CASES])
def test_a_fix_is_enough_and_each_of_its_changes_is_needed(ask, fixes, case):
    assert len(fixes[case["name"]]) <= 3
    for fix in fixes[case["name"]]:
        changes = fix["changes"]
        after = ask(case, changes)
        assert [after[key] for key in ("outcome", "node", "victims")] == [
            fix[key] for key in ("outcome", "node", "victims")
        ], fix["summary"]
        assert after["node"] in fix["bestNodes"]
        assert 1 <= len(changes) <= 3
        for index in range(len(changes) if len(changes) > 1 else 0):
            assert ask(case, changes[:index] + changes[index + 1 :])["node"] is None, fix["summary"]


def all_fixes(fixes):
    return [(case, fix) for case in [*STUCK, *WRITTEN_CASES] for fix in fixes[case["name"]]]


def test_an_added_node_is_a_copy_of_one_that_exists(fixes):
    def essence(node):
        labels = {key: v for key, v in node["metadata"]["labels"].items() if v != node["metadata"]["name"]}
        taints = [t for t in node["spec"].get("taints", ()) if not t["key"].startswith("node.kubernetes.io/")]
        return labels, taints, node["status"]["allocatable"]

    added = [(case, c["object"]) for case, fix in all_fixes(fixes) for c in fix["changes"] if "object" in c]
    assert added
    for case, new in added:
        nodes = [obj for obj in case["cluster"] if obj["kind"] == "Node"]
        assert essence(new) in map(essence, nodes)
        assert new["metadata"]["name"] not in (node["metadata"]["name"] for node in nodes)


def test_an_edit_of_one_value_ranks_above_dropping_a_rule_or_adding_a_node(fixes):
    def is_drastic(fix):
        return any(words in fix["summary"].lower() for words in ("drop ", "do without", "add a node"))

    def is_small(fix):
        starts_small = fix["summary"].startswith(
            ("Lower", "Correct", "Raise", "Tolerate", "Set ", "Uncordon")
        )
        return (
            starts_small and len(fix["changes"]) == 1 and " and " not in fix["summary"] and not fix["victims"]
        )

    mixed = [found for found in fixes.values() if any(map(is_drastic, found)) and any(map(is_small, found))]
    assert len(mixed) >= 20
    for found in mixed:
        order = [is_drastic(fix) for fix in found if is_drastic(fix) or is_small(fix)]
        assert order == sorted(order), [fix["summary"] for fix in found]


def test_no_fix_is_reckless_and_each_states_its_risk(fixes):
    for case, fix in all_fixes(fixes):
        assert fix["risk"], fix["summary"]
        operations = [op for change in fix["changes"] for op in change.get("patch", ())]
        tolerated = str([op["value"] for op in operations if "/tolerations" in op["path"]])
        assert "kubernetes.io/" not in tolerated
        for obj in case["cluster"]:
            key = f"{obj['metadata'].get('namespace')}/{obj['metadata']['name']}"
            deletions = (change for change in fix["changes"] if change["action"] == "delete")
            if obj["kind"] == "Pod" and (key in fix["victims"] or any(is_target(c, obj) for c in deletions)):
                owners = {owner["kind"] for owner in obj["metadata"].get("ownerReferences", ())}
                assert not owners & {"DaemonSet", "Node"}
