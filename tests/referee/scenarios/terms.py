"""Selectors and terms: pod affinity across namespaces, spreading, and node affinity."""

from tests.referee.scenarios.draft import APPS, NAMESPACES, Draft
from tests.referee.scenarios.objects import (
    HOST,
    PREFERRED,
    REQUIRED,
    ZONE,
    add_pod_term,
    add_spread,
    append,
    build,
    container,
    expression,
    matching,
    name_of,
    present,
    set_controller,
    set_node_affinity,
)


def pod_selector(draft):
    app = draft.pick(*APPS)
    return draft.pick(
        *[matching(app=app)] * 3,
        {"matchExpressions": [expression("app", draft.pick("In", "NotIn"), *draft.some(APPS, 1, 2))]},
        {"matchExpressions": [expression("app", "Exists"), expression("role", "DoesNotExist")]},
        draft.pick({}, None),
    )


def pod_term(draft):
    namespace_selector = draft.pick(
        None,
        {},
        matching(team=draft.pick("a", "b", "nobody")),
        matching(env="prod"),
        matching(**{"kubernetes.io/metadata.name": "data"}),
        {"matchExpressions": [expression("team", "NotIn", draft.pick("a", "b"))]},
        {"matchExpressions": [expression("env", draft.pick("Exists", "DoesNotExist"))]},
    )
    return present(
        topologyKey=draft.pick(HOST, ZONE, "rack"),
        labelSelector=pod_selector(draft),
        namespaceSelector=namespace_selector,
        namespaces=draft.some(NAMESPACES, 1, 2) if draft.chance(0.25) else None,
    )


def add_random_term(draft, pod, key=None):
    weight = draft.pick(None, draft.rng.randint(1, 100))
    kind = draft.pick("podAffinity", "podAntiAffinity")
    add_pod_term(pod, kind, pod_term(draft) | present(topologyKey=key), weight)


def pod_affinity(draft):
    for _ in draft.times(1, 3):
        add_random_term(draft, draft.subject)
    for running in draft.each(draft.running, 0.35):
        add_random_term(draft, running)


def taints(draft):
    for node in draft.each(draft.nodes, 0.3):
        effect = draft.pick("NoSchedule", "NoExecute", "PreferNoSchedule")
        node["spec"]["taints"] = [{"key": "dedicated", "value": draft.pick("x", "y"), "effect": effect}]
    if draft.chance(0.4):
        append(draft.subject["spec"], "tolerations", {"key": "dedicated", "value": "x"})


def spread(draft):
    key = draft.pick(HOST, ZONE, "rack")
    own = matching(app=draft.subject["metadata"]["labels"]["app"])
    for _ in draft.times(2, 4):
        action = draft.pick("DoNotSchedule", "ScheduleAnyway")
        constraint = present(
            maxSkew=draft.pick(1, 1, 2, 3),
            topologyKey=draft.pick(key, key, HOST, ZONE),
            whenUnsatisfiable=action,
            labelSelector=draft.pick(own, pod_selector(draft)),
            minDomains=draft.pick(None, 2, 3, 5) if action == "DoNotSchedule" else None,
            nodeAffinityPolicy=draft.pick(None, "Honor", "Ignore"),
            nodeTaintsPolicy=draft.pick(None, "Honor", "Ignore"),
        )
        add_spread(draft.subject, constraint)
    taints(draft)
    if draft.chance(0.4):
        draft.subject["spec"]["nodeSelector"] = {"rack": "r1"}
    if draft.chance(0.3):
        draft.terminate(draft.run(draft.any_node(), **own["matchLabels"]))


def default_spread(draft):
    labels = draft.subject["metadata"]["labels"]
    for _ in draft.times(2, 6):
        draft.run(draft.any_node(), app=labels["app"])
    for _ in draft.times(0, 2):
        selector = draft.pick({"app": labels["app"]}, {"rev": labels["rev"]}, {"app": "other"}, None)
        spec = present(clusterIP="None", selector=selector)
        namespace = draft.namespace(draft.pick("shop", "shop", "shop", "data"))
        draft.add(build("Service", f"service{draft.serial()}", namespace, spec=spec))
    kind = draft.pick("ReplicaSet", "StatefulSet", "ReplicationController")
    selector = {"app": labels["app"]}
    if kind != "ReplicationController":
        either = {"matchExpressions": [expression("app", "In", *sorted({labels["app"], "db"}))]}
        selector = draft.pick(matching(**labels), matching(**selector), either)
    template = {"metadata": {"labels": dict(labels)}, "spec": {"containers": [container("main")]}}
    draft.add(build(kind, "owner", "shop", spec={"selector": selector, "template": template}))
    if draft.chance(0.85):
        set_controller(draft.subject, kind, draft.pick(*["owner"] * 7, "gone"))
        draft.subject["metadata"]["ownerReferences"][0]["controller"] = draft.chance(0.9)


def node_term(draft):
    def by_label():
        return draft.pick(
            expression("cores", "Gt", draft.pick("4", "7", "8", "04")),
            expression("cores", "Lt", draft.pick("8", "9", "17")),
            expression(ZONE, draft.pick("In", "NotIn"), *draft.some("abc", 1, 2)),
            expression(ZONE, draft.pick("Exists", "Exists", "DoesNotExist")),
        )

    def by_name():
        name = name_of(draft.any_node()) if draft.chance(0.9) else "gone"
        return expression("metadata.name", draft.pick("In", "In", "NotIn"), name)

    return draft.pick(
        *[{"matchExpressions": [by_label() for _ in draft.times(1, 2)]}] * 3,
        *[{"matchFields": [by_name() for _ in draft.times(1, 2)]}] * 2,
        {"matchExpressions": [by_label()], "matchFields": [by_name()]},
    )


def node_rules(draft):
    required = {"nodeSelectorTerms": [node_term(draft) for _ in draft.times(1, 3)]}
    preferred = [{"weight": draft.rng.randint(1, 100), "preference": node_term(draft)} for _ in range(3)]
    return dict(draft.some([(REQUIRED, required), (PREFERRED, preferred)]))


def node_affinity(draft):
    rules = node_rules(draft)
    if REQUIRED in rules and draft.chance(0.2):
        # Validation accepts both of these, and neither matches any node.
        unparsable = {"matchExpressions": [expression("cores", "Gt", "many")]}
        rules[REQUIRED]["nodeSelectorTerms"].append(draft.pick({}, unparsable))
    set_node_affinity(draft.subject, rules)


FEATURES = [pod_affinity, spread, default_spread, node_affinity]


def terms(rng):
    draft = Draft(rng)
    draft.populate(most=3, namespaces=("shop", "shop", "data", "lab"))
    draft.apply(FEATURES, 1, 2)
    if draft.chance(0.5):
        draft.prioritise(draft.subject, "high")
    return draft.scenario()
