"""Storage objects that several families add to a draft."""

from tests.referee.scenarios.objects import annotate, build, name_of, present

DRIVER = "csi.example.com"
# In-tree volume type: its plugin, and the CSI driver that it migrates to.
MIGRATED = {
    "awsElasticBlockStore": ("kubernetes.io/aws-ebs", "ebs.csi.aws.com"),
    "gcePersistentDisk": ("kubernetes.io/gce-pd", "pd.csi.storage.gke.io"),
    "cinder": ("kubernetes.io/cinder", "cinder.csi.openstack.org"),
}


def disk(kind, number, read_only=None):
    """An in-tree volume source; equal kinds and numbers mean the same disk."""
    name = f"vol-{number}"
    fields = {
        "awsElasticBlockStore": {"volumeID": name},
        "cinder": {"volumeID": name},
        "gcePersistentDisk": {"pdName": name},
        "iscsi": {"targetPortal": "san.example:3260", "iqn": f"iqn.2026-01.com.example:{name}", "lun": 0},
        "rbd": {"monitors": ["ceph.example:6789"], "image": name},
    }
    return {kind: fields[kind] | present(readOnly=read_only)}


def storage_class(draft, provisioner=DRIVER, mode="WaitForFirstConsumer"):
    name = f"class{draft.serial()}"
    return draft.add(build("StorageClass", name, provisioner=provisioner, volumeBindingMode=mode))


def claim_spec(class_name="", size="5Gi", mode="ReadWriteOnce"):
    return {
        "storageClassName": class_name,
        "accessModes": [mode],
        "resources": {"requests": {"storage": size}},
    }


def claim(draft, class_name="", gibibytes=5, mode="ReadWriteOnce", name=None):
    serial = draft.serial()
    spec = claim_spec(class_name, f"{gibibytes * 1024 - serial}Mi", mode)
    return draft.add(build("PersistentVolumeClaim", name or f"claim{serial}", "shop", spec=spec))


def volume(draft, class_name="", gibibytes=10, mode="ReadWriteOnce", source=None):
    serial = draft.serial()
    # The binder takes the smallest volume that fits, and any one of several of that size.
    spec = {"storageClassName": class_name, "capacity": {"storage": f"{gibibytes * 1024 + serial}Mi"}}
    spec |= {"accessModes": [mode], **(source or {"csi": {"driver": DRIVER, "volumeHandle": f"h{serial}"}})}
    return draft.add(build("PersistentVolume", f"pv{serial}", spec=spec, status={"phase": "Available"}))


def reserve(volume, claim):
    volume["spec"]["claimRef"] = {"namespace": "shop", "name": name_of(claim)}


def bind(claim, volume):
    reserve(volume, claim)
    claim["spec"]["volumeName"] = name_of(volume)
    annotate(claim, "pv.kubernetes.io/bind-completed", "yes")
    claim["status"] = volume["status"] = {"phase": "Bound"}
    return claim


def bound_claim(draft, mode="ReadWriteOnce", source=None):
    return bind(claim(draft, mode=mode), volume(draft, mode=mode, source=source))


def pin(volume, *expressions):
    volume["spec"]["nodeAffinity"] = {"required": {"nodeSelectorTerms": [{"matchExpressions": expressions}]}}


def install_driver(draft, node, driver, limit):
    csi_node = draft.add(build("CSINode", name_of(node), spec={"drivers": []}))
    if all(entry["name"] != driver for entry in csi_node["spec"]["drivers"]):
        allocatable = None if limit is None else {"count": limit}
        csi_node["spec"]["drivers"].append(
            present(name=driver, nodeID=name_of(node), allocatable=allocatable)
        )
    return csi_node
