"""Small clusters written by hand, and how to ask about them."""

from tests.referee.scenarios.objects import HOST, REQUIRED, build, container, matching, set_controller
from tests.running import kschedctl, saved

NOW = "2026-03-01T12:00:00Z"


def node(name, cpu="4", labels=None, *, allocatable=None, **spec):
    room = {"cpu": cpu, "memory": "16Gi", "pods": "110", **(allocatable or {})}
    status = {"capacity": room, "allocatable": room}
    return build("Node", name, labels={HOST: name, **(labels or {})}, spec=spec, status=status)


def taint(key, value="", effect="NoSchedule"):
    return {"key": key, "value": value, "effect": effect}


def pod(name="web", cpu="1", labels=None, *, on=None, namespace="default", owner=None, status=None, **spec):
    """`owner` is `Kind/name`."""
    spec = {"containers": [container("main", {"cpu": cpu})], **({"nodeName": on} if on else {}), **spec}
    made = build("Pod", name, namespace, labels, spec=spec, status=status or (on and {"phase": "Running"}))
    return owned(made, owner) if owner else made


def owned(obj, owner):
    set_controller(obj, *owner.split("/", 1))
    obj["metadata"]["ownerReferences"][0]["apiVersion"] = "batch/v1" if "Job/" in owner else "apps/v1"
    return obj


def workload(kind, name, like, **spec):
    labels = like["metadata"]["labels"]
    template = {"metadata": {"labels": labels}, "spec": like["spec"]}
    spec = {"selector": matching(**labels), "template": template, **spec}
    return build(kind, name, like["metadata"]["namespace"], spec=spec) | {"apiVersion": "apps/v1"}


def spread(key, labels, **fields):
    rule = {"topologyKey": key, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    return [{**rule, "labelSelector": matching(**labels), **fields}]


def required(kind, key, labels, **fields):
    return {kind: {REQUIRED: [{"topologyKey": key, "labelSelector": matching(**labels), **fields}]}}


def node_affinity(*expressions):
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": list(expressions)}]}}}


def storage_class(name):
    return build("StorageClass", name, provisioner="csi.example", volumeBindingMode="WaitForFirstConsumer")


def claim(name, class_name, size="1Gi"):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    return build("PersistentVolumeClaim", name, "default", spec={**spec, "storageClassName": class_name})


def mounting(name):
    return [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]


def event(about, reason, message, reporter="", at=NOW):
    metadata = about["metadata"]
    return build(
        "Event",
        f"{metadata['name']}.{reason.lower()}.{at}",
        metadata["namespace"],
        involvedObject={"kind": about["kind"], "name": metadata["name"], "namespace": metadata["namespace"]},
        reason=reason,
        message=message,
        type="Warning",
        source={"component": reporter},
        lastTimestamp=at,
    )


def unschedulable(message):
    """The status that the scheduler leaves."""
    condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}
    return {"phase": "Pending", "conditions": [condition]}


def explain(folder, objects, *arguments, **options):
    version = () if "--kubernetes-version" in arguments else ("--kubernetes-version", "1.34")
    snapshot = saved(folder, "cluster.json", objects)
    return kschedctl("explain", "--snapshot", snapshot, *version, *arguments, **options)
