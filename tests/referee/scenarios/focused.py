"""One feature in every scenario, for those that the broad families reach only now and then."""

from tests.referee.scenarios import evict, nominated, storage, terms
from tests.referee.scenarios.draft import Draft
from tests.referee.scenarios.objects import HOST, ZONE, add_spread, matching


def family_of(feature):
    def family(rng):
        draft = Draft(rng, most_nodes=4)
        draft.populate(most=1)
        if draft.chance(0.6):
            draft.prioritise(draft.subject, draft.pick("mid", "high"))
        feature(draft)
        return draft.scenario()

    return family


def terminating(draft):
    draft.prioritise(draft.subject, draft.pick("mid", "high", "top"))
    draft.apply([evict.full_nodes, evict.subject_repels, evict.pod_slots, evict.host_ports], 1, 1)
    for running in draft.some(draft.running, 1, 3):
        draft.terminate(running, draft.pick("PreemptionByScheduler", "EvictionByEvictionAPI", None))
    if draft.chance(0.4):
        nominated.own_nomination(draft)
    if draft.chance(0.4):
        evict.budgets(draft)


def one_key(draft):
    """The API allows two spread constraints on a key, one hard and one soft, and any number of pod terms."""
    key = draft.pick(HOST, ZONE, "rack")
    own = matching(app=draft.subject["metadata"]["labels"]["app"])
    for _ in draft.times(2, 6):
        draft.run(draft.any_node())
    for action in draft.some(["DoNotSchedule", "ScheduleAnyway"], 2):
        rule = {"maxSkew": draft.pick(1, 2), "topologyKey": key, "whenUnsatisfiable": action}
        add_spread(draft.subject, rule | {"labelSelector": draft.pick(own, terms.pod_selector(draft))})
    for _ in range(draft.pick(0, 2, 3)):
        terms.add_random_term(draft, draft.subject, key)


FAMILIES = {
    "terminating": family_of(terminating),
    "ephemeral": family_of(storage.ephemeral),
    "inline": family_of(evict.inline_disks),
    "attachments": family_of(storage.attachments),
    "migration": family_of(storage.migration),
    "one-key": family_of(one_key),
}
