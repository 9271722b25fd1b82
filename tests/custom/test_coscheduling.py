"""A gang lands whole or not at all."""

from pathlib import Path

import pytest

from tests.explain.building import explain, node, pod, workload
from tests.running import kschedctl, saved

CONFIG = "--config", Path(__file__).parents[2] / "examples/plugins/coscheduling.yaml"
LABEL = "scheduling.x-k8s.io/pod-group"
NODES = [node("n0"), node("n1"), node("n2")]


def group(name, least):
    metadata = {"name": name, "namespace": "default"}
    return {
        "apiVersion": "scheduling.x-k8s.io/v1alpha1",
        "kind": "PodGroup",
        "metadata": metadata,
        "spec": {"minMember": least},
    }


def gang(name, least, members=None):
    return [group(name, least), *(pod(f"{name}-{i}", "4", {LABEL: name}) for i in range(members or least))]


def placed(tmp_path, manifests):
    files = "--snapshot", saved(tmp_path, "c.json", NODES), "-f", saved(tmp_path, "m.json", manifests)
    return sorted(
        each["name"]
        for each in kschedctl("place", *files, *CONFIG, "-o", "json").json["pods"]
        if each["node"]
    )


@pytest.mark.parametrize(
    ("least", "members", "landed"), [(3, 3, 3), (4, 4, 0), (2, 5, 3), (3, 2, 0), (40, 40, 0)]
)
def test_it_lands_whole_or_not_at_all(tmp_path, least, members, landed):
    assert len(placed(tmp_path, gang("a", least, members))) == landed


def test_two_gangs_do_not_each_take_half(tmp_path):
    mixed = [each for pair in zip(gang("a", 2), gang("b", 2), strict=True) for each in pair]
    assert placed(tmp_path, mixed) == ["a-0", "a-1"]


def test_the_room_that_a_failed_gang_held_goes_to_others(tmp_path):
    assert placed(tmp_path, [*gang("a", 4), *gang("b", 3)]) == ["b-0", "b-1", "b-2"]


def test_explain_says_how_many_members_fit(tmp_path):
    short = explain(tmp_path, [*NODES, *gang("a", 5)], "a-1", *CONFIG)
    assert (short.status, "PodGroup default/a needs 5 members at once, and only 3 fit." in short.prose) == (
        1,
        True,
    )
    whole = explain(tmp_path, [*NODES, *gang("a", 3)], "a-1", *CONFIG)
    assert (whole.status, "needs 3 members at once, and that many fit." in whole.prose) == (0, True)


def test_explain_counts_all_the_replicas_of_a_manifest(tmp_path):
    manifests = [group("a", 4), workload("Deployment", "a", pod(cpu="4", labels={LABEL: "a"}), replicas=4)]
    assert "only 3 fit" in explain(tmp_path, NODES, "-f", saved(tmp_path, "m.json", manifests), *CONFIG).prose
