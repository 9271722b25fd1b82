"""Selecting nodes, summing over domains, and what-ifs."""

import pytest

from kschedctl.api.selectors import NodeSelector, NodeSelectorTerm, Requirement
from kschedctl.cluster.arrays import ints
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import matching
from kschedctl.cluster.topology import Topology
from kschedctl.cluster.view import Placements, View
from tests.cluster.building import CPU, node, pod

WEST, EAST = Requirement("zone", "In", ("west",)), Requirement("zone", "In", ("east",))


@pytest.fixture
def cluster():
    nodes = [node("a", zone="west", gpus="8"), node("b", zone="west"), node("c", zone="east"), node("d")]
    return Cluster([*nodes, pod("1", "a", 1), pod("2", "b", 20), pod("3", "d", 300), pod("4", "", 4000)])


def term(*requirements):
    return NodeSelectorTerm(requirements)


def by_name(operator, name):
    return NodeSelectorTerm(match_fields=(Requirement("metadata.name", operator, (name,)),))


@pytest.mark.parametrize(
    ("terms", "names"),
    [
        pytest.param([], "", id="no term"),
        pytest.param([term()], "", id="an empty term"),
        pytest.param([term(WEST), term(EAST)], "abc", id="any term will do"),
        pytest.param([term(WEST, Requirement("gpus", "Gt", ("4",)))], "a", id="all of a term must hold"),
        pytest.param([term(Requirement("zone", "NotIn", ("west",)))], "cd", id="NotIn takes the unlabelled"),
        pytest.param(
            [term(Requirement("zone", "NotIn", ("?",))), term(EAST)], "c", id="a bad term fails alone"
        ),
        pytest.param([by_name("In", "b")], "b", id="by name"),
        pytest.param([by_name("NotIn", "b")], "acd", id="by any other name"),
    ],
)
def test_the_nodes_that_a_selector_matches(cluster, terms, names):
    mask = matching(cluster, NodeSelector(tuple(terms)))
    assert "".join(cluster.nodes[row].name for row in mask.nonzero()[0]) == names


def test_nodes_share_the_sum_of_their_domain_and_unlabelled_ones_nothing(cluster):
    assert Topology.of(cluster, "zone").shared(cluster.total(CPU)).tolist() == [21, 21, 0, 0]


def test_each_position_of_a_view_is_a_what_if_of_its_own(cluster):
    view = View(cluster, ints([0, 0, 1]), removed=Placements(ints([0]), ints([0])))
    assert view.adding(Placements(ints([3]), ints([2]))).total(CPU).tolist() == [0, 1, 4020]
    assert cluster.total(CPU).tolist() == [1, 20, 0, 300]
