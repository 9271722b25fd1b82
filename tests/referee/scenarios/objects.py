"""Builders for Kubernetes objects and their parts. Nothing here is random."""

HOST = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
REGION = "topology.kubernetes.io/region"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
GPU = "example.com/gpu"
IMAGE = "reg.example/app:1"
LONG_AGO = "2026-01-01T00:00:00Z"
DEFAULT_CONFIG = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}

GROUPS = {
    "apps/v1": ["ReplicaSet", "StatefulSet"],
    "node.k8s.io/v1": ["RuntimeClass"],
    "policy/v1": ["PodDisruptionBudget"],
    "scheduling.k8s.io/v1": ["PriorityClass"],
    "storage.k8s.io/v1": ["CSIDriver", "CSINode", "CSIStorageCapacity", "StorageClass", "VolumeAttachment"],
}


def present(**fields):
    return {key: value for key, value in fields.items() if value is not None}


def api_version(kind):
    return next((version for version, kinds in GROUPS.items() if kind in kinds), "v1")


def build(kind, name, namespace=None, labels=None, **fields):
    metadata = present(name=name, namespace=namespace, labels=labels)
    return {"apiVersion": api_version(kind), "kind": kind, "metadata": metadata, **present(**fields)}


def name_of(obj):
    return obj["metadata"]["name"]


def annotate(obj, key, value):
    obj["metadata"].setdefault("annotations", {})[key] = value


def append(parent, key, *items):
    parent.setdefault(key, []).extend(items)


def set_controller(obj, kind, name):
    owner = {"apiVersion": api_version(kind), "kind": kind, "name": name, "uid": f"uid-of-{name}"}
    obj["metadata"]["ownerReferences"] = [{**owner, "controller": True}]


def container(name, requests=None, limits=None, **fields):
    return {"name": name, "image": IMAGE, "resources": present(requests=requests, limits=limits), **fields}


def pod(name, namespace, labels, requests):
    return build("Pod", name, namespace, labels, spec={"containers": [container("main", requests)]})


def resources_of(pod):
    return pod["spec"]["containers"][0]["resources"]


def request_exactly(pod, resource, amount):
    """Extended resources and huge pages need a limit that equals the request."""
    for side in ("requests", "limits"):
        resources_of(pod).setdefault(side, {})[resource] = amount


def expression(key, operator, *values):
    return present(key=key, operator=operator, values=list(values) or None)


def matching(**labels):
    return {"matchLabels": labels}


def add_pod_term(pod, kind, term, weight=None):
    """Add a podAffinity or podAntiAffinity term; one with a weight is only preferred."""
    rules = pod["spec"].setdefault("affinity", {}).setdefault(kind, {})
    if weight is None:
        append(rules, REQUIRED, term)
    else:
        append(rules, PREFERRED, {"weight": weight, "podAffinityTerm": term})


def set_node_affinity(pod, rules):
    pod["spec"].setdefault("affinity", {})["nodeAffinity"] = rules


def add_spread(pod, constraint):
    """Add `constraint`, unless the pod has one with its key and action: the API allows only one."""
    constraints = pod["spec"].setdefault("topologySpreadConstraints", [])
    identity = ("topologyKey", "whenUnsatisfiable")
    if not any(all(other[field] == constraint[field] for field in identity) for other in constraints):
        constraints.append(constraint)


def mount(pod, **source):
    name = f"v{len(pod['spec'].get('volumes', []))}"
    append(pod["spec"], "volumes", {"name": name, **source})
    return name


def mount_claim(pod, claim):
    mount(pod, persistentVolumeClaim={"claimName": name_of(claim)})
