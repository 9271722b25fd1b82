"""Device claims before the real scheduler, read from the live API."""

import random

import pytest

from tests.devices.building import GPU_CLASS, claim, gpu_node, trainer
from tests.live.staging import staged
from tests.referee.compare import disagreement
from tests.referee.record import record
from tests.referee.scenarios.devices import devices
from tests.running import kschedctl


@pytest.mark.parametrize("seed", range(3))
def test_a_drawn_scenario_gets_the_real_decision(plane, seed):
    name = f"devices-live-{seed}"
    case = record(plane, {"name": name, **devices(random.Random(name))})
    assert disagreement(case) == {}


def test_a_device_that_the_real_scheduler_gave_out_is_seen_to_be_held(plane):
    other = claim()
    other["metadata"]["name"] = "other"
    first = trainer("first")
    first["spec"]["resourceClaims"] = [{"name": "gpu", "resourceClaimName": "other"}]
    with staged(plane, [GPU_CLASS, *gpu_node("a", 1), claim(), other]) as stage:
        assert stage.node_of(stage.create(first)) == "a"
        _, message = stage.decision(stage.create(trainer(source="resourceClaimName")))
        page = kschedctl("explain", "train", "--kubeconfig", plane.kubeconfig).prose
    assert "1 cannot allocate all claims" in message
    assert message in page
    assert "gpu-0 is held by default/first" in page
