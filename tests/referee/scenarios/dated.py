"""Volumes that versions treat differently: limits in allocatable, cloud disks, and hostname labels."""

from tests.referee.scenarios import storage, volumes
from tests.referee.scenarios.draft import Draft
from tests.referee.scenarios.objects import (
    HOST,
    REQUIRED,
    ZONE,
    annotate,
    build,
    expression,
    matching,
    mount,
    mount_claim,
    name_of,
    set_node_affinity,
)
from tests.referee.scenarios.volumes import DRIVER, MIGRATED

LONG_DRIVER = "a-driver-with-a-rather-long-name.csi.example.com"
CLOUDS = {
    "awsElasticBlockStore": "attachable-volumes-aws-ebs",
    "gcePersistentDisk": "attachable-volumes-gce-pd",
    "cinder": "attachable-volumes-cinder",
}


def cloud_disks(draft):
    kind = draft.pick(*CLOUDS)
    plugin, driver = MIGRATED[kind]

    def use_disk(pod):
        number, way = draft.rng.randint(1, 4), draft.pick("inline", "inline", "bound", "unbound")
        if way == "inline":
            mount(pod, **volumes.disk(kind, number, read_only=True))
        elif way == "bound":
            mount_claim(pod, volumes.bound_claim(draft, source=volumes.disk(kind, number)))
        else:
            mount_claim(pod, volumes.claim(draft, name_of(volumes.storage_class(draft, plugin))))

    use_disk(draft.subject)
    for node in draft.nodes:
        for resource in draft.each([CLOUDS[kind], f"attachable-volumes-csi-{driver}"], 0.7):
            node["status"]["allocatable"][resource] = draft.pick("1", "1", "2")
        if draft.chance(0.35):
            volumes.install_driver(draft, node, driver, draft.pick(None, None, 2))
        for _ in draft.times(1, 2):
            use_disk(draft.run(node))


def default_cloud_limits(draft):
    kind, count = draft.pick(("awsElasticBlockStore", 25), ("gcePersistentDisk", 16))
    mount(draft.subject, **volumes.disk(kind, 100))
    for node in draft.nodes:
        node["metadata"]["labels"]["node.kubernetes.io/instance-type"] = draft.pick(
            "m5.large", "m4.large", "t3.big"
        )
        running = draft.run(node)
        for number in range(count - draft.pick(0, 0, 1)):
            mount(running, **volumes.disk(kind, number))


def allocatable_limits(draft):
    driver, resource = draft.pick((DRIVER, DRIVER), (LONG_DRIVER, "a-driver-with-a-rather-fe745783c19111be"))

    def use_volume(pod):
        source = {"csi": {"driver": driver, "volumeHandle": f"h{draft.serial()}"}}
        mount_claim(pod, volumes.bound_claim(draft, source=source))

    use_volume(draft.subject)
    for node in draft.nodes:
        node["status"]["allocatable"][f"attachable-volumes-csi-{resource}"] = draft.pick("1", "1", "2")
        if draft.chance(0.5):
            volumes.install_driver(draft, node, driver, draft.pick(None, 1, 3))
        use_volume(draft.run(node))


def portworx(draft):
    mount(draft.subject, portworxVolume={"volumeID": "own"})
    for node in draft.nodes:
        csi_node = volumes.install_driver(draft, node, "pxd.portworx.com", draft.pick(1, 1, 2))
        if draft.chance(0.7):
            annotate(
                csi_node, "storage.alpha.kubernetes.io/migrated-plugins", "kubernetes.io/portworx-volume"
            )
        mount(draft.run(node), portworxVolume={"volumeID": name_of(node)})


def pinned_volumes(draft):
    names = [name_of(node) for node in draft.nodes]
    for _ in range(draft.pick(1, 1, 2)):
        volume = volumes.volume(draft, source=draft.pick(None, {"local": {"path": "/mnt/disk"}}))
        hosts = expression(HOST, "In", *draft.some([*names, *names, "alias"], 1, 2))
        volumes.pin(volume, hosts, *draft.each([expression(ZONE, "In", "a", "b")], 0.3))
        mount_claim(draft.subject, volumes.bind(volumes.claim(draft), volume))
    if draft.chance(0.25):
        draft.any_node()["metadata"]["labels"][HOST] = "alias"
    if draft.chance(0.25):
        by_name = {"matchFields": [expression("metadata.name", "In", draft.pick(*names))]}
        set_node_affinity(draft.subject, {REQUIRED: {"nodeSelectorTerms": [by_name]}})
    for node in draft.each(draft.nodes, 0.4):
        node["status"]["allocatable"]["pods"] = "1"


def dated(rng):
    draft = Draft(rng, most_nodes=4)
    draft.populate(most=1)
    if draft.chance(0.6):
        draft.prioritise(draft.subject, "high")
    features = [cloud_disks, cloud_disks, default_cloud_limits, allocatable_limits, portworx]
    draft.apply([*features, *[pinned_volumes] * 3], 1, 1)
    return draft.scenario()


def reported_capacity(draft):
    """One report to a node and class: of several, the scorer takes whichever it meets first."""
    draft.add(build("CSIDriver", DRIVER, spec={"storageCapacity": True}))
    for _ in draft.times(1, 2):
        storage_class = volumes.storage_class(draft)
        for _ in draft.times(1, 2):
            storage.waiting_claim(draft, storage_class)
        for node in draft.each(draft.nodes, 0.9):
            fields = {
                "storageClassName": name_of(storage_class),
                "nodeTopology": matching(**{HOST: name_of(node)}),
            }
            fields["capacity"] = draft.pick("12Gi", "23Gi", "50Gi", "1Ti")
            draft.add(build("CSIStorageCapacity", f"capacity{draft.serial()}", "shop", **fields))


def capacity(rng):
    """For the gate StorageCapacityScoring."""
    draft = Draft(rng, least_nodes=3, most_nodes=5)
    draft.apply([reported_capacity, reported_capacity, storage.local_volumes], 1, 1)
    if draft.chance(0.3):
        storage.local_volumes(draft)
    return draft.scenario()
