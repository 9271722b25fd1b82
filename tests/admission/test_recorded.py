"""Admission against what real API servers stored or said."""

import pytest
from msgspec.structs import replace

from kschedctl.admission.admit import admit
from kschedctl.admission.field_errors import RejectedError
from kschedctl.admission.stored import as_stored
from kschedctl.admission.tolerations import without_redundant
from kschedctl.api.decoding import from_document
from kschedctl.api.pod import Pod
from kschedctl.api.versions import REFERENCE, behaviours_of, parse_version
from kschedctl.cluster.cluster import Cluster
from tests.referee.recorded import NAMES, cases_in, each, known_objects

CASES = [case for case in cases_in(*NAMES) if "manifest" in case]


def same_spec(ours, theirs):
    """`admit` keeps the redundant tolerations that a RuntimeClass drops, for the sake of their indexes."""
    return ours == theirs or (
        bool(ours.runtime_class_name)
        and replace(ours, tolerations=without_redundant(ours.tolerations)) == theirs
    )


def behaviours_in(case):
    # Newer schedulers were recorded against the reference API server.
    return behaviours_of(min(parse_version(case["kubernetesVersion"]), REFERENCE))


@each(case for case in CASES if "pod" in case)
def test_a_manifest_becomes_the_stored_pod_and_then_stays_as_it_is(case):
    objects, behaviours = known_objects(case["cluster"]), behaviours_in(case)
    cluster, stored = Cluster(objects), from_document(Pod, case["pod"])

    assert same_spec(admit(from_document(Pod, case["manifest"]), cluster, behaviours).spec, stored.spec)
    assert admit(stored, cluster, behaviours, stored=True).spec == stored.spec
    assert as_stored([*objects, stored], behaviours) == [*objects, stored]


@each(case for case in CASES if "pod" not in case)
def test_a_refusal_has_the_words_of_the_api_server(case):
    with pytest.raises(RejectedError) as refusal:
        admit(
            from_document(Pod, case["manifest"]), Cluster(known_objects(case["cluster"])), behaviours_in(case)
        )

    assert str(refusal.value) == case["expected"]["message"]
