"""A cluster whose pods stay packed answers as one that was given every pod."""

import gzip
import hashlib
import json
import random

import pytest

from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.snapshots import index
from kschedctl.snapshots.reader import open_cluster
from tests.explain.building import node, pod
from tests.referee.recorded import cases_in, explain_case
from tests.referee.scenarios.objects import annotate
from tests.running import kschedctl, saved
from tests.sources.layouts import as_zip

CASES = [case for case in cases_in("1.34", "drawn", "devices") if "pod" in case and not case.get("config")]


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
    dump = saved(tmp_path, "dump", [node("a", 4), pod("big", 3, on="a"), pod("new", 2)])
    kschedctl("snapshot", tmp_path / "saved", "--snapshot", dump)
    paths = [tmp_path / "saved", saved(tmp_path, "smaller", [pod("big", 1, on="a")])]
    paths = [str(path) for path in (paths if is_packed_first else reversed(paths))]
    result = kschedctl("explain", "new", "--snapshot", paths[0], "--snapshot", paths[1], "-o", "json")
    assert result.pod["outcome"] == ("Scheduled" if is_packed_first else "Unschedulable")
    assert sorted(obj.name for obj in open_cluster(paths).objects if type(obj) is Pod) == ["big", "new"]


def snapshot_of(folder, name, objects):
    kschedctl("snapshot", folder / name, "--snapshot", saved(folder, "dump", objects))
    return folder / name


def test_two_snapshots_in_one_archive_give_each_object_once(tmp_path):
    files = {f"{cpu}.ksched": snapshot_of(tmp_path, "saved", [node("a", cpu)]).read_bytes() for cpu in (1, 2)}
    (only,) = open_cluster([str(as_zip(files, tmp_path / "zip"))]).objects
    assert (type(only), only.allocatable["cpu"]) == (Node, 2000)


@pytest.mark.parametrize("name", ["a.json", "z.json"])
def test_a_loose_file_counts_over_a_snapshot_in_its_folder(tmp_path, name):
    (folder := tmp_path / "case").mkdir()
    snapshot_of(tmp_path, "case/m.ksched", [node("a", 4), pod("big", 3, on="a"), pod("new", 2)])
    saved(folder, name, [pod("big", 1, on="a")])
    assert kschedctl("explain", "new", "--snapshot", folder, "-o", "json").pod["outcome"] == "Scheduled"


def marked_in_a_drain(*files):
    sources = (word for file in files for word in ("--snapshot", file))
    pods = kschedctl("drain", "a", *sources, "-o", "json").json["pods"]
    return [each["name"] for each in pods if each["doNotDisrupt"]]


def test_a_drain_finds_the_one_replica_that_has_an_annotation(tmp_path, monkeypatch):
    cluster = [node("a", 1), node("b", 1)]
    cluster += [pod(f"web-{number}", "100m", on="a", owner="ReplicaSet/web") for number in range(3)]
    unmarked = snapshot_of(tmp_path, "unmarked", cluster)
    annotate(cluster[3], "karpenter.sh/do-not-disrupt", "true")
    with monkeypatch.context() as patch:  # an index need not list the annotations' keys
        patch.setattr(index, "_Index", lambda *fields, whole=index._Index: whole(*fields[:-1]))
        without_keys = snapshot_of(tmp_path, "without-keys", cluster)
    assert marked_in_a_drain(unmarked) == []
    assert marked_in_a_drain(snapshot_of(tmp_path, "marked", cluster)) == ["web-1"]
    assert marked_in_a_drain(without_keys) == ["web-1"]
    assert marked_in_a_drain(unmarked, saved(tmp_path, "later", [cluster[3]])) == ["web-1"]


def edited(folder, number, old, new):
    """A snapshot with one line changed, and with a checksum that agrees."""
    file = snapshot_of(folder, "saved", [node("a", 1), pod("new", 2)])
    lines = gzip.decompress(file.read_bytes()).splitlines(keepends=True)
    assert old in lines[number]
    lines[number] = lines[number].replace(old, new)
    members = [gzip.compress(lines[1]), gzip.compress(b"".join(lines[2:]))]
    sums = {"members": list(map(len, members)), "sha256": hashlib.sha256(b"".join(members)).hexdigest()}
    header = json.dumps(json.loads(lines[0]) | sums, separators=(",", ":")) + "\n"
    file.write_bytes(gzip.compress(header.encode()) + b"".join(members))
    return file


@pytest.mark.parametrize(
    ("old", "new"),
    [(b'"shape_of":[0]', b'"shape_of":[7]'), (b'"shapes":1', b'"shapes":0'), (b'"columns"', b"columns")],
)
def test_an_index_that_makes_no_sense_is_passed_over(tmp_path, old, new):
    result = kschedctl("explain", "new", "--snapshot", edited(tmp_path, 1, old, new), "-o", "json")
    assert result.pod["outcome"] == "Unschedulable"


DISAGREEMENTS = {
    "another name": (1, b'["new"]', b'["old"]'),
    "other particulars": (1, b'"particulars":[[', b'"particulars":[[7,'),
    "a pod that is not JSON": (3, b'"spec":{', b'"spec":'),
    "a pod without metadata": (3, b'"metadata"', b'"meta"'),
    "a pod that is not UTF-8": (3, b'"main"', b'"\xff"'),
}


@pytest.mark.parametrize("edit", DISAGREEMENTS.values(), ids=DISAGREEMENTS)
def test_an_index_that_disagrees_with_its_pods_is_an_error(tmp_path, edit):
    for command in (["explain", "-A"], ["snapshot", tmp_path / "converted"]):
        result = kschedctl(*command, "--snapshot", edited(tmp_path, *edit))
        assert (result.status, result.out) == (2, "")
        assert "this snapshot is damaged" in result.err
