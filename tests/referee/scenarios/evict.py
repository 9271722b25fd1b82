"""Preemption that has to free something other than CPU, under disruption budgets."""

from tests.referee.scenarios import volumes
from tests.referee.scenarios.draft import APPS, Draft
from tests.referee.scenarios.objects import (
    HOST,
    LONG_AGO,
    ZONE,
    add_pod_term,
    add_spread,
    append,
    build,
    container,
    expression,
    matching,
    mount,
    mount_claim,
    name_of,
    present,
    resources_of,
)


def open_port(draft, pod):
    address = draft.pick(None, None, None, "0.0.0.0", "10.0.0.1", "10.0.0.2")
    protocol = draft.pick(*[None] * 9, "UDP")
    port = present(containerPort=80, hostPort=8080, hostIP=address, protocol=protocol)
    if draft.chance(0.75):
        pod["spec"]["containers"][0]["ports"] = [port]
    else:
        policy = present(restartPolicy=draft.pick("Always", "Always", None))
        append(pod["spec"], "initContainers", container("proxy", ports=[port], **policy))


def host_ports(draft):
    open_port(draft, draft.subject)
    for node in draft.nodes:
        for _ in draft.times(1, 2):
            open_port(draft, draft.run(node))


def subject_repels(draft):
    app = draft.pick(*APPS)
    term = {"topologyKey": draft.pick(HOST, HOST, ZONE), "labelSelector": matching(app=app)}
    add_pod_term(draft.subject, "podAntiAffinity", term)
    for node in draft.each(draft.nodes, 0.95):
        draft.run(node, app=app)


def others_repel(draft):
    selector = matching(app=draft.subject["metadata"]["labels"]["app"])
    for node in draft.each(draft.nodes, 0.95):
        term = {"topologyKey": draft.pick(HOST, HOST, HOST, ZONE), "labelSelector": selector}
        add_pod_term(draft.run(node), "podAntiAffinity", term)


def needs_a_neighbour(draft):
    """The pod that the subject must sit next to may be among those that preemption removes."""
    term = {"topologyKey": draft.pick(HOST, ZONE), "labelSelector": matching(app=draft.pick(*APPS))}
    add_pod_term(draft.subject, "podAffinity", term)
    full_nodes(draft)


def skewed(draft):
    app = draft.subject["metadata"]["labels"]["app"]
    rule = {"maxSkew": draft.pick(1, 1, 2), "topologyKey": draft.pick(HOST, ZONE)}
    rule |= {"whenUnsatisfiable": "DoNotSchedule", "labelSelector": matching(app=app)}
    add_spread(draft.subject, rule | present(minDomains=draft.pick(None, None, 9)))
    # An empty node that the subject may not use holds the minimum down.
    closed, *others = draft.some(draft.nodes, len(draft.nodes))
    closed["spec"]["unschedulable"] = True
    for node in others:
        for _ in draft.times(1, 3):
            draft.run(node, app=app)


def exclusive_claims(draft):
    home = draft.any_node()
    for _ in draft.times(1, 2):
        claim = volumes.bound_claim(draft, "ReadWriteOncePod")
        mount_claim(draft.subject, claim)
        for _ in range(draft.pick(1, 1, 1, 2)):
            mount_claim(draft.run(draft.pick(home, home, draft.any_node())), claim)


def inline_disks(draft):
    kind = draft.pick("awsElasticBlockStore", "gcePersistentDisk", "iscsi", "rbd")
    mount(draft.subject, **volumes.disk(kind, 1, draft.chance(0.3)))
    for node in draft.nodes:
        mount(draft.run(node), **volumes.disk(kind, draft.pick(*[1] * 11, 2), draft.chance(0.3)))


def attach_limits(draft):
    own = [volumes.bound_claim(draft) for _ in draft.times(1, 2)]
    for claim in own:
        mount_claim(draft.subject, claim)
    for node in draft.nodes:
        claims = [volumes.bound_claim(draft) for _ in draft.times(1, 2)]
        volumes.install_driver(draft, node, volumes.DRIVER, len(claims) + draft.pick(0, 0, 0, 1))
        for claim in claims + draft.each(claims + own, 0.2):
            mount_claim(draft.run(node), claim)


def full_nodes(draft):
    resources_of(draft.subject)["requests"]["cpu"] = draft.pick("1", "1500m", "2100m")
    for node in draft.nodes:
        for _ in draft.times(2, 3):
            resources_of(draft.run(node))["requests"]["cpu"] = draft.pick("700m", "1", "1300m")


def pod_slots(draft):
    for node in draft.nodes:
        draft.run(node)
        count = sum(pod["spec"]["nodeName"] == name_of(node) for pod in draft.running)
        node["status"]["allocatable"]["pods"] = str(max(1, count - draft.pick(0, 0, 1)))


def budgets(draft):
    for _ in draft.times(1, 3):
        selector = draft.pick(
            matching(app=draft.pick(*APPS)),
            matching(rev=draft.pick("1", "2")),
            {"matchExpressions": [expression("app", "NotIn", draft.pick(*APPS))]},
            draft.pick({}, None),
        )
        disrupted = {name_of(pod): LONG_AGO for pod in draft.each(draft.running, 0.1)}
        status = {"disruptionsAllowed": draft.pick(0, 0, 1, 2), "disruptedPods": disrupted}
        spec = present(minAvailable=1, selector=selector)
        namespace = draft.namespace(draft.pick("shop", "shop", "shop", "data"))
        draft.add(build("PodDisruptionBudget", f"pdb{draft.serial()}", namespace, spec=spec, status=status))


OBSTACLES = [
    host_ports,
    subject_repels,
    others_repel,
    needs_a_neighbour,
    skewed,
    exclusive_claims,
    inline_disks,
    attach_limits,
    full_nodes,
    pod_slots,
]


def evict(rng):
    draft = Draft(rng, most_nodes=5)
    draft.populate(most=1)
    draft.prioritise(draft.subject, draft.pick("mid", "high", "high", "top"), preempts=draft.chance(0.96))
    draft.apply(OBSTACLES, 1, 2)
    if draft.chance(0.7):
        budgets(draft)
    return draft.scenario()
