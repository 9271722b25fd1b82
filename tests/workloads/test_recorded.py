"""Admission against what real API servers stored or said."""

import gzip
import json
from pathlib import Path

import pytest

from kschedctl.api.kinds import find_kind, from_document
from kschedctl.api.pod import Pod
from kschedctl.api.versions import REFERENCE, behaviours_of, parse_version
from kschedctl.cluster.cluster import Cluster
from kschedctl.workloads.admission import RejectedError, admit
from kschedctl.workloads.stored import as_stored
from tests.workloads.comparing import same_spec


def recorded():
    for path in sorted((Path(__file__).parents[1] / "referee/cases").glob("*.jsonl.gz")):
        yield from (case for case in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()))


CASES = [case for case in recorded() if "manifest" in case]


def each(cases):
    return pytest.mark.parametrize("case", list(cases), ids=lambda c: f"{c['kubernetesVersion']}-{c['name']}")


def objects_of(case):
    kinds = ((find_kind(obj["apiVersion"], obj["kind"]), obj) for obj in case["cluster"])
    return [from_document(kind, obj) for kind, obj in kinds if kind]


def behaviours_in(case):
    # Newer schedulers were recorded against the reference API server.
    return behaviours_of(min(parse_version(case["kubernetesVersion"]), REFERENCE))


@each(case for case in CASES if "pod" in case)
def test_a_manifest_becomes_the_stored_pod_and_then_stays_as_it_is(case):
    objects, behaviours = objects_of(case), behaviours_in(case)
    cluster, stored = Cluster(objects), from_document(Pod, case["pod"])

    assert same_spec(admit(from_document(Pod, case["manifest"]), cluster, behaviours).spec, stored.spec)
    assert admit(stored, cluster, behaviours, stored=True).spec == stored.spec
    assert as_stored([*objects, stored], behaviours) == [*objects, stored]


@each(case for case in CASES if "pod" not in case)
def test_a_refusal_has_the_words_of_the_api_server(case):
    with pytest.raises(RejectedError) as refusal:
        admit(from_document(Pod, case["manifest"]), Cluster(objects_of(case)), behaviours_in(case))

    assert str(refusal.value) == case["expected"]["message"]
