"""`config view` and `plugins` as people read them."""

import pytest

from tests.config.building import FIT, extender, off, on, profile, view
from tests.running import kschedctl


def test_the_table_has_points_args_extenders_and_warnings():
    document = profile(multiPoint=off("*") | on("PrioritySort", "DefaultBinder", "Gangs", NodeResourcesFit=5))
    document["extenders"] = [extender(tlsConfig={"keyData": "c2VjcmV0"})]
    assert (
        view(document, "table").out
        == """\
Kubernetes 1.34.3 with standard input: 1 profile and 1 extender

Profile default-scheduler
Point       Plugins in order, with their weights
multiPoint  Gangs (1, unknown)
queueSort   PrioritySort
preFilter   NodeResourcesFit
filter      NodeResourcesFit
preScore    NodeResourcesFit
score       NodeResourcesFit (5)
bind        DefaultBinder

percentageOfNodesToScore: 0, which adapts to the size of the cluster

Plugin            Args
NodeResourcesFit  scoringStrategy.type: LeastAllocated
                  scoringStrategy.resources: [cpu=1, memory=1]

Extender http://127.0.0.1:1/extender
filterVerb: filter
tlsConfig.keyData: (hidden)
httpTimeout: 5s

Warnings
- profiles[0].plugins.multiPoint.enabled[2]: kube-scheduler has no plugin "Gangs"; only a scheduler
  that was built with it can run this
"""
    )


@pytest.mark.parametrize(("version", "has_devices"), [("1.33", False), ("1.34", True)])
def test_without_a_file_it_shows_that_versions_default(version, has_devices):
    result = kschedctl("config", "view", "--kubernetes-version", version, "-o", "markdown")
    assert "TaintToleration" in result.out
    assert ("DynamicResources" in result.out) is has_devices


def test_the_examples_can_be_viewed_and_those_in_v1_are_flawless(pytestconfig):
    folder = pytestconfig.rootpath / "examples/configs"
    assert {kschedctl("config", "view", file).status for file in folder.iterdir()} == {0}
    for file in folder.glob("*.yaml"):
        verdict = kschedctl("config", "validate", file, "-o", "json").json
        assert (verdict["errors"], verdict["warnings"]) == ([], [])


def test_plugins_lists_points_weights_and_purposes():
    listed = {each["name"]: each for each in kschedctl("plugins", "-o", "json").json["plugins"]}
    assert listed["TaintToleration"]["extensionPoints"] == ["filter", "preScore", "score"]
    assert [listed[name]["weight"] for name in ("TaintToleration", FIT, "NodeName")] == [3, 1, None]
    assert all(each["purpose"] for each in listed.values())


def test_plugins_sets_apart_those_that_do_not_run_by_default():
    prose = kschedctl("plugins", "--kubernetes-version", "1.33").prose
    assert "NodeAffinity 2 preFilter, filter, preScore, score" in prose
    assert "From kube-scheduler, off by default DynamicResources" in prose
    assert "From scheduler-plugins, off by default Coscheduling" in prose
    assert "Only in old configs NodePreferAvoidPods" in prose
