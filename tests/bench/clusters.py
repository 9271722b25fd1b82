"""Seeded synthetic clusters of any size, with thirty pods a node."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from random import Random
from typing import Any

from tests.referee.scenarios.objects import HOST, REQUIRED, ZONE

Obj = dict[str, Any]
BOUND = "pv.kubernetes.io/bind-completed"
POOLS, NAMESPACES, REPLICAS, STAMP = 20, 200, 50, "2026-01-01T00:00:00Z"


def named(version: str, kind: str, name: str, **metadata: Any) -> Obj:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, **metadata}}


def node(rng: Random, i: int) -> Obj:
    name, cores, pool = f"node-{i:05}", rng.choice([16, 32, 32, 64]), i % POOLS
    size = {"cpu": f"{cores * 1000 - 110}m", "memory": f"{cores * 4000}Mi", "pods": "110"}
    labels = {HOST: name, ZONE: f"zone-{i % 3}", "pool": f"pool-{pool}", "kubernetes.io/os": "linux"}
    taints = [{"key": "dedicated", "value": f"pool-{pool}", "effect": "NoSchedule"}] if pool < 3 else []
    images = [
        {"names": [f"registry.example/app-{k}:1"], "sizeBytes": 10**8 + k}
        for k in rng.sample(range(3000), 25)
    ]
    status = {
        "capacity": size,
        "allocatable": size,
        "images": images,
        "nodeInfo": {"kubeletVersion": "v1.34.3"},
    }
    return {**named("v1", "Node", name, labels=labels), "spec": {"taints": taints}, "status": status}


def template(rng: Random, app: str, image: int) -> Obj:
    selector = {"matchLabels": {"app": app}}
    requests = {"cpu": rng.choice(["100m", "250m", "500m"]), "memory": rng.choice(["128Mi", "512Mi", "2Gi"])}
    container = {
        "name": "main",
        "image": f"registry.example/app-{image}:1",
        "resources": {"requests": requests},
    }
    spec: Obj = {"containers": [container], "affinity": {}}
    if rng.random() < 0.3:
        pools = [f"pool-{k}" for k in rng.sample(range(POOLS), 12)]
        terms = [{"matchExpressions": [{"key": "pool", "operator": "In", "values": pools}]}]
        required = {REQUIRED: {"nodeSelectorTerms": terms}}
        spec["affinity"]["nodeAffinity"] = required
    if rng.random() < 0.2:
        apart = [{"labelSelector": selector, "topologyKey": HOST}]
        spec["affinity"]["podAntiAffinity"] = {REQUIRED: apart}
    if rng.random() < 0.3:
        spread = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule"}
        spec["topologySpreadConstraints"] = [{"labelSelector": selector, **spread}]
    return {"metadata": {"labels": {"app": app}}, "spec": spec}


def workload(rng: Random, kind: str, app: str, index: int) -> Obj:
    spec = {
        "replicas": REPLICAS,
        "selector": {"matchLabels": {"app": app}},
        "template": template(rng, app, index),
    }
    return {**named("apps/v1", kind, app, namespace=f"ns-{index % NAMESPACES}"), "spec": spec}


def replica(owner: Obj, index: int) -> Obj:
    app, source = owner["metadata"]["name"], owner["spec"]["template"]
    reference = {"apiVersion": "apps/v1", "kind": owner["kind"], "name": app, "uid": app, "controller": True}
    metadata = {
        "namespace": owner["metadata"]["namespace"],
        "ownerReferences": [reference],
        **source["metadata"],
    }
    return {**named("v1", "Pod", f"{app}-{index}", **metadata), "spec": dict(source["spec"])}


def padded(rng: Random, pod: Obj) -> Obj:
    """Add the bulk of a real pod, about 5 KB that scheduling ignores."""
    noise = f"{rng.getrandbits(128):032x}"
    common = hashlib.sha256(pod["metadata"]["labels"]["app"].encode()).hexdigest()  # replicas share it
    env = [{"name": f"SETTING_{k}", "value": common[:32]} for k in range(52)]
    token = {
        "name": f"kube-api-access-{noise[:5]}",
        "projected": {"sources": [{"configMap": {"name": "ca"}}]},
    }
    spec = pod["spec"] | {"containers": [{**pod["spec"]["containers"][0], "env": env}]}
    spec["volumes"] = [*spec.get("volumes", ()), token]
    metadata = pod["metadata"] | {"uid": noise, "annotations": {f"checksum/{k}": common for k in range(2)}}
    conditions = [
        {"type": t, "status": "True", "lastTransitionTime": STAMP} for t in ("Ready", "PodScheduled")
    ]
    state = {
        "name": "main",
        "containerID": noise * 2,
        "ready": True,
        "state": {"running": {"startedAt": STAMP}},
    }
    started = f"2026-01-01T{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}Z"
    status = {
        "phase": "Running",
        "startTime": started,
        "conditions": conditions,
        "containerStatuses": [state],
    }
    return {**pod, "metadata": metadata, "spec": spec, "status": status}


def uniform(rng: Random, nodes: int) -> Iterator[Obj]:
    """Thirty pods a node, dealt out in turn."""
    yield from (named("v1", "Namespace", f"ns-{i}") for i in range(NAMESPACES))
    yield {**named("scheduling.k8s.io/v1", "PriorityClass", "urgent"), "value": 1000}
    yield from (node(rng, i) for i in range(nodes))
    for w in range(nodes * 30 // REPLICAS):
        yield (owner := workload(rng, "ReplicaSet", f"app-{w}", w))
        for k in range(REPLICAS):
            pod = replica(owner, k)
            pod["spec"]["nodeName"] = f"node-{(w * REPLICAS + k) % nodes:05}"
            yield pod


def varied(rng: Random, nodes: int) -> Iterator[Obj]:
    """Two workloads a node, each of a size of its own, with a tenth StatefulSets; and five DaemonSets."""
    yield from (obj for obj in uniform(rng, nodes) if obj["kind"] not in ("ReplicaSet", "Pod"))
    yield {**named("storage.k8s.io/v1", "StorageClass", "disk"), "provisioner": "disk.example"}
    for i in range(nodes):
        drivers = [{"name": "disk.example", "nodeID": str(i), "allocatable": {"count": 25}}]
        yield {**named("storage.k8s.io/v1", "CSINode", f"node-{i:05}"), "spec": {"drivers": drivers}}
    for w in range(5):
        yield from daemons(rng, w, nodes)
    seat = 0
    for w in range(nodes * 2):
        owner = workload(rng, "ReplicaSet" if w % 10 else "StatefulSet", f"app-{w}", w)
        spec = owner["spec"]
        spec["template"]["spec"]["containers"][0]["resources"]["requests"]["memory"] = f"{64 + w % 2000}Mi"
        spec["replicas"] = 12 + w % 2
        yield owner
        for k in range(spec["replicas"]):
            pod, seat = replica(owner, k), (seat + 1) % nodes
            pod["spec"]["nodeName"] = f"node-{seat:05}"
            yield from (pod,) if w % 10 else with_volume(pod, f"zone-{seat % 3}")


def daemons(rng: Random, index: int, nodes: int) -> Iterator[Obj]:
    yield (owner := workload(rng, "DaemonSet", f"agent-{index}", index))
    for i in range(nodes):
        pod, name = replica(owner, i), f"node-{i:05}"
        pin = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [name]}]}
        affinity = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [pin]}}}
        yield pod | {
            "spec": {"containers": pod["spec"]["containers"], "nodeName": name, "affinity": affinity}
        }


def with_volume(pod: Obj, zone: str) -> Iterator[Obj]:
    meta = pod["metadata"]
    name, place = f"data-{meta['name']}", {"namespace": meta["namespace"]}
    meta["labels"] = meta["labels"] | {"statefulset.kubernetes.io/pod-name": meta["name"]}
    pod["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]
    common, size = {"storageClassName": "disk", "accessModes": ["ReadWriteOnce"]}, {"storage": "1Gi"}
    terms = [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}]
    volume = common | {"capacity": size, "nodeAffinity": {"required": {"nodeSelectorTerms": terms}}}
    volume |= {"claimRef": {"name": name, **place}, "csi": {"driver": "disk.example", "volumeHandle": name}}
    yield {**named("v1", "PersistentVolume", name), "spec": volume, "status": {"phase": "Bound"}}
    claim = named("v1", "PersistentVolumeClaim", name, annotations={BOUND: "yes"}, **place)
    wanted = common | {"volumeName": name, "resources": {"requests": size}}
    yield {**claim, "spec": wanted, "status": {"phase": "Bound"}}
    yield pod
