"""Effective configs, and the settings in which two differ."""

import base64

import pytest

from kschedctl.api.versions import behaviours_of, parse_version
from kschedctl.config.differences import settings_diff
from kschedctl.config.effective import effective
from kschedctl.config.v1 import Configuration
from kschedctl.plugins.registry import IN_TREE, Registry
from tests.config.building import (
    BALANCE,
    FIT,
    args,
    config,
    differences,
    effective_of,
    extender,
    off,
    on,
    profile,
)
from tests.config.cases import GPU, VALID, ZONES, named, scoring, spread

SAME = {
    "the default profile by name": (config(), named("default-scheduler")),
    "profiles in another order": (named("a", "b"), named("b", "a")),
    "a default weight restated": (config(), profile(score=on(PodTopologySpread=2))),
    "a weight in multiPoint or in score": (
        profile(multiPoint=on(ImageLocality=4)),
        profile(score=on(ImageLocality=4)),
    ),
    "disabled everywhere or point by point": (
        profile(multiPoint=off(BALANCE)),
        profile(preScore=off(BALANCE), score=off(BALANCE)),
    ),
    "default args restated": (
        config(),
        scoring(type="LeastAllocated", resources=[{"name": "memory"}, {"name": "cpu", "weight": 1}]),
    ),
    "a constraint's defaults restated": (spread(ZONES), spread({**ZONES, "nodeAffinityPolicy": "Honor"})),
    "args for a disabled plugin": (
        profile(multiPoint=off(BALANCE)),
        profile(multiPoint=off(BALANCE), args={BALANCE: {"resources": [{"name": "cpu"}]}}),
    ),
    "a percentage for all or for the profile": (
        config(percentageOfNodesToScore=30),
        config(profiles=[{"percentageOfNodesToScore": 30}]),
    ),
    "a time in other units": (config(), args("DynamicResources", filterTimeout="10000ms")),
    "an extender's defaults restated": (
        config(extenders=[extender()]),
        config(
            extenders=[extender(urlPrefix="http://127.0.0.1:1/extender/", httpTimeout="5s", tlsConfig={})]
        ),
    ),
}
ADDRESS = "extenders[http://127.0.0.1:1/extender]"
DIFFERENT = {
    "a weight": (profile(score=on(NodeResourcesFit=5)), {f"plugins.score.{FIT}.weight": (1, 5)}),
    "a weight left out": (
        profile(score=on("TaintToleration")),
        {"plugins.score.TaintToleration.weight": (3, 1)},
    ),
    "a filter": (profile(filter=off("NodeName")), {"plugins.filter.NodeName": ("enabled", None)}),
    "a whole plugin, without its args": (
        profile(multiPoint=off(BALANCE)),
        {f"plugins.preScore.{BALANCE}": ("enabled", None), f"plugins.score.{BALANCE}.weight": (1, None)},
    ),
    "an order": (
        profile(postFilter=on("DefaultPreemption")),
        {
            "plugins.postFilter.order": (
                ["DynamicResources", "DefaultPreemption"],
                ["DefaultPreemption", "DynamicResources"],
            )
        },
    ),
    "an arg": (
        scoring(type="MostAllocated"),
        {f"pluginConfig.{FIT}.scoringStrategy.type": ("LeastAllocated", "MostAllocated")},
    ),
    "sampling": (config(percentageOfNodesToScore=100), {"percentageOfNodesToScore": (0, 100)}),
    "backoff": (config(podMaxBackoffSeconds=60), {"podMaxBackoffSeconds": (10, 60)}),
    "a profile": (named("default-scheduler", "batch"), {"profiles[batch]": (None, "enabled")}),
    "an unknown plugin": (profile(multiPoint=on("Gangs")), {"plugins.multiPoint.Gangs": (None, "enabled")}),
    "an extender, with the resource that Fit then ignores": (
        config(extenders=[extender(managedResources=[GPU])]),
        {
            f"pluginConfig.{FIT}.ignoredResources": (None, [GPU["name"]]),
            ADDRESS: (None, extender(httpTimeout="5s", managedResources=[GPU])),
        },
    ),
    "nothing, for how the process connects": (
        config(clientConnection={"kubeconfig": "elsewhere"}, leaderElection={"leaderElect": False}),
        {},
    ),
}


@pytest.mark.parametrize("name", SAME)
def test_two_spellings_give_one_document(name):
    a, b = SAME[name]
    assert effective_of(a) == effective_of(b)


@pytest.mark.parametrize("name", DIFFERENT)
def test_a_config_differs_from_the_default_in(name):
    document, expected = DIFFERENT[name]
    assert differences(config(), document) == expected


@pytest.mark.parametrize("name", VALID)
def test_an_effective_config_is_its_own_effective_config(name):
    once = effective_of(VALID[name])
    assert effective_of(once) == once


def test_an_unknown_plugin_keeps_its_args_its_limits_and_its_place_behind_the_defaults():
    written = profile(
        multiPoint=on(Gangs=4), reserve=off("Gangs"), filter=off("NodeName"), args={"Gangs": {"n": 3}}
    )
    once = effective_of(written)
    (only,) = once["profiles"]
    assert only["plugins"]["multiPoint"]["enabled"][-2:] == [
        {"name": "DefaultBinder"},
        {"name": "Gangs", "weight": 4},
    ]
    assert only["plugins"]["reserve"]["disabled"] == [{"name": "Gangs"}]
    assert {"name": "Gangs", "args": {"n": 3}} in only["pluginConfig"]
    assert differences(written, once) == {}


def test_two_versions_differ_in_their_defaults():
    a, b = (
        effective(Configuration(), behaviours_of(parse_version(v)), "default", Registry())
        for v in ("1.33", "1.34")
    )
    assert ("profiles[default-scheduler].plugins.filter.DynamicResources", None, "enabled") in settings_diff(
        a, b, IN_TREE
    )


def test_a_changed_private_key_is_reported_and_not_shown():
    a, b = (
        config(extenders=[extender(tlsConfig={"keyData": base64.b64encode(k).decode()})])
        for k in (b"a", b"b")
    )
    assert differences(a, b) == {f"{ADDRESS}.tlsConfig.keyData": ("(hidden)", "(hidden)")}
    assert differences(config(), a)[ADDRESS][1]["tlsConfig"] == {"keyData": "(hidden)"}
