"""Small objects, and random changes to a cluster of them."""

from kschedctl.api.decoding import from_document
from kschedctl.api.meta import Namespace
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.api.requests import Accounting
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.measures import Requested

CPU = Requested("cpu", Accounting())


def node(name, cpu=4, **labels):
    metadata = {"name": name, "labels": labels}
    return from_document(Node, {"metadata": metadata, "status": {"allocatable": {"cpu": cpu}}})


def pod(name, on="", cpu=100, **status):
    spec = {"nodeName": on, "containers": [{"resources": {"requests": {"cpu": f"{cpu}m"}}}]}
    return from_document(Pod, {"metadata": {"name": name}, "spec": spec, "status": status})


def drawn_node(rng):
    return node(
        f"node-{rng.randrange(8)}", rng.randrange(9), **rng.choice([{}, {"zone": "a"}, {"zone": "b"}])
    )


def drawn_pod(rng, nodes):
    on = rng.choice(["", "gone", *(known.name for known in nodes)])
    status = rng.choice([{}, {}, {"phase": "Succeeded"}, {"nominatedNodeName": "node-0"}])
    return pod(f"pod-{rng.randrange(30)}", on, rng.randrange(900), **status)


def drawn_cluster(rng):
    nodes = [drawn_node(rng) for _ in range(3)]
    return Cluster([*nodes, *(drawn_pod(rng, nodes) for _ in range(15))])


def change_something(cluster, rng):
    choice, deletable = rng.random(), cluster.all(Pod) + cluster.all(Namespace)
    if choice < 0.15:
        cluster.put(drawn_node(rng))
    elif choice < 0.18 and len(cluster.nodes) > 2:
        cluster.delete(rng.choice(cluster.nodes.rows))
    elif choice < 0.25:
        cluster.put(from_document(Namespace, {"metadata": {"name": rng.choice("ab")}}))
    elif choice < 0.5 and deletable:
        cluster.delete(rng.choice(deletable))
    elif choice < 0.6:
        known = rng.choice(cluster.pods)  # the very object that it has, or had
        if not known.spec.node_name or cluster.node_row(known.spec.node_name) is not None:
            cluster.put(known)
    else:
        cluster.put(drawn_pod(rng, cluster.nodes.rows))
