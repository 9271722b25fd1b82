"""How much a pod takes from a node."""

import random

import pytest

from kschedctl.admission.totals import container_total
from kschedctl.api.decoding import from_document
from kschedctl.api.pod import Pod
from kschedctl.api.requests import Accounting, pod_requests, sizing


def asking(**requests):
    return {"requests": requests}


def container(cpu, **fields):
    return {"name": "main", "resources": asking(cpu=f"{cpu}m"), **fields}


def sidecar(cpu):
    return container(cpu, restartPolicy="Always")


def pod(*containers, status=None, **spec):
    spec["containers"] = containers
    return from_document(Pod, {"metadata": {"name": "web"}, "spec": spec, "status": status})


def requests(of, **accounting):
    return pod_requests(sizing(of), Accounting(**accounting))


@pytest.mark.parametrize(
    ("init", "cpu"),
    [
        pytest.param([], 300, id="containers add up"),
        pytest.param([container(299), container(299)], 300, id="init containers do not"),
        pytest.param([container(301)], 301, id="a large init container sets the peak"),
        pytest.param([sidecar(50)], 350, id="a sidecar runs beside the containers"),
        pytest.param([sidecar(50), container(400)], 450, id="and beside later init containers"),
        pytest.param([container(400), sidecar(50)], 400, id="but not beside earlier ones"),
    ],
)
def test_the_peak_over_a_pods_life(init, cpu):
    assert requests(pod(container(100), container(200), initContainers=init)) == {"cpu": cpu}


def test_each_resource_has_a_peak_of_its_own():
    web = pod(container(100), initContainers=[{"resources": asking(cpu="50m", memory="1Ki")}])
    assert requests(web) == {"cpu": 100, "memory": 1024}


def test_fractions_of_a_byte_are_rounded_after_adding():
    assert requests(pod(*[{"resources": asking(memory="400m")}] * 2)) == {"memory": 1}


@pytest.mark.parametrize(("pod_level", "cpu"), [(True, 1010), (False, 110)])
def test_pod_level_requests_replace_the_sum_and_overhead_comes_on_top(pod_level, cpu):
    web = pod(container(100), resources=asking(cpu=1), overhead={"cpu": "10m"})
    assert requests(web, pod_level=pod_level) == {"cpu": cpu}


def test_scoring_fills_in_a_missing_request_but_not_a_zero():
    assert requests(pod(container(0), {}), non_zero=True) == {"cpu": 100, "memory": 400 * 2**20}


@pytest.mark.parametrize(
    ("wanted", "reason", "counts", "cpu"),
    [
        pytest.param(100, "", True, 200, id="a shrinking pod holds what it has"),
        pytest.param(300, "Deferred", True, 300, id="a growing pod holds what it wants"),
        pytest.param(300, "Infeasible", True, 200, id="unless it can never have it"),
        pytest.param(100, "", False, 100, id="older versions read only the spec"),
    ],
)
def test_resizing(wanted, reason, counts, cpu):
    status = {
        "containerStatuses": [container(200)],
        "conditions": [{"type": "PodResizePending", "reason": reason}],
    }
    assert requests(pod(container(wanted), status=status), resize_status=counts) == {"cpu": cpu}


def test_scheduler_and_admission_both_find_the_peak_of_a_played_out_start():
    rng = random.Random(1)
    for _ in range(300):
        init = [(rng.choice([container, sidecar]), rng.randrange(500)) for _ in range(rng.randrange(5))]
        main, running, moments = rng.randrange(500), 0, []
        for role, cpu in [*init, (container, main)]:
            moments.append(running + cpu)
            running += cpu if role is sidecar else 0
        web = pod(container(main), initContainers=[role(cpu) for role, cpu in init])
        assert requests(web) == container_total(web.spec, "requests") == {"cpu": max(moments)}
