"""Claims are made, bound and provisioned as pods are placed."""

import pytest

from tests.dry_runs.building import (
    apart,
    claim_template,
    deployment,
    make,
    nodes,
    nodes_of,
    outcomes,
    pace,
    quota,
    revised,
    scratch,
)
from tests.explain.building import claim, mounting, storage_class
from tests.referee.scenarios.objects import HOST, ZONE, annotate, build, expression
from tests.running import saved

LAZY = storage_class("lazy")
LOCAL = LAZY | {"provisioner": "kubernetes.io/no-provisioner"}


def volume_on(node):
    reach = {"required": {"nodeSelectorTerms": [{"matchExpressions": [expression(HOST, "In", node)]}]}}
    spec = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "storageClassName": "lazy"}
    return build("PersistentVolume", f"disk-{node}", spec={**spec, "nodeAffinity": reach})


def csi_node(name, **driver):
    return build("CSINode", name, spec={"drivers": [{"name": "csi.example", "nodeID": name, **driver}]})


def database(replicas, **claims):
    return make(
        "StatefulSet", "db", "100m", replicas=replicas, volumeClaimTemplates=[claim_template(**claims)]
    )


def test_each_volume_is_bound_once(ask):
    manifests = [database(3, storageClassName="lazy"), volume_on("n2"), volume_on("n3"), LOCAL]
    assert nodes_of(ask("place", nodes(3), manifests)) == ["n2", "n3", None]


def test_a_statefulset_takes_up_the_claim_that_it_left_behind(ask):
    left = claim("data-db-0", "lazy")
    left["spec"]["volumeName"] = "disk-n3"
    annotate(left, "pv.kubernetes.io/bind-completed", "yes")
    cluster = [*nodes(3), LAZY, left, volume_on("n3")]
    assert nodes_of(ask("place", cluster, [database(1, storageClassName="lazy")])) == ["n3"]


@pytest.mark.parametrize(
    ("keys", "mode", "reached"),
    [
        ([ZONE], "ReadWriteOnce", ["n1", "n4"]),
        ([HOST], "ReadWriteOnce", ["n1"]),
        (None, "ReadWriteOnce", ["n1", "n4"]),
        (None, "ReadWriteMany", ["n1", "n2", "n3", "n4"]),
    ],
)
def test_a_provisioned_volume_ties_later_pods_to_its_topology(ask, keys, mode, reached):
    shared = claim("shared", "lazy")
    shared["spec"]["accessModes"] = [mode]
    cluster = [*nodes(4), LAZY, *(csi_node(f"n{n}", topologyKeys=keys) for n in range(1, 5))]
    result = ask(
        "place", cluster, [deployment(replicas=4, pods={"volumes": mounting("shared"), **apart()}), shared]
    )
    assert sorted(filter(None, nodes_of(result))) == reached


def test_new_volumes_count_towards_the_attach_limit(ask):
    cluster = [*nodes(1), LAZY, csi_node("n1", allocatable={"count": 2})]
    result = ask("place", cluster, [deployment(replicas=3, pods=scratch(storageClassName="lazy"))])
    assert nodes_of(result) == ["n1", "n1", None]
    assert "exceed max volume count" in result.json["pods"][-1]["message"]


@pytest.mark.parametrize(("named", "outcome"), [(None, "Scheduled"), ("", "Unschedulable")])
def test_only_a_claim_that_names_no_class_gets_the_default(ask, named, outcome):
    annotate(default := storage_class("standard"), "storageclass.kubernetes.io/is-default-class", "true")
    result = ask("place", [*nodes(1), LOCAL, default], [database(1, storageClassName=named)])
    assert outcomes(result) == [outcome]
    assert "assumed-bound" not in result.caveats


def test_a_claim_that_would_be_provisioned_at_once_is_assumed_bound(ask):
    eager = build("StorageClass", "eager", provisioner="csi.example")
    result = ask("place", [*nodes(1), eager], [database(2, storageClassName="eager")])
    assert (outcomes(result), result.caveats.count("assumed-bound")) == (["Scheduled"] * 2, 1)


def test_a_pod_waits_for_the_claim_of_a_later_ordinal(ask):
    reader = make("Pod", "backup", pods={"volumes": mounting("data-db-1")})
    result = ask("place", [*nodes(1), LAZY], [reader, database(2, storageClassName="lazy")])
    assert outcomes(result) == ["Scheduled"] * 3


def test_a_storage_quota_refuses_a_statefulsets_claim(ask):
    cluster = [*nodes(1), LAZY, quota({"requests.storage": "1Gi"})]
    result = ask("place", cluster, [database(2, storageClassName="lazy")])
    assert outcomes(result) == ["Scheduled", "Rejected"]
    assert result.json["pods"][1]["message"].startswith('persistentvolumeclaims "data-db-1" is forbidden')


def test_an_old_pods_ephemeral_claim_goes_with_it(ask, tmp_path):
    first = deployment(replicas=2, strategy=pace(0, 1), pods=scratch(storageClassName="lazy"))
    cluster = [*nodes(1), LAZY, quota({"persistentvolumeclaims": "2"})]
    result = ask("place", cluster, [revised(first)], "--apply", saved(tmp_path, "first.json", first))
    assert outcomes(result) == ["Scheduled"] * 2
