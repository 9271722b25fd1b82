"""Which version and gates decide, and when that is in doubt."""

import pytest

from kschedctl.admission.gated_fields import gate_caveats
from kschedctl.api.decoding import from_document
from kschedctl.api.gates import parse_gates
from kschedctl.api.pod import Pod
from kschedctl.api.versions import Version, behaviours_of, parse_version
from tests.referee.scenarios.objects import DEFAULT_CONFIG, add_pod_term, matching
from tests.running import kschedctl, saved
from tests.versions.asking import explain, listed_plugins, node, pending


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("v1.33.5-eks-113cf36", (33, 5)),
        ("v1.30.5-gke.1014001", (30, 5)),
        ("v1.31.2+k3s1", (31, 2)),
        ("1.29", (29, 4)),
    ],
)
def test_vendors_suffixes_are_read(text, version):
    assert parse_version(text) == version


@pytest.mark.parametrize(
    ("kubelet", "flag", "version"),
    [("v1.31.2+k3s1", None, "1.31.2"), ("v1.31.2", "1.36", "1.36.2"), ("fake", None, "1.34.3")],
)
def test_the_flag_beats_the_kubelets_and_they_beat_the_default(tmp_path, kubelet, flag, version):
    result = explain(tmp_path, flag, [node("a", nodeInfo={"kubeletVersion": kubelet}), pending()])
    assert result.json["kubernetesVersion"] == version


@pytest.mark.parametrize("minor", range(28, 39))
def test_only_versions_without_recorded_decisions_are_in_doubt(minor):
    codes = [caveat.code for caveat in behaviours_of(Version(minor)).caveats]
    assert codes == ([] if 29 <= minor <= 36 else ["version"])


@pytest.mark.parametrize(("outside", "nearest"), [("1.20", "1.29"), ("1.45", "1.37")])
def test_a_version_out_of_range_gets_the_rules_of_the_nearest(outside, nearest):
    far, near = (
        kschedctl("plugins", "--kubernetes-version", v, "-o", "json").json for v in (outside, nearest)
    )
    assert far["plugins"] == near["plugins"]
    assert f"the rules of {nearest} were used" in far["caveats"][0]["message"]


@pytest.mark.parametrize(
    ("before", "after"), [("1.29.10", "1.29.11"), ("1.30.6", "1.30.7"), ("1.31.2", "1.31.3")]
)
def test_backports_follow_the_patch_release(before, after):
    old, new = (behaviours_of(parse_version(text)) for text in (before, after))
    assert (old.local_volumes_narrow_nodes, old.victims_sorted_after_reprieve) == (True, False)
    assert (new.local_volumes_narrow_nodes, new.victims_sorted_after_reprieve) == (False, True)


@pytest.mark.parametrize(
    ("version", "default", "present"), [("1.30", True, True), ("1.31", False, True), ("1.32", False, False)]
)
def test_the_clouds_limits_leave_the_defaults_and_then_the_scheduler(version, default, present):
    plugin = listed_plugins(version).get("EBSLimits", {})
    assert (plugin.get("enabledByDefault", False), bool(plugin)) == (default, present)


@pytest.mark.parametrize(
    ("version", "gates", "scores"),
    [("1.34", "", False), ("1.35", "", True), ("1.35", "DRAPrioritizedList=false", False)],
)
def test_dynamic_resources_scores_only_with_prioritized_lists_in_a_new_version(version, gates, scores):
    plugin = listed_plugins(version, "--feature-gates", gates)["DynamicResources"]
    assert ("score" in plugin["extensionPoints"], plugin["weight"]) == (scores, 2 if scores else None)


def test_node_name_moves_ahead_and_gains_a_pre_filter():
    old, new = listed_plugins("1.36"), listed_plugins("1.37")
    assert list(old)[2:4] == list(new)[2:4][::-1] == ["NodeUnschedulable", "NodeName"]
    assert [each["NodeName"]["extensionPoints"] for each in (old, new)] == [
        ["filter"],
        ["preFilter", "filter"],
    ]


def test_the_last_mention_of_a_gate_wins():
    assert parse_gates(["A=true, B=False", "A=0,"]) == {"A": False, "B": False}


@pytest.mark.parametrize("text", ["PodLevelResources", "PodLevelResources=maybe", "=true"])
def test_a_malformed_gate_is_bad_input(text):
    result = kschedctl("plugins", "--feature-gates", text)
    assert (result.status, "NAME=true or NAME=false" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("minor", "gate", "words"),
    [
        (34, "PodLevelResource=false", 'did you mean "PodLevelResources"'),
        (35, "GenericWorkload=true", "not modelled for Kubernetes 1.35"),
        (32, "DynamicResourceAllocation=true", "not modelled for Kubernetes 1.32"),
        (31, "StorageCapacityScoring=true", "has no feature gate"),
        (35, "InPlacePodVerticalScaling=false", "cannot be turned off"),
    ],
)
def test_a_gate_that_cannot_be_followed_changes_nothing_and_says_so(minor, gate, words):
    behaviours = behaviours_of(Version(minor), parse_gates([gate]))
    (caveat,) = behaviours.caveats
    assert (caveat.code, behaviours.gates) == ("feature-gate", behaviours_of(Version(minor)).gates)
    assert words in caveat.message


@pytest.mark.parametrize("command", ["explain -A --demo", "drain --demo -l a!=b", "config view", "plugins"])
def test_commands_pass_on_the_doubt_about_a_gate(command):
    result = kschedctl(*command.split(), "--feature-gates", "Mystery=true")
    assert "The feature gate Mystery is not modelled" in result.prose, result.err


def test_a_gate_turns_a_rule_off(tmp_path):
    cluster = [node("a", "1"), pending(resources={"requests": {"cpu": "2"}})]
    outcomes = [
        explain(tmp_path, "1.34", cluster, "--feature-gates", f"PodLevelResources={on}").pod["outcome"]
        for on in ("true", "false")
    ]
    assert outcomes == ["Unschedulable", "Scheduled"]


def test_a_shape_for_volume_binding_needs_its_gate(tmp_path):
    args = {"name": "VolumeBinding", "args": {"shape": [{"utilization": 0, "score": 10}]}}
    file = saved(tmp_path, "config.json", DEFAULT_CONFIG | {"profiles": [{"pluginConfig": [args]}]})
    flags = ([], ["--feature-gates", "StorageCapacityScoring=true"], ["--kubernetes-version", "1.37"])
    assert [kschedctl("config", "validate", file, *each).status for each in flags] == [1, 0, 0]


def test_validate_takes_the_version_of_the_cluster_that_it_is_given(tmp_path):
    cluster = saved(tmp_path, "cluster.json", [node("a", nodeInfo={"kubeletVersion": "v1.30.9"})])
    result = kschedctl(
        "config", "validate", saved(tmp_path, "config.json", DEFAULT_CONFIG), "--snapshot", cluster
    )
    assert "kube-scheduler 1.30.9 would accept" in result.prose


def with_label_keys():
    pod = pending()
    add_pod_term(
        pod, "podAffinity", {"topologyKey": "k", "labelSelector": matching(), "matchLabelKeys": ["app"]}
    )
    return pod


@pytest.mark.parametrize(
    ("pod", "minor", "gate", "is_modelled"),
    [
        (pending(resources={"requests": {"cpu": "1"}}), 33, "PodLevelResources", False),
        (with_label_keys(), 30, "MatchLabelKeysInPodAffinity", True),
        (
            pending(tolerations=[{"key": "k", "operator": "Gt", "value": "1"}]),
            35,
            "TaintTolerationComparisonOperators",
            True,
        ),
        (pending(schedulingGroup={"podGroupName": "gang"}), 36, "GenericWorkload", False),
    ],
)
def test_a_field_that_needs_a_gate_is_a_caveat_until_the_gate_is_followed(pod, minor, gate, is_modelled):
    def messages(written, gates):
        typed = from_document(Pod, written)
        return [caveat.message for caveat in gate_caveats(typed, behaviours_of(Version(minor), gates))]

    (message,) = messages(pod, {})
    assert gate in message
    assert messages(pod, {gate: True}) == ([] if is_modelled else [message])
    assert messages(pending(), {}) == []


@pytest.mark.parametrize(("version", "shown"), [("1.33", '">"'), ("1.34", '"\\u003e"')])
def test_a_refusal_quotes_values_as_that_api_server_does(tmp_path, version, shown):
    pod = saved(tmp_path, "pod.json", pending(tolerations=[{"key": "k", "operator": ">"}]))
    flags = ["--snapshot", saved(tmp_path, "cluster.json", [node("a")]), "--kubernetes-version", version]
    assert (
        f"Unsupported value: {shown}:" in kschedctl("explain", "-f", pod, *flags, "-o", "json").pod["message"]
    )


def test_explain_passes_on_the_doubt_about_a_field(tmp_path):
    result = explain(tmp_path, "1.35", [node("a"), pending(workloadRef={"name": "job", "podGroup": "all"})])
    assert "feature-gate" in result.caveats
