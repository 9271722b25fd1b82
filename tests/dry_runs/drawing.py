"""Clusters and workloads drawn at random."""

from tests.dry_runs.building import apart, make
from tests.explain.building import node, required, spread, taint
from tests.referee.scenarios.objects import HOST, PREFERRED, ZONE, container, expression, matching

_ALL_AT_ONCE = {
    "Deployment": lambda count: {"replicas": count},
    "ReplicaSet": lambda count: {"replicas": count},
    "ReplicationController": lambda count: {"replicas": count},
    "StatefulSet": lambda count: {"replicas": count, "podManagementPolicy": "Parallel"},
    "Job": lambda count: {"parallelism": count},
}


def drawn_nodes(chance, count, cpus=(4, 6, 8, 12)):
    return [
        node(
            f"n{index}",
            str(chance.choice(cpus)),
            {ZONE: chance.choice("abc"), "disk": chance.choice(["ssd", "hdd"])},
            allocatable={"memory": f"{chance.randint(6, 32)}Gi", "pods": str(chance.choice([8, 110, 110]))},
            taints=chance.choice(
                [[], [], [], [], [taint("team")], [taint("spot", effect="PreferNoSchedule")]]
            ),
        )
        for index in range(count)
    ]


def drawn_workload(chance, index, replicas, namespace="default", **fields):
    """Rules and kinds go by turns, so that a few workloads have them all. A rule may name another of them."""
    name, other = f"app{index}", f"app{chance.randrange(5)}"
    near = {"weight": 60, "podAffinityTerm": {"topologyKey": HOST, "labelSelector": matching(app=other)}}
    fast = {"weight": 30, "preference": {"matchExpressions": [expression("disk", "In", "ssd")]}}
    rules = [
        {},
        apart(name),
        {"topologySpreadConstraints": spread(ZONE, {"app": name})},
        {"affinity": required("podAffinity", ZONE, {"app": other})},
        {"nodeSelector": {"disk": "ssd"}},
        {"tolerations": [{"key": "team", "operator": "Exists"}]},
        {"affinity": {"podAffinity": {PREFERRED: [near]}, "nodeAffinity": {PREFERRED: [fast]}}},
        {"topologySpreadConstraints": spread(HOST, {"app": name}, whenUnsatisfiable="ScheduleAnyway")},
        apart(other),
    ]
    requests = {"cpu": f"{chance.randint(1, 15)}00m", "memory": f"{chance.randint(1, 24) * 128}Mi"}
    ports = [{"containerPort": 80, "hostPort": 8080}] if chance.random() < 0.15 else []
    pods = {"containers": [container("main", requests, ports=ports)], **rules[index % len(rules)], **fields}
    kind, counting = list(_ALL_AT_ONCE.items())[index % len(_ALL_AT_ONCE)]
    return make(kind, name, pods=pods, namespace=namespace, **counting(replicas))
