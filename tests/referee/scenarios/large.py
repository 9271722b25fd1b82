"""More than 100 nodes, kept clear of the two places where the real scheduler then draws lots."""

from tests.referee.scenarios import evict, terms
from tests.referee.scenarios.draft import Draft
from tests.referee.scenarios.objects import resources_of

# Preemption starts at a random node and stops at this many candidates.
MOST_CANDIDATES = 100


def full_cluster(draft):
    """Nodes beyond those that preemption would weigh are cordoned, which no eviction helps."""
    draft.prioritise(draft.subject, draft.pick("mid", "high", "top"))
    resources_of(draft.subject)["requests"]["cpu"] = "1900m"
    count = draft.rng.randint(20, MOST_CANDIDATES)
    for index, node in enumerate(draft.some(draft.nodes, len(draft.nodes))):
        if index >= count:
            node["spec"]["unschedulable"] = True
            continue
        node["status"]["allocatable"]["cpu"] = "2"
        for _ in range(draft.pick(1, 1, 1, 2)):
            resources_of(draft.run(node))["requests"]["cpu"] = draft.pick("200m", "700m")
    if draft.chance(0.6):
        evict.budgets(draft)


def large(rng):
    draft = Draft(rng, least_nodes=101, most_nodes=115)
    draft.profile["percentageOfNodesToScore"] = 100
    if draft.chance(0.3):
        full_cluster(draft)
    else:
        for node in draft.each(draft.nodes, 0.25):
            draft.run(node, draft.pick("shop", "shop", "data"))
        draft.prioritise(draft.subject, "mid", preempts=False)
        draft.apply(terms.FEATURES, 1, 2)
    return draft.scenario()
