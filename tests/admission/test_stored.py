"""What a hand-written snapshot's pods are given, and what is left alone."""

import pytest

from kschedctl.admission.stored import as_stored
from kschedctl.api.decoding import from_document
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.api.policy import PriorityClass
from kschedctl.api.versions import REFERENCE, behaviours_of

LIMITED = [{"resources": {"limits": {"cpu": "2"}}}]
SPREAD = [{"topologyKey": "zone", "labelSelector": {}, "matchLabelKeys": ["app"]}]


def pod(uid="", **spec):
    return from_document(
        Pod, {"metadata": {"name": "web", "uid": uid, "labels": {"app": "web"}}, "spec": spec}
    )


def priority_class(name, value, **fields):
    return from_document(PriorityClass, {"metadata": {"name": name}, "value": value, **fields})


def stored(*objects):
    return as_stored(list(objects), behaviours_of(REFERENCE))


def test_a_limit_stands_in_for_a_missing_request():
    (web,) = stored(pod(containers=LIMITED))
    assert web.spec.containers[0].resources.requests == {"cpu": 2000}


def test_a_pod_on_the_host_network_takes_its_container_ports():
    (web,) = stored(pod(hostNetwork=True, containers=[{"ports": [{"containerPort": 53}]}]))
    assert [(port.host_port, port.protocol) for port in web.spec.containers[0].ports] == [(53, "TCP")]


@pytest.mark.parametrize(
    ("spec", "priority"),
    [
        pytest.param({"priorityClassName": "high"}, 1000, id="from its class"),
        pytest.param({}, 5, id="from the default class"),
        pytest.param(
            {"priorityClassName": "system-node-critical"}, 2_000_001_000, id="from a built-in class"
        ),
        pytest.param({"priorityClassName": "high", "priority": 7}, 7, id="a stated one is kept"),
        pytest.param({"priorityClassName": "gone"}, 0, id="a missing class is no refusal"),
    ],
)
def test_priority(spec, priority):
    web, *_ = stored(
        pod(**spec), priority_class("high", 1000), priority_class("usual", 5, globalDefault=True)
    )
    assert web.priority == priority


def test_label_keys_are_merged_into_the_selector_once():
    (web,) = stored(*stored(pod(topologySpreadConstraints=SPREAD)))
    (requirement,) = web.spec.topology_spread_constraints[0].label_selector.requirements
    assert str(requirement) == "app=web"


def test_a_pod_with_a_uid_keeps_the_selector_that_its_api_server_gave_it():
    (web,) = stored(pod(uid="1", topologySpreadConstraints=SPREAD))
    assert web.spec.topology_spread_constraints[0].label_selector.is_empty


def test_other_kinds_and_pods_from_a_real_dump_are_not_touched():
    objects = [from_document(Node, {"metadata": {"name": "a"}}), pod(uid="1", priority=0, containers=LIMITED)]
    assert stored(*objects) == objects


def test_a_completed_pod_still_has_its_document_as_written():
    written = pod(containers=LIMITED)
    assert stored(written)[0].document() == written.document()


def test_replicas_keep_their_own_node_and_volumes():
    replicas = stored(*(pod(containers=LIMITED, nodeName=name, volumes=[{"name": name}]) for name in "ab"))
    assert [(web.spec.node_name, web.spec.volumes[0].name) for web in replicas] == [("a", "a"), ("b", "b")]
