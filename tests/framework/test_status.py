"""Verdicts that are put together from many checks."""

import numpy as np

from kschedctl.framework.status import SUCCESS, Verdicts, error


def test_each_of_thousands_of_nodes_can_fail_a_check_of_its_own():
    positions = np.arange(2001)
    checks = ((positions <= node, error(f"node {node}")) for node in range(2000))
    verdicts = Verdicts.first_of(len(positions), checks)
    assert [verdicts[node] for node in (0, 1999, 2000)] == [error("node 0"), error("node 1999"), SUCCESS]
    assert verdicts.ok.nonzero()[0].tolist() == [2000]
