"""What the API server does to a manifest before the scheduler sees it."""

from tests.referee.scenarios import evict, invalid, terms
from tests.referee.scenarios.draft import Draft
from tests.referee.scenarios.objects import (
    HOST,
    ZONE,
    add_pod_term,
    add_spread,
    append,
    build,
    container,
    expression,
    present,
)

# Ascending, so that a range built from them is consistent.
AMOUNTS = {
    "cpu": ("50m", "100m", "250m", "500m", "1", "2500m"),
    "memory": ("32Mi", "100M", "256Mi", "512Mi", "1Gi", "3Gi"),
}


def sparse_container(draft, name, **fields):
    requests, limits = {}, {}
    for resource, amounts in AMOUNTS.items():
        low, high = sorted(draft.rng.choices(range(len(amounts)), k=2))
        requests |= {resource: amounts[low]} if draft.chance(0.4) else {}
        limits |= {resource: amounts[high]} if draft.chance(0.35) else {}
    return container(name, requests or None, limits or None, **fields)


def sparse_containers(draft):
    spec = draft.subject["spec"]
    spec["containers"] = [sparse_container(draft, f"c{index}") for index in draft.times(1, 2)]
    if draft.chance(0.4):
        policy = present(restartPolicy=draft.pick(None, "Always"))
        spec["initContainers"] = [sparse_container(draft, "init", **policy)]


def container_defaults(draft, resource):
    amounts = AMOUNTS[resource]
    item = {"defaultRequest": draft.pick(*amounts[1:3]), "default": draft.pick(*amounts[2:5])}
    return {field: {resource: item[field]} for field in draft.some(item, 0)}


def bounds(draft, resource):
    amounts = AMOUNTS[resource]
    item = {"min": draft.pick(*amounts[:2]), "max": draft.pick(*amounts[4:]), "maxLimitRequestRatio": "4"}
    return {field: {resource: item[field]} for field in draft.some(item, 1, 2)}


def limit_ranges(draft):
    """Admission takes ranges and resources in any order: each has one default, and only one has bounds."""
    sparse_containers(draft)
    bounded, other = draft.some(AMOUNTS, 2)
    first = {"type": "Container", **container_defaults(draft, bounded)}
    items = [first]
    if draft.chance(0.65):
        first |= bounds(draft, bounded)
    if draft.chance(0.3):
        items.append({"type": "Pod", **bounds(draft, bounded)})
    defaults = container_defaults(draft, other)
    if draft.chance(0.5):
        namespace = draft.namespace(draft.pick("shop", "shop", "shop", "data"))
        draft.add(
            build("LimitRange", "second", namespace, spec={"limits": [{"type": "Container", **defaults}]})
        )
    else:
        for field, amounts in defaults.items():
            first.setdefault(field, {}).update(amounts)
    draft.add(build("LimitRange", "first", "shop", spec={"limits": items}))


def runtime_class(draft):
    spec, fixed = draft.subject["spec"], {"cpu": draft.pick("250m", "2"), "memory": "120Mi"}
    toleration = {"key": "dedicated", "operator": "Exists"}
    scheduling = dict(draft.some([("nodeSelector", {"rack": "r1"}), ("tolerations", [toleration])], 0))
    overhead = {"podFixed": fixed} if draft.chance(0.7) else None
    draft.add(build("RuntimeClass", "sandbox", handler="sandbox", overhead=overhead, scheduling=scheduling))
    terms.taints(draft)
    spec |= present(
        runtimeClassName=draft.pick(*["sandbox"] * 10, "gone", None),
        nodeSelector=draft.pick(None, None, None, {"rack": "r1"}, {"rack": "r2"}, {ZONE: "a"}),
        overhead=draft.pick(*[None] * 6, fixed, {"cpu": "1m"}),
    )


def priority_class(draft):
    policy = draft.pick("PreemptLowerPriority", "PreemptLowerPriority", "Never")
    fields = {"value": 500, "globalDefault": draft.chance(0.6), "preemptionPolicy": policy}
    draft.add(build("PriorityClass", "usual", **fields))
    draft.subject["spec"] |= present(
        priorityClassName=draft.pick(None, None, None, "usual", "usual", "system-node-critical", "gone"),
        priority=draft.pick(*[None] * 6, 500, 0),
        preemptionPolicy=draft.pick(*[None] * 6, "Never", "PreemptLowerPriority"),
    )
    evict.full_nodes(draft)


def label_keys(draft):
    selector = {"matchExpressions": [expression("app", "Exists")]}
    keys = draft.pick(["rev"], ["rev", "absent"], ["absent"])
    common = {"topologyKey": draft.pick(HOST, ZONE), "labelSelector": draft.pick(selector, {})}
    if draft.chance(0.4):
        action = draft.pick("DoNotSchedule", "ScheduleAnyway")
        add_spread(
            draft.subject, common | {"maxSkew": 1, "whenUnsatisfiable": action, "matchLabelKeys": keys}
        )
    else:
        term = common | {draft.pick("matchLabelKeys", "mismatchLabelKeys"): keys}
        add_pod_term(draft.subject, draft.pick("podAffinity", "podAntiAffinity"), term, draft.pick(None, 40))


def defaulted_fields(draft):
    spec = draft.subject["spec"]
    spec["hostNetwork"] = True
    spec["containers"][0]["ports"] = [{"containerPort": 8080}]
    for node in draft.each(draft.nodes, 0.4):
        evict.open_port(draft, draft.run(node))
    for node in draft.each(draft.nodes, 0.4):
        key = "node.kubernetes.io/" + draft.pick("not-ready", "unreachable")
        node["spec"]["taints"] = [{"key": key, "effect": draft.pick("NoExecute", "NoExecute", "NoSchedule")}]
    if draft.chance(0.4):
        append(spec, "tolerations", {"key": "node.kubernetes.io/not-ready", "value": "other"})


FEATURES = [runtime_class, priority_class, label_keys, defaulted_fields]


def admission(rng):
    draft = Draft(rng, most_nodes=5)
    draft.populate()
    if draft.chance(0.3):
        draft.subject["spec"] |= draft.pick(*invalid.FLAWS)(draft)
    elif draft.chance(0.5):
        limit_ranges(draft)
        draft.apply([runtime_class, label_keys], 0, 1)
    else:
        draft.apply(FEATURES, 1, 2)
    return draft.scenario()
