"""What a pod requests: resizes in place, pod-level resources, sidecars, overhead and huge pages."""

from tests.referee.scenarios.draft import Draft
from tests.referee.scenarios.objects import (
    GPU,
    IMAGE,
    append,
    build,
    container,
    present,
    request_exactly,
    resources_of,
)

HUGE_PAGES = "hugepages-2Mi"


def partial_requests(draft):
    """Absent, zero and fractional requests are each counted in their own way."""
    cpu = draft.pick(None, "0", "100500u", "200m", "0.3", "450m")
    return present(cpu=cpu, memory=draft.pick(None, "0", "1e8", "200Mi", "0.4Gi"))


def more_containers(draft, pod):
    for _ in draft.times(0, 1):
        append(pod["spec"], "containers", container(f"c{draft.serial()}", partial_requests(draft)))
    for _ in draft.times(1, 3):
        if draft.chance(0.5):
            extra = container(f"sidecar{draft.serial()}", partial_requests(draft), restartPolicy="Always")
        else:
            extra = container(f"init{draft.serial()}", partial_requests(draft) | draft.pick({}, {"cpu": "1"}))
        append(pod["spec"], "initContainers", extra)


def pod_level(draft, pod):
    amounts = {"cpu": draft.pick("1", "1500m"), "memory": draft.pick("1Gi", "3Gi")}
    if "initContainers" in pod["spec"]:  # validation wants at least the containers' total
        amounts = {"cpu": draft.pick("2800m", "3"), "memory": "3Gi"}
    elif draft.chance(0.5):
        resources_of(pod)["requests"] = partial_requests(draft)
    chosen = {resource: amounts[resource] for resource in draft.some(amounts)}
    pod["spec"]["resources"] = dict.fromkeys(draft.some(["requests", "limits"]), chosen)


def overhead(draft, pod):
    name = draft.pick("kata", "gvisor")
    fixed = {"kata": {"cpu": "250m", "memory": "160Mi"}, "gvisor": {"memory": "700Mi"}}[name]
    draft.add(build("RuntimeClass", name, handler=name, overhead={"podFixed": fixed}))
    pod["spec"]["runtimeClassName"] = name


def resizing(draft, pod):
    def amounts():
        return present(cpu=draft.pick(None, "20m", "600m", "1200m"), memory=draft.pick(None, "32Mi", "2Gi"))

    for field, key in (("containers", "containerStatuses"), ("initContainers", "initContainerStatuses")):
        for spec in draft.each(pod["spec"].get(field, []), 0.85):
            status = {"name": spec["name"], "image": IMAGE, "imageID": "", "ready": True, "restartCount": 0}
            status |= present(
                resources=draft.pick({"requests": amounts()}, {"requests": amounts()}, {}, None),
                allocatedResources=draft.pick(amounts(), None),
            )
            append(pod["status"], key, status)
    if reason := draft.pick("Infeasible", "Infeasible", "Deferred", None):
        condition = {"type": "PodResizePending", "status": draft.pick(*["True"] * 5, "False")}
        append(pod["status"], "conditions", condition | {"reason": reason})
    elif draft.chance(0.4):
        pod["status"]["resize"] = "Infeasible"  # the field that the condition replaced


def scarce_resources(draft):
    resource, amounts = draft.pick(
        (HUGE_PAGES, ("64Mi", "128Mi", "256Mi")),
        (GPU, ("1", "2", "4")),
        ("ephemeral-storage", ("1Gi", "2Gi", "4Gi")),
    )
    request_exactly(draft.subject, resource, draft.pick(*amounts[:2]))
    for node in draft.each(draft.nodes, 0.85):
        node["status"]["allocatable"][resource] = draft.pick(*amounts)
        for _ in draft.times(0, 2):
            request_exactly(draft.run(node), resource, draft.pick(*amounts[:2]))


def pod_level_huge_pages(draft):
    own = {"cpu": "1500m", "memory": "1Gi", HUGE_PAGES: "128Mi"}
    draft.subject["spec"]["resources"] = dict.fromkeys(draft.pick(["limits"], ["requests", "limits"]), own)
    for node in draft.nodes:
        node["status"]["allocatable"][HUGE_PAGES] = draft.pick("64Mi", "128Mi", "256Mi")
        if draft.chance(0.6):
            draft.run(node)["spec"]["resources"] = {"limits": {"memory": "1Gi", HUGE_PAGES: "64Mi"}}


def reshape(draft, pod):
    for change, probability in ((more_containers, 0.4), (pod_level, 0.25), (overhead, 0.25)):
        if draft.chance(probability):
            change(draft, pod)


def reshaped_neighbours(draft):
    for node in draft.nodes:
        for _ in draft.times(1, 2):
            running = draft.run(node)
            reshape(draft, running)
            if draft.chance(0.65):
                resizing(draft, running)
            if draft.chance(0.06):
                running["status"]["phase"] = draft.pick("Succeeded", "Failed")


def resize(rng):
    draft = Draft(rng, most_nodes=6)
    reshaped_neighbours(draft)
    if draft.chance(0.1):
        pod_level_huge_pages(draft)
    else:
        reshape(draft, draft.subject)
        if "resources" not in draft.subject["spec"]:
            large = {"cpu": draft.pick("1200m", "2", "2500m"), "memory": draft.pick("1Gi", "3Gi")}
            resources_of(draft.subject)["requests"] = draft.pick(large, large, partial_requests(draft))
            if draft.chance(0.3) and resources_of(draft.subject)["requests"]:
                scarce_resources(draft)
    if draft.chance(0.5):
        draft.prioritise(draft.subject, "high")
    return draft.scenario()
