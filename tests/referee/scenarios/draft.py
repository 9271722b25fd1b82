"""A scenario under construction: a small random cluster that the families then complicate."""

import itertools

from tests.referee.scenarios.objects import (
    DEFAULT_CONFIG,
    HOST,
    LONG_AGO,
    REGION,
    ZONE,
    append,
    build,
    name_of,
    pod,
)

APPS = ("web", "db", "cache")
NAMESPACES = {"shop": {"team": "a", "env": "prod"}, "data": {"team": "b", "env": "prod"}, "lab": {}}
PRIORITIES = {"negative": -5, "low": 10, "mid": 100, "high": 1000, "top": 10000}


class Draft:
    def __init__(self, rng, most_nodes=8, least_nodes=2):
        self.rng = rng
        self.objects = {}
        self.profile = {}
        self.running = []
        self._serials = itertools.count()
        # Equal start times would leave the choice of victims to the order of the scheduler's cache.
        self._start_minutes = rng.sample(range(24 * 60), max(200, 10 * most_nodes))
        self.nodes = [self._node(f"n{index}") for index in range(rng.randint(least_nodes, most_nodes))]
        self.subject = pod("subject", self.namespace("shop"), self.labels(), self.requests())

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *options):
        return self.rng.choice(options)

    def some(self, options, least=1, most=None):
        options = list(options)
        most = min(len(options), most or len(options))
        return self.rng.sample(options, self.rng.randint(min(least, most), most))

    def each(self, options, probability):
        return [option for option in options if self.chance(probability)]

    def times(self, least, most):
        return range(self.rng.randint(least, most))

    def apply(self, features, least, most):
        for feature in self.some(features, least, most):
            feature(self)

    def serial(self):
        return next(self._serials)

    def add(self, obj):
        """Add `obj` unless it has a namesake, so that features can share objects; return the one kept."""
        return self.objects.setdefault((obj["kind"], obj["metadata"].get("namespace"), name_of(obj)), obj)

    def namespace(self, name):
        return name_of(self.add(build("Namespace", name, labels=NAMESPACES[name])))

    def labels(self):
        return {"app": self.pick(*APPS), "rev": self.pick("1", "2")}

    def requests(self):
        return {"cpu": self.pick("50m", "100m", "250m", "400m"), "memory": self.pick("64Mi", "300M", "512Mi")}

    def any_node(self):
        return self.pick(*self.nodes)

    def _node(self, name):
        labels = {HOST: name, "cores": self.pick("4", "8", "16", "08", "many"), "rack": self.pick("r1", "r2")}
        if self.chance(0.9):
            labels |= {ZONE: self.pick("a", "b", "c"), REGION: "east"}
        room = {"cpu": self.pick("2", "3", "3900m"), "memory": self.pick("4Gi", "6Gi", "8G"), "pods": "110"}
        status = {"capacity": room, "allocatable": room}
        return self.add(build("Node", name, labels=labels, spec={}, status=status))

    def prioritise(self, pod, level, preempts=True):
        name, policy = (level, "PreemptLowerPriority") if preempts else (f"{level}-patient", "Never")
        self.add(build("PriorityClass", name, value=PRIORITIES[level], preemptionPolicy=policy))
        pod["spec"]["priorityClassName"] = name

    def run(self, node, namespace="shop", **labels):
        """Add a running pod, most often of a priority below `high`."""
        name = f"{name_of(node)}-p{self.serial()}"
        new = pod(name, self.namespace(namespace), self.labels() | labels, self.requests())
        new["spec"]["nodeName"] = name_of(node)
        hour, minute = divmod(self._start_minutes.pop(), 60)
        new["status"] = {"phase": "Running", "startTime": f"2026-01-01T{hour:02}:{minute:02}:00Z"}
        if level := self.pick(None, "negative", "low", "low", "low", "mid", "mid", "high"):
            self.prioritise(new, level)
        self.running.append(new)
        return self.add(new)

    def populate(self, most=2, namespaces=("shop", "shop", "data")):
        for node in self.nodes:
            for _ in self.times(0, most):
                self.run(node, self.pick(*namespaces))

    def terminate(self, pod, reason=None):
        pod["metadata"]["deletionTimestamp"] = LONG_AGO
        if reason:
            condition = {"type": "DisruptionTarget", "status": "True", "reason": reason}
            append(pod["status"], "conditions", condition)

    def scenario(self):
        config = DEFAULT_CONFIG | {"profiles": [{"schedulerName": "default-scheduler", **self.profile}]}
        cluster = list(self.objects.values())
        return {"cluster": cluster, "manifest": self.subject, "config": config if self.profile else None}
