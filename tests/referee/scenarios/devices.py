"""Families of scenarios with device claims."""

import copy

from tests.referee.scenarios.device_objects import (
    ATTRIBUTES,
    DRIVER,
    MEMORY,
    device_class,
    held_claim,
    only_on,
    resource,
    resource_slice,
    selectors,
)
from tests.referee.scenarios.draft import Draft
from tests.referee.scenarios.objects import (
    GPU,
    append,
    expression,
    name_of,
    present,
    request_exactly,
    set_controller,
)

SELECTORS = [
    f'{ATTRIBUTES}.model == "a100"',
    f'{ATTRIBUTES}.model.matches("^[ah]1") && {ATTRIBUTES}.numa >= 0',
    f'{ATTRIBUTES}["model"].upperAscii() in ["L4", "H100"]',
    f'{MEMORY}.compareTo(quantity("40Gi")) >= 0',
    f'{MEMORY}.sub(quantity("1Gi")).isLessThan(quantity("40G"))',
    f'{MEMORY} == quantity("81920Mi") || {MEMORY}.add(1).asInteger() < 30000000000',
    f'{ATTRIBUTES}.firmware.isGreaterThan(semver("1.10.0-rc.2"))',
    f'{ATTRIBUTES}.firmware.minor() == 10 && {ATTRIBUTES}.firmware != semver("v1.10", true)',
    f"cel.bind(gpu, {ATTRIBUTES}, has(gpu.linked) && gpu.linked)",
    f"{ATTRIBUTES}.?linked.orValue(true) == true",
    '"fabric.example.com" in device.attributes && device.attributes["fabric.example.com"].root == "r0"',
    '!has(device.attributes["fabric.example.com"].root)',
    "device.attributes[device.driver].numa == 1",
]
# An error on the devices that lack the attribute.
FAILING_SELECTOR = f"{ATTRIBUTES}.linked"


class DeviceDraft(Draft):
    def __init__(self, rng):
        super().__init__(rng, most_nodes=4)
        self.objects["Namespace", None, "shop"]["metadata"]["labels"] = {
            "resource.kubernetes.io/admin-access": "true"
        }
        self.gpu_class = self.add(device_class("gpu", f'device.driver == "{DRIVER}"'))
        self.add(device_class("any"))
        self.slices = [
            self.add(resource_slice(name_of(node), self._devices(1, 4), nodeName=name_of(node)))
            for node in self.each(self.nodes, 0.9)
        ]
        self.claims = []
        self.populate(most=1)

    def _devices(self, least, most):
        return [self.device(f"gpu-{index}") for index in self.times(least, most)]

    def device(self, name):
        attributes = {
            "model": {"string": self.pick("a100", "h100", "l4")},
            "numa": {"int": self.pick(0, 1)},
            "firmware": {"version": self.pick("1.9.3", "1.10.0-rc.10", "1.10.0", "1.10.0+b7")},
        }
        if self.chance(0.7):
            attributes[f"{DRIVER}/linked"] = {"bool": self.chance(0.7)}
        if self.chance(0.7):
            attributes["fabric.example.com/root"] = {"string": self.pick("r0", "r1")}
        capacity = {"memory": {"value": self.pick("24Gi", "40Gi", "80Gi")}}
        return {"name": name, "attributes": attributes, "capacity": capacity}

    def devices(self):
        return [(each["spec"], device) for each in self.slices for device in each["spec"]["devices"]]

    def option(self):
        size = {"allocationMode": "All"} if self.chance(0.15) else {"count": self.pick(1, 1, 1, 2, 2, 3)}
        wanted = selectors(*self.some(SELECTORS, 1, 1)) if self.chance(0.45) else []
        return {"deviceClassName": self.pick("gpu", "gpu", "any"), "selectors": wanted, **size}

    def request(self, name):
        if self.chance(0.3):
            return {
                "name": name,
                "firstAvailable": [{"name": f"c{n}", **self.option()} for n in self.times(2, 3)],
            }
        return {"name": name, "exactly": self.option()}

    def requests_for_devices(self):
        return [request for claim in self.claims for request in claim["requests"]]

    def options(self):
        return [o for r in self.requests_for_devices() for o in r.get("firstAvailable") or [r["exactly"]]]

    def use(self, claim):
        name = name_of(self.add(claim))
        append(self.subject["spec"], "resourceClaims", {"name": name, "resourceClaimName": name})

    def want(self):
        self.claims.append({"requests": [self.request(f"r{n}") for n in range(self.pick(1, 1, 2))]})
        self.use(
            resource("ResourceClaim", f"wanted{self.serial()}", "shop", spec={"devices": self.claims[-1]})
        )

    def hold(self, probability):
        for spec, device in self.each(self.devices(), probability):
            share = {}
            if device.get("allowMultipleAllocations"):
                share_id = f"00000000-0000-0000-0000-{self.serial():012}"
                share = {"shareID": share_id, "consumedCapacity": {"memory": self.pick("8Gi", "16Gi")}}
            elif self.chance(0.15):
                share = {"adminAccess": True}
            pool = spec["pool"]["name"]
            self.add(held_claim(f"held{self.serial()}", "shop", pool, device["name"], **share))


def matching_attribute(draft):
    for claim in draft.claims:
        names = draft.pick([], [], [claim["requests"][0]["name"]])
        attribute = draft.pick(f"{DRIVER}/numa", f"{DRIVER}/firmware", "fabric.example.com/root")
        append(claim, "constraints", {"matchAttribute": attribute, "requests": names})
    # With these the scheduler would name the device of whichever node failed first.
    for option in draft.options():
        option.pop("allocationMode", None)


def allocated_already(draft):
    node = name_of(draft.any_node())
    user = draft.pick("other", "other", None)
    draft.use(held_claim("shared", "shop", "elsewhere", "gpu-0", user=user, reach=only_on(node)))


def admin_access(draft):
    for request in draft.requests_for_devices():
        if "exactly" in request:
            request["exactly"]["adminAccess"] = True


def network_devices(draft):
    """Of another class, since the scheduler takes pools in no fixed order."""
    rack = {"nodeSelectorTerms": [{"matchExpressions": [expression("rack", "In", "r1")]}]}
    links = [{"name": f"link-{index}"} for index in draft.times(1, 2)]
    reach = draft.pick({"allNodes": True}, {"nodeSelector": rack})
    draft.add(resource_slice("fabric", links, "net.example.com", **reach))
    draft.add(device_class("link", 'device.driver == "net.example.com"'))
    for option in draft.options():
        option["deviceClassName"] = "gpu"
    request = {"name": "link", "exactly": {"deviceClassName": "link", "count": draft.pick(1, 1, 2)}}
    draft.use(resource("ResourceClaim", "link", "shop", spec={"devices": {"requests": [request]}}))


def stale_slices(draft):
    for each in draft.each(draft.slices, 0.6):
        old = resource_slice(
            each["spec"]["pool"]["name"], [draft.device("old")], nodeName=each["spec"]["nodeName"]
        )
        old["metadata"]["name"] += "-old"
        each["spec"]["pool"]["generation"] = 2
        draft.add(old)


def unsound_pool(draft):
    """Only one, or the error would name whichever the scheduler met first."""
    for each in draft.slices[:1]:
        each["spec"]["pool"]["resourceSliceCount"] = 2
        if draft.chance(0.6):
            second = copy.deepcopy(each)
            second["metadata"]["name"] += "-second"
            second["spec"]["devices"] = [draft.device(draft.pick("gpu-0", "gpu-9"))]
            draft.add(second)


def too_many(draft):
    option = draft.pick(*draft.options())
    option |= {"allocationMode": "ExactCount", "count": 33}


def from_a_template(draft):
    """As the claim controller leaves it."""
    entry = draft.subject["spec"]["resourceClaims"][0]
    name = entry.pop("resourceClaimName")
    entry["resourceClaimTemplateName"] = "gpus"
    draft.subject["status"] = {"resourceClaimStatuses": [{"name": name, "resourceClaimName": name}]}
    set_controller(draft.objects["ResourceClaim", "shop", name], "Pod", name_of(draft.subject))


def per_device_nodes(draft):
    for each in draft.slices:
        node = each["spec"].pop("nodeName")
        each["spec"]["perDeviceNodeSelection"] = True
        for device in each["spec"]["devices"]:
            device["nodeName"] = draft.pick(node, node, name_of(draft.any_node()))


def mistakes(draft):
    option = draft.pick(*draft.options())
    option |= draft.pick({"deviceClassName": "gpus"}, {"selectors": selectors(FAILING_SELECTOR)})


def full_nodes(draft):
    draft.prioritise(draft.subject, "top")
    draft.subject["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "1500m"
    for node in draft.nodes:
        draft.run(node)["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "3"
        node["status"]["allocatable"]["cpu"] = "4"


def taints(draft):
    for _, device in draft.each(draft.devices(), 0.5):
        effect = draft.pick("NoSchedule", "NoExecute")
        device["taints"] = [{"key": "example.com/worn", "value": draft.pick("a", "b"), "effect": effect}]
    for option in draft.each(draft.options(), 0.6):
        rule = draft.pick(
            {"operator": "Exists"}, {"value": "a"}, {"operator": "Exists", "effect": "NoExecute"}
        )
        option["tolerations"] = [{"key": "example.com/worn", **rule}]


def partitions(draft):
    for each in draft.slices:
        each["spec"]["sharedCounters"] = [{"name": "card", "counters": {"cores": {"value": "4"}}}]
    for _, device in draft.devices():
        cores = {"cores": {"value": draft.pick("1", "1", "2", "4")}}
        device["consumesCounters"] = [{"counterSet": "card", "counters": cores}]


def shares(draft):
    for _, device in draft.each(draft.devices(), 0.7):
        device["allowMultipleAllocations"] = True
        stepped = {"default": "8Gi", "validRange": {"min": "8Gi", "step": "8Gi", "max": "24Gi"}}
        listed = {"default": "4Gi", "validValues": ["4Gi", "12Gi", "20Gi"]}
        device["capacity"]["memory"] |= present(requestPolicy=draft.pick(None, stepped, listed))
    for option in draft.each(draft.options(), 0.8):
        option["capacity"] = {"requests": {"memory": draft.pick("2Gi", "9Gi", "17Gi", "30Gi")}}


def distinct_attribute(draft):
    for claim in draft.claims:
        append(claim, "constraints", {"distinctAttribute": f"{DRIVER}/{draft.pick('numa', 'model')}"})
    for option in draft.options():
        option.pop("allocationMode", None)


def extended_resource(draft):
    draft.gpu_class["spec"]["extendedResourceName"] = GPU
    request_exactly(draft.subject, GPU, draft.pick("1", "2"))
    for node in draft.each(draft.nodes, 0.3):
        node["status"]["allocatable"][GPU] = draft.pick("1", "2")
    if draft.chance(0.7):
        del draft.subject["spec"]["resourceClaims"]


FEATURES = [matching_attribute, allocated_already, admin_access, network_devices, stale_slices, full_nodes]


def devices(rng):
    draft = DeviceDraft(rng)
    for _ in range(draft.pick(1, 1, 1, 2)):
        draft.want()
    draft.apply(FEATURES, 0, 2)
    if draft.chance(0.12):
        mistakes(draft)
    draft.hold(0.2)
    return draft.scenario()


def oddities(rng):
    draft = DeviceDraft(rng)
    draft.want()
    draft.apply([unsound_pool, unsound_pool, too_many, from_a_template, mistakes], 1, 1)
    draft.hold(0.2)
    return draft.scenario()


def scattered(rng):
    draft = DeviceDraft(rng)
    draft.want()
    per_device_nodes(draft)
    draft.apply([taints, partitions, matching_attribute], 0, 1)
    draft.hold(0.2)
    return draft.scenario()


def gated(rng):
    draft = DeviceDraft(rng)
    draft.want()
    draft.apply([matching_attribute, admin_access], 0, draft.pick(1, 1, 2))
    draft.apply([taints, partitions, shares, distinct_attribute, extended_resource], 1, 2)
    draft.hold(0.2)
    return draft.scenario()


FAMILIES = {"devices": devices, "devices_oddities": oddities}
# These need DRAConsumableCapacity, DRADeviceTaints, DRAExtendedResource and DRAPartitionableDevices.
GATED_FAMILIES = {"devices_gated": gated, "devices_scattered": scattered}
