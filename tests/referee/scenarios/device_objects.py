"""Builders for device classes, slices and claims. Nothing here is random."""

from tests.referee.scenarios.objects import build, expression, present

DRIVER = "gpu.example.com"
ATTRIBUTES = f'device.attributes["{DRIVER}"]'
MEMORY = f'device.capacity["{DRIVER}"].memory'


def resource(kind, name, namespace=None, **fields):
    return build(kind, name, namespace, **fields) | {"apiVersion": "resource.k8s.io/v1"}


def selectors(*expressions):
    return [{"cel": {"expression": each}} for each in expressions]


def device_class(name, *expressions, **spec):
    return resource("DeviceClass", name, spec={"selectors": selectors(*expressions), **spec})


def resource_slice(pool, devices, driver=DRIVER, **spec):
    spec |= {"driver": driver, "pool": {"name": pool, "generation": 1, "resourceSliceCount": 1}}
    return resource("ResourceSlice", f"{pool}-{driver}", spec={**spec, "devices": devices})


def only_on(node_name):
    return {"nodeSelectorTerms": [{"matchFields": [expression("metadata.name", "In", node_name)]}]}


def held_claim(name, namespace, pool, device, *, user=None, reach=None, **result):
    """`user` is the name of a pod."""
    request = {"name": "r", "exactly": {"deviceClassName": "gpu"}}
    results = [{"request": "r", "driver": DRIVER, "pool": pool, "device": device, **result}]
    status = present(
        allocation=present(devices={"results": results}, nodeSelector=reach),
        reservedFor=user and [{"resource": "pods", "name": user, "uid": f"uid-of-{user}"}],
    )
    return resource(
        "ResourceClaim", name, namespace, spec={"devices": {"requests": [request]}}, status=status
    )
