"""Small clusters with devices."""

from tests.explain.building import node, pod
from tests.referee.scenarios.device_objects import (
    DRIVER,
    device_class,
    held_claim,
    only_on,
    resource,
    resource_slice,
)
from tests.running import kschedctl, saved

GPU_CLASS = device_class("gpu", f'device.driver == "{DRIVER}"')


def gpu(index, model="a100", **fields):
    attributes = {"model": {"string": model}, "numa": {"int": index % 2}, "firmware": {"version": "1.10.0"}}
    capacity = {"memory": {"value": "40Gi"}}
    return {"name": f"gpu-{index}", "attributes": attributes, "capacity": capacity, **fields}


def gpu_node(name, count=2, model="a100", **fields):
    devices = [gpu(index, model, **fields) for index in range(count)]
    return [node(name), resource_slice(name, devices, nodeName=name)]


def asking(*requests, constraints=(), **exactly):
    requests = requests or [{"name": "gpu", "exactly": {"deviceClassName": "gpu", **exactly}}]
    return {"devices": {"requests": list(requests), "constraints": list(constraints)}}


def template(*requests, **fields):
    return resource("ResourceClaimTemplate", "gpus", "default", spec={"spec": asking(*requests, **fields)})


def claim(*requests, **fields):
    return resource("ResourceClaim", "gpus", "default", spec=asking(*requests, **fields))


def trainer(name="train", source="resourceClaimTemplateName", **fields):
    return pod(name, "100m", {"app": "train"}, resourceClaims=[{"name": "gpu", source: "gpus"}], **fields)


def holder(name, on, index, **fields):
    """A running pod, and the claim that was made for it."""
    made = f"{name}-gpu-x7k2p"
    status = {"phase": "Running", "resourceClaimStatuses": [{"name": "gpu", "resourceClaimName": made}]}
    running = trainer(name, on=on, owner="ReplicaSet/old", status=status, **fields)
    running["metadata"]["uid"] = f"uid-of-{name}"
    held = held_claim(made, "default", on, f"gpu-{index}", user=name, reach=only_on(on))
    owner = {"apiVersion": "v1", "kind": "Pod", "name": name, "uid": f"uid-of-{name}", "controller": True}
    held["metadata"]["ownerReferences"] = [owner]
    return [running, held]


def ask(folder, objects, command, *arguments, manifest=None, version="1.34"):
    files = ["-f", saved(folder, "manifest.json", manifest)] if manifest else []
    snapshot = saved(folder, "cluster.json", [GPU_CLASS, *objects])
    return kschedctl(command, *arguments, *files, "--snapshot", snapshot, "--kubernetes-version", version)
