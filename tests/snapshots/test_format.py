"""The file format is a promise. version-1.ksched must never be made again."""

import gzip
import json
import random
import zlib
from datetime import datetime
from pathlib import Path

import pytest

from kschedctl.api.decoding import decode_value
from kschedctl.api.pod import Pod
from kschedctl.errors import InputError
from kschedctl.snapshots import index
from kschedctl.snapshots.reader import open_cluster
from tests.running import kschedctl, saved
from tests.sources.building import damaged, named
from tests.sources.layouts import as_zip

VERSION_1 = Path(__file__).with_name("version-1.ksched")
PACKED = VERSION_1.read_bytes()
TEXT = gzip.decompress(PACKED)


@pytest.fixture
def opened(tmp_path):
    def from_bytes(data):
        (tmp_path / "saved").write_bytes(data)
        return open_cluster([str(tmp_path / "saved")])

    return from_bytes


def content(inventory):
    return inventory.capture(), [(type(obj), obj.metadata, obj.document()) for obj in inventory.objects]


def with_header(**changes):
    first = zlib.decompressobj(31)
    header = json.loads(first.decompress(PACKED)) | changes
    return gzip.compress(json.dumps(header, separators=(",", ":")).encode() + b"\n") + first.unused_data


def test_version_1_opens_whole():
    inventory = open_cluster([str(VERSION_1)])
    assert [obj.document() for obj in inventory.objects] == list(map(json.loads, TEXT.splitlines()[2:]))
    assert (inventory.server_version, inventory.coverage.pod_namespaces) == (
        "v1.34.3",
        ["billing", "default", "kube-system"],
    )
    assert isinstance(inventory.read_at, datetime)
    assert [kind.__name__ for kind in inventory.refused_kinds] == ["PriorityClass"]


def test_version_1_gives_its_answer():
    result = kschedctl("explain", "db", "--snapshot", VERSION_1, "-o", "json")
    assert (result.pod["outcome"], result.pod["selfCheck"]["matches"]) == ("Unschedulable", True)
    assert result.json["config"] == "in ConfigMap kube-system/scheduler-config"


def test_the_index_shares_templates_and_says_what_the_documents_say(tmp_path):
    kschedctl("snapshot", tmp_path / "saved", "--demo")
    pods = [obj for obj in open_cluster([str(tmp_path / "saved")]).objects if type(obj) is Pod]
    assert len({id(pod.spec.containers) for pod in pods}) < len(pods)
    for pod in pods:
        whole = decode_value(Pod, pod.raw)
        assert (pod.metadata, pod.spec, pod.status) == (whole.metadata, whole.spec, whole.status)


def test_the_index_keeps_the_notation_of_equal_quantities(tmp_path):
    written = ["1Gi", "1073741824"]
    pods = [named("Pod", f"p{i}", spec={"overhead": {"memory": size}}) for i, size in enumerate(written)]
    kschedctl("snapshot", tmp_path / "saved", "--snapshot", saved(tmp_path, "dump", pods))
    assert [
        str(pod.spec.overhead["memory"]) for pod in open_cluster([str(tmp_path / "saved")]).objects
    ] == written


def test_a_release_with_another_model_of_pods_reads_the_documents(tmp_path, opened, monkeypatch):
    kschedctl("snapshot", tmp_path / "new", "--demo")
    before = content(opened(data := (tmp_path / "new").read_bytes()))
    monkeypatch.setattr(index, "_model", lambda: "another")
    monkeypatch.setattr(index, "_cells", None)
    assert content(opened(data)) == before


@pytest.mark.parametrize(
    "data",
    [
        TEXT,
        gzip.compress(TEXT),
        gzip.compress(PACKED),
        TEXT.replace(b"\n", b"\r\n"),
        TEXT.decode().encode("utf-16"),
        json.dumps(list(map(json.loads, TEXT.splitlines())), indent=2, sort_keys=True).encode(),
        with_header(later=1),
    ],
    ids=["unpacked", "packed again", "packed twice", "CRLF", "UTF-16", "through jq", "with a new field"],
)
def test_what_people_do_to_a_file(opened, data):
    assert content(opened(data)) == content(opened(PACKED))


def test_a_snapshot_in_a_zip(tmp_path, opened):
    assert content(opened(as_zip({"case.ksched": PACKED}, tmp_path / "zip").read_bytes())) == content(
        opened(PACKED)
    )


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (
            with_header(version=2, members="of another shape"),
            "has format version 2, and this kschedctl reads up to",
        ),
        (with_header(objects=99), "damaged .it has .* its 99 objects"),
        (with_header(objects=-300, members=[]), "damaged .header.objects: expected a whole number >= 0"),
        (with_header(members=7), "damaged .header.members: expected a list"),
        (PACKED[:-1], "damaged .it is cut short"),
        (PACKED[:400], "damaged .it is cut short"),
        (PACKED[:-40] + bytes(40), "damaged .its checksum does not match"),
        (TEXT[: TEXT.rindex(b"\n{")], "damaged .it has"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_trusted_is_refused(opened, data, words):
    with pytest.raises(InputError, match=words):
        opened(data)


def test_random_damage_never_changes_what_is_read(opened):
    rng, whole, refused = random.Random(1), content(opened(PACKED)), 0
    for _ in range(150):
        try:
            assert content(opened(damaged(PACKED, rng))) == whole
        except InputError:
            refused += 1
    assert refused > 100
