"""A cluster whose pods stay packed answers as one that was given every pod."""

import random

import pytest

from kschedctl.api.pod import Pod
from kschedctl.snapshots.reader import open_cluster
from tests.referee.recorded import cases_in, explain_case
from tests.running import kschedctl, saved

CASES = [case for case in cases_in("1.34", "drawn", "devices") if "pod" in case and not case.get("config")]


def node(name, cpu):
    status = {"allocatable": {"cpu": cpu, "pods": 9}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": status}


def pod(name, cpu, on=""):
    spec = {"nodeName": on, "containers": [{"name": "c", "resources": {"requests": {"cpu": cpu}}}]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}


@pytest.mark.parametrize("seed", range(40))
def test_a_recorded_case_has_the_answer_of_its_dump(tmp_path, seed):
    case = random.Random(seed).choice(CASES)
    expected = explain_case(tmp_path, case, "-o", "json").pod
    kschedctl("snapshot", tmp_path / "saved", "--snapshot", tmp_path / "cluster.json")
    meta, version = case["pod"]["metadata"], case["kubernetesVersion"]
    question = "explain", meta["name"], "-n", meta["namespace"], "--kubernetes-version", version
    assert kschedctl(*question, "--snapshot", tmp_path / "saved", "-o", "json").pod == expected


@pytest.mark.parametrize("is_packed_first", [True, False])
def test_of_two_pods_with_one_name_the_later_counts(tmp_path, is_packed_first):
    dump = saved(tmp_path, "dump", [node("a", 4), pod("big", 3, "a"), pod("new", 2)])
    kschedctl("snapshot", tmp_path / "saved", "--snapshot", dump)
    paths = [tmp_path / "saved", saved(tmp_path, "smaller", [pod("big", 1, "a")])]
    paths = [str(path) for path in (paths if is_packed_first else reversed(paths))]
    result = kschedctl("explain", "new", "--snapshot", paths[0], "--snapshot", paths[1], "-o", "json")
    assert result.pod["outcome"] == ("Scheduled" if is_packed_first else "Unschedulable")
    assert sorted(obj.name for obj in open_cluster(paths).objects if type(obj) is Pod) == ["big", "new"]
