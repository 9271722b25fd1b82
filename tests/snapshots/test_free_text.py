"""A snapshot drops the free text that no answer reads, and its answers stay the same."""

import json

import pytest

from kschedctl.api.kinds import KINDS
from kschedctl.snapshots.strings import KEPT_WHOLE
from kschedctl.sources.masks import Mask
from tests.dry_runs.building import make
from tests.referee.scenarios.objects import container
from tests.running import kschedctl, saved
from tests.snapshots.asking import text_of
from tests.snapshots.test_withheld import SECRET, cluster_with, env, placed, placed_alike, snapshot_of
from tests.sources.building import named, node, pod


def stored(folder, *objects, flags=()):
    file = snapshot_of(saved(folder, "dump", [node("a"), *objects]), "--as-list", *flags)
    return [item for item in json.loads(file.read_text())["items"] if item["kind"] != "Node"]


def test_a_field_that_is_not_known_to_be_read_is_dropped_from_every_kind_with_free_text(tmp_path):
    unknown = {"note2": SECRET, "list": [SECRET, {"value": SECRET}], "map": {"key": SECRET}}
    objects = [
        named(kind.__name__, "/".join(kind.only[0]) if kind.only else "one", kind.group_version, spec=unknown)
        | {"status": unknown, "other": unknown}
        for kind in KINDS.values()
        if kind not in KEPT_WHOLE and kind.__name__ != "Event"
    ]
    kept = stored(tmp_path, *objects)
    assert (len(kept), SECRET in json.dumps(kept)) == (len(objects), False)


TEMPLATE = {"spec": {"containers": [{"name": "a", **env()}]}}
MORE = "--kschedctl-withheld"
ANALYSIS = {"analysis": {"templates": [{"templateName": "a"}], "args": [{"name": "key", "value": SECRET}]}}


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("Rollout", {"spec": {"strategy": {"blueGreen": {"prePromotionAnalysis": ANALYSIS["analysis"]}}}}),
        (
            "Rollout",
            {"spec": {"strategy": {"canary": {"steps": [{"experiment": {"analyses": [ANALYSIS]}}]}}}},
        ),
        ("Rollout", {"spec": {"template": TEMPLATE}}),
        ("Workload", {"spec": {"podSets": [{"template": TEMPLATE}]}}),
        ("EC2NodeClass", {"spec": {"userData": SECRET, "tags": {"key": SECRET}}}),
        ("Deployment", {"metadata": {"annotations": {"kubernetes.io/change-cause": SECRET}}}),
        ("ConfigMap", {"metadata": {"name": "cluster-autoscaler-status"}, "data": {"key": SECRET}}),
    ],
)
def test_the_places_where_passwords_are_known_to_be(tmp_path, kind, fields):
    (kept,) = stored(tmp_path, named(kind, "one", KINDS[kind].group_version, **fields))
    assert SECRET not in json.dumps(kept)


def mounting(password=SECRET, **fields):
    volume = {"name": "data", "csi": {"driver": "smb.example", "volumeAttributes": {"password": password}}}
    return make(
        "Deployment", pods={"containers": [container("main", {"cpu": "3"}, **fields)], "volumes": [volume]}
    )


@pytest.mark.parametrize(("password", "status"), [(SECRET, 0), ("other", 1)])
def test_a_change_of_a_volumes_attributes_still_starts_a_rollout(tmp_path, password, status):
    result = placed_alike(tmp_path, cluster_with(mounting(**env())), mounting(password, **env()))
    assert (result.status, result.caveats) == (status, [])


@pytest.mark.parametrize(("password", "status"), [(SECRET, 0), ("other", 1)])
def test_so_it_does_against_a_released_file_which_has_them_beside_its_digest(tmp_path, password, status):
    file = snapshot_of(saved(tmp_path, "dump", cluster_with(mounting(**env()))), "--as-list")
    mask = json.dumps({"kschedctl/withheld": str(Mask({"password": SECRET}))}, separators=(",", ":"))
    assert mask in text_of(file)
    file.write_text(text_of(file).replace(mask, json.dumps({"password": SECRET})))
    assert placed(file, mounting(password, **env())).status == status


def test_without_digests_a_mask_has_none_and_the_answer_has_a_caveat(tmp_path):
    first = snapshot_of(saved(tmp_path, "dump", cluster_with(mounting())))
    bare = snapshot_of(first, "--no-digests")
    assert (str(Mask({"password": SECRET})) in text_of(first), "withheld-" in text_of(bare)) == (True, False)
    assert placed(bare, mounting("other")).caveats == ["redacted"]


def test_two_texts_with_one_digest_differ_where_both_are_known():
    by_digest = {}
    twins = next(
        (Mask(by_digest[str(Mask(n))]), Mask(n))
        for n in range(10**4)
        if by_digest.setdefault(str(Mask(n)), n) != n
    )
    assert (str(twins[0]) == str(twins[1]), twins[0] == twins[1]) == (True, False)


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        (
            {
                "command": [
                    "./cluster-autoscaler",
                    "--nodes",
                    "1:9:a",
                    "--expander=priority",
                    f"--token={SECRET}",
                ]
            },
            {
                "command": [
                    "cluster-autoscaler",
                    "--nodes=1:9:a",
                    MORE,
                    "--expander=priority",
                    MORE,
                    MORE,
                ]
            },
        ),
        (
            {
                "command": ["sh", "-c"],
                "args": [f'KEY={SECRET} cluster-autoscaler --force-ds \\\n --cores-total="0:8"'],
            },
            {"command": [MORE] * 3, "args": ["cluster-autoscaler --force-ds --cores-total=0:8", MORE]},
        ),
        (
            {"image": "kube-scheduler:v1", "args": ["--leader-elect=false", "--master", SECRET]},
            {"image": "kube-scheduler:v1", "args": ["--leader-elect=false", MORE, MORE, MORE]},
        ),
        (
            {
                "image": "karpenter/controller",
                "env": [{"name": "PREFERENCE_POLICY", "value": "Ignore"}, *env()["env"]],
            },
            {
                "image": "karpenter/controller",
                "env": [{"name": "PREFERENCE_POLICY", "value": "Ignore"}, {"name": "KSCHEDCTL_WITHHELD"}],
            },
        ),
        (
            {"args": ["cluster-autoscaler --expendable-pods-priority-cutoff -5 --force-ds false 1>>log"]},
            {"args": ["cluster-autoscaler --expendable-pods-priority-cutoff=-5 --force-ds", MORE]},
        ),
        ({"command": ["redis", f"--nodes={SECRET}"]}, {}),
    ],
)
def test_of_a_clusters_own_programs_the_settings_that_are_read_stay(tmp_path, written, kept):
    workload = make("Deployment", pods={"containers": [container("main", {"cpu": "3"}) | written]})
    (deployment,) = stored(tmp_path, workload)
    assert deployment["spec"]["template"]["spec"]["containers"] == [container("main", {"cpu": "3"}) | kept]
    assert stored(tmp_path, deployment)[0]["spec"] == deployment["spec"]
    assert placed_alike(tmp_path, cluster_with(workload), workload).status == 0


def test_who_manages_a_workload_stays_without_its_fields(tmp_path):
    entry = {"manager": "helm", "operation": "Apply"}
    workload = make("Deployment")
    workload["metadata"]["managedFields"] = [entry | {"fieldsType": "FieldsV1", "fieldsV1": {"f:spec": {}}}]
    assert stored(tmp_path, workload)[0]["metadata"]["managedFields"] == [entry]


@pytest.mark.parametrize(
    ("kind", "name", "event_type", "is_kept"),
    [
        ("Pod", "kube-scheduler-a", "Warning", True),
        ("Pod", "web", "Warning", False),
        ("PodGroup", "a", "Normal", True),
        ("Workload", "a", "Normal", True),
        ("Job", "a", "Normal", True),
        ("NodeClaim", "a", "Warning", True),
        ("NodeClaim", "a", "Normal", False),
        ("Rollout", "a", "Warning", False),
        ("Ingress", "a", "Warning", False),
    ],
)
def test_which_events_stay(tmp_path, kind, name, event_type, is_kept):
    pods = [
        pod(each, "1", nodeName="a") | {"status": {"phase": "Running"}}
        for each in ("web", "kube-scheduler-a")
    ]
    for each in pods:
        each["status"]["conditions"] = [{"type": "Ready", "status": "False"}]
    event = named("Event", "a.1", involvedObject={"kind": kind, "name": name}, type=event_type, message="why")
    assert any(item.get("message") == "why" for item in stored(tmp_path, *pods, event)) == is_kept


@pytest.mark.parametrize("flags", [[], ["--anonymize"]])
def test_kueues_reason_is_still_given(tmp_path, flags):
    message = "insufficient unused quota for cpu in flavor acme, 2 more needed"
    status = {"conditions": [{"type": "QuotaReserved", "status": "False", "message": message}]}
    gated = pod("acme", "1", schedulingGates=[{"name": "kueue.x-k8s.io/admission"}])
    gated["metadata"]["annotations"] = {"kueue.x-k8s.io/workload": "pod-acme"}
    flavor = {"name": "acme", "resources": [{"name": "cpu", "nominalQuota": "8"}]}
    objects = [
        named("Workload", "pod-acme", "kueue.x-k8s.io/v1beta1", spec={"queueName": "acme"}, status=status),
        named("LocalQueue", "acme", "kueue.x-k8s.io/v1beta1", spec={"clusterQueue": "acme"}),
        named(
            "ClusterQueue", "acme", "kueue.x-k8s.io/v1beta1", spec={"resourceGroups": [{"flavors": [flavor]}]}
        ),
    ]
    file = snapshot_of(saved(tmp_path, "dump", [node("a"), gated, *objects]), *flags)
    assert "from 8 to 10" in kschedctl("explain", "--snapshot", file).prose
    assert ("acme" in text_of(file)) == (not flags)
