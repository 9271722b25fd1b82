"""Seeded synthetic clusters of any size, with thirty pods a node, and manifests to ask about."""

import json
import random

from tests.referee.scenarios.objects import HOST, REQUIRED, ZONE, build, matching, set_controller

PODS_PER_NODE, POOLS, NAMESPACES = 30, 20, 200
STARTED = "2026-01-01T{:02}:{:02}:00Z"


def node(rng, index):
    cores, pool = rng.choice([16, 32, 32, 64]), f"pool-{index % POOLS}"
    room = {"cpu": f"{cores * 1000 - 110}m", "memory": f"{cores * 4000}Mi", "pods": "110"}
    images = [{"names": [f"app-{n}:1"], "sizeBytes": 10**8} for n in rng.sample(range(3000), 25)]
    return build(
        "Node",
        f"node-{index:05}",
        labels={HOST: f"node-{index:05}", ZONE: f"zone-{index % 3}", "pool": pool},
        spec={"taints": [{"key": "dedicated", "value": pool, "effect": "NoSchedule"}] * (index % POOLS < 3)},
        status={"allocatable": room, "images": images, "nodeInfo": {"kubeletVersion": "v1.34.3"}},
    )


def containers(cpu, memory="128Mi"):
    return [{"name": "main", "image": "app-1:1", "resources": {"requests": {"cpu": cpu, "memory": memory}}}]


def template(rng, app, cpu=None):
    spec = {
        "containers": containers(cpu or rng.choice(["100m", "250m", "500m"]), rng.choice(["128Mi", "2Gi"]))
    }
    affinity = spec["affinity"] = {}
    if rng.random() < 0.3:
        pools = {
            "key": "pool",
            "operator": "In",
            "values": [f"pool-{n}" for n in rng.sample(range(POOLS), 12)],
        }
        affinity["nodeAffinity"] = {REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": [pools]}]}}
    if rng.random() < 0.2:
        affinity["podAntiAffinity"] = {REQUIRED: [{"topologyKey": HOST, "labelSelector": matching(app=app)}]}
    if rng.random() < 0.3:
        rule = {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
        spec["topologySpreadConstraints"] = [rule | {"labelSelector": matching(app=app)}]
    return {"metadata": {"labels": {"app": app}}, "spec": spec}


def workload(rng, kind, name, index, replicas, cpu=None):
    spec = {"replicas": replicas, "selector": matching(app=name), "template": template(rng, name, cpu)}
    return build(kind, name, f"ns-{index % NAMESPACES}", spec=spec) | {"apiVersion": "apps/v1"}


def replica(rng, owner, index, node_name=None):
    """With the bulk of a real pod: some 4 KB that scheduling ignores."""
    name, source = owner["metadata"]["name"], owner["spec"]["template"]
    main = source["spec"]["containers"][0] | {
        "env": [{"name": f"KEY_{n}", "value": name * 4} for n in range(50)]
    }
    token = {"name": f"kube-api-access-{rng.getrandbits(20):05x}", "projected": {}}
    spec = source["spec"] | {"containers": [main], "volumes": [token], "priority": 0}
    status = {"phase": "Pending"}
    if node_name:
        spec["nodeName"] = node_name
        status = {"phase": "Running", "startTime": STARTED.format(rng.randrange(24), rng.randrange(60))}
    pod = build(
        "Pod", f"{name}-{index}", owner["metadata"]["namespace"], {"app": name}, spec=spec, status=status
    )
    pod["metadata"]["uid"] = f"{rng.getrandbits(128):032x}"
    set_controller(pod, "ReplicaSet", name)
    return pod


def cluster(rng, nodes, replicas):
    yield build("PriorityClass", "urgent", value=1000)
    yield from (node(rng, index) for index in range(nodes))
    for index in range(nodes * PODS_PER_NODE // replicas):
        yield (owner := workload(rng, "ReplicaSet", f"app-{index}", index, replicas))
        for n in range(replicas):
            yield replica(rng, owner, n, f"node-{(index * replicas + n) % nodes:05}")


def write(folder, nodes, replicas):
    rng = random.Random(1)

    def save(name, objects):
        with (folder / f"{name}.json").open("w") as file:
            file.write('{"apiVersion":"v1","kind":"List","items":[')
            file.writelines("," * bool(n) + json.dumps(each) for n, each in enumerate(objects))
            file.write("]}")

    folder.mkdir(parents=True, exist_ok=True)
    save("workloads", [workload(rng, "Deployment", f"new-{n}", n, 50) for n in range(100)])
    save("distinct", [workload(rng, "Deployment", f"one-{n}", n, 1, f"{100 + n}m") for n in range(5000)])
    stuck = [workload(rng, "ReplicaSet", f"stuck-{n}", n, 20, "62") for n in range(50)]
    save("queue", [each for owner in stuck for each in (owner, *(replica(rng, owner, n) for n in range(20)))])
    for name, cpu, spec in (
        ("fits", "1", {}),
        ("pending", "62", {}),
        ("preempts", "62", {"priorityClassName": "urgent"}),
    ):
        save(name, [build("Pod", name, "ns-0", spec={"containers": containers(cpu), **spec})])
    save("cluster", cluster(rng, nodes, replicas))
