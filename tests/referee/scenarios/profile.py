"""Scheduler configuration: which plugins run, in what order, with what weights and arguments."""

from tests.referee.scenarios import evict, storage, terms
from tests.referee.scenarios.draft import Draft
from tests.referee.scenarios.objects import GPU, HOST, IMAGE, ZONE, append, present, request_exactly

# Each plugin, with a feature that gives it something to decide.
PRE_FILTERS = {
    "NodeAffinity": terms.node_affinity,
    "NodePorts": evict.host_ports,
    "NodeResourcesFit": evict.full_nodes,
    "VolumeRestrictions": evict.inline_disks,
    "NodeVolumeLimits": evict.attach_limits,
    "VolumeBinding": storage.provisioning,
    "VolumeZone": storage.zoned_volumes,
    "PodTopologySpread": terms.spread,
    "InterPodAffinity": terms.pod_affinity,
}
FILTERS = PRE_FILTERS | {"TaintToleration": terms.taints}
PRE_SCORES = [
    "TaintToleration",
    "NodeAffinity",
    "NodeResourcesFit",
    "PodTopologySpread",
    "InterPodAffinity",
    "NodeResourcesBalancedAllocation",
]
SCORES = [*PRE_SCORES, "ImageLocality"]


def switch(draft, point, state, name, weight=None):
    listed = draft.profile.setdefault("plugins", {}).setdefault(point, {}).setdefault(state, [])
    if all(entry["name"] != name for entry in listed):
        listed.append(present(name=name, weight=weight))


def set_args(draft, plugin, **args):
    append(draft.profile, "pluginConfig", {"name": plugin, "args": present(**args)})


def without_a_pre_filter(draft):
    plugin = draft.pick(*PRE_FILTERS)
    switch(draft, "preFilter", "disabled", plugin)
    if draft.chance(0.8):
        PRE_FILTERS[plugin](draft)


def without_a_pre_score(draft):
    plugin = draft.pick(*PRE_SCORES)
    switch(draft, "preScore", "disabled", plugin)
    if plugin == "NodeAffinity":
        terms.node_affinity(draft)


def without_a_filter(draft):
    plugin = draft.pick(*FILTERS)
    switch(draft, draft.pick("filter", "multiPoint"), "disabled", plugin)
    FILTERS[plugin](draft)


def without_a_post_filter(draft):
    switch(draft, "postFilter", "disabled", draft.pick("DefaultPreemption", "DynamicResources", "*"))
    evict.full_nodes(draft)


def reordered_filters(draft):
    for plugin in draft.some(FILTERS, 2, 3):
        switch(draft, "filter", "enabled", plugin)
        FILTERS[plugin](draft)
    if draft.chance(0.25):
        switch(draft, "filter", "disabled", "*")
    evict.full_nodes(draft)


def weights(draft):
    for plugin in draft.some(SCORES, 1, 4):
        for point in draft.some(["score", "multiPoint"]):
            switch(draft, point, "enabled", plugin, draft.pick(None, 0, 2, 5, 30))
    if draft.chance(0.3):
        switch(draft, "score", "disabled", draft.pick("*", *SCORES))
    for node in draft.each(draft.nodes, 0.5):
        node["status"]["images"] = [{"names": [IMAGE], "sizeBytes": 700_000_000}]


def weighted_resources(draft, most_weight):
    names = draft.some(["cpu", "memory", GPU, "ephemeral-storage"], 2)
    for node in draft.each(draft.nodes, 0.8):
        node["status"]["allocatable"] |= {GPU: draft.pick("1", "4", "8"), "ephemeral-storage": "20Gi"}
    if draft.chance(0.7):
        request_exactly(draft.subject, GPU, draft.pick("1", "2"))
    return [{"name": name, "weight": draft.rng.randint(0, most_weight)} for name in names]


def fit_args(draft):
    strategy = {"type": draft.pick("LeastAllocated", "MostAllocated", *["RequestedToCapacityRatio"] * 2)}
    strategy["resources"] = weighted_resources(draft, 5)
    if strategy["type"] == "RequestedToCapacityRatio":
        points = sorted(draft.some([0, 10, 25, 60, 100], 1, 4))
        shape = [{"utilization": point, "score": draft.rng.randint(0, 10)} for point in points]
        strategy["requestedToCapacityRatio"] = {"shape": shape}
    set_args(
        draft,
        "NodeResourcesFit",
        scoringStrategy=strategy,
        ignoredResources=draft.pick(None, [GPU], ["cpu", "memory"]),
        ignoredResourceGroups=draft.pick(None, None, ["example.com"], ["example"]),
    )


def balance_args(draft):
    set_args(draft, "NodeResourcesBalancedAllocation", resources=weighted_resources(draft, 1))


def added_affinity(draft):
    set_args(draft, "NodeAffinity", addedAffinity=terms.node_rules(draft))
    draft.apply([terms.node_affinity, terms.spread], 0, 1)


def default_constraints(draft):
    constraints = [
        present(
            maxSkew=draft.pick(1, 2),
            topologyKey=key,
            whenUnsatisfiable=draft.pick("DoNotSchedule", "ScheduleAnyway"),
            nodeTaintsPolicy=draft.pick(None, "Honor"),
        )
        for key in draft.some([HOST, ZONE, "rack"], 0)
    ]
    set_args(draft, "PodTopologySpread", defaultingType="List", defaultConstraints=constraints)
    terms.default_spread(draft)
    terms.taints(draft)


def pod_affinity_args(draft):
    args = {
        "hardPodAffinityWeight": draft.pick(0, 7, 100),
        "ignorePreferredTermsOfExistingPods": draft.chance(0.6),
    }
    set_args(draft, "InterPodAffinity", **args)
    for pod in draft.running + draft.each([draft.subject], 0.5):
        terms.add_random_term(draft, pod)


SWITCHES = [
    *[without_a_pre_filter] * 3,
    *[without_a_pre_score] * 2,
    *[reordered_filters] * 2,
    without_a_filter,
    without_a_post_filter,
]
TUNINGS = [weights, fit_args, balance_args, added_affinity, default_constraints, pod_affinity_args]


def profile(rng):
    draft = Draft(rng, most_nodes=6)
    draft.populate()
    if draft.chance(0.5):
        draft.apply(SWITCHES, 1, 1)
        draft.apply(TUNINGS, 0, 1)
    else:
        draft.apply(TUNINGS, 1, 3)
    if draft.chance(0.6):
        draft.prioritise(draft.subject, "high")
    return draft.scenario()
