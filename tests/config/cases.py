"""Configs that kube-scheduler 1.34 starts with, and those that it refuses. The live tests prove each."""

from tests.config.building import BALANCE, FIT, GROUP, args, config, extender, off, on, profile
from tests.referee.scenarios.objects import PREFERRED, REQUIRED, ZONE

SHAPE = {"shape": [{"utilization": 0, "score": 0}, {"utilization": 100, "score": 10}]}
ZONES = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule"}
GPU = {"name": "example.com/gpu", "ignoredByScheduler": True}
SLOW = {"leaseDuration": "2m17s", "renewDeadline": "1m47s", "retryPeriod": "26s"}


def scoring(**strategy):
    return args(FIT, scoringStrategy=strategy)


def ratio(*points):
    shape = [{"utilization": utilization, "score": score} for utilization, score in points]
    return scoring(type="RequestedToCapacityRatio", requestedToCapacityRatio={"shape": shape})


def spread(*constraints):
    return args("PodTopologySpread", defaultingType="List", defaultConstraints=list(constraints))


def added(**term):
    return args("NodeAffinity", addedAffinity={REQUIRED: {"nodeSelectorTerms": [term]}})


def named(*names, **fields):
    return config(profiles=[{"schedulerName": name, **fields} for name in names])


def extended(**fields):
    return config(extenders=[extender(**fields)])


VALID = {
    "nothing but a header": config(),
    "nulls for what is left out": config(profiles=[{"plugins": {"score": None}, "pluginConfig": None}]),
    "two profiles": named("b", "a", percentageOfNodesToScore=100),
    "every process setting": config(
        parallelism=4,
        percentageOfNodesToScore=30,
        podInitialBackoffSeconds=5,
        podMaxBackoffSeconds=5,
        enableProfiling=False,
        delayCacheUntilActive=True,
        clientConnection={"qps": 20.5, "burst": 40},
    ),
    "a slow election": config(leaderElection={"leaderElect": True, **SLOW}),
    "an old lock without an election": config(
        leaderElection={"leaderElect": False, "resourceLock": "endpoints"}
    ),
    "a score weight": profile(score=on(NodeResourcesFit=5) | off(BALANCE)),
    "a multiPoint weight": profile(multiPoint=on(ImageLocality=7)),
    "a score weight over a multiPoint weight": profile(
        multiPoint=on(NodeAffinity=7), score=on(NodeAffinity=9)
    ),
    "a weight that falls to 1": profile(multiPoint=on("TaintToleration")),
    "a negative weight that comes last": profile(multiPoint=on(ImageLocality=-20)),
    "a small negative weight": profile(multiPoint=on(NodeAffinity=-2)),
    "filters reordered": profile(filter=on("InterPodAffinity", FIT)),
    "a filter moved to the end": profile(filter=off("NodeName") | on("NodeName")),
    "a plugin moved to the end": profile(multiPoint=off("NodePorts") | on("NodePorts")),
    "no scorers": profile(score=off("*"), preScore=off("*")),
    "the bare minimum": profile(multiPoint=off("*") | on("PrioritySort", "DefaultBinder")),
    "a filter without its PreFilter": profile(preFilter=off("*")),
    "a plugin at one point only": profile(multiPoint=off("NodeAffinity"), score=on(NodeAffinity=4)),
    "disabling what does not exist": profile(score=off("SelectorSpread", "EBSLimits", "Nonsense")),
    "a repeat in multiPoint that no point sees": profile(
        multiPoint=on("ImageLocality", "ImageLocality"), score=on(ImageLocality=2)
    ),
    "MostAllocated with a GPU": scoring(
        type="MostAllocated", resources=[{"name": "nvidia.com/gpu", "weight": 100}, {"name": "cpu"}]
    ),
    "a shape": ratio((0, 10), (50, 0), (100, 10)),
    "a shape that the strategy does not use": scoring(type="MostAllocated", requestedToCapacityRatio=SHAPE),
    "ignored resources": args(FIT, ignoredResources=["b.io/x", "a.io/y"], ignoredResourceGroups=["c.io"]),
    "args with their kind": args(FIT, apiVersion=f"{GROUP}/v1", kind="NodeResourcesFitArgs"),
    "an entry without args": config(profiles=[{"pluginConfig": [{"name": FIT}]}]),
    "bad Fit args when Fit is off": profile(
        args={FIT: {"scoringStrategy": {"type": "x"}}}, multiPoint=off(FIT)
    ),
    "args for a plugin that takes none": args("NodePorts", anything=1),
    "args for no plugin": args("Nonsense", anything=1),
    "balanced resources": args(BALANCE, resources=[{"name": "memory"}, {"name": "a.io/b", "weight": 1}]),
    "default constraints": spread({**ZONES, "minDomains": 2, "nodeTaintsPolicy": "Honor"}),
    "no default constraints": spread(),
    "added affinity": added(matchExpressions=[{"key": "cores", "operator": "Gt", "values": ["8"]}]),
    "a bad preference that weighs nothing": args(
        "NodeAffinity",
        addedAffinity={
            PREFERRED: [{"weight": 0, "preference": {"matchExpressions": [{"key": "a", "operator": "Is"}]}}]
        },
    ),
    "zeros that are not the defaults": profile(
        args={
            "InterPodAffinity": {"hardPodAffinityWeight": 0},
            "DefaultPreemption": {"minCandidateNodesPercentage": 0},
            "VolumeBinding": {"bindTimeoutSeconds": 0},
            "DynamicResources": {"filterTimeout": "0"},
        }
    ),
    "a whole extender": extended(
        preemptVerb="preempt",
        prioritizeVerb="prioritize",
        weight=3,
        bindVerb="bind",
        enableHTTPS=True,
        tlsConfig={"insecure": True, "serverName": "extender"},
        httpTimeout="1m0.5s",
        nodeCacheCapable=True,
        managedResources=[GPU],
        ignorable=True,
    ),
    "an extender's resource with Fit's args only": {
        **profile(args={FIT: {}}, multiPoint=off(FIT)),
        "extenders": [extender(managedResources=[GPU])],
    },
}

# With the end of the field that is to blame.
INVALID = {
    "another version": (config("v2"), "apiVersion"),
    "v1beta3": (config("v1beta3"), "apiVersion"),
    "a Policy": ({"kind": "Policy", "apiVersion": "v1"}, "kind"),
    "a misspelt kind": (config() | {"kind": "KubeSchedulerConfig"}, "kind"),
    "an unknown field": (config(percentageOfNodeToScore=5), "percentageOfNodeToScore"),
    "a field in the wrong case": (config(profiles=[{"SchedulerName": "a"}]), "profiles[0].SchedulerName"),
    "metadata": (config(metadata={"name": "a"}), "metadata"),
    "a number in quotes": (config(parallelism="4"), "parallelism"),
    "no parallelism": (config(parallelism=0), "parallelism"),
    "a percentage over 100": (config(percentageOfNodesToScore=101), "percentageOfNodesToScore"),
    "a negative percentage": (named("a", percentageOfNodesToScore=-1), "[0].percentageOfNodesToScore"),
    "no first backoff": (config(podInitialBackoffSeconds=0), "podInitialBackoffSeconds"),
    "a first backoff over the longest": (config(podInitialBackoffSeconds=11), "podMaxBackoffSeconds"),
    "a negative burst": (config(clientConnection={"burst": -1}), "burst"),
    "an old lock": (config(leaderElection={"resourceLock": "endpoints"}), "resourceLock"),
    "a lease no longer than its renewal": (config(leaderElection={"leaseDuration": "10s"}), "leaseDuration"),
    "a renewal with no time to retry": (config(leaderElection={"retryPeriod": "9s"}), "renewDeadline"),
    "a time without a unit": (
        config(leaderElection={"leaderElect": False, "retryPeriod": "2"}),
        "retryPeriod",
    ),
    "two profiles of one name": (named("a", "a"), "profiles[1].schedulerName"),
    "a second profile without a name": (config(profiles=[{"schedulerName": "a"}, {}]), "[1].schedulerName"),
    "an empty name": (named(""), "schedulerName"),
    "queueSort spelt two ways": (
        config(
            profiles=[
                {"schedulerName": "a"},
                {"schedulerName": "b", "plugins": {"queueSort": on("PrioritySort")}},
            ]
        ),
        "profiles[1].plugins.queueSort",
    ),
    "an unknown point": (profile(prefilter=on("NodePorts")), "plugins.prefilter"),
    "an unknown plugin": (profile(score=on("ImageLocalty")), "score.enabled[0]"),
    "an out-of-tree plugin": (profile(multiPoint=on("Trimaran")), "multiPoint.enabled[0]"),
    "a plugin that only we ship": (profile(permit=on("Coscheduling")), "permit.enabled[0]"),
    "a plugin of a later version": (profile(filter=on("NodeDeclaredFeatures")), "filter.enabled[0]"),
    "a point of a later version": (profile(score=on("DynamicResources")), "score.enabled[0]"),
    "a retired plugin": (profile(score=on("NodePreferAvoidPods")), "score.enabled[0]"),
    "a cloud's limits": (profile(filter=on("EBSLimits")), "filter.enabled[0]"),
    "args for a cloud's limits": (args("GCEPDLimits"), "pluginConfig[0]"),
    "enabling everything": (profile(filter=on("*")), "filter.enabled[0]"),
    "a plugin as a string": (profile(filter={"enabled": ["NodeName"]}), "filter.enabled[0]"),
    "a plugin at a point that it does not serve": (profile(score=on("NodeName")), "score.enabled[0]"),
    "a plugin twice": (profile(filter=on("NodeName", "NodeName")), "filter.enabled[1]"),
    "a plugin twice in multiPoint": (profile(multiPoint=on("NodeName", "NodeName")), "multiPoint.enabled[1]"),
    "no queueSort": (profile(queueSort=off("*")), "queueSort"),
    "no binder": (profile(multiPoint=off("DefaultBinder")), "bind"),
    "a negative weight that comes first": (profile(score=on(ImageLocality=-1)), "score"),
    "a weight over 32 bits": (profile(score=on(ImageLocality=2**31)), "weight"),
    "args twice": (config(profiles=[{"pluginConfig": [{"name": FIT}] * 2}]), "pluginConfig[1]"),
    "args of another kind": (args(FIT, kind="NodeAffinityArgs"), "args.kind"),
    "args of an old version": (
        args(FIT, apiVersion=f"{GROUP}/v1beta3", kind=f"{FIT}Args"),
        "args.apiVersion",
    ),
    "an unknown arg": (args(FIT, scoringStrategie={}), "scoringStrategie"),
    "an unknown strategy": (scoring(type="MostRequested"), "type"),
    "a strategy without a type": (scoring(resources=[{"name": "cpu"}]), "type"),
    "a resource weight over 100": (
        scoring(type="MostAllocated", resources=[{"name": "cpu", "weight": 101}]),
        "weight",
    ),
    "a ratio without a shape": (scoring(type="RequestedToCapacityRatio"), "shape"),
    "an unsorted shape": (ratio((50, 0), (50, 10)), "shape"),
    "a shape that scores 11": (ratio((0, 11)), "score"),
    "a group with a slash": (args(FIT, ignoredResourceGroups=["a.io/b"]), "ignoredResourceGroups"),
    "a balanced weight of 2": (args(BALANCE, resources=[{"name": "cpu", "weight": 2}]), "weight"),
    "bad args for a plugin that is off": (
        profile(
            args={"InterPodAffinity": {"hardPodAffinityWeight": 101}}, multiPoint=off("InterPodAffinity")
        ),
        "hardPodAffinityWeight",
    ),
    "constraints without List": (args("PodTopologySpread", defaultConstraints=[ZONES]), "defaultingType"),
    "a constraint with a selector": (spread({**ZONES, "labelSelector": {}}), "labelSelector"),
    "an unknown field in a constraint": (spread({**ZONES, "minDomain": 2}), "minDomain"),
    "an unknown operator": (added(matchExpressions=[{"key": "a", "operator": "Is"}]), "addedAffinity"),
    "a bad label key": (added(matchExpressions=[{"key": "a b", "operator": "Exists"}]), "key"),
    "a field with two values": (
        added(matchFields=[{"key": "metadata.name", "operator": "In", "values": ["a", "b"]}]),
        "matchFields[0]",
    ),
    "no candidates for preemption": (
        args("DefaultPreemption", minCandidateNodesPercentage=0, minCandidateNodesAbsolute=0),
        "minCandidateNodesAbsolute",
    ),
    "a volume shape without its gate": (args("VolumeBinding", **SHAPE), "shape"),
    "a negative bind timeout": (args("VolumeBinding", bindTimeoutSeconds=-1), "bindTimeoutSeconds"),
    "a negative filter timeout": (args("DynamicResources", filterTimeout="-1s"), "filterTimeout"),
    "an extender that scores without a weight": (extended(prioritizeVerb="score"), "weight"),
    "two extenders that bind": (config(extenders=[extender(bindVerb="bind")] * 2), "[1].bindVerb"),
    "a Policy's spelling of HTTPS": (extended(enableHttps=False), "enableHttps"),
    "a timeout as a number": (extended(httpTimeout=5), "httpTimeout"),
    "a managed native resource": (extended(managedResources=[{"name": "cpu"}]), "name"),
    "a resource managed twice": (extended(managedResources=[GPU, GPU]), "[1].name"),
    "an insecure extender with a CA": (
        extended(tlsConfig={"insecure": True, "caFile": "ca.pem"}),
        "insecure",
    ),
    "a CA that is not base64": (extended(tlsConfig={"caData": "!"}), "caData"),
    "a CA that is not PEM": (extended(tlsConfig={"caData": "YWJj"}), "caData"),
    "an extender's resource without Fit": (
        {**profile(multiPoint=off(FIT)), "extenders": [extender(managedResources=[GPU])]},
        "pluginConfig",
    ),
}

# kube-scheduler refuses these as they are, and starts with their conversions.
OLD = {
    "v1beta1": profile(
        "v1beta1",
        args={"RequestedToCapacityRatio": {**SHAPE, "resources": [{"name": "a.io/b", "weight": 5}]}},
        score=off("NodeResourcesLeastAllocated") | on("SelectorSpread", RequestedToCapacityRatio=3),
        filter=on("CinderLimits"),
    )
    | {"healthzBindAddress": "127.0.0.1:10251", "leaderElection": {"resourceLock": "endpointsleases"}},
    "v1beta2": config("v1beta2", extenders=[extender(managedResources=[GPU])]),
    "v1beta3": profile("v1beta3", args={FIT: {"apiVersion": f"{GROUP}/v1beta3", "kind": f"{FIT}Args"}}),
    "a Policy": {
        "kind": "Policy",
        "apiVersion": "v1",
        "predicates": [
            {"name": "PodFitsResources"},
            {"name": "MatchNodeSelector"},
            {"name": "Ready", "argument": {"labelsPresence": {"labels": ["ready"], "presence": True}}},
        ],
        "priorities": [
            {"name": "MostRequestedPriority", "weight": 2},
            {"name": "NodePreferAvoidPodsPriority", "weight": 10000},
            {"name": "Racks", "weight": 1, "argument": {"serviceAntiAffinity": {"label": "rack"}}},
        ],
    },
    "a Policy of extenders": {"extenders": [extender(enableHttps=False, httpTimeout=10**10)]},
}
