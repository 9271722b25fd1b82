"""Volumes: binding, provisioning, zones and attach limits."""

from tests.referee.scenarios import volumes
from tests.referee.scenarios.draft import Draft
from tests.referee.scenarios.objects import (
    HOST,
    LONG_AGO,
    REGION,
    ZONE,
    annotate,
    build,
    expression,
    matching,
    mount,
    mount_claim,
    name_of,
    present,
    set_controller,
)
from tests.referee.scenarios.volumes import DRIVER, MIGRATED

LEGACY_ZONE = "failure-domain.beta.kubernetes.io/zone"


def waiting_claim(draft, storage_class):
    claim = volumes.claim(draft, name_of(storage_class), draft.pick(5, 10))
    mount_claim(draft.subject, claim)
    return claim


def mount_ephemeral(draft, pod, class_name):
    """Mount a generic ephemeral volume, and return the claim that its controller would have made."""
    name = mount(pod, ephemeral={"volumeClaimTemplate": {"spec": volumes.claim_spec(class_name)}})
    claim = volumes.claim(draft, class_name, name=f"{name_of(pod)}-{name}")
    set_controller(claim, "Pod", name_of(pod))
    return claim


def ephemeral(draft):
    storage_class = volumes.storage_class(draft)
    if draft.chance(0.12):
        spec = volumes.claim_spec(name_of(storage_class))
        mount(draft.subject, ephemeral={"volumeClaimTemplate": {"spec": spec}})
        return
    claim = mount_ephemeral(draft, draft.subject, name_of(storage_class))
    if draft.chance(0.12):
        set_controller(claim, "Pod", "predecessor")
    if draft.chance(0.4):
        volume = volumes.volume(draft, name_of(storage_class))
        volumes.pin(volume, expression(ZONE, "In", "a", "b"))
        volumes.bind(claim, volume)
    for node in draft.nodes:
        volumes.install_driver(draft, node, DRIVER, draft.pick(1, 2))
        for _ in draft.times(0, 2):
            mount_ephemeral(draft, draft.run(node), name_of(storage_class))


def attachments(draft):
    own = volumes.volume(draft)
    mount_claim(draft.subject, volumes.bind(volumes.claim(draft), own))
    if draft.chance(0.3):
        mount(draft.subject, csi={"driver": DRIVER})
    for node in draft.nodes:
        volumes.install_driver(draft, node, DRIVER, draft.pick(0, 1, 1, 2, 2, 3, None))
        used, stale = volumes.volume(draft), volumes.volume(draft)
        if draft.chance(0.6):
            mount_claim(draft.run(node), volumes.bind(volumes.claim(draft), used))
        if draft.chance(0.3):
            mount(draft.run(node), csi={"driver": DRIVER})
        for volume in draft.some([name_of(used), name_of(stale), name_of(own), "gone"], 0, 2):
            spec = {"attacher": draft.pick(*[DRIVER] * 5, "other.example.com"), "nodeName": name_of(node)}
            spec["source"] = {"persistentVolumeName": volume}
            draft.add(build("VolumeAttachment", f"attachment{draft.serial()}", spec=spec))


def migration(draft):
    kind = draft.pick(*MIGRATED)
    plugin, driver = MIGRATED[kind]

    def use_disk(pod):
        number, way = draft.rng.randint(1, 5), draft.pick("inline", "inline", "in-tree", "csi", "unbound")
        if way == "inline":
            mount(pod, **volumes.disk(kind, number, read_only=True))
        elif way == "unbound":
            storage_class = volumes.storage_class(draft, draft.pick(plugin, driver))
            mount_claim(pod, volumes.claim(draft, name_of(storage_class)))
        else:
            csi = {"csi": {"driver": driver, "volumeHandle": f"vol-{number}"}}
            source = csi if way == "csi" else volumes.disk(kind, number)
            mount_claim(pod, volumes.bound_claim(draft, source=source))

    for _ in draft.times(1, 2):
        use_disk(draft.subject)
    for node in draft.nodes:
        csi_node = volumes.install_driver(draft, node, driver, draft.pick(1, 2, 3))
        if draft.chance(0.6):
            annotate(csi_node, "storage.alpha.kubernetes.io/migrated-plugins", plugin)
        for _ in draft.times(1, 2):
            use_disk(draft.run(node))


def local_volumes(draft):
    storage_class = volumes.storage_class(draft, draft.pick(*["kubernetes.io/no-provisioner"] * 3, DRIVER))
    claims = [waiting_claim(draft, storage_class) for _ in draft.times(1, 2)]
    if draft.chance(0.25):
        claims[0]["spec"]["selector"] = matching(speed="fast")
    for node in draft.nodes:
        for _ in draft.times(1, 3):
            mode = draft.pick(*["ReadWriteOnce"] * 7, "ReadOnlyMany")
            source = {"local": {"path": "/mnt/disk"}}
            volume = volumes.volume(draft, name_of(storage_class), draft.pick(6, 12, 20), mode, source)
            volume["metadata"]["labels"] = {"speed": draft.pick("fast", "slow")}
            volumes.pin(volume, expression(HOST, "In", name_of(node)))
            spoil_volume(draft, volume)
    if draft.chance(0.35):
        volumes.reserve(volume, claims[0])  # only one, or the binder would take whichever it met first


def spoil_volume(draft, volume):
    flaw = draft.pick(*[None] * 12, "block", "released", "taken", "attributes")
    if flaw == "block":
        volume["spec"]["volumeMode"] = "Block"
    elif flaw == "released":
        volume["status"] = {"phase": "Released"}
    elif flaw == "taken":
        volumes.reserve(volume, build("PersistentVolumeClaim", "another"))
    elif flaw == "attributes":
        del volume["spec"]["local"]
        volume["spec"]["csi"] = {"driver": DRIVER, "volumeHandle": name_of(volume)}
        volume["spec"]["volumeAttributesClassName"] = "gold"


def provisioning(draft):
    storage_class = volumes.storage_class(draft)
    claims = [waiting_claim(draft, storage_class) for _ in draft.times(1, 2)]
    if draft.chance(0.35):
        annotate(claims[0], "volume.kubernetes.io/selected-node", name_of(draft.any_node()))
    if draft.chance(0.6):
        rules = [{"key": ZONE, "values": draft.some("abc", 1, 2)}, {"key": "rack", "values": ["r1"]}]
        terms = draft.pick([rules[:1]], [rules], [rules[:1], rules[1:]])
        storage_class["allowedTopologies"] = [{"matchLabelExpressions": term} for term in terms]
    if draft.chance(0.7):
        capacities(draft, storage_class)


def capacities(draft, storage_class):
    draft.add(build("CSIDriver", DRIVER, spec={"storageCapacity": draft.chance(0.85)}))
    for _ in draft.times(1, 5):
        zone, host = {ZONE: draft.pick(*"abc")}, {HOST: name_of(draft.any_node())}
        fields = present(
            storageClassName=draft.pick(*[name_of(storage_class)] * 7, "another"),
            nodeTopology=draft.pick(matching(**zone), matching(**zone), matching(**host), {}, None),
            capacity=draft.pick("3Gi", "7Gi", "50Gi", "50Gi", None),
            maximumVolumeSize=draft.pick(None, None, "6Gi", "20Gi"),
        )
        draft.add(build("CSIStorageCapacity", f"capacity{draft.serial()}", "shop", **fields))


def zoned_volumes(draft):
    in_tree = volumes.disk(draft.pick("awsElasticBlockStore", "gcePersistentDisk"), 9)
    volume = volumes.volume(draft, source=draft.pick(None, in_tree))
    volume["metadata"]["labels"] = {draft.pick(ZONE, LEGACY_ZONE): draft.pick("a", "b", "a__b", "b__c")}
    if draft.chance(0.3):
        volume["metadata"]["labels"][REGION] = draft.pick("east", "east", "west")
    mount_claim(draft.subject, volumes.bind(volumes.claim(draft), volume))
    for node in draft.nodes:
        labels = node["metadata"]["labels"]
        if ZONE in labels and draft.chance(0.25):
            labels[LEGACY_ZONE] = labels.pop(ZONE) if draft.chance(0.5) else draft.pick(*"abc")
        if draft.chance(0.5):
            csi_node = volumes.install_driver(draft, node, DRIVER, None)
            plugins = ",".join(plugin for plugin, _ in MIGRATED.values())
            annotate(csi_node, "storage.alpha.kubernetes.io/migrated-plugins", plugins)


def broken_claim(draft):
    storage_class = volumes.storage_class(draft, mode=draft.pick("WaitForFirstConsumer", "Immediate"))
    claim = waiting_claim(draft, storage_class)
    flaw = draft.pick("lost", "no volume", "pre-bound", "deleted", "no class", "class annotation", "absent")
    if flaw in ("lost", "no volume"):
        volumes.bind(claim, build("PersistentVolume", "gone", spec={}))
        claim["status"] = {"phase": "Lost" if flaw == "lost" else "Bound"}
    elif flaw == "pre-bound":
        claim["spec"]["volumeName"] = name_of(volumes.volume(draft, name_of(storage_class), 20))
    elif flaw == "deleted":
        claim["metadata"] |= {"deletionTimestamp": LONG_AGO, "finalizers": ["kubernetes.io/pvc-protection"]}
    elif flaw == "no class":
        claim["spec"]["storageClassName"] = draft.pick("", "gone")
    elif flaw == "class annotation":
        annotate(claim, "volume.beta.kubernetes.io/storage-class", claim["spec"].pop("storageClassName"))
    else:
        mount(draft.subject, persistentVolumeClaim={"claimName": "gone"})


FEATURES = [ephemeral, attachments, migration, local_volumes, provisioning, zoned_volumes]


def storage(rng):
    draft = Draft(rng, most_nodes=5)
    draft.apply(FEATURES, 1, draft.pick(1, 1, 2))
    if draft.chance(0.18):
        broken_claim(draft)
    if draft.chance(0.5):
        draft.prioritise(draft.subject, "high")
    return draft.scenario()
