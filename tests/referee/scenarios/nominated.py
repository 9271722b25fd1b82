"""Nominations: those of other pending pods, the subject's own, and victims that are still terminating."""

from tests.referee.scenarios import evict
from tests.referee.scenarios.draft import Draft
from tests.referee.scenarios.objects import (
    HOST,
    ZONE,
    add_pod_term,
    add_spread,
    matching,
    name_of,
    pod,
    resources_of,
)


def nominate(draft, node, **labels):
    """Add a pending pod that is nominated to `node`."""
    waiting = pod(f"waiting{draft.serial()}", "shop", draft.labels() | labels, draft.requests())
    waiting["status"] = {"nominatedNodeName": name_of(node)}
    # The scheduler tries this pod too, and clears its nomination unless it is barred from preempting.
    draft.prioritise(waiting, draft.pick("low", "mid", "high", "high", "top", "top"), preempts=False)
    if draft.chance(0.08):
        waiting["spec"]["schedulerName"] = "another-scheduler"
    elif draft.chance(0.05):
        waiting["spec"]["schedulingGates"] = [{"name": "example.com/hold"}]
    return draft.add(waiting)


def reserved_cpu(draft):
    resources_of(draft.subject)["requests"]["cpu"] = draft.pick("1", "1500m")
    for node in draft.each(draft.nodes, 0.85):
        resources_of(draft.run(node))["requests"]["cpu"] = draft.pick("500m", "1")
        resources_of(nominate(draft, node))["requests"]["cpu"] = draft.pick("1", "1500m", "2")


def reserved_ports(draft):
    for pending in [draft.subject, *(nominate(draft, node) for node in draft.each(draft.nodes, 0.85))]:
        pending["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 8080}]


def repelled_by_nominees(draft):
    selector = matching(app=draft.subject["metadata"]["labels"]["app"])
    for node in draft.each(draft.nodes, 0.7):
        term = {"topologyKey": draft.pick(HOST, ZONE), "labelSelector": selector}
        add_pod_term(nominate(draft, node), "podAntiAffinity", term)


def terms_about_nominees(draft):
    """Affinity that only a nominee satisfies passes the first round of filters and fails the second."""
    term = {"topologyKey": draft.pick(HOST, ZONE), "labelSelector": matching(role="peer")}
    add_pod_term(draft.subject, draft.pick("podAffinity", "podAntiAffinity"), term)
    if draft.chance(0.4):
        draft.subject["metadata"]["labels"]["role"] = "peer"
    for node in draft.each(draft.nodes, 0.7):
        nominate(draft, node, role="peer")
    for node in draft.each(draft.nodes, 0.3):
        draft.run(node, role="peer")


def spread_with_nominees(draft):
    app = draft.subject["metadata"]["labels"]["app"]
    rule = {"maxSkew": 1, "topologyKey": draft.pick(HOST, ZONE), "whenUnsatisfiable": "DoNotSchedule"}
    add_spread(draft.subject, rule | {"labelSelector": matching(app=app)})
    for _ in draft.times(2, 6):
        nominate(draft, draft.any_node(), app=app)


def own_nomination(draft):
    node = draft.any_node()
    draft.subject["status"] = {"nominatedNodeName": name_of(node) if draft.chance(0.93) else "gone"}
    if draft.chance(0.6):
        reason = draft.pick("PreemptionByScheduler", "PreemptionByScheduler", "EvictionByEvictionAPI", None)
        draft.terminate(draft.run(node), reason)
    if draft.chance(0.15):
        node["spec"]["unschedulable"] = True


def terminating_victims(draft):
    for running in draft.each(draft.running, 0.3):
        if "deletionTimestamp" not in running["metadata"]:
            draft.terminate(running, draft.pick("PreemptionByScheduler", None))


NOMINEES = [reserved_cpu, reserved_ports, repelled_by_nominees, terms_about_nominees, spread_with_nominees]


def nominated(rng):
    draft = Draft(rng, most_nodes=4)
    draft.populate(most=1)
    draft.prioritise(draft.subject, draft.pick("mid", "high", "high"))
    own = draft.chance(0.4)
    draft.apply(NOMINEES, 0 if own else 1, 1 if own else 2)
    if draft.chance(0.7 if own else 0.3):
        draft.apply([evict.full_nodes, evict.full_nodes, evict.subject_repels, evict.pod_slots], 1, 1)
    if own:
        own_nomination(draft)
    if draft.chance(0.35):
        terminating_victims(draft)
    return draft.scenario()
