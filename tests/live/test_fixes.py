"""Fixes of every kind, put before the real kube-scheduler."""

import pytest

from tests.explain.applying import applied
from tests.explain.fix_kinds import KINDS, WRITTEN_CASES, kinds_of
from tests.live.staging import staged
from tests.referee.record import owning_pod
from tests.referee.recorded import cases_in, explain_case

FIXES_OF_A_KIND = 2


def can_be_replayed(case):
    """Other pending pods would race the pod, and a new pod has no status and owns no claims."""
    waits = any(obj["kind"] == "Pod" and not obj["spec"].get("nodeName") for obj in case["cluster"])
    owns = any(owning_pod(obj) == case["manifest"]["metadata"]["name"] for obj in case["cluster"])
    return not waits and not owns and not case["manifest"].get("status")


@pytest.fixture(scope="module")
def chosen(tmp_path_factory):
    """For each kind, its fixes with their cases. No fix is used twice, and the rarest kind gets it."""
    folder, offered = tmp_path_factory.mktemp("cases"), {kind: [] for kind in KINDS}
    recorded = cases_in("reports", "1.34", "drawn")
    stuck = [case for case in recorded if case["expected"]["outcome"] == "Unschedulable"]
    for case in filter(can_be_replayed, [*WRITTEN_CASES, *stuck]):
        for fix in explain_case(folder, case, "-o", "json", as_written=True).pod["fixes"]:
            for kind in kinds_of(fix):
                offered[kind].append((case, fix))
    chosen, used = {}, set()
    for kind in sorted(KINDS, key=lambda kind: len(offered[kind])):
        chosen[kind] = [pair for pair in offered[kind] if id(pair[1]) not in used][:FIXES_OF_A_KIND]
        used.update(id(fix) for _, fix in chosen[kind])
    return chosen


def test_at_least_fifty_fixes_are_tried_and_no_kind_is_left_out(chosen):
    assert sum(map(len, chosen.values())) >= 50
    assert [kind for kind in KINDS if not chosen[kind]] == []


@pytest.mark.parametrize("kind", KINDS)
def test_the_real_scheduler_does_what_the_fix_promises(plane, chosen, kind):
    assert chosen[kind]
    for case, fix in chosen[kind]:
        cluster, manifest = applied(fix["changes"], case["cluster"], case["manifest"])
        with staged(plane, cluster, case.get("config")) as stage:
            outcome, node = stage.decision(stage.create(manifest))
        promised = fix["bestNodes"] if fix["outcome"] == "Scheduled" else [fix["node"]]
        assert (outcome, node) in [(fix["outcome"], each) for each in promised], (
            case["name"],
            fix["summary"],
        )
