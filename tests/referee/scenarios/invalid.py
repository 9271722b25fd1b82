"""Parts of a pod's spec that the API server's validation refuses."""

from tests.referee.scenarios.objects import (
    GPU,
    HOST,
    PREFERRED,
    REQUIRED,
    ZONE,
    container,
    expression,
    matching,
)


def bad_resources(draft):
    small = {"cpu": "100m"}
    requests, limits = draft.pick(
        ({"cpu": "2"}, {"cpu": "1500m"}),
        ({"memory": "1Gi"}, {"memory": "1G"}),
        ({"cpu": "-1"}, None),
        ({GPU: "1"}, None),
        ({GPU: "1"}, {GPU: "2"}),
        ({GPU: "500m"}, {GPU: "500m"}),
        ({"gpu": "1"}, None),
        (None, {"hugepages-2Mi": "4Mi"}),
    )
    return draft.pick(
        *[{"containers": [container("main", requests, limits)]}] * 3,
        {"initContainers": [container("init", requests, limits)]},
        {"containers": [container("main", {"cpu": "1"})], "resources": {"requests": small}},
        {"resources": {"requests": {"ephemeral-storage": "1Gi"}}},
    )


def bad_toleration(draft):
    toleration = draft.pick(
        {"key": "dedicated", "operator": "Exists", "value": "x"},
        {"operator": "Equal", "value": "x"},
        {"key": "dedicated", "operator": draft.pick("In", "Gt"), "value": "1"},
        {"key": "dedicated", "effect": "NoScheduling"},
        {"key": "dedicated", "effect": "NoSchedule", "tolerationSeconds": 60},
        {"key": "not a key", "operator": "Exists"},
    )
    return {"tolerations": [toleration]}


def bad_node_selector(draft):
    requirement = draft.pick(
        expression(ZONE, "In"),
        expression(ZONE, "Exists", "a"),
        expression(ZONE, "Equals", "a"),
        expression(ZONE, "In", "not a value"),
        expression("cores", "Gt", "1", "2"),
    )
    field = draft.pick(
        expression("spec.unschedulable", "In", "false"), expression("metadata.name", "In", "n0", "n1")
    )
    terms = draft.pick(*[[{"matchExpressions": [requirement]}]] * 3, [{"matchFields": [field]}], [])
    preference = {"weight": draft.pick(0, 101), "preference": {}}
    return draft.pick(
        *[{"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}}] * 4,
        {"affinity": {"nodeAffinity": {PREFERRED: [preference]}}},
        {"nodeSelector": {"rack": "not a value"}},
    )


def bad_pod_term(draft):
    term = {"topologyKey": HOST, "labelSelector": matching(app="web")} | draft.pick(
        {"topologyKey": ""},
        {"labelSelector": {"matchExpressions": [expression("app", draft.pick("In", "Gt"))]}},
        {"namespaceSelector": {"matchExpressions": [expression("team", "Exists", "a")]}},
        {"namespaces": ["Not_A_Name"]},
        {"matchLabelKeys": ["app"]},
        {"matchLabelKeys": ["rev"], "mismatchLabelKeys": ["rev"]},
        {"labelSelector": None, "matchLabelKeys": ["rev"]},
    )
    rules = draft.pick({REQUIRED: [term]}, {PREFERRED: [{"weight": 1, "podAffinityTerm": term}]})
    return {"affinity": {draft.pick("podAffinity", "podAntiAffinity"): rules}}


def bad_spread(draft):
    valid = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule"}
    valid["labelSelector"] = matching(app="web")
    flaw = draft.pick(
        {"maxSkew": 0},
        {"topologyKey": ""},
        {"whenUnsatisfiable": "Sometimes"},
        {"minDomains": 0},
        {"minDomains": 2, "whenUnsatisfiable": "ScheduleAnyway"},
        {"nodeTaintsPolicy": "Respect"},
        {"matchLabelKeys": ["app"]},
        None,
    )
    return {"topologySpreadConstraints": [valid | flaw] if flaw else [valid, valid]}


def bad_ports(draft):
    port = {"containerPort": 80, "hostPort": 8080}
    main = container("main", ports=[port])
    return draft.pick(
        {"containers": [main, container("second", ports=[port])]},
        {"containers": [container("main", ports=[port, port | {"containerPort": 81}])]},
        {"containers": [container("main", ports=[port | {"hostPort": 70000}])]},
        {"containers": [main], "hostNetwork": True},
    )


FLAWS = [bad_resources, bad_toleration, bad_node_selector, bad_pod_term, bad_spread, bad_ports]
