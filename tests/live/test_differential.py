"""The differential tester from end to end, on a fixed batch that no kept case has."""

import pytest

from tests.referee.compare import disagreement
from tests.referee.draw import scenario_named
from tests.referee.record import record

FAMILIES = ("evict", "nominated", "resize", "storage", "terms", "combined", "terminating", "one-key", "dated")


@pytest.mark.parametrize("family", FAMILIES)
def test_a_fresh_scenario_gets_the_real_decision(plane, family):
    assert disagreement(record(plane, scenario_named(f"{family}-s7-000"))) == {}
